package packages

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcptray/discovery"
)

// Kind says where a package comes from.
type Kind string

// The kinds of package.
const (
	NPM    Kind = "npm"
	Python Kind = "python"
	Bundle Kind = "bundle"
)

// Request is what a launch asks its launcher for.
type Request struct {
	Kind Kind
	// Name is the server's own package, without a version.
	Name string
	// Wanted is the version, range or tag that the launch gives it. It is empty for the latest.
	Wanted string

	// launcher is the command as it was written, such as "npx" or "/opt/node/bin/npx".
	launcher string
	// specs are all packages to install, as their installer spells them. The first is the server's.
	specs []string
	// bare is set if the launch has only a name, which may then mean a copy that is installed already.
	bare bool
	// program is the command to run. If it is empty, it is the package's own.
	program string
	args    []string
	// settings holds the launcher's flags, as the variables that mean the same to the installer.
	settings map[string]string
	useBun   bool
	launch   discovery.Launch
}

// Recognize reports whether a launch, with its references still open, runs a package that can be pinned.
// A launch with a flag that is not understood is not recognised, since it might then run something else.
func Recognize(launch discovery.Launch) (Request, bool) {
	if ProgramName(launch.Command) == "cmd" && slices.ContainsFunc(launch.Args, cmdSyntaxPattern().MatchString) {
		return Request{}, false
	}
	return parse(launch)
}

// WithValues gives the request of the same launch after its references were expanded.
func (r Request) WithValues(expanded discovery.Launch) (Request, error) {
	filled, ok := parse(expanded)
	if !ok || !slices.Equal(filled.specs, r.specs) {
		return Request{}, errors.New("a value changes which package the command names; write the package out")
	}
	return filled, nil
}

// Key is the same for two requests that one lock can serve. It holds no secret if the references are still open.
func (r Request) Key() string {
	words := append([]string{string(r.Kind)}, r.specs...)
	for _, name := range slices.Sorted(maps.Keys(r.settings)) {
		words = append(words, name+"="+r.settings[name])
	}
	return strings.Join(words, " ")
}

// InstallerNeeds reports whether a reference's value goes to the installer, as a registry's token does.
// Looking for an update needs no other, and so seldom asks the keyring.
func (r Request) InstallerNeeds(reference discovery.Reference, home string) bool {
	npm := &npmInstaller{toolbox: toolbox{host: Host{Home: home}, request: r}}
	isSetting := npm.isSetting()
	// Without its brace, it also matches with a default.
	uses := func(value string) bool { return strings.Contains(value, strings.TrimSuffix(reference.String(), "}")) }
	for name, value := range r.launch.Env {
		if uses(value) && (isSetting(name) || uvSettingPattern().MatchString(name) || strings.HasPrefix(name, "PIP_") ||
			networkVariablePattern().MatchString(name) || IsSearchPath(name)) {
			return true
		}
	}
	places := []string{r.launcher, r.launch.Dir}
	return slices.ContainsFunc(slices.AppendSeq(places, maps.Values(r.settings)), uses)
}

// IsSearchPath reports whether a variable is PATH, which Windows users write as Path.
func IsSearchPath(name string) bool {
	return name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH")
}

func (r Request) folderName() string {
	// Lower case, because two names that differ in case are one folder on some disks.
	name := unsafeInNamePattern().ReplaceAllString(strings.ToLower(r.Name), "+")
	const longest = 60
	return fmt.Sprintf("%s-%s", r.Kind, strings.TrimRight(name[:min(len(name), longest)], "."))
}

// pattern compiles an expression on first use, so that starting the program costs nothing.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// cmdSyntaxPattern finds what cmd.exe would act on: an operator, or a variable.
	cmdSyntaxPattern    = pattern(`(^|\s)\d?[&|<>]|&&|\^\^|%[A-Za-z_]\w{2,}%`)
	unsafeInNamePattern = pattern(`[^a-z0-9@._-]`)
)

func parse(launch discovery.Launch) (Request, bool) {
	command, args := withoutCmd(launch.Command, launch.Args)
	r := Request{launcher: command, launch: launch, settings: map[string]string{}}
	var ok bool
	switch name := ProgramName(command); name {
	case "npx", "npm", "pnpm", "pnpx", "bunx", "bun":
		ok = r.readNodeLauncher(name, args)
	case "uvx", "uv", "pipx":
		ok = r.readPythonLauncher(name, args)
	}
	// Some bundles only wrap a launcher, and then the code to pin is the package's.
	if launch.Bundle != nil && (!ok || launch.UsesBundleFolder()) {
		bundle := launch.Bundle
		return Request{
			Kind: Bundle, Name: bundle.Name, Wanted: bundle.Version, specs: []string{bundle.SHA256}, launch: launch,
		}, true
	}
	return r, ok
}

// withoutCmd drops the "cmd /c" that Windows users put before a launcher.
func withoutCmd(command string, args []string) (string, []string) {
	if ProgramName(command) != "cmd" {
		return command, args
	}
	for i, arg := range args {
		switch strings.ToLower(arg) {
		case "/d", "/s", "/q":
			continue
		case "/c":
			words := args[i+1:]
			if len(words) == 1 && !strings.Contains(words[0], `"`) && !strings.Contains(words[0], "${") {
				words = strings.Fields(words[0])
			}
			if len(words) > 0 {
				return words[0], words[1:]
			}
		}
		break
	}
	return command, args
}

// ProgramName gives a command's name without its folder and Windows suffix, in lower case.
func ProgramName(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	if suffix := filepath.Ext(name); suffix == ".exe" || suffix == ".cmd" || suffix == ".bat" {
		return strings.TrimSuffix(name, suffix)
	}
	return name
}

// flags walks through a launcher's arguments.
type flags struct {
	rest []string
	// attached is the value after the "=" of the latest flag.
	attached *string
}

// next takes a flag and gives its name. It reports false at the first word that is no flag.
func (f *flags) next() (name string, ok bool) {
	if len(f.rest) == 0 || !strings.HasPrefix(f.rest[0], "-") || f.rest[0] == "--" {
		return "", false
	}
	name, value, hasValue := strings.Cut(f.word(), "=")
	if f.attached = nil; hasValue {
		f.attached = &value
	}
	return name, true
}

// value takes the value of the latest flag.
func (f *flags) value() string {
	if f.attached != nil {
		return *f.attached
	}
	return f.word()
}

// switchValue gives the value of a flag that needs none.
func (f *flags) switchValue() string {
	if f.attached != nil {
		return *f.attached
	}
	return "true"
}

// word takes the next argument, or gives "" if there is none.
func (f *flags) word() string {
	if len(f.rest) == 0 {
		return ""
	}
	word := f.rest[0]
	f.rest = f.rest[1:]
	return word
}

// skip takes the next argument if it is one of words.
func (f *flags) skip(words ...string) bool {
	found := len(f.rest) > 0 && slices.Contains(words, f.rest[0])
	if found {
		f.word()
	}
	return found
}
