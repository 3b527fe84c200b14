package packages

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"mcptray/app/system/atomicfile"
)

// A tree's inventory lists what the installer put there, which tells the server's own files from the
// package's and shows when one of those is gone. Each entry is "SIZE TIME PATH" and a NUL.

// mark changes when a file is written. That of a folder or a link is the zero value.
type mark struct{ size, modified int64 }

func markOf(info fs.FileInfo) mark {
	if !info.Mode().IsRegular() {
		return mark{}
	}
	return mark{info.Size(), info.ModTime().UnixNano()}
}

// item is an entry of a tree. Its path has slashes, and is relative to the tree.
type item struct {
	path string
	mark
}

// walk visits everything in a tree but caches, each folder before its content. It follows no link.
func walk(dir string, visit func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && (entry.Name() == "__pycache__" || name == compileCacheName) {
			return fs.SkipDir
		}
		// NTFS lets the size and time in a folder's listing lag behind the file's own, which isWhole reads.
		info, err := os.Lstat(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		return visit(name, info)
	})
}

func writeInventory(dir string) error {
	var list bytes.Buffer
	err := walk(dir, func(name string, info fs.FileInfo) error {
		m := markOf(info)
		fmt.Fprintf(&list, "%d %d %s\x00", m.size, m.modified, name)
		return nil
	})
	if err != nil {
		return err
	}
	return atomicfile.Write(dir+inventorySuffix, list.Bytes(), 0o600)
}

// readInventory gives nothing if the inventory is missing or damaged.
func readInventory(dir string) []item {
	list, err := os.ReadFile(dir + inventorySuffix)
	if err != nil {
		return nil
	}
	items := make([]item, 0, bytes.Count(list, []byte{0}))
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(list), "\x00"), "\x00") {
		sizeText, rest, _ := strings.Cut(entry, " ")
		timeText, name, _ := strings.Cut(rest, " ")
		size, sizeErr := strconv.ParseInt(sizeText, 10, 64)
		modified, timeErr := strconv.ParseInt(timeText, 10, 64)
		if sizeErr != nil || timeErr != nil || !fs.ValidPath(name) {
			return nil
		}
		items = append(items, item{name, mark{size, modified}})
	}
	return items
}

func marksByPath(items []item) map[string]mark {
	marks := make(map[string]mark, len(items))
	for _, installed := range items {
		marks[installed.path] = installed.mark
	}
	return marks
}

// isWhole reports whether no installed file is missing, and no code has been changed.
// Every start waits for it, so the cores share the work.
func isWhole(dir string) bool {
	items := readInventory(dir)
	var spoilt atomic.Bool
	var checks sync.WaitGroup
	const filesForOneCore = 500
	for part := range slices.Chunk(items, filesForOneCore) {
		checks.Go(func() {
			for i, installed := range part {
				// A folder comes before its content, which cannot be there without it.
				holdsNext := i+1 < len(part) && path.Dir(part[i+1].path) == installed.path && !isNeverLoaded(part[i+1].path)
				if holdsNext || isNeverLoaded(installed.path) {
					continue
				}
				info, err := os.Lstat(dir + string(filepath.Separator) + installed.path)
				if err != nil || markOf(info) != installed.mark && isCode(installed.path) {
					spoilt.Store(true)
				}
			}
		})
	}
	checks.Wait()
	return len(items) > 0 && !spoilt.Load()
}

// isNeverLoaded picks out type declarations, source maps and a package's papers, which are half of a usual npm tree.
func isNeverLoaded(name string) bool {
	for _, suffix := range [...]string{
		".d.ts", ".d.mts", ".d.cts", "js.map", "ts.map",
		"/LICENSE", "/LICENSE.md", "/CHANGELOG.md", "/HISTORY.md", "/.eslintrc", "/.nycrc", "/FUNDING.yml",
	} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

// isCode reports whether a file decides what runs. A server's change to such a file does not last.
func isCode(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".node", ".wasm", ".py", ".pyc", ".pth", ".pyd",
		".so", ".dylib", ".dll", ".exe", ".cmd", ".ps1", ".sh":
		return true
	case "":
		folder := path.Base(path.Dir(name))
		return folder == "bin" || folder == ".bin"
	}
	base := path.Base(name)
	return base == "package.json" || base == "pyvenv.cfg" || base == fetchedLaunchName
}

// deleteInstalled leaves only a tree's data, and deletes the tree if it has none.
func deleteInstalled(dir string) error {
	root, err := os.OpenRoot(dir)
	if os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	_ = root.RemoveAll(compileCacheName)
	for _, installed := range slices.Backward(readInventory(dir)) {
		info, err := root.Lstat(installed.path)
		if err != nil || markOf(info) != installed.mark {
			continue
		}
		if info.IsDir() {
			_ = root.RemoveAll(path.Join(installed.path, "__pycache__"))
		}
		_ = root.Remove(installed.path) // A folder with data in it stays.
	}
	err = root.Close()
	_ = os.Remove(dir)
	return err
}
