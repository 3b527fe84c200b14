//go:build unix

package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// maxSocketPath is the limit on macOS, which is the lower one.
const maxSocketPath = 103

func (h Home) address(name string) string {
	dir, _ := h.socketDir()
	return filepath.Join(dir, name+".sock")
}

// socketDir is the state folder, unless a socket's path there would be too long. The stand-in
// ignores TMPDIR and XDG_RUNTIME_DIR, because a bridge and its gateway may not agree on them.
func (h Home) socketDir() (dir string, standIn bool) {
	state := canonical(h.State)
	if len(state)+len("/control.sock") <= maxSocketPath {
		return state, false
	}
	return fmt.Sprintf("/tmp/mcptray-%d-%s", os.Geteuid(), digest(state)), true
}

func (h Home) ensureSocketDir() error {
	dir, standIn := h.socketDir()
	if !standIn {
		return nil
	}
	// Anyone can create this name, so a link is not followed.
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		err = tighten(dir, os.Lstat)
	}
	if err != nil {
		return fmt.Errorf("the path of %s is too long for a socket, and %s cannot stand in: %w; set %s to a shorter path",
			h.State, dir, err, EnvVar)
	}
	return nil
}

func (h Home) removeSocketDir() error {
	if dir, standIn := h.socketDir(); standIn {
		return os.RemoveAll(dir)
	}
	return nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return tighten(dir, os.Stat)
}

func tighten(dir string, stat func(string) (fs.FileInfo, error)) error {
	info, err := stat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return errors.New("it is not a folder")
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return errors.New("it belongs to another user")
	case info.Mode()&fs.ModeSticky != 0:
		return errors.New("it is shared between users")
	case info.Mode().Perm()&0o077 != 0:
		return os.Chmod(dir, info.Mode().Perm()&0o700)
	}
	return nil
}
