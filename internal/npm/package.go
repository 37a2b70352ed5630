package npm

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/driftgate/driftgate/internal/jsonfile"
)

// A Package is an installed package.
type Package struct {
	Dir                  string            `json:"-"` // absolute, with symbolic links followed
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Exports              any               `json:"exports"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
}

// ReadPackage reads dir/package.json.
func ReadPackage(dir string) (*Package, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "package.json")
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pkg := &Package{Dir: dir}
	if err := json.Unmarshal(jsonfile.Text(data), pkg); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return pkg, nil
}

// Find returns the package that an import of name from dir would get: the
// first one in the node_modules of dir or of a folder above it. Starting from
// a Package's Dir finds its peers under pnpm too. If there is none, the error
// wraps fs.ErrNotExist.
func Find(dir, name string) (*Package, error) {
	at, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for {
		candidate := filepath.Join(at, "node_modules", name)
		if _, err := os.Stat(filepath.Join(candidate, "package.json")); err == nil {
			return ReadPackage(candidate)
		}
		if filepath.Dir(at) == at {
			return nil, fmt.Errorf("%s is not installed in %s: %w", name, dir, fs.ErrNotExist)
		}
		at = filepath.Dir(at)
	}
}
