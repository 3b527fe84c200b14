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
	Name             string `json:"name"`
	Version          string `json:"version"`
	Resolved         string `json:"resolved"`
	Integrity        string `json:"integrity"`
	HasInstallScript bool   `json:"hasInstallScript"`
	// Optional is set if the install goes on without the package.
	Optional bool `json:"optional"`
	// OS, CPU and Libc limit where it is installed.
	OS   platforms `json:"os"`
	CPU  platforms `json:"cpu"`
	Libc platforms `json:"libc"`

	Dependencies         map[string]string `json:"dependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	Peers                map[string]string `json:"peerDependencies"`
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
	file, err := selfContained(file)
	if err != nil {
		return Lock{}, err
	}
	parsed, err := readNPMLock(file)
	if err != nil {
		return Lock{}, err
	}
	return newLock(NPM, name, file, parsed.scripts())
}

// selfContained makes each dependency of a lock mean the package that the lock has for it, or drops it. "npm install"
// leaves some unmet, such as an optional one that the registry lacks or a peer in conflict. "npm ci" would look
// for those again, and so refuse the lock, or take a package that was published since.
func selfContained(file []byte) ([]byte, error) {
	parsed, err := readNPMLock(file)
	if err != nil {
		return nil, err
	}
	parsed.dropUnusable()
	// All else in the lock is npm's business, and stays as it is.
	var lock struct {
		Version  int                                   `json:"lockfileVersion"`
		Packages map[string]map[string]json.RawMessage `json:"packages"`
	}
	if err := json.Unmarshal(file, &lock); err != nil {
		return nil, err
	}
	for folder, fields := range lock.Packages {
		entry, kept := parsed.Packages[folder]
		if !kept {
			delete(lock.Packages, folder)
		}
		for field, ranges := range map[string]map[string]string{
			"dependencies": entry.Dependencies, "optionalDependencies": entry.OptionalDependencies, "peerDependencies": entry.Peers,
		} {
			if len(ranges) == 0 {
				continue
			}
			met := map[string]string{}
			for name := range ranges {
				if parsed.find(folder, name) != "" {
					met[name] = "*"
				}
			}
			fields[field], _ = json.Marshal(met) // Strings always encode.
		}
	}
	lock.Version = 3 // The one that has only "packages".
	return json.Marshal(lock)
}

// find gives the folder from which Node would load a dependency of the package in folder, or "".
func (l npmLock) find(folder, name string) string {
	for above := folder; ; above = path.Dir(above) {
		place := path.Join(above, "node_modules", name)
		if _, ok := l.Packages[place]; ok {
			return place
		} else if above == path.Dir(above) {
			return ""
		}
	}
}

// dropUnusable drops the optional packages that npm did not find, and those that need one of them.
func (l npmLock) dropUnusable() {
	for before := -1; before != len(l.Packages); {
		before = len(l.Packages)
		maps.DeleteFunc(l.Packages, func(folder string, entry npmLockEntry) bool {
			unusable := entry.Version == ""
			for name := range entry.Dependencies {
				_, optional := entry.OptionalDependencies[name]
				unusable = unusable || !optional && l.find(folder, name) == ""
			}
			return entry.Optional && unusable
		})
	}
}
