//go:build unix

package autostart

import (
	"os"
	"path/filepath"

	"mcptray/app/system/atomicfile"
)

func enabled(e Entry) (bool, error) {
	path, err := entryPath(e.ID)
	if err != nil {
		return false, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return false, ignoreMissing(err)
	}
	return !switchedOff(content), nil
}

func enable(e Entry) error {
	path, err := entryPath(e.ID)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A settings tool may have linked the launcher here, and that must not be written over.
	if _, err := os.Readlink(path); err == nil {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return atomicfile.Write(path, []byte(render(e)), 0o644)
}

func disable(e Entry) error {
	path, err := entryPath(e.ID)
	if err != nil {
		return err
	}
	return ignoreMissing(os.Remove(path))
}
