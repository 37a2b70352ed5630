package driftgate_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/testenv"
)

// layer returns a package's place in docs/architecture.md, from the base up,
// and the top folder that it is in.
func layer(path string) (int, string) {
	top, _, _ := strings.Cut(path, "/")
	switch {
	case top == "cmd" || path == "internal/cli" || path == "internal/bench":
		return 3, top
	case top == "gate":
		return 2, top
	case slices.Contains([]string{"corpus", "census", "registry", "surface", "normalizer", "agjson", "schemas", "capture"}, top):
		return 1, top
	}
	return 0, top
}

func TestImportsFlowOneWay(t *testing.T) {
	const module = "github.com/driftgate/driftgate/"
	list, err := exec.Command(testenv.Program(t, "go"), "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil || !strings.Contains(string(list), module+"gate ") {
		t.Fatalf("go list: %v", err)
	}
	allowed := []string{"agjson schemas", "capture corpus"}
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		own, ownTop := layer(strings.TrimPrefix(paths[0], module))
		for _, path := range paths[1:] {
			name, ours := strings.CutPrefix(path, module)
			other, otherTop := layer(name)
			sideways := own == 1 && other == 1 && ownTop != otherTop && !slices.Contains(allowed, ownTop+" "+otherTop)
			if ours && (other > own || sideways) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
