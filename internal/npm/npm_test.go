package npm

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/driftgate/driftgate/internal/testenv"
)

// serveRegistry points npm at a registry on loopback with one package, sdk.
// Its install script fails, and its platform binary is not there.
func serveRegistry(t *testing.T) *httptest.Server {
	t.Helper()
	testenv.NPM(t)
	manifest := func(host, version string) string {
		return fmt.Sprintf(`{"name": "sdk", "version": %q, "scripts": {"postinstall": "exit 1"},
			"optionalDependencies": {"sdk-%s": "1.0.0"}, "dist": {"tarball": "http://%s/tarball/%[1]s"}}`, version, Platform(), host)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/sdk", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name": "sdk", "dist-tags": {"latest": "1.10.0"}, "versions": {"1.10.0": %s, "1.9.0": %s}}`,
			manifest(r.Host, "1.10.0"), manifest(r.Host, "1.9.0"))
	})
	mux.HandleFunc("/tarball/{version}", func(w http.ResponseWriter, r *http.Request) {
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		archive, text := tar.NewWriter(zipped), manifest(r.Host, r.PathValue("version"))
		defer archive.Close()
		if err := archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(text))}); err != nil {
			t.Error(err)
		}
		fmt.Fprint(archive, text)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("DRIFTGATE_CACHE", t.TempDir())
	for name, value := range map[string]string{"registry": server.URL, "cache": t.TempDir(), "noproxy": "127.0.0.1"} {
		t.Setenv("npm_config_"+name, value)
	}
	return server
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func sdk(version string) Request { return Request{Packages: map[string]string{"sdk": version}} }

func TestInstall(t *testing.T) {
	server := serveRegistry(t)
	if versions, err := Versions(t.Context(), "sdk"); !slices.Equal(versions, []string{"1.9.0", "1.10.0"}) {
		t.Errorf("got the versions %v, %v", versions, err)
	}
	var group errgroup.Group
	for range 2 {
		group.Go(func() error {
			_, err := Install(t.Context(), sdk("latest"))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	_, err := Install(t.Context(), sdk("3.0.0"))
	wantError(t, err, "check the name and the version")
	_, err = Install(t.Context(), Request{Packages: sdk("1.9.0").Packages, Optional: true})
	wantError(t, err, "did not download the "+Platform()+" binary")

	server.Close()
	t.Setenv("npm_config_cache", t.TempDir())
	_, err = Install(t.Context(), sdk("1.9.0"))
	wantError(t, err, "the registry cannot be reached")

	t.Setenv("PATH", "")
	dir, err := Install(t.Context(), sdk("1.10.0"))
	if err != nil {
		t.Fatalf("a hit needs no npm: %v", err)
	}
	if pkg, err := Find(filepath.Join(dir, "below"), "sdk"); err != nil || pkg.Version != "1.10.0" {
		t.Errorf("found %+v, %v", pkg, err)
	}
	if left, _ := os.ReadDir(filepath.Dir(dir)); len(left) != 1 {
		t.Errorf("the cache holds %v, want only the one complete install", left)
	}
}

func TestRefusesWithoutAskingNPM(t *testing.T) {
	t.Setenv("DRIFTGATE_CACHE", t.TempDir())
	t.Setenv("PATH", "")
	for _, c := range []struct{ name, version, want string }{
		{"sdk", "1.0.0", "install Node.js"},
		{"../sdk", "1.0.0", "not the name of an npm package"},
		{"--registry", "latest", "not the name of an npm package"},
		{"sdk", "file:../x", "not a version"},
		{"sdk", "", "not a version"},
	} {
		_, err := Install(t.Context(), Request{Packages: map[string]string{c.name: c.version}})
		wantError(t, err, c.want)
	}
}

func TestSatisfies(t *testing.T) {
	for _, c := range []struct{ versions, inside, outside string }{
		{"", "0.0.1", ""},
		{"*", "9.0.0", ""},
		{">=0.2.76 <0.4", "0.2.76 0.3.358", "0.2.75 0.4.0"},
		{">= 1.2 <= 2", "1.2.0 2.9.9", "1.1.9 3.0.0"},
		{">1.2", "1.3.0", "1.2.9"},
		{"1.2.3", "1.2.3", "1.2.4 1.2.3-rc.1"},
		{"1.x || 3.1.x", "1.9.0 3.1.5", "2.0.0 3.2.0"},
		{"1.2 - 2.3", "1.2.0 2.3.9", "1.1.0 2.4.0"},
		{"~1.2.3", "1.2.9", "1.2.2 1.3.0"},
		{"^1.2.3", "1.9.0", "1.2.2 2.0.0"},
		{"^0.3.2", "0.3.9", "0.4.0"},
		{"^0.0.3", "0.0.3", "0.0.4"},
	} {
		for want, versions := range map[bool]string{true: c.inside, false: c.outside} {
			for version := range strings.FieldsSeq(versions) {
				if got, err := Satisfies(version, c.versions); got != want || err != nil {
					t.Errorf("%s in %q: got %t, %v", version, c.versions, got, err)
				}
			}
		}
	}
	_, err := Satisfies("1.0.0", ">=1 or so")
	wantError(t, err, `"or"`)
}
