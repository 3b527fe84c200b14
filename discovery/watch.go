package discovery

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// A scan follows when events have paused for quietTime, and at the latest longestWait after the first.
	quietTime   = 40 * time.Millisecond
	longestWait = 250 * time.Millisecond
	// rescanInterval catches what sends no event. blindInterval replaces it while nothing can be watched.
	rescanInterval = time.Minute
	blindInterval  = 2 * time.Second

	usesKqueue = runtime.GOOS == "darwin"
)

// Watcher follows a folder of descriptors until its context ends.
type Watcher struct {
	ctx     context.Context
	changed func([]File)
	// events is nil if the system has no watches to spare.
	events *fsnotify.Watcher

	mu     sync.Mutex
	folder folder
	err    error
	// watched maps each watched path to the file that it named at the time.
	watched map[string]os.FileInfo
	timer   *time.Timer
}

// Watch creates dir if it is missing and follows the descriptors in it. It
// calls changed once before it returns and then after each change, never
// concurrently, with all files but foreign ones sorted by path. changed must
// not modify the files, nor call the Watcher.
func Watch(ctx context.Context, dir string, changed func(files []File)) (*Watcher, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the folder for descriptors: %w", err)
	}
	w := &Watcher{ctx: ctx, changed: changed, watched: map[string]os.FileInfo{}, timer: time.NewTimer(rescanInterval)}
	w.folder = folder{path: filepath.Clean(dir), entries: map[string]*folderEntry{}, parse: Parse}
	w.events, _ = fsnotify.NewWatcher() // Without it, scans come at blindInterval.
	if w.scan(false); w.err != nil {
		w.close()
		return nil, w.err
	}
	go w.run()
	return w, nil
}

// Rescan looks at the folder now, and has called changed by the time it returns if anything differs.
func (w *Watcher) Rescan() { w.scan(false) }

// Err says why the folder could not be read at the last scan. Its files then count as unchanged.
func (w *Watcher) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *Watcher) run() {
	defer w.close()
	var events <-chan fsnotify.Event
	var failures <-chan error
	if w.events != nil {
		events, failures = w.events.Events, w.events.Errors
	}
	// Scans have their own goroutine: on Windows, adding a watch waits for events to be taken.
	due := make(chan struct{}, 1)
	go w.scanWhenDue(due)
	var first time.Time
	settle := time.AfterFunc(rescanInterval, func() {
		select {
		case due <- struct{}{}:
		default:
		}
	})
	for settle.Stop(); ; {
		select {
		case <-w.ctx.Done():
			settle.Stop()
			return
		case event := <-events:
			if !w.concerns(event.Name) {
				continue
			}
		case <-failures: // Events were lost, which a scan makes up for.
		}
		if !settle.Stop() {
			first = time.Now()
		}
		settle.Reset(min(quietTime, longestWait-time.Since(first)))
	}
}

func (w *Watcher) scanWhenDue(due <-chan struct{}) {
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-due:
		case <-w.timer.C:
		}
		w.scan(true)
	}
}

// concerns passes over other tools' files, and the folder's neighbours while its parent is watched.
// With kqueue, any file may be one that obstructs.
func (w *Watcher) concerns(path string) bool {
	parent := filepath.Dir(path)
	return usesKqueue || path == w.folder.path || isDescriptorName(filepath.Base(path)) ||
		parent != w.folder.path && parent != filepath.Dir(w.folder.path)
}

func (w *Watcher) scan(patient bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil {
		return
	}
	// The folder is watched before it is read, so that nothing falls between the two.
	next := rescanInterval
	if !w.watchFolder() {
		next = blindInterval
	}
	result, err := w.folder.scan(patient)
	if w.err = err; err != nil {
		w.timer.Reset(next)
		return
	}
	if result.obstructed {
		next = blindInterval
	}
	if w.watchLinks(result.links) {
		next = longestWait
	}
	if result.unsettled {
		next = settleTime / 4
	}
	w.timer.Reset(next)
	if result.changed {
		w.changed(w.folder.files())
	}
}

// watchFolder watches the folder or, while it is missing, its parent.
func (w *Watcher) watchFolder() bool {
	parent := filepath.Dir(w.folder.path)
	if ok, _ := w.watch(w.folder.path); ok {
		w.unwatch(parent)
		return true
	}
	// On macOS a watch opens all that a folder holds, which in the home folder raises privacy prompts.
	if _, err := os.Lstat(w.folder.path); err == nil || usesKqueue {
		return false
	}
	ok, _ := w.watch(parent)
	if returned, _ := w.watch(w.folder.path); returned {
		w.unwatch(parent)
	}
	return ok
}

// watchLinks watches the files that links lead to, since editing those sends
// the folder no event. It reports whether a watch is new, and so began after its file was read.
func (w *Watcher) watchLinks(targets map[string]bool) (anyNew bool) {
	for path := range w.watched {
		if !targets[path] && path != w.folder.path && path != filepath.Dir(w.folder.path) {
			w.unwatch(path)
		}
	}
	for path := range targets {
		_, isNew := w.watch(path)
		anyNew = anyNew || isNew
	}
	return anyNew
}

func (w *Watcher) watch(path string) (ok, isNew bool) {
	info, err := os.Stat(path)
	if err != nil || w.events == nil {
		w.unwatch(path)
		return false, false
	}
	if isNew = !os.SameFile(w.watched[path], info); isNew {
		w.unwatch(path)
	}
	// Adding again is harmless, and needed when a new file got the number of the deleted one.
	if w.events.Add(path) != nil {
		return false, false
	}
	w.watched[path] = info
	return true, isNew
}

func (w *Watcher) unwatch(path string) {
	if _, ok := w.watched[path]; ok {
		_ = w.events.Remove(path) // The watch may have gone with its file.
		delete(w.watched, path)
	}
}

func (w *Watcher) close() {
	w.timer.Stop()
	if w.events != nil {
		_ = w.events.Close()
	}
}
