// Package testenv lets a test ask for what a fresh clone may lack. Without it
// the test is skipped with the reason; in a full run, which .ci/run asks for
// with DRIFTGATE_TEST_FULL=1, it fails instead.
package testenv

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Full reports whether this is a full run.
func Full() bool { return os.Getenv("DRIFTGATE_TEST_FULL") != "" }

// Root returns the repository's root.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns a path in the folder of outside test data beside the
// repository. That folder is not public, so even a full run may lack it.
func Shared(t testing.TB, path ...string) string {
	t.Helper()
	dir := filepath.Join(Root(), "..", "shared")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("needs the outside test data in ../shared")
	}
	return filepath.Join(append([]string{dir}, path...)...)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && Full() {
		t.Fatalf("needs %s on PATH", name)
	} else if err != nil {
		t.Skipf("needs %s on PATH", name)
	}
	return path
}

// NPM is for tests that install packages, which only a full run does.
func NPM(t testing.TB) {
	t.Helper()
	if !Full() {
		t.Skip("installs npm packages; set DRIFTGATE_TEST_FULL=1 to run it")
	}
	Program(t, "npm")
}

// SeedRapid makes property tests try the same cases on every run, unless
// -rapid.seed asks for others.
func SeedRapid() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a number cannot fail
	}
}
