package home

import (
	"context"
	"os"
	"runtime"

	"github.com/fsnotify/fsnotify"
)

// AwaitRemoval returns true once the locked state folder has been deleted or moved away, and false when ctx ends.
// A gateway that served on would be out of every command's reach.
func (h Home) AwaitRemoval(ctx context.Context) bool {
	lock := h.Path(lockName)
	held, err := os.Stat(lock)
	if err != nil || runtime.GOOS == "windows" { // which deletes no folder that has a file open
		return os.IsNotExist(err)
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return false
	}
	defer watcher.Close()
	// To watch a folder, kqueue opens each file in it, and closing a database so would drop SQLite's locks.
	watched := h.State
	if runtime.GOOS != "linux" {
		watched = lock
	}
	if watcher.Add(watched) != nil {
		return false
	}
	for {
		if now, err := os.Stat(lock); os.IsNotExist(err) || err == nil && !os.SameFile(held, now) {
			return true
		}
		select {
		case <-watcher.Events:
		case <-watcher.Errors:
		case <-ctx.Done():
			return false
		}
	}
}
