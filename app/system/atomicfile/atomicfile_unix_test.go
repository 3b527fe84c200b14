//go:build unix

package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"testing"
)

func TestWriteKeepsModeAndOwner(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", nil, 0o600))
	must(t, os.Chmod("file", 0o666))
	if os.Geteuid() == 0 {
		must(t, os.Chown("file", 1234, 5678))
	}
	var before, after syscall.Stat_t
	must(t, syscall.Stat("file", &before))
	must(t, Write("file", []byte("new"), 0o600))
	must(t, syscall.Stat("file", &after))
	if after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid {
		t.Errorf("was %+v, is %+v", before, after)
	}
}

func TestWriteFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("dotfiles/app", 0o700))
	must(t, errors.Join(
		os.Symlink("dotfiles/app", "config"),
		os.Symlink("../real", "dotfiles/app/link"), // not ./real, though config/.. reads so
		os.Symlink("config/link", "outer"),
		os.Symlink("loop", "loop")))
	for _, content := range []string{"through a dangling link", "through a live one"} {
		must(t, Write("outer", []byte(content), 0o600))
		wantContent(t, "dotfiles/real", content)
		wantContent(t, "outer", content)
	}
	if err := Write("loop", nil, 0o600); !errors.Is(err, errLinkLoop) {
		t.Errorf("a loop gave %v", err)
	}
	if err := Create("loop", nil, 0o600); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating over a link gave %v", err)
	}
}

func TestWriteRefusesAFIFO(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("fifo", 0o600))
	if err := Write("fifo", nil, 0o600); !errors.Is(err, errNotRegular) {
		t.Errorf("got %v", err)
	}
}

func TestAReaderSeesOnlyWholeFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const size = 1 << 18
	must(t, Write("file", make([]byte, size), 0o600))
	done := make(chan struct{})
	var reader sync.WaitGroup
	defer reader.Wait()
	defer close(done)
	reader.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			if got, err := os.ReadFile("file"); len(got) != size || bytes.Count(got, got[:1]) != size {
				t.Errorf("read a torn file of %d bytes: %v", len(got), err)
				return
			}
		}
	})
	for version := range byte(20) {
		must(t, Write("file", bytes.Repeat([]byte{version}, size), 0o600))
	}
}
