// Package opener finds other programs for the tray and the window: Text shows a descriptor in one of the
// desktop's, and Program finds one of ours. It has no state or lock.
package opener

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/browser"
)

// Text opens a Markdown or JSON file. Of any other it opens the folder, since opening a file can mean running it,
// and a descriptor can be a link to any file.
func Text(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || !slices.Contains([]string{".md", ".json"}, strings.ToLower(filepath.Ext(target))) {
		target = filepath.Dir(path)
	}
	return browser.OpenURL(target) // each system's opener takes a path
}

// Program looks beside this program, and then on PATH.
func Program(name string) (path string, found bool) {
	places := []string{name}
	if self, err := os.Executable(); err == nil {
		if target, err := filepath.EvalSymlinks(self); err == nil {
			self = target
		}
		places = []string{filepath.Join(filepath.Dir(self), name), name}
	}
	for _, place := range places {
		if program, err := exec.LookPath(place); err == nil {
			return program, true
		}
	}
	return "", false
}
