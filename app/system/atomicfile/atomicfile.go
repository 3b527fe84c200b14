// Package atomicfile writes files so that a crash leaves the old content or the new, never a part.
// Use Write and Create for our own files. For one that another program also saves, read it with ReadSettled and
// change it with Swap, which loses none of that program's saves. The package has no locks.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxLinks               = 40
	tempPrefix, tempSuffix = ".mcptray-", ".tmp"
)

var (
	errNotRegular = errors.New("not a regular file")
	errLinkLoop   = errors.New("too many symbolic links")
	errReadOnly   = errors.New("the file is read-only")
)

// Write replaces the file at path, or the one that path links to. An existing file keeps its mode,
// owner and access list; a new one gets perm, less the umask. The folder must exist.
func Write(path string, data []byte, perm fs.FileMode) error {
	return describe("write", path, write(path, data, perm, rename))
}

// Create writes a new file, and fails with fs.ErrExist if anything is at path.
func Create(path string, data []byte, perm fs.FileMode) error {
	open := func(temp string) (*os.File, error) { return openNew(temp, perm) }
	return describe("create", path, publish(path, data, open, renameNew))
}

// Rename moves a file. On Windows it waits a moment for a virus scanner that has the file open.
func Rename(from, to string) error { return describe("rename", from, rename(from, to)) }

// Sweep removes the temporary files that a crash left beside path, or beside the file that it links to.
// The caller must know that no write is under way in that folder.
func Sweep(path string) {
	target, _, err := follow(path)
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(target))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), tempPrefix) && strings.HasSuffix(entry.Name(), tempSuffix) {
			_ = os.Remove(filepath.Join(filepath.Dir(target), entry.Name()))
		}
	}
}

func write(path string, data []byte, perm fs.FileMode, move func(from, to string) error) error {
	target, old, err := follow(path)
	open := func(temp string) (*os.File, error) { return openLike(temp, target, old) }
	switch {
	case err != nil:
		return err
	case old == nil:
		open = func(temp string) (*os.File, error) { return openNew(temp, perm) }
	case !old.Mode().IsRegular():
		return errNotRegular
	case old.Mode().Perm()&0o200 == 0:
		return errReadOnly
	}
	return publish(target, data, open, move)
}

// follow returns the file that opening path would reach. Its info is nil if it does not exist yet.
func follow(path string) (string, fs.FileInfo, error) {
	for range maxLinks {
		// Split, unlike Dir and Join, leaves ".." for the file system to resolve.
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", nil, err
		}
		path = filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return path, nil, nil
		}
		if err != nil || info.Mode().Type() != fs.ModeSymlink {
			return path, info, err
		}
		if path, err = os.Readlink(path); err != nil {
			return "", nil, err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", nil, errLinkLoop
}

func publish(target string, data []byte, open func(temp string) (*os.File, error), move func(from, to string) error) error {
	dir := filepath.Dir(target)
	temp := tempBeside(target)
	defer func() { _ = os.Remove(temp) }()
	file, err := open(temp)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := move(temp, target); err != nil {
		return err
	}
	return syncDir(dir)
}

func tempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), tempPrefix+rand.Text()+tempSuffix)
}

func openNew(path string, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
}

// describe names the file that the caller asked for, not the temporary one.
func describe(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
