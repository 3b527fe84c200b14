package sandbox

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Access is a use of a file. Write includes Read.
type Access int

// The uses of a file.
const (
	Read Access = iota
	Write
)

// origin says where a grant came from.
type origin int

const (
	system origin = iota // the system, a runtime or the server's code
	own                  // a folder that mcptray made for it, which may lie in what is protected
	given                // the launch, the user or the caller
)

type grant struct {
	path   string
	access Access
	origin origin
}

// Reach answers what one process may do with a path. The paths that it is asked about must hold no symbolic link.
type Reach struct {
	plan             Plan
	grants           []grant
	hidden, readOnly []string
	// dotTargets are where the links among the home folder's dot files lead.
	dotTargets []string
	packageDir string
	// dataFiles are the single files that may be written.
	dataFiles []string
	atHome    []string
}

// apartFromRoot are left out of a grant of the whole machine: other processes, terminals, and the desktop's session.
var apartFromRoot = []string{"/proc", "/dev", "/run/user"}

// Allows reports whether a grant covers that use of the file.
func (r *Reach) Allows(file string, access Access) bool {
	return slices.ContainsFunc(r.grants, func(g grant) bool { return r.covers(g, file, access) })
}

func (r *Reach) covers(g grant, file string, access Access) bool {
	return g.access >= access && Within(file, g.path) &&
		(g.origin == own || !r.isVeiled(g.path, file) && !r.isProtected(file, access, g.origin == given))
}

// Never reports whether no grant could cover that use of the file.
func (r *Reach) Never(file string, access Access) bool {
	return !r.Allows(file, access) && r.isProtected(file, access, true)
}

func (r *Reach) isProtected(file string, access Access, byNameToo bool) bool {
	isConfig := func(name string) bool { return strings.HasSuffix(file, name) && strings.HasSuffix(file, "/"+name) }
	return WithinAny(file, r.hidden) || access == Write && WithinAny(file, r.readOnly) ||
		byNameToo && slices.ContainsFunc(r.plan.Protected.InProjects, isConfig) && !strings.Contains(file, nodeModules)
}

// isVeiled reports whether a grant of the home folder, or of one above it, leaves the file out.
func (r *Reach) isVeiled(granted, file string) bool {
	if !Within(r.plan.UserHome, granted) {
		return false
	}
	for ; file != granted && !Within(r.plan.UserHome, file); file = path.Dir(file) {
		isDotFile := strings.HasPrefix(path.Base(file), ".") && Within(r.plan.UserHome, path.Dir(file))
		if isDotFile || slices.Contains(r.dotTargets, file) || slices.Contains(apartFromRoot, file) {
			return true
		}
	}
	return false
}

// MayReplace reports whether the file may be moved or removed, or another put in its place.
// That is not so for a folder on the way to something that is left out, which would go with it.
func (r *Reach) MayReplace(file string) bool {
	return slices.ContainsFunc(r.grants, func(g grant) bool {
		return g.origin != system && r.covers(g, file, Write) && !r.leavesOutBelow(g, file, Write)
	})
}

func (r *Reach) leavesOutBelow(g grant, folder string, access Access) bool {
	if g.origin == own {
		return false
	}
	holds := func(paths []string) bool {
		return slices.ContainsFunc(paths, func(file string) bool { return Within(file, folder) })
	}
	return holds(r.hidden) || access == Write && holds(r.readOnly) || Within(r.plan.UserHome, folder) ||
		Within(r.plan.UserHome, g.path) && (holds(r.dotTargets) || holds(apartFromRoot))
}

// IsDevice reports whether the file is one of the harmless devices, which may be written but not changed.
func IsDevice(file string) bool { return slices.Contains(devices, file) }

// LeadsToGrant reports whether a folder must be made before a path that may be written can be.
func (r *Reach) LeadsToGrant(folder string) bool {
	return !r.isProtected(folder, Write, true) &&
		slices.ContainsFunc(r.grants, func(g grant) bool { return g.access == Write && Within(g.path, folder) })
}

// MayAdd reports whether the file may be made, and then used, though what else is around it may not be changed.
// That is so in the server's package, beside a file that it writes, and in shared memory.
func (r *Reach) MayAdd(file string) bool {
	if inside, found := strings.CutPrefix(file, r.packageDir+"/"); found && r.packageDir != "" {
		return !wouldBecomeCode(file) && !strings.Contains(inside, "__pycache__")
	}
	return path.Dir(file) == "/dev/shm" || r.companionSuffix(file) != "" && !r.isProtected(file, Write, true)
}

// IsData reports whether a file that MayAdd covers is known to be the server's, whoever made it.
func (r *Reach) IsData(file string) bool {
	if Within(file, r.packageDir) {
		return r.plan.Package.Installed != nil && !r.plan.Package.Installed(file)
	}
	return slices.Contains([]string{"-journal", "-wal", "-shm", ".wal", ".lock", ".tmp"}, r.companionSuffix(file))
}

// InPackage reports whether a path, which may hold links, is spelt as one in the package that mcptray installed.
func (r *Reach) InPackage(file string) bool {
	return r.plan.Package.Dir != "" && Within(file, r.packageDir) && file == path.Clean(file)
}

// HoldsDataFile reports whether a file that may be written lies in the folder. Saving one safely takes opening that.
func (r *Reach) HoldsDataFile(folder string) bool {
	return !r.isProtected(folder, Read, true) &&
		slices.ContainsFunc(r.dataFiles, func(data string) bool { return path.Dir(data) == folder })
}

// companionSuffix returns what a journal, lock or temporary copy adds to the name of a file that may be written.
func (r *Reach) companionSuffix(file string) string {
	for _, data := range r.dataFiles {
		suffix, found := strings.CutPrefix(strings.TrimPrefix(path.Base(file), "."), strings.TrimPrefix(path.Base(data), "."))
		if found && path.Dir(file) == path.Dir(data) && suffix != "" && strings.ContainsRune(".-~", rune(suffix[0])) &&
			!wouldBecomeCode(file) && !Within(data, "/dev") {
			return suffix
		}
	}
	return ""
}

// AllowsSocket reports whether a grant names the socket itself. A grant of its folder is not enough.
func (r *Reach) AllowsSocket(socket string) bool {
	return !r.isProtected(socket, Write, false) &&
		slices.ContainsFunc(r.grants, func(g grant) bool { return g.origin == given && g.path == socket })
}

// AtHome lists, relative to the user's home folder, what should appear in the private one.
func (r *Reach) AtHome() []string {
	var names []string
	for _, name := range slices.Sorted(slices.Values(r.atHome)) {
		file := realPath(path.Join(r.plan.UserHome, name))
		if exists(file) && r.Allows(file, Read) && !WithinAny(name, names) {
			names = append(names, name)
		}
	}
	return names
}

// Plan returns the plan, with the links in its folders followed.
func (r *Reach) Plan() Plan { return r.plan }

// Rule allows a use of a file, or of a folder and all that is or will be below it.
type Rule struct {
	Path   string
	Access Access
	// MayBeReplaced is set if the path could come to name another file while the server runs.
	MayBeReplaced bool
}

// Rules gives the grants in a form that has no exceptions. Where a folder holds something that is left out, its
// entries stand in for it, so the rules cover neither that folder itself nor what is added to it later.
func (r *Reach) Rules() []Rule {
	var rules []Rule
	var cover func(g grant, file string, access Access)
	cover = func(g grant, file string, access Access) {
		if !r.covers(g, file, access) {
			return
		}
		if !r.leavesOutBelow(g, file, access) {
			rules = append(rules, Rule{file, access, g.origin == given})
			return
		}
		entries, _ := os.ReadDir(file)
		for _, entry := range entries {
			// A single file needs a rule only to be run, which is reading.
			if entry.IsDir() || entry.Type().IsRegular() && access == Read {
				cover(g, path.Join(file, entry.Name()), access)
			}
		}
	}
	for _, g := range r.grants {
		cover(g, g.path, Read)
		cover(g, g.path, Write)
	}
	return rules
}
