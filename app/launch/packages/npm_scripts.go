package packages

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/system/atomicfile"
)

// The user's npm decides which install scripts run, as it did for npx. From npm 12 on that is none, unless allowed.

const (
	// allowScripts is the setting that names the packages whose scripts may run.
	allowScripts = "allow-scripts"
	// scriptsBlockedName is a file that marks a tree in which npm did not run every install script.
	scriptsBlockedName = ".mcptray-scripts-blocked"
)

// ScriptsBlocked reports whether npm's settings kept an install script from running in a tree.
func ScriptsBlocked(tree string) bool {
	return tree != "" && exists(filepath.Join(tree, scriptsBlockedName))
}

// scriptPolicy changes with what the user's .npmrc says about install scripts, so that allowing one brings a reinstall.
func (p *Package) scriptPolicy(lock Lock) string {
	if lock.Kind != NPM || len(lock.Scripts) == 0 {
		return ""
	}
	var policy strings.Builder
	for line := range strings.Lines(readText(filepath.Join(p.host.Home, ".npmrc"))) {
		if name, _, _ := strings.Cut(line, "="); scriptOptionPattern().MatchString(name) {
			policy.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	return policy.String()
}

var scriptOptionPattern = pattern(`^\s*(ignore|allow|dangerously-allow-all)-scripts(\[\])?\s*$`)

// installWithBuilds is for a lock with a dependency from a repository, which npm can build only as it downloads.
// So this one job both runs scripts and reads the user's .npmrc.
func (n *npmInstaller) installWithBuilds(ctx context.Context, dir string) error {
	env := n.registryEnvironment(n.host.PlainEnv)
	if err := n.loadConfig(ctx, dir); err != nil {
		return err
	}
	setVariable(env, npmSettingPrefix+"registry", n.setting("registry"))
	setVariable(env, npmSettingPrefix+"userconfig", n.setting("userconfig"))
	n.addBuildSettings(env)
	reads := []string{n.setting("userconfig"), n.setting("nodedir"), n.setting("cafile")}
	return n.runPackageCode(ctx, dir, env, reads, "ci", "--prefer-online")
}

// npmBuildOption matches the settings that install scripts go by. None is a registry's credential.
var npmBuildOption = pattern(`^(ignore-scripts|allow-git|allow-remote|` +
	`strict-allow-scripts|dangerously-allow-all-scripts|script-shell|nodedir|` +
	`python|msvs[-_]version|dist[-_]?url|cafile|strict-ssl|(https-)?proxy|noproxy)$|mirror|binary[-_](host|site)`)

func (n *npmInstaller) addBuildSettings(env map[string]string) {
	for option := range n.config {
		if value := n.setting(option); value != "" && npmBuildOption().MatchString(option) {
			setVariable(env, npmSettingPrefix+option, value)
		}
	}
}

// withScripts lists the folders of the packages in dir that have an install script, or a build that stands for one.
func (l npmLock) withScripts(dir string) (required, optional []string) {
	for _, folder := range slices.Sorted(maps.Keys(l.Packages)) {
		entry, place := l.Packages[folder], filepath.Join(dir, folder)
		switch scripted := entry.HasInstallScript && exists(place) || exists(filepath.Join(place, "binding.gyp")); {
		case folder == "" || !scripted:
		case entry.Optional:
			optional = append(optional, folder)
		default:
			required = append(required, folder)
		}
	}
	return required, optional
}

// uninstall deletes an optional package from dir, with the optional ones that need it.
func (l npmLock) uninstall(dir, folder string) error {
	root, err := os.OpenRoot(dir) // A script may have left links.
	if err != nil {
		return err
	}
	defer root.Close()
	rest := npmLock{maps.Clone(l.Packages)}
	delete(rest.Packages, folder)
	rest.dropUnusable()
	for folder := range l.Packages {
		if _, stays := rest.Packages[folder]; !stays {
			err = errors.Join(err, root.RemoveAll(folder))
		}
	}
	return err
}

// errScript marks a failure as that of a package's own script, whatever it says about the network.
var errScript = errors.New("an install script failed")

// runScripts runs those of the packages in the folders.
func (n *npmInstaller) runScripts(ctx context.Context, dir string, lock npmLock, folders ...string) error {
	if err := n.loadConfig(ctx, dir); err != nil {
		return err
	}
	env := n.environment(n.host.PlainEnv, func(string) bool { return false })
	n.addBuildSettings(env)
	args := []string{"rebuild"}
	for _, folder := range folders {
		// npm goes by the folder's name here, also for an alias.
		args = append(args, npmLockEntry{}.nameIn(folder)+"@"+lock.Packages[folder].Version)
	}
	err := n.runPackageCode(ctx, dir, env, []string{n.setting("nodedir"), n.setting("cafile")}, args...)
	if _, failed := errors.AsType[*jobError](err); failed {
		return fmt.Errorf("%w: %w", errScript, err)
	}
	return err
}

func (n *npmInstaller) runPackageCode(ctx context.Context, dir string, env map[string]string, reads []string, args ...string) error {
	// npm takes this one only from a file, and in a sandbox it cannot read the user's.
	if allowed := cmp.Or(n.request.settings[allowScripts], n.setting(allowScripts)); allowed != "" {
		line := allowScripts + "=" + strings.Join(strings.Fields(allowed), "") + "\n"
		if err := atomicfile.Write(filepath.Join(dir, ".npmrc"), []byte(line), 0o600); err != nil {
			return err
		}
	}
	setVariable(env, npmSettingPrefix+"cache", n.buildCache)
	job, err := n.job(dir, env, args...)
	if err != nil {
		return err
	}
	node, err := n.interpreter(dir)
	if err != nil {
		return err
	}
	runtime, err := node.describe(ctx, n.host, runtimeRecord{})
	if err != nil {
		return err
	}
	// A version manager's shim needs its own settings, which a sandbox hides.
	prependPath(job.Env, filepath.Dir(runtime.Path))
	if npm, err := n.host.Find(filepath.Join(filepath.Dir(runtime.Path), "npm")); err == nil && runtime.Path != node.path {
		job.Program = npm
	}
	if job, err = n.asPackageCode(job, append(reads, installationOf(runtime.Path), installationOf(job.Program))); err != nil {
		return err
	}
	_, warnings, err := n.runForBoth(ctx, job)
	if err != nil || n.setting("ignore-scripts") != "true" && !bytes.Contains(warnings, []byte("install scripts blocked")) {
		return err
	}
	n.host.Progress("npm's settings blocked install scripts; if the server fails, allow them in ~/.npmrc")
	// Scripts may have left a link of that name.
	return atomicfile.Write(filepath.Join(dir, scriptsBlockedName), nil, 0o600)
}
