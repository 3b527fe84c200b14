package packages

import (
	"slices"
	"strings"
)

var (
	// npmSpecPattern matches a registry's package with any version, range or tag: no path, URL, alias or repository.
	npmSpecPattern = pattern(`^((?:@[A-Za-z0-9~][\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@([\w^~<>=*][\w.+^~<>=|* -]*))?$`)
	npmFilePattern = pattern(`(?i)\.(tgz|tar|tar\.gz)$`)
	// npmTagPattern matches a tag, such as "beta", and not a range.
	npmTagPattern     = pattern(`^[A-Za-uwyz][\w.-]*$`)
	commandPattern    = pattern(`^\w[\w.+-]*$`)
	npmRegistryOption = pattern(`(?i)^(registry|@[^:]+:registry|//.+:\w+|_auth|_authToken|userconfig|cache|cafile|` +
		`strict[-_]ssl|(https[-_])?proxy|noproxy|before|min[-_]release[-_]age|ignore[-_]scripts|legacy[-_]peer[-_]deps|` +
		`allow[-_](git|remote)|dangerously[-_]allow[-_]all[-_]scripts)$`)
)

const npmSettingPrefix = "npm_config_"

// readNodeLauncher reads the arguments of npx, npm exec, pnpm dlx or bunx.
func (r *Request) readNodeLauncher(launcher string, args []string) bool {
	r.Kind = NPM
	line := flags{rest: args}
	if subcommands := map[string][]string{"npm": {"exec", "x"}, "pnpm": {"dlx"}, "bun": {"x"}}[launcher]; subcommands != nil {
		if !r.readNodeFlags(&line) || !line.skip(subcommands...) {
			return false
		}
	}
	if !r.readNodeFlags(&line) {
		return false
	}
	flagsEnded := line.skip("--")
	first := line.word()
	// Unlike npx, npm exec takes every flag before "--" for its own.
	for launcher == "npm" && !flagsEnded && len(line.rest) > 0 {
		if !r.readNodeFlags(&line) {
			return false
		}
		if flagsEnded = line.skip("--"); !flagsEnded && len(line.rest) > 0 {
			r.args = append(r.args, line.word())
		}
	}
	r.args = append(r.args, line.rest...)
	if len(r.specs) == 0 {
		r.specs = []string{first}
	} else if r.program = first; !commandPattern().MatchString(first) {
		return false
	}
	if slices.ContainsFunc(r.specs, func(spec string) bool {
		return !npmSpecPattern().MatchString(spec) || npmFilePattern().MatchString(spec)
	}) {
		return false
	}
	r.Name, r.Wanted = splitNPMSpec(r.specs[0])
	if r.bare = r.Wanted == ""; r.Wanted == "latest" {
		r.Wanted = ""
	}
	return true
}

func splitNPMSpec(spec string) (name, wanted string) {
	match := npmSpecPattern().FindStringSubmatch(spec)
	return match[1], match[2]
}

func (r *Request) readNodeFlags(line *flags) bool {
	for flag, ok := line.next(); ok; flag, ok = line.next() {
		switch option := strings.TrimPrefix(flag, "--"); flag {
		case "-y", "--yes":
			if line.switchValue() != "true" {
				return false // It is told to install nothing.
			}
		case "-q", "--quiet", "-s", "--silent", "--verbose", "--prefer-online", "--prefer-offline", "--ignore-existing",
			"--no-fund", "--no-audit", "--no-progress", "--no-color", "--no-update-notifier":
		case "--loglevel", "--reporter":
			line.value()
		case "-p", "--package":
			r.specs = append(r.specs, line.value())
		case "--bun":
			r.useBun = true
		case "--node-options":
			r.settings["NODE_OPTIONS"] = line.value()
		case "--" + allowScripts:
			r.addSetting(allowScripts, ",", line.value())
		case "--ignore-scripts", "--dangerously-allow-all-scripts", "--legacy-peer-deps", "--strict-ssl", "--offline":
			r.settings[npmSettingPrefix+option] = line.switchValue()
		default:
			if !npmRegistryOption().MatchString(option) {
				return false
			}
			r.settings[npmSettingPrefix+option] = line.value()
		}
	}
	return true
}
