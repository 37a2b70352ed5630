// Package npm installs npm packages into a cache and asks the registry about
// versions. It runs npm itself, so the user's registry settings apply, and
// never runs a package's scripts.
package npm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
)

// A Request names packages to be installed together.
type Request struct {
	// Packages maps a name to an exact version. A dist-tag such as "latest"
	// works too, but costs a call to the registry every time.
	Packages map[string]string
	// Optional also installs optional dependencies, which is where SDKs keep
	// their platform binaries.
	Optional bool
	// NoPeers leaves out the peers that Packages does not name.
	NoPeers bool
	// Progress, if set, gets one line before anything is downloaded.
	Progress io.Writer
}

// Install returns a folder whose node_modules holds the requested packages,
// their dependencies and their peers. The folder is shared: do not write to it.
//
// A folder appears in the cache only once it is complete, so processes may
// share the cache, and a hit needs neither npm nor a network.
func Install(ctx context.Context, req Request) (string, error) {
	exact := make(map[string]string, len(req.Packages))
	for name, version := range req.Packages {
		v, err := Resolve(ctx, name, version)
		if err != nil {
			return "", err
		}
		exact[name] = v
	}
	req.Packages = exact
	dir, err := req.dir()
	if err != nil {
		return "", err
	}
	if req.verify(dir) == nil {
		return dir, nil
	}
	_, err, _ = installing.Do(dir, func() (any, error) {
		if req.Progress != nil {
			telling.Lock()
			fmt.Fprintf(req.Progress, "installing %s\n", req)
			telling.Unlock()
		}
		return nil, req.install(ctx, dir)
	})
	if err != nil {
		return "", fmt.Errorf("installing %s: %w", req, err)
	}
	return dir, nil
}

var (
	// installing lets goroutines that want the same packages share one download.
	installing singleflight.Group
	// telling lets those that want different ones share a Progress.
	telling sync.Mutex
)

// Cached returns the folder that Install would return, if it is there already.
// It never runs npm, so it finds exact versions only.
func Cached(req Request) (string, bool) {
	dir, err := req.dir()
	return dir, err == nil && req.verify(dir) == nil
}

// cacheDir is driftgate's cache: $DRIFTGATE_CACHE, or else "driftgate" in the
// user's cache folder. It may be deleted whenever no command is running.
func cacheDir() (string, error) {
	if dir := os.Getenv("DRIFTGATE_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder for npm packages: %w; set DRIFTGATE_CACHE", err)
	}
	return filepath.Join(dir, "driftgate"), nil
}

// Platform is this machine as npm's platform packages spell it: "linux-x64".
func Platform() string {
	node := map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32", "ppc64le": "ppc64"}
	parts := []string{runtime.GOOS, runtime.GOARCH}
	for i, part := range parts {
		if name, ok := node[part]; ok {
			parts[i] = name
		}
	}
	return strings.Join(parts, "-")
}

// String lists the packages as npm's command line would.
func (r Request) String() string {
	specs := slices.Sorted(maps.Keys(r.Packages))
	for i, name := range specs {
		specs[i] += "@" + r.Packages[name]
	}
	return strings.Join(specs, " ")
}

func (r Request) dir() (string, error) {
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	key := fmt.Append(nil, r, r.Optional, Platform())
	if r.NoPeers {
		key = append(key, " without peers"...)
	}
	sum := sha256.Sum256(key)
	return filepath.Join(cache, "npm", fmt.Sprintf("%x", sum[:10])), nil
}

func (r Request) install(ctx context.Context, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return fmt.Errorf("%w; set DRIFTGATE_CACHE to a folder that you can write to", err)
	}
	tmp, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(tmp) }()

	manifest, err := json.Marshal(map[string]any{"private": true, "dependencies": r.Packages})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(tmp, "package.json"), manifest, 0o600); err != nil {
		return err
	}
	optional := "--omit=optional"
	if r.Optional {
		optional = "--include=optional"
	}
	_, err = run(ctx, tmp, "install", "--ignore-scripts", optional, "--include=peer", fmt.Sprint("--legacy-peer-deps=", r.NoPeers),
		"--global=false", "--bin-links=false", "--no-audit", "--no-fund")
	if err != nil {
		return err
	}
	if err := r.verify(tmp); err != nil {
		return err
	}
	// The rename fails if another process has finished first, which is as good,
	// or if a damaged folder is in the way.
	if os.Rename(tmp, dir) == nil || r.verify(dir) == nil {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(tmp, dir)
}

// verify reports the first requested package that dir lacks. npm exits 0 when
// the download of an optional dependency fails, so those are looked for too.
func (r Request) verify(dir string) error {
	for name, version := range r.Packages {
		pkg, err := ReadPackage(filepath.Join(dir, "node_modules", name))
		if err != nil {
			return err
		}
		if pkg.Version != version {
			return fmt.Errorf("npm installed %s@%s instead of %s", name, pkg.Version, version)
		}
		if r.Optional && lacksBinary(dir, pkg) {
			return fmt.Errorf("npm did not download the %s binary of %s; check the network and free disk space, and try again", Platform(), name)
		}
	}
	return nil
}

func lacksBinary(dir string, pkg *Package) bool {
	lacks := false
	for name := range pkg.OptionalDependencies {
		if strings.Contains(name, Platform()) {
			if _, err := os.Stat(filepath.Join(dir, "node_modules", name)); err == nil {
				return false
			}
			lacks = true
		}
	}
	return lacks
}
