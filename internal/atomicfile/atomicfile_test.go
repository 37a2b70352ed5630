package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// tree lists the working directory; a folder's content is "/".
func tree(t *testing.T) map[string]string {
	t.Helper()
	got := map[string]string{}
	must(t, fs.WalkDir(os.DirFS("."), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		data := []byte("/")
		if !d.IsDir() {
			data, err = os.ReadFile(path)
		}
		got[path] = string(data)
		return err
	}))
	return got
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func setUp(t *testing.T) (changes map[string][]byte) {
	t.Chdir(t.TempDir())
	must(t, Write("a", []byte("old a")))
	must(t, Write("b", []byte("old b")))
	return map[string][]byte{"a": []byte("new a"), "b": nil, "c/d/e": []byte("new e"), "empty": {}, "never": nil}
}

func TestWriteAll(t *testing.T) {
	must(t, WriteAll(setUp(t)))
	want := map[string]string{"a": "new a", "c": "/", "c/d": "/", "c/d/e": "new e", "empty": ""}
	if diff := cmp.Diff(want, tree(t)); diff != "" {
		t.Error(diff)
	}
}

func TestFailureChangesNothing(t *testing.T) {
	t.Cleanup(func() { rename = os.Rename })
	for _, failing := range []string{"a", "c/d/e", "empty", "folder"} {
		changes := setUp(t)
		must(t, os.Mkdir("folder", 0o777))
		if failing == "folder" {
			changes["folder"] = []byte("cannot be staged")
		}
		before := tree(t)
		rename = func(from, to string) error {
			if to == failing {
				return errors.New("no space left")
			}
			return os.Rename(from, to)
		}
		if err := WriteAll(changes); err == nil || !strings.HasPrefix(err.Error(), "write "+failing+": ") {
			t.Errorf("%s fails: got error %v", failing, err)
		}
		if diff := cmp.Diff(before, tree(t)); diff != "" {
			t.Errorf("%s fails: %s", failing, diff)
		}
		rename = os.Rename
	}
}

func TestKeepsModeAndLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions and symbolic links")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, os.WriteFile(file, []byte("old"), 0o600))
	must(t, os.Symlink("file", link))
	must(t, Write(link, []byte("new")))
	data, info, err := readRegular(file)
	must(t, err)
	if string(data) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the link's target holds %q with mode %v", data, info.Mode())
	}
}
