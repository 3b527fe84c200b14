package clients

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcptray/app/clients/configfile"
	"mcptray/app/system/home"
)

type system uint8

const (
	linux system = 1 << iota
	macOS
	windows
	unix = linux | macOS
)

const flatpak = "~/.var/app/"

// place is where a client may keep its file.
type place struct {
	// on is zero for every system.
	on system
	// dir exists once the client is installed. It begins with one of these:
	//
	//	~, APP, XDG, LOCAL  the home, application data, XDG config and local application data folders
	//	EXT                 the extensions' storage of VS Code or an editor built on it
	//	$NAME, @FILE        a variable, or a file in the home folder, that names a path
	//
	// A dir of the last kind, or one with a *, rules out all later places if it is there.
	dir, file string
	// alsoMadeBy names a client that makes dir too, and sharedFile is set if others use the file's name.
	alsoMadeBy string
	sharedFile bool
	// older marks an earlier generation of the client, with the default key and shape.
	older bool
}

// site is a place on this machine.
type site struct {
	*client
	place
	path string
}

func (s site) entryShape() shape {
	if s.older {
		return plain
	}
	return s.shape
}

// container is the path, inside the file, to its servers.
func (s site) container() configfile.Path {
	if s.older || s.key == "" {
		return configfile.Keys("mcpServers")
	}
	return configfile.Keys(s.key)
}

// locator finds and reads the files of the clients on one machine. It changes none.
type locator struct {
	home     home.Home
	system   system
	getenv   func(string) string
	lookPath func(string) (string, error)
}

func newLocator(options Options) *locator {
	lc := &locator{home: options.Home, system: linux, getenv: os.Getenv, lookPath: exec.LookPath}
	switch cmp.Or(options.GOOS, runtime.GOOS) {
	case "darwin":
		lc.system = macOS
	case "windows":
		lc.system = windows
	}
	if options.Getenv != nil {
		lc.getenv = options.Getenv
	}
	if options.LookPath != nil {
		lc.lookPath = options.LookPath
	}
	return lc
}

// sites lists the files that a client may use here, the one that it does use first.
func (lc *locator) sites(c *client) []site {
	var sites []site
	for _, p := range c.places {
		if p.on != 0 && p.on&lc.system == 0 {
			continue
		}
		dirs := lc.expand(p.dir)
		for _, dir := range dirs {
			found := site{c, p, filepath.Join(dir, p.file)}
			if strings.ContainsAny(p.dir, "$@*") {
				return []site{found}
			}
			sites = append(sites, found)
		}
	}
	// Installers leave empty files in the places that they do not use.
	use := func(s site) int {
		if info, err := os.Stat(s.path); err == nil {
			return 2 + int(min(info.Size(), 1))
		}
		if exists(s.folder()) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(sites, func(a, b site) int { return use(b) - use(a) })
	return sites
}

func (s site) folder() string { return strings.TrimSuffix(s.path, filepath.FromSlash(s.file)) }

// expand turns a dir into paths. It gives none for an unset variable, or a * that matches nothing.
func (lc *locator) expand(dir string) []string {
	root, rest, _ := strings.Cut(dir, "/")
	var roots []string
	if root == "EXT" {
		for _, editor := range []string{"Code", "Code - Insiders", "Cursor"} {
			roots = append(roots, filepath.Join(lc.root("APP"), editor, "User", "globalStorage"))
		}
	} else if path := lc.root(root); path != "" {
		roots = []string{path}
	}
	var paths []string
	for _, root := range roots {
		matches := []string{rest}
		if strings.Contains(rest, "*") {
			matches, _ = fs.Glob(os.DirFS(root), rest) // the catalog's patterns are well formed
		}
		for _, match := range matches {
			paths = append(paths, filepath.Join(root, match))
		}
	}
	return paths
}

func (lc *locator) root(symbol string) string {
	user := lc.home.User
	// As the XDG specification says, a relative path in such a variable is ignored.
	variable := func(name string, otherwise ...string) string {
		if value := lc.getenv(name); filepath.IsAbs(value) {
			return value
		}
		return filepath.Join(user, filepath.Join(otherwise...))
	}
	var named string
	switch {
	case symbol == "":
		return string(filepath.Separator)
	case symbol == "~":
		return user
	case symbol == "LOCAL":
		return variable("LOCALAPPDATA", "AppData", "Local")
	case symbol == "APP" && lc.system == windows:
		return variable("APPDATA", "AppData", "Roaming")
	case symbol == "APP" && lc.system == macOS:
		return filepath.Join(user, "Library", "Application Support")
	case symbol == "APP", symbol == "XDG":
		return variable("XDG_CONFIG_HOME", ".config")
	case symbol[0] == '$':
		named = lc.getenv(symbol[1:])
	case symbol[0] == '@':
		pointer, _ := readFile(filepath.Join(user, symbol[1:])) // without one, the next place applies
		named = strings.TrimSpace(string(pointer))
	}
	if named == "" {
		return ""
	}
	absolute, _ := filepath.Abs(home.Expand(named, user))
	return cmp.Or(absolute, named)
}

func (lc *locator) installed(c *client) bool {
	sites := lc.sites(c)
	for _, s := range sites {
		if !s.sharedFile && exists(s.path) {
			return true
		}
		if s.dir == "~" || !exists(s.folder()) {
			continue
		}
		if other, _ := find(s.alsoMadeBy); other == nil || !lc.installed(other) {
			return true
		}
	}
	return len(sites) > 0 && slices.ContainsFunc(c.signs, func(sign string) bool {
		if strings.Contains(sign, "/") {
			return slices.ContainsFunc(lc.expand(sign), exists)
		}
		_, err := lc.lookPath(sign)
		return err == nil
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
