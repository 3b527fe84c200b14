package sandbox

import (
	"os"
	"path"
	"slices"
	"strings"

	"mcptray/discovery"
)

// Plan is all that decides what one process may reach. Its paths are absolute.
type Plan struct {
	Policy Policy
	// Launch is the approved one, with its references expanded. Dir is the folder that the process starts in.
	Launch discovery.Launch
	Dir    string
	// Project is the caller's, if it has one.
	Project  string
	UserHome string
	// Folder is the server's own. It holds its private home and temporary folder, and what is noted about it.
	Folder  string
	Package Package
	// Scratch lists further folders of mcptray's that the process may write.
	Scratch   []string
	Protected Protected
	// KeptVariables are left as they are, like those that the launch sets, though they lead past the private folders.
	KeptVariables []string
}

// Package is a server's code, where mcptray installed it.
type Package struct {
	Dir string
	// Installed tells the installer's files from the server's data.
	Installed func(file string) bool
}

// Protected lists what no grant covers.
type Protected struct {
	Hidden   []string // neither read nor written
	ReadOnly []string
	// InProjects are hidden in any project. They are relative to it.
	InProjects []string
}

// Program is what a plan starts.
type Program struct {
	Path      string
	Args, Env []string
}

func (p Program) variable(name string) string {
	for _, entry := range slices.Backward(p.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// PrivateHome is the folder that the server takes for the user's home.
func (p Plan) PrivateHome() string { return path.Join(p.Folder, "home") }

// PrivateTemp is the server's temporary folder.
func (p Plan) PrivateTemp() string { return path.Join(p.Folder, "tmp") }

// Reach works out the paths that the program may use. The zero Program gives those that do not depend on it.
func (p Plan) Reach(program Program) *Reach {
	p.UserHome, p.Project, p.Folder = realPath(p.UserHome), realPath(p.Project), realPath(p.Folder)
	b := builder{Reach: &Reach{plan: p}}
	fromLaunch := namedBy(p.Launch, p.Dir, p.UserHome)
	read := append(p.inProject(p.Policy.Read), fromLaunch.read...)
	// Granting only reading of what the launch names is how the user makes it read-only.
	write := slices.DeleteFunc(fromLaunch.write, func(file string) bool { return slices.Contains(read, file) })
	write = append(write, p.inProject(p.Policy.Write)...)
	b.untrusted = []string{p.Project, p.Folder}
	for _, file := range write {
		b.untrusted = append(b.untrusted, realPath(file))
	}

	b.protect()
	b.addOwn()
	b.addSystem(program)
	asStarted := namedBy(discovery.Launch{Command: program.Path, Args: program.Args}, p.Dir, p.UserHome)
	for _, file := range slices.Concat([]string{program.Path}, fromLaunch.code, asStarted.code) {
		b.addCode(file, program.variable("PATH"))
	}
	b.addGiven(read, Read)
	b.addGiven(write, Write)
	if p.Project != "" {
		b.add(grant{path: p.Project, access: Read, origin: given})
		b.protectProjectConfigs(p.Project)
	}
	return b.Reach
}

// inProject fills in the project, and leaves out the paths that need one if there is none.
func (p Plan) inProject(paths []string) []string {
	var filled []string
	for _, file := range paths {
		if rest, needsProject := strings.CutPrefix(file, ProjectFolder); !needsProject {
			filled = append(filled, file)
		} else if p.Project != "" {
			filled = append(filled, p.Project+rest)
		}
	}
	return filled
}

// builder fills a Reach.
type builder struct {
	*Reach
	// untrusted are the folders in which the server, or a stranger's project, may have put a link.
	untrusted []string
}

// follow resolves a path, and reports whether no link in an untrusted folder led out of that folder.
// Otherwise a server could swap a granted folder for a link to ~/.ssh, and be given that at its next start.
func (b *builder) follow(file string) (resolved string, isSafe bool) {
	var links []string
	resolved = Resolve(file, func(link string) (string, error) {
		target, err := os.Readlink(link)
		if err == nil {
			links = append(links, link)
		}
		return target, err
	})
	for _, folder := range b.untrusted {
		liesThere := func(link string) bool { return Within(link, folder) }
		if slices.ContainsFunc(links, liesThere) && (!Within(resolved, folder) || b.isVeiled(folder, resolved)) {
			return resolved, false
		}
	}
	return resolved, true
}

func (b *builder) add(g grant) {
	if g.path != "" && !slices.Contains(b.grants, g) {
		b.grants = append(b.grants, g)
	}
}

func (b *builder) addReadable(file string) {
	if !path.IsAbs(file) {
		return
	}
	if resolved, isSafe := b.follow(file); isSafe && exists(resolved) {
		b.add(grant{path: resolved, access: Read, origin: system})
	}
}

func (b *builder) protect() {
	b.hidden = everySpelling(b.plan.Protected.Hidden)
	b.readOnly = everySpelling(b.plan.Protected.ReadOnly)
}

// protectProjectConfigs hides those that a folder has, and keeps the others from being made.
func (b *builder) protectProjectConfigs(folder string) {
	for _, name := range b.plan.Protected.InProjects {
		config := path.Join(folder, name)
		if _, err := os.Lstat(config); err == nil {
			b.hidden = append(b.hidden, everySpelling([]string{config})...)
		} else {
			b.readOnly = append(b.readOnly, everySpelling([]string{config})...)
		}
	}
}

func (b *builder) addOwn() {
	for _, folder := range append([]string{b.plan.PrivateHome(), b.plan.PrivateTemp()}, b.plan.Scratch...) {
		b.add(grant{path: realPath(folder), access: Write, origin: own})
	}
	b.packageDir = realPath(b.plan.Package.Dir)
	b.add(grant{path: b.packageDir, access: Read, origin: own})
}

func (b *builder) addSystem(program Program) {
	for _, folder := range slices.Concat(systemFolders, moreSystemFolders) {
		b.addReadable(folder)
	}
	for _, device := range devices {
		b.add(grant{path: device, access: Write, origin: system})
	}
	// These variables and PATH may come from a project's own settings, so what they name must be what they are for.
	for _, name := range certificateVariables {
		if file := program.variable(name); holdsOnlyCertificates(file) {
			b.addReadable(file)
		}
	}
	for _, name := range runtimeFolders {
		b.addReadable(path.Join(b.plan.UserHome, name))
	}
	for _, name := range runtimeFoldersAtHome {
		b.addReadable(path.Join(b.plan.UserHome, name))
		b.atHome = append(b.atHome, name)
	}
	for folder := range strings.SplitSeq(program.variable("PATH"), ":") {
		if folder = path.Clean(folder); path.IsAbs(folder) && isProgramFolder(realPath(folder)) {
			b.addReadable(folder)
			b.addReadable(installationOf(folder, b.plan.UserHome))
		}
	}
}

// addCode lets a program or script be read, with its package or project, and the runtime that it needs.
func (b *builder) addCode(file, searchPath string) {
	const deepest = 4 // a script, its environment's interpreter, a version manager's shim, the runtime
	for depth := 0; depth < deepest && file != ""; depth++ {
		b.addReadable(installationOf(path.Dir(file), b.plan.UserHome))
		resolved, isSafe := b.follow(file)
		// A virtual environment in a project leads to its runtime by a link. Only a real runtime is taken on its word.
		installation := installationOf(path.Dir(resolved), b.plan.UserHome)
		b.addReadable(installation)
		if !isSafe {
			return
		}
		b.addReadable(resolved)
		if line, _ := firstLine(resolved); depth == 0 && !strings.HasPrefix(line, elfMagic) {
			b.addScript(resolved, installation != "")
		}
		file = interpreterOf(resolved, searchPath)
	}
}

func (b *builder) addScript(script string, isInstalled bool) {
	if b.plan.Package.Dir == "" && !WithinAny(script, systemFolders) && packageOf(script) != "" {
		b.packageDir = packageOf(script)
	}
	if isInstalled || Within(script, b.packageDir) || path.Base(path.Dir(script)) == "shims" {
		return
	}
	b.addReadable(projectOf(script, b.plan.UserHome))
	for folder := path.Dir(script); folder != "/"; folder = path.Dir(folder) {
		b.addReadable(path.Join(folder, "node_modules"))
	}
}

func (b *builder) addGiven(paths []string, access Access) {
	for _, file := range paths {
		resolved, isSafe := b.follow(file)
		if !isSafe {
			continue
		}
		b.add(grant{path: resolved, access: access, origin: given})
		if isFolder(resolved) {
			b.protectProjectConfigs(resolved)
		} else if access == Write {
			b.dataFiles = append(b.dataFiles, resolved)
		}
		if Within(b.plan.UserHome, resolved) {
			b.addWholeHome()
		} else if name, isAtHome := strings.CutPrefix(file, b.plan.UserHome+"/"); isAtHome && !Within(file, b.plan.Project) {
			b.atHome = append(b.atHome, name)
		}
	}
}

// addWholeHome shows the home folder's visible entries in the private one, and notes where its dot files really are.
func (b *builder) addWholeHome() {
	entries, _ := os.ReadDir(b.plan.UserHome)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			b.atHome = append(b.atHome, entry.Name())
		} else if entry.Type()&os.ModeSymlink != 0 {
			if target := realPath(path.Join(b.plan.UserHome, entry.Name())); !Within(b.plan.UserHome, target) {
				b.dotTargets = append(b.dotTargets, target)
			}
		}
	}
}
