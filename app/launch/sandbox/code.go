package sandbox

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// systemFolders hold programs, libraries and the machine's settings.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/sys", "/nix/store", "/gnu/store", "/snap",
}

// moreSystemFolders are read by default too, but can be a server's place for data, or lead out of /etc by a link.
var moreSystemFolders = []string{
	"/opt", "/home/linuxbrew/.linuxbrew", "/var/lib/ca-certificates", "/var/cache/fontconfig", "/etc/resolv.conf",
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// runtimeFolders are where version managers keep runtimes and tools, in the user's home folder.
var runtimeFolders = []string{
	".nvm/versions", ".fnm", ".pyenv", ".rbenv", ".sdkman/candidates", ".bun/bin", ".deno/bin", ".local/share/fnm",
	".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs",
}

// runtimeFoldersAtHome are those that their programs find through HOME, so they appear in the private home too.
var runtimeFoldersAtHome = []string{
	".asdf", ".tool-versions", ".volta", ".rustup", ".local/lib", ".local/share/mise",
}

var scriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".jar", ".rb", ".php", ".pl", ".sh", ".dll"}

const (
	elfMagic    = "\x7fELF"
	nodeModules = "/node_modules/"
)

// startOf returns the start of a regular file. It opens nothing else, as a FIFO would block.
func startOf(file string, size int) (start string, isRegular bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	opened, err := os.Open(file)
	if err != nil {
		return "", true
	}
	defer opened.Close()
	buffer := make([]byte, size)
	n, _ := opened.Read(buffer)
	return string(buffer[:n]), true
}

func firstLine(file string) (line string, isRegular bool) {
	start, isRegular := startOf(file, 256)
	line, _, _ = strings.Cut(start, "\n")
	return line, isRegular
}

func holdsOnlyCertificates(file string) bool {
	start, _ := startOf(file, 16<<10)
	return strings.Contains(start, "CERTIFICATE-----") && !strings.Contains(start, "PRIVATE KEY-----")
}

func isProgramFolder(folder string) bool {
	return slices.Contains([]string{"bin", ".bin", "sbin", "shims", "pnpm"}, path.Base(folder))
}

func isCode(file string) bool {
	line, isRegular := firstLine(file)
	return isRegular && (slices.Contains(scriptExtensions, path.Ext(file)) ||
		strings.HasPrefix(line, "#!") || strings.HasPrefix(line, elfMagic))
}

// wouldBecomeCode reports whether a runtime could take a new file for a module, or load it in place of one.
func wouldBecomeCode(file string) bool {
	name, parent, extension := path.Base(file), path.Base(path.Dir(file)), path.Ext(file)
	return slices.Contains(scriptExtensions, extension) || slices.Contains([]string{".node", ".so", ".pyc", ".pth"}, extension) ||
		name == "node_modules" || name == "package.json" || exists(file+".js") || exists(file+".py") ||
		parent == "node_modules" || strings.HasPrefix(parent, "@") || parent == "site-packages" && extension == ""
}

// interpreterOf returns the program that a script's first line names, or "".
func interpreterOf(script, searchPath string) string {
	line, _ := firstLine(script)
	line, isScript := strings.CutPrefix(line, "#!")
	words := slices.DeleteFunc(strings.Fields(line), func(word string) bool {
		return path.Base(word) == "env" || word[0] == '-' || strings.Contains(word, "=")
	})
	if !isScript || len(words) == 0 {
		return ""
	}
	for folder := range strings.SplitSeq(searchPath, ":") {
		if program := under(folder, words[0]); path.IsAbs(program) && isCode(program) {
			return program
		}
	}
	return ""
}

// isTooWide reports whether a folder holds too much else to count as a program's own.
func isTooWide(folder, userHome string) bool {
	relative, _ := filepath.Rel(userHome, folder)
	return Within(userHome, folder) || slices.Contains([]string{"/tmp", "/var/tmp"}, folder) ||
		slices.Contains(commonFolders, relative)
}

// commonFolders are those in a home folder that belong to no one program.
var commonFolders = []string{
	".config", ".cache", ".local", ".local/share", ".local/state", ".mcp", "Desktop", "Documents", "Downloads",
}

// installationOf returns the runtime or virtual environment that a folder of programs belongs to, or "".
func installationOf(programs, userHome string) string {
	if before, _, found := strings.Cut(programs+"/", nodeModules); found {
		return path.Clean(before + nodeModules)
	}
	prefix := path.Dir(programs)
	if !slices.Contains([]string{"bin", "shims"}, path.Base(programs)) || isTooWide(prefix, userHome) {
		return ""
	}
	if holdsAny(prefix, "pyvenv.cfg", "conda-meta", "lib/node_modules", "include/node", "bin/python3", "lib/ruby",
		"lib/modules", "pkg/tool", "libexec") {
		return prefix
	}
	return ""
}

// projectOf returns the folder of the project that a script lies in, or the script alone if there is none.
func projectOf(script, userHome string) string {
	if isTooWide(path.Dir(script), userHome) {
		return script
	}
	project := ""
	for folder := path.Dir(script); !isTooWide(folder, userHome); folder = path.Dir(folder) {
		isRoot := holdsAny(folder, "package.json", "pyproject.toml", "setup.py", "requirements.txt", "deno.json", ".git")
		// A workspace keeps the dependencies of its packages at its top.
		if isRoot && (project == "" || holdsAny(folder, "node_modules", ".venv")) {
			project = folder
		}
	}
	if project == "" {
		return path.Dir(script)
	}
	return project
}

// packageOf returns the folder of the npm package that a script lies in, or "".
func packageOf(script string) string {
	before, inPackage, found := cutLast(script, nodeModules)
	name, rest, isInFolder := strings.Cut(inPackage, "/")
	if strings.HasPrefix(name, "@") {
		var scoped string
		scoped, _, isInFolder = strings.Cut(rest, "/")
		name += "/" + scoped
	}
	if !found || !isInFolder {
		return ""
	}
	return before + nodeModules + name
}
