package packages

import (
	"context"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	npmLockName = "package-lock.json"
	// noShell is a program that does not exist.
	noShell = "no-shell-for-scripts"
)

// npmInstaller installs with the user's npm. Downloads run with scripts off, and so may see the user's
// credentials. Install scripts run afterwards, in a job of their own that does not.
type npmInstaller struct {
	toolbox
	// config is npm's answer about its settings, once it has been asked. It leaves credentials out.
	config map[string]json.RawMessage
}

// job makes a run of npm on the project in dir.
func (n *npmInstaller) job(dir string, env map[string]string, args ...string) (Job, error) {
	npm, err := n.find("npm")
	if err != nil {
		return Job{}, err
	}
	node, err := n.find("node")
	if err != nil {
		return Job{}, err
	}
	prependPath(env, filepath.Dir(node))
	// These hold whatever the user's settings say about their own projects.
	args = append(args, "--prefix", dir, "--global=false", "--package-lock", "--bin-links", "--dry-run=false",
		"--no-audit", "--no-fund", "--no-update-notifier", "--no-progress", "--no-color", "--loglevel=warn",
		// By default npm waits 70 seconds for a registry that is not there.
		"--fetch-retries=2", "--fetch-retry-mintimeout=300", "--fetch-retry-factor=3")
	return Job{Program: npm, Args: args, Dir: dir, Env: env}, nil
}

// folderSettings gives what the .npmrc in the launch's own folder says about registries.
func (n *npmInstaller) folderSettings() map[string]string {
	if n.request.launch.Dir == "" {
		return nil
	}
	settings := readSettingsFile(filepath.Join(n.request.launch.Dir, ".npmrc"))
	maps.DeleteFunc(settings, func(option, _ string) bool { return !npmRegistryOption().MatchString(option) })
	return settings
}

// isSetting gives a test for whether a launch's variable is one for npm, or the token that an .npmrc refers to.
func (n *npmInstaller) isSetting() func(name string) bool {
	values := slices.Collect(maps.Values(readSettingsFile(filepath.Join(n.host.Home, ".npmrc"))))
	values = slices.AppendSeq(values, maps.Values(n.folderSettings()))
	return func(name string) bool {
		if option, ok := strings.CutPrefix(strings.ToLower(name), npmSettingPrefix); ok {
			return option == "offline" || npmRegistryOption().MatchString(option)
		}
		return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, "${"+name+"}") })
	}
}

// registryEnvironment gives base with the settings of the launch and of its folder.
func (n *npmInstaller) registryEnvironment(base map[string]string) map[string]string {
	base = maps.Collect(maps.All(base))
	for option, value := range n.folderSettings() {
		setVariable(base, npmSettingPrefix+option, value)
	}
	return n.environment(base, n.isSetting())
}

func (n *npmInstaller) ask(ctx context.Context, dir string, args ...string) ([]byte, error) {
	job, err := n.job(dir, n.registryEnvironment(n.host.UserEnv), args...)
	if err != nil {
		return nil, err
	}
	return n.run(ctx, job)
}

func (n *npmInstaller) loadConfig(ctx context.Context, dir string) error {
	if n.config != nil {
		return nil
	}
	output, err := n.ask(ctx, dir, "config", "list", "--json")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(output, &n.config); err != nil {
		return fmt.Errorf("npm's settings cannot be read (%w); install npm 7 or later", err)
	}
	return nil
}

// setting gives one of npm's settings as text, or "" if it has no value.
func (n *npmInstaller) setting(name string) string {
	var text string
	var list []string
	switch raw := n.config[name]; {
	case json.Unmarshal(raw, &text) == nil:
		return text
	case json.Unmarshal(raw, &list) == nil:
		return strings.Join(list, ",")
	default:
		return string(raw)
	}
}

func writeNPMProject(dir string, dependencies map[string]string) error {
	project, err := json.Marshal(struct {
		Private      bool              `json:"private"`
		Dependencies map[string]string `json:"dependencies,omitempty"`
	}{true, dependencies})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "package.json"), project, 0o600)
}

func (n *npmInstaller) resolve(ctx context.Context, dir string, limits terms) (Lock, error) {
	return n.resolveSpecs(ctx, dir, limits.before, n.request.specs)
}

func (n *npmInstaller) resolveSpecs(ctx context.Context, dir string, before time.Time, specs []string) (Lock, error) {
	_ = os.Remove(filepath.Join(dir, npmLockName)) // that of an earlier try
	if err := writeNPMProject(dir, nil); err != nil {
		return Lock{}, err
	}
	args := []string{
		"install", "--package-lock-only", "--ignore-scripts", "--prefer-online", "--save", "--save-prod",
		"--lockfile-version=3", "--omit-lockfile-registry-resolved",
	}
	if err := n.loadConfig(ctx, dir); err != nil {
		return Lock{}, err
	}
	// The user's own waiting time may be longer, and ours would replace it.
	if !before.IsZero() && n.setting("before") == "" && n.setting("min-release-age") == "" {
		args = append(args, "--before="+before.Format(time.RFC3339Nano))
	}
	// To read a dependency from a repository, npm may run itself in the clone, whose .npmrc could name any program
	// as git. Older versions also run its prepare script, scripts off or not. Variables hold there too.
	env := n.registryEnvironment(n.host.UserEnv)
	setVariable(env, npmSettingPrefix+"git", n.setting("git"))
	setVariable(env, npmSettingPrefix+"script_shell", filepath.Join(dir, noShell))
	job, err := n.job(dir, env, append(args, specs...)...)
	if err == nil {
		_, err = n.run(ctx, job)
	}
	if failed, ok := errors.AsType[*jobError](err); ok && strings.Contains(failed.output, noShell) {
		return Lock{}, errors.New("this npm would run a dependency's script just to look at it; install the latest npm")
	} else if err != nil {
		return Lock{}, err
	}
	file, err := os.ReadFile(filepath.Join(dir, npmLockName))
	if err != nil {
		return Lock{}, err
	}
	return lockFromNPM(n.request.Name, file)
}

func (n *npmInstaller) newest(ctx context.Context, dir string) (string, error) {
	// With its usual cache, npm would hide that the registry cannot be reached.
	output, err := n.ask(ctx, dir, "view", n.request.Name+"@latest", "version", "--json=false", "--cache", dir)
	return strings.TrimSpace(string(output)), err
}

func (n *npmInstaller) adopt(ctx context.Context, dir string) (Lock, bool, error) {
	if err := n.loadConfig(ctx, dir); err != nil {
		return Lock{}, false, err
	}
	// npx names its folder after the packages as they were written.
	sum := sha512.Sum512([]byte(strings.Join(slices.Sorted(slices.Values(n.request.specs)), "\n")))
	earlier := filepath.Join(n.setting("cache"), "_npx", hex.EncodeToString(sum[:8]))
	manifest, err := readNPMManifest(filepath.Join(earlier, "node_modules", n.request.Name))
	if err != nil {
		return Lock{}, false, nil //nolint:nilerr // npx has no copy
	}
	file, _ := os.ReadFile(filepath.Join(earlier, npmLockName)) // A missing lock is made up for below.
	lock, err := lockFromNPM(n.request.Name, file)
	if err != nil || lock.Version != manifest.Version {
		specs := append([]string{n.request.Name + "@" + manifest.Version}, n.request.specs[1:]...)
		if lock, err = n.resolveSpecs(ctx, dir, time.Time{}, specs); err != nil {
			return Lock{}, false, err
		}
	}
	return adopted(lock, earlier, filepath.Join(earlier, "node_modules", ".package-lock.json")), true, nil
}

// adopted ties a lock to the launcher's copy. The witness is a file that was written when that was installed.
func adopted(lock Lock, earlier, witness string) Lock {
	lock.Earlier, lock.EarlierDigest, lock.AsOf = earlier, lock.Digest, time.Now().UTC()
	if info, err := os.Stat(witness); err == nil {
		lock.AsOf = info.ModTime().UTC()
	}
	return lock
}

func (n *npmInstaller) install(ctx context.Context, dir string, lock Lock) error {
	file, err := lock.file()
	if err != nil {
		return err
	}
	parsed, err := readNPMLock(file)
	if err != nil {
		return err
	}
	if err := writeNPMProject(dir, parsed.Packages[""].Dependencies); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, npmLockName), file, 0o600); err != nil {
		return err
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(parsed.Packages)), npmLockEntry.fromGit) {
		n.host.Progress("Building the dependencies of " + lock.Name)
		return n.installWithBuilds(ctx, dir)
	}
	if err := n.download(ctx, dir); err != nil {
		return err
	}
	fetched, err := n.fetchPassedOver(ctx, dir, parsed)
	if fetched {
		err = n.download(ctx, dir)
	}
	if err != nil {
		return err
	}
	required, optional := parsed.withScripts(dir)
	if len(required)+len(optional) == 0 {
		return nil
	}
	n.host.Progress("Running the install scripts of " + lock.Name)
	// "npm rebuild" fails with any script, whereas npx goes on without an optional package that does not build.
	for _, folder := range optional {
		err := n.runScripts(ctx, dir, parsed, folder)
		if failed, ok := errors.AsType[*jobError](err); ok && !diskFullPattern().MatchString(failed.output) {
			err = parsed.uninstall(dir, folder)
		}
		if err != nil {
			return err
		}
	}
	if len(required) == 0 {
		return nil
	}
	return n.runScripts(ctx, dir, parsed, required...)
}

func (n *npmInstaller) download(ctx context.Context, dir string) error {
	_, err := n.ask(ctx, dir, "ci", "--ignore-scripts", "--prefer-offline")
	if errors.Is(err, errNoRelease) { // npm's cache lists the versions of an earlier day.
		_, err = n.ask(ctx, dir, "ci", "--ignore-scripts", "--prefer-online")
	}
	return err
}

func (n *npmInstaller) interpreter(string) (interpreter, error) {
	node, err := n.find("node")
	return nodeAt(node), err
}
