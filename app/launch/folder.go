package launch

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/system/proc"
	"mcptray/app/transport/hello"
	"mcptray/discovery"
)

// Project returns a client's folder if it can be a project, and otherwise "". Desktop clients
// start their servers in the root, in the home folder or beside their own program.
func Project(folder, userHome string) string {
	if !filepath.IsAbs(folder) {
		return ""
	}
	folder = resolved(folder)
	if filepath.Dir(folder) == folder || isProgramFolder(folder) {
		return ""
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || holds(info, resolved(userHome)) {
		return ""
	}
	return folder
}

// holds reports whether path is the folder, or lies in it. Names cannot tell: macOS takes /users/me and
// /System/Volumes/Data/Users/me for /Users/me, and Windows can give any folder a drive letter.
func holds(folder os.FileInfo, path string) bool {
	for ; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, folder) {
			return true
		} else if filepath.Dir(path) == path {
			return false
		}
	}
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

func isProgramFolder(folder string) bool {
	path := strings.ToLower(filepath.ToSlash(folder[len(filepath.VolumeName(folder)):])) + "/"
	installed := []string{"/usr/bin/", "/usr/lib/", "/usr/share/", "/usr/local/bin/", "/snap/", "/tmp/.mount_", "/applications/"}
	if runtime.GOOS == "windows" { // where D:\Applications is as good a place for projects as any
		installed = []string{"/windows/", "/program files"}
	}
	if slices.ContainsFunc(installed, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) ||
		strings.Contains(path, ".app/contents/") || strings.Contains(path, "/appdata/local/programs/") {
		return true
	}
	// Electron programs and JetBrains' can be unpacked anywhere.
	return slices.ContainsFunc([]string{"resources/app.asar", "resources/app/product.json", "../product-info.json"}, func(mark string) bool {
		_, err := os.Stat(filepath.Join(folder, mark))
		return err == nil
	})
}

// folder returns where a server runs: in the launch's folder, else in the caller's project, else in a private one.
func (l Launcher) folder(filled discovery.Launch, caller Caller) (string, error) {
	switch dir := l.codeFolder(filled, caller); {
	case dir != "" || caller.OwnEntry: // that client has already gone to the entry's own
		return dir, nil
	case !l.Approval.InProject && namesFileIn(l.Home.User, filled.Args):
		return l.Home.User, nil
	}
	return l.workspace(caller)
}

// namesFileIn reports whether a relative argument names something in a folder, and none names the folder itself.
func namesFileIn(folder string, args []string) (names bool) {
	for _, path := range pathsIn(args) {
		if filepath.IsAbs(path) {
			continue
		} else if !filepath.IsLocal(path) || filepath.Clean(path) == "." {
			return false
		}
		_, err := os.Stat(filepath.Join(folder, path))
		names = names || err == nil
	}
	return names
}

// pathsIn returns the arguments, and the values of --flag=value, that could be paths.
func pathsIn(args []string) (paths []string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if arg != "" {
			paths = append(paths, arg)
		}
	}
	return paths
}

// workspace returns the caller's project, or a folder that stands in for one.
func (l Launcher) workspace(caller Caller) (string, error) {
	if told, _ := proc.Lookup(caller.Env, hello.WorkspaceVariable); caller.OwnEntry && filepath.IsAbs(told) {
		return told, nil
	}
	if caller.Project != "" {
		return caller.Project, nil
	}
	if l.usesOldWorkspace() {
		return made(l.Home.Path(oldWorkspace))
	}
	return l.privateFolder()
}

// oldWorkspace is where 0.1.0 had a server keep its data when there was no project.
const oldWorkspace = "no-workspace"

func (l Launcher) usesOldWorkspace() bool {
	return !l.Approval.InProject && approval.UsesWorkspace(l.Approval.Launch)
}

// privateFolder returns a folder that holds only what the server itself has put there.
func (l Launcher) privateFolder() (string, error) { return made(l.Home.Path("folders", l.ID)) }

func made(folder string) (string, error) { return resolved(folder), os.MkdirAll(folder, 0o700) }

// namedFolders returns the folders that a command gives its server to work on.
func namedFolders(command proc.Command) (folders []string) {
	args := command.Args[serverArgumentsFrom(command):]
	for _, path := range pathsIn(args) {
		if !filepath.IsAbs(path) {
			if path != "." && !strings.HasPrefix(filepath.ToSlash(path), "./") {
				continue // a word such as "server" may happen to be a folder of the project too
			}
			path = filepath.Join(command.Dir, path)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && !slices.Contains(folders, filepath.Clean(path)) {
			folders = append(folders, filepath.Clean(path))
		}
	}
	return folders
}
