package gate

import (
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"
)

// An overlay shows a file system as it would be after some files were written.
type overlay struct {
	base    fs.FS
	written fstest.MapFS
	removed map[string]bool
}

func newOverlay(base fs.FS, files map[string][]byte) *overlay {
	o := &overlay{base, fstest.MapFS{}, map[string]bool{}}
	for name, data := range files {
		if data == nil {
			o.removed[name] = true
		} else {
			o.written[name] = &fstest.MapFile{Data: data}
		}
	}
	return o
}

func (o *overlay) Open(name string) (fs.File, error) {
	if o.removed[name] {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if o.written[name] == nil {
		if file, err := o.base.Open(name); err == nil {
			return file, nil
		}
	}
	return o.written.Open(name)
}

func (o *overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, _ := o.written.ReadDir(name)
	old, err := fs.ReadDir(o.base, name)
	if err != nil && len(entries) == 0 {
		return nil, err
	}
	entries = slices.DeleteFunc(append(entries, old...), func(e fs.DirEntry) bool { return o.removed[name+"/"+e.Name()] })
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}
