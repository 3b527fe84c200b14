package sandbox

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mcptray/discovery"
)

// Propose gives the policy that a new approval of a local launch starts from.
// available says whether this machine can confine a program.
func Propose(launch discovery.Launch, userHome string, available bool) Policy {
	if !available {
		return Policy{Why: Unavailable}
	}
	program := programOf(launch)
	if why, found := program.need(); found {
		return Policy{Why: why}
	}
	if program.hasWord("git") {
		// A server for git is told its repository in each call, and cannot commit without the user's name.
		return Policy{Confined: true, Write: []string{ProjectFolder}, Read: []string{
			path.Join(userHome, ".gitconfig"), path.Join(userHome, ".config/git/config"), path.Join(userHome, ".config/git/ignore"),
		}}
	}
	return Policy{Confined: true}
}

// WithAsked adds what a descriptor asks for. It may limit an open network, and only add hosts to a limited one.
// With an error the policy stays as it was.
func (p Policy) WithAsked(asked discovery.Access, userHome string) (Policy, error) {
	whole := func(paths []string) (full []string) {
		for _, file := range paths {
			switch first, rest, _ := strings.Cut(file, "/"); first {
			case "~", "${userHome}", "$HOME", "${HOME}":
				file = path.Join(userHome, rest)
			case ".":
				file = path.Join(ProjectFolder, rest)
			}
			full = append(full, file)
		}
		return full
	}
	change := Change{Read: whole(asked.Read), Write: whole(asked.Write)}
	change.Read = slices.DeleteFunc(change.Read, func(file string) bool { return slices.Contains(p.Write, file) })
	if asked.Network != "" {
		network, err := ParseNetwork(asked.Network)
		if err != nil {
			return p, err
		}
		if change.Hosts = network.Hosts; !p.Network.Limited {
			change.Network = &network
		}
	}
	after, err := p.With(change)
	if err != nil {
		return p, err
	}
	return after, nil
}

// program is the name of a command or, behind a launcher, that of the package or script which it runs.
type program string

// containerEngines are commands. As words in a package's name, most of them mean something else.
var containerEngines = []program{"docker", "podman", "nerdctl", "finch", "apptainer", "singularity", "distrobox", "flatpak"}

// needs lists the words in a program's name that show it cannot work confined: a container engine is reached through
// a socket that opens the whole machine, and a browser or desktop control needs the display and the session bus.
var needs = []struct {
	why   Reason
	words string
}{
	{Container, "docker podman"},
	{Browser, "playwright puppeteer selenium webdriver chromedriver chrome chromium firefox browser lighthouse"},
	{Desktop, "computer-use computer-control desktop-control desktop-automation xdotool pyautogui screenshot clipboard"},
}

// onlyAbout are the words that show a program to be about such a thing, or to have a web service run it.
const onlyAbout = "docs documentation api hub cloud file-browser directory-browser db-browser database-browser"

func (p program) need() (why Reason, found bool) {
	if slices.Contains(containerEngines, p) {
		return Container, true
	}
	for _, need := range needs {
		if p.hasWord(need.words) && !p.hasWord(onlyAbout) {
			return need.why, true
		}
	}
	return "", false
}

// hasWord matches whole words, so that "browserbase", which is a web service, is no browser.
func (p program) hasWord(wanted string) bool {
	words := strings.FieldsFunc(strings.ToLower(string(p)), func(r rune) bool { return !unicode.IsLetter(r) })
	joined := "-" + strings.Join(words, "-") + "-"
	return slices.ContainsFunc(strings.Fields(wanted), func(word string) bool { return strings.Contains(joined, "-"+word+"-") })
}

// programOf leaves the program's own arguments out: a folder named "docker" asks for nothing.
func programOf(launch discovery.Launch) program {
	isFlagValue := false
	for i, word := range commandWords(launch) {
		switch {
		case isFlagValue:
			isFlagValue = false
		case strings.HasPrefix(word, "-") || i > 0 && strings.Contains(word, "=") && !strings.Contains(word, "=="):
			isFlagValue = slices.Contains(launcherFlagsWithValue, word)
		case !slices.Contains(launchers, strings.TrimRight(path.Base(word), "0123456789.")):
			return program(programName(word, i == 0))
		}
	}
	return ""
}

var (
	launchers = []string{
		"env", "sh", "bash", "zsh", "exec", "run", "x", "dlx", "tool", "node", "npx", "npm", "pnpm", "pnpx", "yarn", "bun",
		"bunx", "deno", "tsx", "python", "uv", "uvx", "pipx", "go", "java",
	}
	launcherFlagsWithValue = []string{"--directory", "--project", "--python", "--with", "--registry", "--prefix", "--env-file"}
)

// programName keeps of a script's path only its file and the folder of its package or project.
func programName(word string, isCommand bool) string {
	if _, inPackage, found := cutLast(word, "/node_modules/"); found {
		return inPackage
	}
	switch {
	case isCommand, slices.Contains(containerEngines, program(path.Base(word))):
		return path.Base(word)
	case strings.Contains(word, "://"), strings.HasPrefix(word, "git@"):
		return strings.TrimSuffix(repositoryName(word), ".git")
	case !path.IsAbs(word) && !strings.HasPrefix(word, "~") && !strings.HasPrefix(word, "$"):
		return word
	}
	folder := path.Dir(word)
	for slices.Contains([]string{"dist", "build", "src", "lib", "bin", "out"}, path.Base(folder)) {
		folder = path.Dir(folder)
	}
	return path.Base(folder) + "/" + path.Base(word)
}

// repositoryName is the last part of an address, without the branch or version after it.
func repositoryName(address string) string {
	address, _, _ = strings.Cut(address, "#")
	name, _, _ := strings.Cut(path.Base(address), "@")
	return name
}

// commandWords is the command line, with the script of `sh -c` taken apart roughly.
func commandWords(launch discovery.Launch) []string {
	words := []string{launch.Command}
	isShell := slices.Contains([]string{"sh", "bash", "zsh", "dash"}, path.Base(launch.Command))
	for i, argument := range launch.Args {
		if isShell && i > 0 && strings.HasPrefix(launch.Args[i-1], "-") && strings.HasSuffix(launch.Args[i-1], "c") {
			words = append(words, strings.FieldsFunc(argument, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>\"'", r) })...)
		} else {
			words = append(words, argument)
		}
	}
	return words
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}
