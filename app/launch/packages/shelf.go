package packages

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcptray/app/system/atomicfile"
)

// shelf is the folder of one server's package. It holds:
//
//	trees.json    which tree is in use
//	t-XXXXXX/     a tree
//	t-XXXXXX.list what was installed in it, kept where the server cannot write
//	set-aside/    files that a server changed, and that had to give way to a release's code
//	build-cache/  see toolbox.buildCache
//
// A tree counts only once trees.json names it, so an install that is cut short leaves nothing in use.
type shelf string

const (
	recordName      = "trees.json"
	treePrefix      = "t-"
	inventorySuffix = ".list"
	setAsideName    = "set-aside"
	buildCacheName  = "build-cache"
)

// trees is the content of trees.json. Any of its parts may be the zero value.
type trees struct {
	// Current holds the server's data.
	Current tree `json:"current,omitzero"`
	// Previous is kept for a rollback, and Next is installed but has not been started yet.
	Previous tree `json:"previous,omitzero"`
	Next     tree `json:"next,omitzero"`
	// Handover is set while the data may still be taken again from the launcher's copy, see CatchUp.
	Handover handover `json:"handover,omitzero"`
}

type tree struct {
	Name string `json:"name"`
	// Digest is that of the lock that it was installed from.
	Digest  string        `json:"digest,omitempty"`
	Runtime runtimeRecord `json:"runtime,omitzero"`
	// ScriptPolicy is the one that it was installed under.
	ScriptPolicy string `json:"script_policy,omitempty"`
}

func (s shelf) path(name string) string { return filepath.Join(string(s), name) }

func (s shelf) read() (trees, error) {
	var record trees
	data, err := os.ReadFile(s.path(recordName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return record, err
	}
	if json.Unmarshal(data, &record) != nil {
		record = trees{Current: tree{Name: s.lastWrittenTree()}}
	}
	return record, nil
}

// lastWrittenTree finds the data when the record has been lost.
func (s shelf) lastWrittenTree() (name string) {
	var latest time.Time
	entries, _ := os.ReadDir(string(s)) // A new shelf has no folder yet.
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), treePrefix) {
			continue
		}
		_ = filepath.WalkDir(s.path(entry.Name()), func(_ string, file fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if info, err := file.Info(); err == nil && info.ModTime().After(latest) {
				name, latest = entry.Name(), info.ModTime()
			}
			return nil
		})
	}
	return name
}

func (s shelf) write(record trees) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(s.path(recordName), data, 0o600)
}

// newFolder first deletes what earlier installs left unfinished. Hold installing.
func (s shelf) newFolder() (string, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return "", err
	}
	record, err := s.read()
	// With the record written first, an unfinished tree is never taken for one whose record was lost.
	if err == nil && !exists(s.path(recordName)) {
		err = s.write(record)
	}
	if err != nil {
		return "", err
	}
	s.prune(record)
	const letters = 6 // Few, since Windows limits the length of a path.
	dir := s.path(treePrefix + strings.ToLower(rand.Text()[:letters]))
	return dir, os.Mkdir(dir, 0o700)
}

// prune deletes the trees that the record does not name. Hold installing.
func (s shelf) prune(record trees) {
	kept := []string{record.Current.Name, record.Previous.Name, record.Next.Name}
	entries, _ := os.ReadDir(string(s)) // What cannot be listed or deleted now is tried again at the next install.
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), inventorySuffix)
		if strings.HasPrefix(name, treePrefix) && !slices.Contains(kept, name) {
			s.discard(s.path(name))
		}
	}
}

// discard deletes a tree. If that fails, prune tries again later.
func (shelf) discard(dir string) {
	_ = os.RemoveAll(dir)
	_ = os.Remove(dir + inventorySuffix)
}

// retire leaves only the server's data, or nothing if it has none. Hold both guards.
func (s shelf) retire() error {
	record, err := s.read()
	if err != nil {
		return err
	}
	record = trees{Current: tree{Name: record.Current.Name}}
	if err := s.write(record); err != nil {
		return err
	}
	s.prune(record)
	if err := os.RemoveAll(s.path(buildCacheName)); err != nil {
		return err
	}
	if dir := s.path(record.Current.Name); record.Current.Name != "" {
		if err := deleteInstalled(dir); err != nil {
			return fmt.Errorf("in %s: %w", dir, err)
		}
		if exists(dir) {
			return nil
		}
	}
	if exists(s.path(setAsideName)) {
		return nil
	}
	return os.RemoveAll(string(s))
}
