package discovery

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// settleTime is how long a file may be missing or cut short before that is believed. Editors save in steps.
const settleTime = 600 * time.Millisecond

// folder remembers what each file said, so that a scan reads only what changed.
type folder struct {
	path    string
	entries map[string]*folderEntry
	parse   func(name string, data []byte) File
	scanned bool
}

type folderEntry struct {
	// latest is what the file says now, and reported what was last passed on. Each is nil for no file.
	latest, reported *version
	changedAt        time.Time
	info             os.FileInfo
	// recent is set if the file was read so soon after a write that another could leave its times the same.
	recent bool
}

type version struct {
	File
	size int
}

type scanResult struct {
	changed bool
	// unsettled is set if a change is being held back.
	unsettled bool
	links     map[string]bool
	// obstructed is set if new files may send no event.
	obstructed bool
}

// isDescriptorName passes over other formats, hidden files and editors' backups.
func isDescriptorName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return (extension == ".md" || extension == ".json" || IsBundleName(name)) && !strings.ContainsAny(name[:1], ".~#")
}

// scan brings the entries up to date. A patient one holds back what looks like a save in progress.
func (f *folder) scan(patient bool) (scanResult, error) {
	listing, err := os.ReadDir(f.path)
	if info, statErr := os.Stat(f.path); statErr == nil && !info.IsDir() { // Windows says that it does not exist
		return scanResult{}, fmt.Errorf("%s must be a folder; move the file of that name away", f.path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return scanResult{}, fmt.Errorf("cannot read the folder of descriptors; check its permissions: %w", err)
	}
	result := scanResult{changed: !f.scanned, links: map[string]bool{}}
	f.scanned = true
	present := make(map[string]bool, len(listing))
	for _, item := range listing {
		result.obstructed = result.obstructed || usesKqueue && obstructs(f.path, item)
		if !isDescriptorName(item.Name()) {
			continue
		}
		path := filepath.Join(f.path, item.Name())
		present[path] = f.refresh(path, item.Type()&fs.ModeSymlink != 0)
		if item.Type()&fs.ModeSymlink != 0 && present[path] {
			if target, err := filepath.EvalSymlinks(path); err == nil {
				result.links[target] = true
			}
		}
	}
	for path, entry := range f.entries {
		if !present[path] && entry.latest != nil {
			entry.latest, entry.info, entry.changedAt = nil, nil, time.Now()
		}
		switch {
		case entry.latest == entry.reported:
		case patient && entry.looksUnfinished() && time.Since(entry.changedAt) < settleTime:
			result.unsettled = true
		default:
			result.changed = result.changed || entry.latest.listed() || entry.reported.listed()
			entry.reported = entry.latest
		}
		if entry.latest == nil && entry.reported == nil {
			delete(f.entries, path)
		}
	}
	return result, nil
}

// obstructs reports whether an item is a link to nothing, such as the lock of a file that Emacs edits.
// With kqueue, fsnotify stops at such a link when it searches a folder for new files.
func obstructs(dir string, item fs.DirEntry) bool {
	if item.Type()&fs.ModeSymlink == 0 {
		return false
	}
	_, err := os.Stat(filepath.Join(dir, item.Name()))
	return err != nil
}

func (v *version) listed() bool { return v != nil && !v.Foreign }

func (v *version) same(digest string, problems []string) bool {
	return v != nil && v.Digest == digest && (digest != "" || slices.Equal(v.Problems, problems))
}

func (e *folderEntry) looksUnfinished() bool {
	return e.latest == nil || len(e.latest.Servers) == 0 || e.reported != nil && e.latest.size < e.reported.size
}

// refresh reads a file if it may have changed, and reports whether there is one.
func (f *folder) refresh(path string, isLink bool) bool {
	now := time.Now()
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() || errors.Is(err, fs.ErrNotExist) && !isLink {
		return false
	}
	entry := f.entries[path]
	if entry == nil {
		entry = &folderEntry{}
		f.entries[path] = entry
	}
	if err == nil && !entry.recent && unchanged(entry.info, info) {
		return true
	}
	if err == nil && IsBundleName(path) {
		entry.takeBundle(ReadBundle(path), info, now)
		return true
	}
	data, err := Load(path)
	read := version{File: File{Path: path}, size: len(data)}
	if entry.info = nil; err != nil {
		read.Problems = []string{err.Error()}
	} else if read.Digest = digest(data); info != nil {
		entry.info, entry.recent = info, isRecent(changeTime(info), now)
	}
	switch {
	case entry.latest.same(read.Digest, read.Problems):
		return true
	case entry.reported.same(read.Digest, read.Problems):
		entry.latest = entry.reported
		return true
	case err == nil:
		read.File = f.parse(path, data)
	}
	entry.latest, entry.changedAt = &read, now
	return true
}

// takeBundle is the rest of refresh for a bundle, which is too large to hold in memory.
func (e *folderEntry) takeBundle(file File, info os.FileInfo, now time.Time) {
	e.info, e.recent = info, isRecent(changeTime(info), now)
	switch {
	case e.latest.same(file.Digest, file.Problems):
	case e.reported.same(file.Digest, file.Problems):
		e.latest = e.reported
	default:
		e.latest, e.changedAt = &version{File: file, size: int(info.Size())}, now
	}
}

func unchanged(before, now os.FileInfo) bool {
	return before != nil && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime()) &&
		changeTime(before).Equal(changeTime(now)) && os.SameFile(before, now)
}

// isRecent reports whether the file system's clock may still be on the tick that it stamped.
func isRecent(stamp, now time.Time) bool {
	tick := 50 * time.Millisecond
	if stamp.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(stamp) <= tick
}

func (f *folder) files() []File {
	files := make([]File, 0, len(f.entries))
	for _, path := range slices.Sorted(maps.Keys(f.entries)) {
		if reported := f.entries[path].reported; reported.listed() {
			files = append(files, reported.File)
		}
	}
	return files
}
