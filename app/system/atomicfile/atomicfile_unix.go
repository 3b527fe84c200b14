//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// openLike creates temp with the owner, mode and access list of target.
func openLike(temp, target string, old fs.FileInfo) (*os.File, error) {
	file, err := openWithAttributes(temp, target)
	if err != nil {
		return nil, err
	}
	if err := copyOwnerAndMode(file, old); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// copyOwnerAndMode changes only what differs, as some file systems refuse both calls.
func copyOwnerAndMode(file *os.File, old fs.FileInfo) error {
	now, err := file.Stat()
	if err != nil {
		return err
	}
	have, want := now.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	if have.Uid != want.Uid || have.Gid != want.Gid {
		if file.Chown(int(want.Uid), int(want.Gid)) != nil {
			return errors.New("the file belongs to another user or group")
		}
	}
	if now.Mode() == old.Mode() {
		return nil
	}
	return file.Chmod(old.Mode())
}

func rename(from, to string) error { return os.Rename(from, to) }

func renameNew(from, to string) error {
	err := os.Link(from, to)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Without hard links, an empty file holds the name.
	holder, err := openNew(to, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(holder.Close(), os.Rename(from, to))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network and FUSE file systems cannot sync a folder
	}
	return errors.Join(err, dir.Close())
}
