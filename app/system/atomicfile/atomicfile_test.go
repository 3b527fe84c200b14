package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.tmp")); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

func TestWriteCreatesThenReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "réglages 1.json")
	for _, content := range []string{"a longer first text", "short", ""} {
		must(t, Write(path, []byte(content), 0o600))
		wantContent(t, path, content)
	}
}

func TestWriteRefuses(t *testing.T) {
	dir := t.TempDir()
	readOnly := filepath.Join(dir, "read-only")
	must(t, os.WriteFile(readOnly, []byte("old"), 0o400))
	for path, want := range map[string]error{
		readOnly:                           errReadOnly,
		dir:                                errNotRegular,
		filepath.Join(dir, "absent", "in"): fs.ErrNotExist,
	} {
		if err := Write(path, []byte("new"), 0o600); !errors.Is(err, want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
	wantContent(t, readOnly, "old")
}

func TestOneOfManyCreatesWins(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var winner atomic.Value
	var writers sync.WaitGroup
	for name := range strings.SplitSeq("abcdefgh", "") {
		writers.Go(func() {
			err := Create(path, []byte(name), 0o600)
			if err == nil && winner.Swap(name) != nil {
				t.Error("two writers created the file")
			}
			if err != nil && !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	wantContent(t, path, winner.Load().(string))
}
