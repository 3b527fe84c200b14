package packages

import (
	"cmp"
	"strings"
)

var (
	// pythonSpecPattern matches a name, its extras, and then either "@VERSION" or comparisons.
	pythonSpecPattern = pattern(`^([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)(\[[\w.,\- ]*\])? *` +
		`(?:@(latest|v?\d[\w.!+-]*)|([<>=!~]=*[\w.*!+<>=~, -]+))?$`)
	// pythonOtherPattern matches what has a package's form but is a file, or the interpreter.
	pythonOtherPattern = pattern(`(?i)\.(py|whl|zip|tar\.gz)$|^(python|pypy)w?[\d.]*(@|$)`)
	separatorsPattern  = pattern(`[-_.]+`)
)

// pythonName gives the one spelling of a Python package's name.
func pythonName(name string) string {
	return separatorsPattern().ReplaceAllString(strings.ToLower(name), "-")
}

// readPythonLauncher reads the arguments of uvx, uv tool run or pipx run.
func (r *Request) readPythonLauncher(launcher string, args []string) bool {
	r.Kind = Python
	line := flags{rest: args}
	var from string
	var with []string
	for _, subcommand := range map[string][]string{"uv": {"tool", "run"}, "pipx": {"run"}}[launcher] {
		if !r.readPythonFlags(&line, &from, &with) || !line.skip(subcommand) {
			return false
		}
	}
	if !r.readPythonFlags(&line, &from, &with) {
		return false
	}
	line.skip("--")
	first := line.word()
	r.args = line.rest
	for i, spec := range append([]string{cmp.Or(from, first)}, with...) {
		match := pythonSpecPattern().FindStringSubmatch(spec)
		if match == nil || pythonOtherPattern().MatchString(spec) {
			return false
		}
		name, extras, at, wanted := match[1], match[2], match[3], strings.ReplaceAll(match[4], " ", "")
		if at != "" && at != "latest" {
			wanted = "==" + at
		}
		if r.specs = append(r.specs, name+extras+wanted); i == 0 {
			r.Name, r.Wanted, r.program = pythonName(name), wanted, name
			r.bare = spec == name && len(with) == 0 && launcher != "pipx"
		}
	}
	if from != "" {
		r.program = first
	}
	return commandPattern().MatchString(r.program)
}

func (r *Request) readPythonFlags(line *flags, from *string, with *[]string) bool {
	for flag, ok := line.next(); ok; flag, ok = line.next() {
		variable := "UV_" + strings.ToUpper(strings.ReplaceAll(strings.TrimPrefix(flag, "--"), "-", "_"))
		switch flag {
		case "--from", "--spec":
			*from = line.value()
		case "-w", "--with":
			*with = append(*with, splitRequirements(line.value())...)
		case "-q", "-qq", "--quiet", "-v", "--verbose", "--isolated", "--no-progress", "--no-env-file", "--refresh",
			"-U", "--upgrade", "--reinstall", "-n", "--no-cache", "--no-cache-dir", "--compile-bytecode":
		case "--refresh-package", "-P", "--upgrade-package", "--reinstall-package", "--color", "--link-mode":
			line.value()
		case "--native-tls", "--system-certs", "--offline", "--no-config", "--managed-python", "--no-managed-python":
			r.settings[variable] = "1"
		case "--default-index", "--index-url", "--index-strategy", "--keyring-provider", "--prerelease", "--resolution",
			"--exclude-newer", "--python", "--config-file", "--cache-dir", "--torch-backend":
			r.settings[variable] = line.value()
		case "-i":
			r.settings["UV_INDEX_URL"] = line.value()
		case "-p":
			r.settings["UV_PYTHON"] = line.value()
		case "--index", "--extra-index-url":
			r.addSetting(variable, " ", line.value())
		case "--allow-insecure-host":
			r.addSetting("UV_INSECURE_HOST", " ", line.value())
		default:
			return false
		}
	}
	return true
}

func (r *Request) addSetting(name, separator, value string) {
	r.settings[name] = strings.TrimPrefix(r.settings[name]+separator+value, separator)
}

// splitRequirements splits at the commas that start another package, and not at those of "a[b,c]>=1,<2".
func splitRequirements(list string) []string {
	var specs []string
	for part := range strings.SplitSeq(list, ",") {
		part = strings.TrimSpace(part)
		last := len(specs) - 1
		inExtras := last >= 0 && strings.Count(specs[last], "[") > strings.Count(specs[last], "]")
		if inExtras || last >= 0 && strings.IndexAny(part, "<>=!~") == 0 {
			specs[last] += "," + part
		} else {
			specs = append(specs, part)
		}
	}
	return specs
}
