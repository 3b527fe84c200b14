package packages

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"mcptray/auth/redact"
)

// Portable is a lock as text for another computer. It names no registry and no folder.
type Portable struct {
	AsOf time.Time `json:"as_of,omitzero"`
	// Packages is an npm lock, by folder.
	Packages map[string]portableEntry `json:"packages,omitempty"`

	// The rest is a Python lock, which holds only for the system that it was made on.
	System string `json:"system,omitempty"`
	Python string `json:"python,omitempty"`
	// Builds names the releases that are built from source.
	Builds []string `json:"builds,omitempty"`
	// Requirements has the hashes of each NAME==VERSION.
	Requirements map[string][]string `json:"requirements,omitempty"`
}

// portableEntry has what npm needs of an entry. It cannot say "link", which would take code from a folder.
type portableEntry struct {
	Name             string            `json:"name,omitempty"`
	Version          string            `json:"version,omitempty"`
	Resolved         string            `json:"resolved,omitempty"`
	Integrity        string            `json:"integrity,omitempty"`
	HasInstallScript bool              `json:"hasInstallScript,omitempty"`
	HasShrinkwrap    bool              `json:"hasShrinkwrap,omitempty"`
	InBundle         bool              `json:"inBundle,omitempty"`
	Optional         bool              `json:"optional,omitempty"`
	Peer             bool              `json:"peer,omitempty"`
	Dev              bool              `json:"dev,omitempty"`
	DevOptional      bool              `json:"devOptional,omitempty"`
	Extraneous       bool              `json:"extraneous,omitempty"`
	Bin              map[string]string `json:"bin,omitempty"`
	Dependencies     map[string]string `json:"dependencies,omitempty"`
	Optionals        map[string]string `json:"optionalDependencies,omitempty"`
	Peers            map[string]string `json:"peerDependencies,omitempty"`
	// Packages write these in several forms.
	PeersMeta json.RawMessage `json:"peerDependenciesMeta,omitempty"`
	Bundled   json.RawMessage `json:"bundleDependencies,omitempty"`
	Engines   json.RawMessage `json:"engines,omitempty"`
	OS        json.RawMessage `json:"os,omitempty"`
	CPU       json.RawMessage `json:"cpu,omitempty"`
	Libc      json.RawMessage `json:"libc,omitempty"`
}

type portableNPMLock struct {
	Version  int                      `json:"lockfileVersion"`
	Packages map[string]portableEntry `json:"packages"`
}

const thisSystem = runtime.GOOS + "/" + runtime.GOARCH

// ErrOtherSystem marks a sound lock that does not hold on this computer.
var ErrOtherSystem = errors.New("it was made for another system")

// Portable gives the lock of an npm or Python package, if another computer could use it for this request.
func (l Lock) Portable(request Request) (Portable, error) {
	file, err := l.file()
	if err != nil {
		return Portable{}, err
	}
	p := Portable{AsOf: l.AsOf.UTC().Truncate(time.Second)}
	if l.Kind == Python {
		p.System, p.Python, p.Builds, p.Requirements = thisSystem, pythonOf(file), l.Scripts, hashesByRequirement(file)
	} else {
		var lock portableNPMLock
		if err := json.Unmarshal(file, &lock); err != nil {
			return Portable{}, err
		}
		for folder, entry := range lock.Packages {
			if plainTarballPattern().MatchString(`"`+entry.Resolved+`"`) && entry.Integrity != "" {
				entry.Resolved = "" // the other computer asks its own registry
			} else if len(redact.Find(entry.Resolved)) > 0 {
				return Portable{}, fmt.Errorf("the address of %s holds a credential", folder)
			}
			if folder == "" {
				entry = portableEntry{Dependencies: entry.Dependencies}
			}
			lock.Packages[folder] = entry
		}
		p.Packages = lock.Packages
	}
	_, err = p.Lock(request)
	return p, err
}

func hashesByRequirement(file []byte) map[string][]string {
	all := map[string][]string{}
	for line := range requirementLines(file) {
		if parts := strings.Split(line, "--hash="); requirementPattern().MatchString(line) {
			for i := range parts {
				parts[i] = strings.TrimSpace(parts[i])
			}
			all[parts[0]] = slices.Sorted(slices.Values(parts[1:]))
		}
	}
	return all
}

// Lock checks a lock that anybody may have written, and works out afresh all that a review says of it.
// The packages that the request names can then come only from the user's own registry, under those names.
func (p Portable) Lock(request Request) (lock Lock, err error) {
	switch request.Kind {
	case NPM:
		lock, err = p.npmLock(request)
	case Python:
		lock, err = p.pythonLock(request)
	default:
		err = errors.New("the launch runs no npm or Python package")
	}
	if err != nil {
		return Lock{}, err
	}
	if wanted := strings.TrimLeft(request.Wanted, "@="); request.Kind == NPM && npmVersionPattern().MatchString(wanted) && wanted != lock.Version {
		return Lock{}, fmt.Errorf("it has version %s, and the launch asks for %s", lock.Version, wanted)
	}
	// A later time would let updates take releases that are too young.
	if lock.AsOf = p.AsOf; lock.AsOf.After(time.Now()) {
		lock.AsOf = time.Time{}
	}
	return lock, nil
}

const npmName = `(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*`

var (
	npmNamePattern      = pattern(`^` + npmName + `$`)
	npmFolderPattern    = pattern(`^node_modules/` + npmName + `(/node_modules/` + npmName + `)*$`)
	npmVersionPattern   = pattern(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	npmIntegrityPattern = pattern(`^sha(1|256|384|512)-[\w+/=]+( sha\d+-[\w+/=]+)*$`)
	npmCommitPattern    = pattern(`^git(\+ssh|\+https)?://\S+#[0-9a-f]{40}$`)
)

func (p Portable) npmLock(request Request) (Lock, error) {
	named := map[string]bool{}
	roots := p.Packages[""].Dependencies
	for _, spec := range request.specs {
		name, _ := splitNPMSpec(spec)
		entry, listed := p.Packages["node_modules/"+name]
		if named[name] = true; !listed || roots[name] == "" {
			return Lock{}, fmt.Errorf("it does not list %s", name)
		} else if entry.Resolved != "" || entry.InBundle || entry.Name != "" && entry.Name != name || !npmSpecPattern().MatchString(name+"@"+roots[name]) {
			return Lock{}, fmt.Errorf("it takes %s from somewhere other than the registry", name)
		}
	}
	if len(roots) != len(named) {
		return Lock{}, errors.New("it asks for a package that the launch does not name")
	}
	packages := maps.Clone(p.Packages)
	delete(packages, "")
	for _, folder := range slices.Sorted(maps.Keys(packages)) {
		if err := packages[folder].check(folder); err != nil {
			return Lock{}, fmt.Errorf("%.200q %w", folder, err)
		}
	}
	packages[""] = portableEntry{Dependencies: roots}
	file, err := json.Marshal(portableNPMLock{3, packages})
	if err != nil {
		return Lock{}, err
	}
	parsed, err := readNPMLock(file)
	if err != nil {
		return Lock{}, err
	}
	lock, err := newLock(NPM, request.Name, file, parsed.scripts())
	lock.Version = packages["node_modules/"+request.Name].Version // not that of a copy under another name
	return lock, err
}

func (e portableEntry) check(folder string) error {
	switch {
	case !npmFolderPattern().MatchString(folder) || e.Name != "" && !npmNamePattern().MatchString(e.Name):
		return errors.New("is no package's name")
	case !npmVersionPattern().MatchString(e.Version):
		return errors.New("has no exact version")
	case npmCommitPattern().MatchString(e.Resolved):
	case e.Resolved != "" && !strings.HasPrefix(e.Resolved, "https://"):
		return errors.New("comes from neither the registry, a commit nor an https address")
	case !npmIntegrityPattern().MatchString(e.Integrity) && (!e.InBundle || e.Resolved != "" || strings.Count(folder, "node_modules/") < 2):
		return errors.New("has no hash")
	}
	return nil
}

var (
	exactRequirementPattern = pattern(`^[A-Za-z0-9][\w.-]*(\[[\w., -]*\])?==[\w.!+]+( ;( +[\w.'"()<>=!~*]+)+)?$`)
	pythonHashPattern       = pattern(`^sha(256|384|512):[0-9a-f]{64,128}$`)
	pythonVersionPattern    = pattern(`^((>=?)?\d+(\.\d+){0,2})?$`)
)

func (p Portable) pythonLock(request Request) (Lock, error) {
	if !pythonVersionPattern().MatchString(p.Python) {
		return Lock{}, errors.New(`its "python" is no version`)
	}
	var lines strings.Builder
	listed := map[string]bool{}
	for _, requirement := range slices.Sorted(maps.Keys(p.Requirements)) {
		hashes := p.Requirements[requirement]
		if !exactRequirementPattern().MatchString(requirement) {
			return Lock{}, errors.New("it has a requirement that is not NAME==VERSION")
		} else if len(hashes) == 0 || slices.ContainsFunc(hashes, func(hash string) bool { return !pythonHashPattern().MatchString(hash) }) {
			return Lock{}, fmt.Errorf("%s lacks a sound hash", requirement)
		}
		name := pythonName(requirementPattern().FindStringSubmatch(requirement)[1])
		if listed[name] {
			return Lock{}, fmt.Errorf("it lists %s twice", name)
		}
		listed[name] = true
		lines.WriteString(requirement + " \\\n    --hash=" + strings.Join(hashes, " \\\n    --hash=") + "\n")
	}
	for _, name := range append([]string{request.Name}, p.Builds...) {
		if !listed[name] {
			return Lock{}, fmt.Errorf("it does not list %.200s", name)
		}
	}
	if p.System != thisSystem {
		return Lock{}, ErrOtherSystem
	}
	return newLock(Python, request.Name, writeRequirements(p.Python, []byte(lines.String())), p.Builds)
}

// Detours says which of a lock's packages are not simply the registry's release of that name.
func (p Portable) Detours() (renamed, elsewhere []string) {
	for _, folder := range slices.Sorted(maps.Keys(p.Packages)) {
		entry, name := p.Packages[folder], npmLockEntry{}.nameIn(folder)
		if entry.Resolved != "" {
			elsewhere = append(elsewhere, name+" from "+entry.Resolved)
		} else if entry.Name != "" && entry.Name != name && folder != "" {
			renamed = append(renamed, entry.Name+" "+entry.Version+" as "+name)
		}
	}
	return renamed, elsewhere
}
