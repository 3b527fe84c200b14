package launch

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/launch/packages"
	"mcptray/app/system/proc"
)

// A project may have been cloned from a stranger, and a model can write to it. Many launchers look for code
// in the folder that they run in, so a server that runs in a project must be kept from finding its program there.

// runModule does what `python -m` does, but looks in the working folder last, or not at all.
const runModule = `import sys; sys.path[:] = [p for p in sys.path if p]%s; import os, runpy; ` +
	`os.environ.pop("PYTHONSAFEPATH", None); runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)`

// programName gives a command's name without its folder, version and Windows suffix, in lower case.
func programName(command string) string {
	return strings.TrimRight(packages.ProgramName(command), "0123456789.")
}

// launcherOf returns the program that a command runs, and where its own arguments begin.
// It sees through `cmd /c`, also after other switches such as /d.
func launcherOf(c proc.Command) (name string, from int) {
	run := slices.IndexFunc(c.Args, func(arg string) bool { return strings.EqualFold(arg, "/c") })
	if name = programName(c.Path); name == "cmd" && run >= 0 && run+1 < len(c.Args) {
		return programName(c.Args[run+1]), run + 2
	}
	return name, 0
}

func isPython(name string) bool {
	return name == "python" || name == "pythonw" || name == "py" || name == "pypy"
}

func isRuntime(name string) bool {
	runtimes := []string{"node", "bun", "deno", "tsx", "npx", "uv", "ruby", "php", "perl", "java", "dotnet", "sh", "bash", "pwsh"}
	return isPython(name) || slices.Contains(runtimes, name)
}

func isScript(arg string) bool {
	endings := []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".pyz", ".rb", ".php", ".pl", ".jar", ".dll", ".sh", ".ps1"}
	return !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "@") && !strings.ContainsAny(arg, " :") &&
		slices.Contains(endings, strings.ToLower(filepath.Ext(arg)))
}

// serverArgumentsFrom returns where the arguments begin that are for the server, and not about where its code is.
func serverArgumentsFrom(c proc.Command) int {
	name, from := launcherOf(c)
	if !isRuntime(name) && name != "uvx" && name != "npm" {
		return from
	}
	takesFolder := []string{"--directory", "--project", "--prefix", "--from", "--with", "--with-editable", "-p", "--package"}
	for i := from; i < len(c.Args); i++ {
		if arg := c.Args[i]; slices.Contains(takesFolder, arg) {
			i++
		} else if !strings.HasPrefix(arg, "-") && arg != "run" && arg != "exec" && arg != "tool" {
			return i + 1
		}
	}
	return len(c.Args)
}

// withoutProjectCode makes a command find its program where it would in any folder.
// If the launch names its own folder, that is where the user has put the program.
func (l Launcher) withoutProjectCode(c proc.Command, ownFolder bool) (proc.Command, error) {
	c.Args, c.Env = slices.Clone(c.Args), maps.Collect(maps.All(c.Env))
	name, from := launcherOf(c)
	c = withInstalledModule(c, ownFolder || c.Dir == l.Home.User)
	if ownFolder || c.Dir == l.Home.User {
		return c, nil
	}
	if filepath.Base(c.Path) != c.Path && !filepath.IsAbs(c.Path) {
		c.Path = filepath.Join(l.Home.User, c.Path)
	}
	own := c.Args[from:]
	has := func(flags ...string) bool {
		return slices.ContainsFunc(own, func(arg string) bool {
			flag, _, _ := strings.Cut(arg, "=")
			return slices.Contains(flags, flag)
		})
	}
	if has("--directory", "--project", "--prefix", "--manifest-path", "--dir", "--cwd", "-C") && name != "npx" {
		return c, nil // it says where its code is
	}
	script := slices.IndexFunc(own[:serverArgumentsFrom(c)-from], isScript)
	if name == "node" && script < 0 && len(own) > 0 && !strings.HasPrefix(own[0], "-") {
		script = 0 // a folder, or a file without its ending
	}
	if script >= 0 && isRuntime(name) && !filepath.IsAbs(own[script]) && (name != "npx" || strings.ContainsAny(own[script], `/\`)) {
		own[script] = filepath.Join(l.Home.User, own[script])
	}
	private, err := l.privateFolder()
	switch run := slices.Index(own, "run"); {
	case name == "npx" || name == "npm" && has("exec", "x"):
		c.Args = slices.Insert(c.Args, from, "--prefix", private) // so not the project's node_modules or .npmrc
	case name == "uv" && run >= 0:
		c.Args = slices.Insert(c.Args, from+run+1, "--project", private)
	case name == "node" && has("--import", "--require", "-r", "--loader", "-e", "--eval"),
		slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "poetry", "pipenv", "pdm", "bundle", "cargo", "make", "mvn", "gradle"}, name),
		(name == "go" || name == "dotnet") && run >= 0:
		c.Dir = private // these cannot be told to leave their folder's code and settings alone
	}
	return c, err
}

// withoutFolderSearch keeps cmd.exe from taking a program from the working folder before it looks on PATH,
// as it would for `cmd /c npx`, and for the bare "node" in every .cmd file that npm writes.
func withoutFolderSearch(c proc.Command) proc.Command {
	c.Env = maps.Collect(maps.All(c.Env))
	c.Env["NoDefaultCurrentDirectoryInExePath"] = "1"
	return c
}

// withInstalledModule keeps `python -m NAME` from running a NAME.py that someone has put into the folder.
func withInstalledModule(c proc.Command, alsoFromFolder bool) proc.Command {
	words := append([]string{c.Path}, c.Args...)
	flag := slices.Index(words, "-m")
	python := flag - 1
	for python > 0 && strings.HasPrefix(words[python], "-") {
		python--
	}
	switch {
	case flag > 0 && flag+1 < len(words) && isPython(programName(words[python])):
		last := ""
		if alsoFromFolder {
			last = ` + [""]`
		}
		c.Args = slices.Replace(c.Args, flag-1, flag, "-c", strings.Replace(runModule, "%s", last, 1))
	case alsoFromFolder || !strings.Contains(strings.Join(words, " "), " -m "):
		return c
	}
	c.Env["PYTHONSAFEPATH"] = "1" // from Python 3.11 on, this also covers a -m inside a shell command or `uv run`
	return c
}
