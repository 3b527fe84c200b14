package background

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// ownPaths are the paths of this program, links first. An upgrade may move a link
// to the next version's folder and delete ours, long before a bridge has to start a gateway.
type ownPaths []string

// findOwnPaths must run at the start, while the links still lead here.
func findOwnPaths() (paths ownPaths) {
	running, err := os.Executable()
	if err != nil {
		return nil
	}
	file, _ := filepath.EvalSymlinks(running) // only macOS has not resolved it already
	for _, name := range []string{os.Args[0], filepath.Base(running)} {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if target, _ := filepath.EvalSymlinks(path); err == nil && target == file && path != file {
			return ownPaths{path, running}
		}
	}
	return ownPaths{running}
}

// current returns the path of the version that is installed now.
func (paths ownPaths) current() (string, error) {
	found := slices.IndexFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
	if found < 0 {
		return "", errors.New("this copy of mcptray has been moved or deleted; start `mcptray` from its new place")
	}
	return paths[found], nil
}
