package packages

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

// npmLock is the part of a package-lock.json that is read.
type npmLock struct {
	// Packages is keyed by folder. The key "" is the project, whose dependencies are the launch's packages.
	Packages map[string]npmLockEntry `json:"packages"`
}

type npmLockEntry struct {
	// Name is given only where it differs from the folder's.
	Name             string            `json:"name"`
	Version          string            `json:"version"`
	Resolved         string            `json:"resolved"`
	Integrity        string            `json:"integrity"`
	HasInstallScript bool              `json:"hasInstallScript"`
	Dependencies     map[string]string `json:"dependencies"`
}

func readNPMLock(file []byte) (npmLock, error) {
	var lock npmLock
	if json.Unmarshal(file, &lock) != nil || len(lock.Packages) == 0 {
		return lock, errors.New("npm wrote a lock that cannot be read; install npm 7 or later")
	}
	return lock, nil
}

func (e npmLockEntry) nameIn(folder string) string {
	const modules = "node_modules/"
	if start := strings.LastIndex(folder, modules); start >= 0 {
		folder = folder[start+len(modules):]
	}
	return cmp.Or(e.Name, folder)
}

func (e npmLockEntry) fromGit() bool { return strings.HasPrefix(e.Resolved, "git") }

// releases puts shorter paths first, so that the top-level copy of a package leads any nested one.
func (l npmLock) releases() []release {
	var releases []release
	for _, folder := range slices.SortedFunc(maps.Keys(l.Packages), func(a, b string) int { return len(a) - len(b) }) {
		if entry := l.Packages[folder]; folder != "" {
			releases = append(releases, release{entry.nameIn(folder), entry.Version, cmp.Or(entry.Integrity, entry.Resolved)})
		}
	}
	return releases
}

// scripts counts a package from a repository too, since npm builds it.
func (l npmLock) scripts() (names []string) {
	for folder, entry := range l.Packages {
		if folder != "" && (entry.HasInstallScript || entry.fromGit()) {
			names = append(names, entry.nameIn(folder))
		}
	}
	return names
}

var (
	// tarballLinePattern matches the line with the address of a registry's file. Another line always follows it.
	tarballLinePattern = pattern(`(?m)^\s*"resolved": "https?://[^"]*/-/[^"]*",\r?\n`)
	// plainTarballPattern matches such an address if it has no room for a password or token.
	plainTarballPattern = pattern(`"https?://[^/@"]+/(@[^/"]+/)?[^/"]+/-/[^?"]*"`)
)

// lockFromNPM leaves out addresses that may hold credentials. npm then asks the user's registry for them.
func lockFromNPM(name string, file []byte) (Lock, error) {
	file = tarballLinePattern().ReplaceAllFunc(file, func(line []byte) []byte {
		if plainTarballPattern().Match(line) {
			return line
		}
		return nil
	})
	file, err := withoutAbsentOptions(file)
	if err != nil {
		return Lock{}, err
	}
	parsed, err := readNPMLock(file)
	if err != nil {
		return Lock{}, err
	}
	return newLock(NPM, name, file, parsed.scripts())
}

// withoutAbsentOptions drops the optional dependencies that the registry did not have. npm would look
// for them again at each install, and so refuse the lock, or take a package that was published since.
func withoutAbsentOptions(file []byte) ([]byte, error) {
	if _, err := readNPMLock(file); err != nil {
		return nil, err
	}
	// All else in the lock is npm's business, and stays as it is.
	var lock struct {
		Version  int                                   `json:"lockfileVersion"`
		Packages map[string]map[string]json.RawMessage `json:"packages"`
	}
	if err := json.Unmarshal(file, &lock); err != nil {
		return nil, err
	}
	maps.DeleteFunc(lock.Packages, func(_ string, entry map[string]json.RawMessage) bool {
		return entry["optional"] != nil && entry["version"] == nil
	})
	for folder, entry := range lock.Packages {
		var optional map[string]string
		if json.Unmarshal(entry["optionalDependencies"], &optional) != nil {
			continue
		}
		maps.DeleteFunc(optional, func(name, _ string) bool {
			for above := folder; ; above = path.Dir(above) {
				if found := lock.Packages[path.Join(above, "node_modules", name)] != nil; found || above == path.Dir(above) {
					return !found
				}
			}
		})
		entry["optionalDependencies"], _ = json.Marshal(optional) // Strings always encode.
	}
	lock.Version = 3 // The one that has only "packages".
	return json.Marshal(lock)
}
