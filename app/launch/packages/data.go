package packages

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// dataMove copies what a server wrote beside its code from one tree to another. It changes nothing in
// the first. Both are opened as roots, so that a link which the server made leads nowhere outside.
type dataMove struct {
	// from is a tree of ours, or a launcher's copy, which has no inventory.
	from, to string
	// sameRelease is set if both were installed from one lock.
	sameRelease bool
	// setAside is the folder for files that must give way to the code in to.
	setAside string

	source, target *os.Root
	// installed is the inventory of to.
	installed map[string]mark
	// sitePackages is where to keeps Python packages. Its name holds the version of Python.
	sitePackages string
}

func (m dataMove) run() (err error) {
	if m.source, err = os.OpenRoot(m.from); err != nil {
		return err
	}
	defer m.source.Close()
	if m.target, err = os.OpenRoot(m.to); err != nil {
		return err
	}
	defer m.target.Close()
	items := readInventory(m.to)
	m.installed = marksByPath(items)
	if i := slices.IndexFunc(items, func(it item) bool { return sitePackagesPattern().MatchString(it.path) }); i >= 0 {
		m.sitePackages = items[i].path
	}
	if err := m.dropStaleData(); err != nil {
		return err
	}
	installedBefore := marksByPath(readInventory(m.from))
	return walk(m.from, func(name string, info fs.FileInfo) error {
		was, known := installedBefore[name]
		switch {
		case known && was == markOf(info):
			return nil
		case len(installedBefore) == 0 && m.seemsInstalled(name, info):
			return nil
		}
		return m.copy(name, info)
	})
}

// dropStaleData clears a tree that was in use before, where a file that the server has since deleted would come back.
func (m dataMove) dropStaleData() error {
	return walk(m.to, func(name string, info fs.FileInfo) error {
		if _, ok := m.installed[name]; ok {
			return nil
		}
		if err := m.target.RemoveAll(name); err != nil || !info.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

var (
	sitePackagesPattern = pattern(`^(\.venv/)?(lib/[^/]+|Lib)/site-packages`)
	// ownerPattern matches the folder of the npm package that a file lies in, and then that folder without its parents.
	ownerPattern = pattern(`^(?:.*/)?(node_modules/(?:@[^/]+/)?[^/]+)`)
	// bookkeepingPattern matches what installers and compilers write for themselves.
	bookkeepingPattern = pattern(`^(package(-lock)?\.json|concurrency\.lock|CACHEDIR\.TAG|\.gitignore|\.lock|pyvenv\.cfg)$|` +
		`^(bin|Scripts|lib64)(/|$)|node_modules/(\.bin(/|$)|\.package-lock\.json$)|\.dist-info(/|$)|` +
		`/build/(Release|Debug|deps|node_gyp_bins|Makefile|config\.gypi|[^/]+\.(mk|Makefile|sln|vcxproj))(/|$)`)
)

// seemsInstalled judges a file of a copy that has no inventory, by comparing it with the fresh tree.
func (m dataMove) seemsInstalled(name string, info fs.FileInfo) bool {
	if bookkeepingPattern().MatchString(name) {
		return true
	}
	place := m.placeOf(name)
	if _, ok := m.installed[place]; !ok {
		return !m.sameRelease && (isCode(name) || info.IsDir())
	}
	isProgram := isCode(name) || info.Mode()&0o100 != 0
	if isProgram || !m.sameRelease || !info.Mode().IsRegular() {
		return true
	}
	return bytes.Equal(hashOf(m.source, name), hashOf(m.target, place))
}

// hashOf gives nil for a file that cannot be read.
func hashOf(root *os.Root, name string) []byte {
	file, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}

// placeOf follows a file's package to where the new tree has it.
func (m dataMove) placeOf(name string) string {
	if old := sitePackagesPattern().FindString(name); old != "" {
		return cmp.Or(m.sitePackages, old) + name[len(old):]
	}
	if match := ownerPattern().FindStringSubmatch(name); match != nil {
		if _, ok := m.installed[match[0]]; !ok {
			// Left in its nested place, the bare folder would also hide the real package from Node.
			return match[1] + name[len(match[0]):]
		}
	}
	return name
}

func (m dataMove) copy(name string, info fs.FileInfo) error {
	place := m.placeOf(name)
	if !m.collides(place, info) {
		return copyEntry(m.source, name, info, m.target, place)
	}
	// A file that only has another time, as after a restore from backup, is not worth keeping.
	if info.IsDir() || info.Mode().IsRegular() && bytes.Equal(hashOf(m.source, name), hashOf(m.target, place)) {
		return nil
	}
	folder := filepath.Join(m.setAside, filepath.Base(m.from))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	aside, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer aside.Close()
	return copyEntry(m.source, name, info, aside, name)
}

// collides reports whether the release needs a place for itself. Data does replace a file that is no code,
// such as the empty database that a package comes with.
func (m dataMove) collides(place string, info fs.FileInfo) bool {
	for parent := path.Dir(place); parent != "."; parent = path.Dir(parent) {
		if existing, err := m.target.Lstat(parent); err == nil && !existing.IsDir() {
			return true
		}
	}
	if _, ok := m.installed[place]; !ok {
		return false
	}
	existing, err := m.target.Lstat(place)
	if err != nil || !existing.Mode().IsRegular() || !info.Mode().IsRegular() {
		return true
	}
	return isCode(place) || existing.Mode()&0o100 != 0 || strings.Contains(place, ".dist-info/")
}

// copyEntry passes over sockets and pipes, which hold nothing.
func copyEntry(source *os.Root, name string, info fs.FileInfo, target *os.Root, place string) error {
	if info.IsDir() {
		return target.MkdirAll(place, 0o700)
	}
	if err := target.MkdirAll(path.Dir(place), 0o700); err != nil {
		return err
	}
	if err := target.Remove(place); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		destination, err := source.Readlink(name)
		if err != nil {
			return err
		}
		return target.Symlink(destination, place)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	in, err := source.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := target.OpenFile(place, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return err
	}
	return target.Chtimes(place, info.ModTime(), info.ModTime())
}
