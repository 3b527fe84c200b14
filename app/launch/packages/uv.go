package packages

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// uvInstaller installs with the user's uv. A tree is a virtual environment.
//
// uv runs a package's code whenever it builds a release that comes only as source, and it may do so
// just to learn the dependencies. So each job either forbids builds, or counts as running package code.
type uvInstaller struct {
	toolbox
	// python is the version that the package turned out to need, if the usual one would not do.
	python string
}

// uvSettingPattern matches the variables that say where packages and Pythons come from.
var uvSettingPattern = pattern(`^UV_(INDEX(_\w+)?|DEFAULT_INDEX|EXTRA_INDEX_URL|FIND_LINKS|INSECURE_HOST|NATIVE_TLS|` +
	`SYSTEM_CERTS|OFFLINE|(NO_)?CONFIG(_FILE)?|(NO_)?MANAGED_PYTHON|PYTHON|PYTHON_(DOWNLOADS|PREFERENCE)|KEYRING_PROVIDER|` +
	`PRERELEASE|RESOLUTION|EXCLUDE_NEWER|CACHE_DIR|TORCH_BACKEND|HTTP_(TIMEOUT|RETRIES))$`)

func (u *uvInstaller) environment(base map[string]string) map[string]string {
	base = maps.Collect(maps.All(base))
	for name, value := range u.host.UserEnv {
		if uvSettingPattern().MatchString(name) {
			base[name] = value
		}
	}
	if ProgramName(u.request.launcher) == "pipx" {
		maps.Copy(base, u.pipIndexes())
	}
	env := u.toolbox.environment(base, uvSettingPattern().MatchString)
	env["UV_NO_PROGRESS"], env["NO_COLOR"] = "1", "1"
	delete(env, "VIRTUAL_ENV")
	delete(env, "UV_PROJECT_ENVIRONMENT")
	return env
}

// pipIndexes carries over the registries that pipx would have used, since uv does not read pip's settings.
func (u *uvInstaller) pipIndexes() map[string]string {
	user := u.host.UserEnv
	settings := map[string]string{}
	for _, file := range []string{
		"/etc/pip.conf", filepath.Join(u.host.Home, ".pip", "pip.conf"), filepath.Join(u.configFolder(), "pip", "pip.conf"),
		filepath.Join(u.host.Home, "Library", "Application Support", "pip", "pip.conf"),
		filepath.Join(u.configFolder(), "pip", "pip.ini"), user["PIP_CONFIG_FILE"],
	} {
		maps.Copy(settings, readSettingsFile(file))
	}
	indexes := map[string]string{}
	for option, name := range map[string]string{"index-url": "INDEX_URL", "extra-index-url": "EXTRA_INDEX_URL"} {
		if value := cmp.Or(u.request.launch.Env["PIP_"+name], user["PIP_"+name], settings[option]); value != "" {
			indexes["UV_"+name] = value
		}
	}
	return indexes
}

func (u *uvInstaller) configFolder() string {
	if runtime.GOOS == "windows" {
		return u.host.UserEnv["APPDATA"]
	}
	return cmp.Or(u.host.UserEnv["XDG_CONFIG_HOME"], filepath.Join(u.host.Home, ".config"))
}

func (u *uvInstaller) configFile(env map[string]string) string {
	return cmp.Or(env["UV_CONFIG_FILE"], filepath.Join(u.configFolder(), "uv", "uv.toml"))
}

// ask runs uv with arguments that build nothing.
func (u *uvInstaller) ask(ctx context.Context, dir string, args ...string) ([]byte, error) {
	uv, err := u.find("uv")
	if err != nil {
		return nil, err
	}
	return u.run(ctx, Job{Program: uv, Args: args, Dir: dir, Env: u.environment(u.host.UserEnv)})
}

// build runs uv with leave to build, for the virtual environment venv.
func (u *uvInstaller) build(ctx context.Context, dir, venv string, args ...string) ([]byte, error) {
	uv, err := u.find("uv")
	if err != nil {
		return nil, err
	}
	base := pythonOfVenv(venv)
	python, err := base.describe(ctx, u.host, runtimeRecord{})
	if err != nil {
		return nil, err
	}
	env := u.environment(u.host.PlainEnv)
	env["UV_CACHE_DIR"] = u.buildCache
	// A sandbox has another home, so uv is told where the user's settings are.
	config := u.configFile(env)
	env["XDG_CONFIG_HOME"] = u.configFolder()
	env["NETRC"] = cmp.Or(u.host.UserEnv["NETRC"], filepath.Join(u.host.Home, ".netrc"))
	reads := []string{installationOf(uv), installationOf(python.Path), config, env["NETRC"]}
	job, err := u.asPackageCode(Job{Program: uv, Args: args, Dir: dir, Env: env}, reads)
	if err != nil {
		return nil, err
	}
	output, err := u.run(ctx, job)
	// We run that Python ourselves, outside any sandbox.
	if pythonOfVenv(venv).path != base.path {
		return nil, errors.New("its build replaced Python; do not use this package")
	}
	return output, err
}

// pythonOfVenv gives the Python that a virtual environment links to, which loads nothing from there.
func pythonOfVenv(venv string) interpreter {
	link := venvProgram(venv, "python")
	target, _ := filepath.EvalSymlinks(link) // A link that leads nowhere is found out by its own name.
	return pythonAt(cmp.Or(target, link))
}

// compileBytecode saves each start the time, since a confined server cannot keep what it compiles.
// uv would do it with the packages' start-up hooks running. A file that does not compile is no fault.
func (u *uvInstaller) compileBytecode(ctx context.Context, venv, dir string) {
	args := []string{"-I", "-S", "-m", "compileall", "-qq", dir}
	_, _ = u.run(ctx, Job{Program: pythonOfVenv(venv).path, Args: args, Dir: u.host.Home, Env: u.host.PlainEnv})
}

func venvPrograms(venv string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(venv, "Scripts")
	}
	return filepath.Join(venv, "bin")
}

func venvProgram(venv, name string) string {
	if runtime.GOOS == "windows" && !strings.HasSuffix(strings.ToLower(name), ".exe") {
		name += ".exe"
	}
	return filepath.Join(venvPrograms(venv), name)
}

// makeVenv may have uv download a Python, as uvx would. An empty version is uv's own choice.
func (u *uvInstaller) makeVenv(ctx context.Context, venv, version string) error {
	if err := os.RemoveAll(venv); err != nil {
		return err
	}
	args := []string{"venv", "--quiet", "--no-project", venv}
	if version != "" {
		args = append(args, "--python", version)
	}
	// It starts on the shelf, where no package can have put settings.
	_, err := u.ask(ctx, filepath.Dir(u.buildCache), args...)
	return err
}

var (
	neededPythonPattern = pattern(`does\s+not\s+satisfy\s+Python(>=?\d+\.\d+(?:\.\d+)?)`)
	noWheelPattern      = pattern(`([\w.-]+)==\S+\s+has\s+no\s+(?:usable\s+)?wheels`)
)

func (u *uvInstaller) resolve(ctx context.Context, dir string, limits terms) (Lock, error) {
	var held []string
	if current := limits.buildOnly; current != nil {
		releases, err := current.releases()
		if err != nil {
			return Lock{}, err
		}
		file, _ := current.file() // It has just been read.
		u.python = cmp.Or(u.python, pythonOf(file))
		for _, r := range releases {
			if slices.Contains(current.Scripts, r.name) {
				held = append(held, r.name+"=="+r.version)
			}
		}
	}
	lock, err := u.compile(ctx, dir, limits, held)
	failed, _ := errors.AsType[*jobError](err)
	if failed == nil || u.python != "" || u.environment(nil)["UV_PYTHON"] != "" {
		return lock, err
	}
	// Like uvx, look for a newer Python if the package asks for one.
	if match := neededPythonPattern().FindStringSubmatch(failed.output); match != nil {
		u.python = match[1]
		return u.compile(ctx, dir, limits, held)
	}
	return lock, err
}

// compile locks the request's packages, with those in held kept at the versions given there.
func (u *uvInstaller) compile(ctx context.Context, dir string, limits terms, held []string) (Lock, error) {
	// Each try has a folder of its own, since a build can leave links and settings in it.
	dir, err := os.MkdirTemp(dir, "")
	if err != nil {
		return Lock{}, err
	}
	venv := filepath.Join(dir, "venv")
	err = errors.Join(
		u.makeVenv(ctx, venv, u.python),
		os.WriteFile(filepath.Join(dir, "wanted.txt"), []byte(strings.Join(u.request.specs, "\n")), 0o600),
		os.WriteFile(filepath.Join(dir, "held.txt"), []byte(strings.Join(held, "\n")), 0o600),
	)
	if err != nil {
		return Lock{}, err
	}
	args := append(compileArgs(venv, "wanted.txt"), "--generate-hashes", "--constraint", "held.txt")
	if !limits.before.IsZero() && !u.hasOwnWaitingTime() {
		args = append(args, "--exclude-newer", limits.before.Format(time.RFC3339Nano))
	}
	args = append(args, u.freshness(limits.cached))
	if only := limits.buildOnly; only != nil {
		if args = append(args, buildingOnly(only.Scripts)...); len(only.Scripts) == 0 {
			output, err := u.ask(ctx, dir, args...)
			if err != nil {
				return Lock{}, err
			}
			return newLock(Python, u.request.Name, writeRequirements(u.python, output), nil)
		}
	}
	output, err := u.build(ctx, dir, venv, args...)
	if err != nil {
		return Lock{}, err
	}
	built, err := u.sourceOnly(ctx, dir, venv, readRequirements(output))
	if err != nil {
		return Lock{}, err
	}
	return newLock(Python, u.request.Name, writeRequirements(u.python, output), built)
}

// freshness gives the flag to use only uv's cache, or else not to trust it about which versions there are.
func (u *uvInstaller) freshness(cached bool) string {
	if cached || u.environment(nil)["UV_OFFLINE"] != "" {
		return "--offline"
	}
	return "--refresh"
}

func compileArgs(venv, input string) []string {
	return []string{"pip", "compile", input, "--python", venvProgram(venv, "python"), "--no-header", "--no-annotate"}
}

func buildingOnly(names []string) []string {
	args := []string{"--only-binary", ":all:"}
	for _, name := range names {
		args = append(args, "--no-binary", name)
	}
	return args
}

// hasOwnWaitingTime reports whether the user holds back young releases already, perhaps for longer than we would.
func (u *uvInstaller) hasOwnWaitingTime() bool {
	env := u.environment(nil)
	return env["UV_EXCLUDE_NEWER"] != "" || readSettingsFile(u.configFile(env))["exclude-newer"] != ""
}

// sourceOnly names the releases that have no wheel for this computer. uv names one at each refusal.
func (u *uvInstaller) sourceOnly(ctx context.Context, dir, venv string, releases []release) (names []string, err error) {
	for {
		var rest []string
		for _, r := range releases {
			if r.version != "" && !slices.Contains(names, r.name) {
				rest = append(rest, r.name+"=="+r.version)
			}
		}
		input := filepath.Join(dir, rand.Text()+".txt")
		if err := os.WriteFile(input, []byte(strings.Join(rest, "\n")), 0o600); err != nil {
			return nil, err
		}
		_, err := u.build(ctx, dir, venv, append(compileArgs(venv, input), "--no-deps", "--only-binary", ":all:")...)
		refusal, _ := errors.AsType[*jobError](err)
		if refusal == nil {
			return names, err
		}
		match := noWheelPattern().FindStringSubmatch(refusal.output)
		if match == nil || slices.Contains(names, pythonName(match[1])) {
			return nil, err
		}
		names = append(names, pythonName(match[1]))
	}
}

func (u *uvInstaller) newest(ctx context.Context, dir string) (string, error) {
	venv := filepath.Join(dir, "venv")
	err := errors.Join(u.makeVenv(ctx, venv, ""), os.WriteFile(filepath.Join(dir, "wanted.txt"), []byte(u.request.Name), 0o600))
	if err != nil {
		return "", err
	}
	args := append(compileArgs(venv, "wanted.txt"), "--no-deps", "--only-binary", ":all:", u.freshness(false))
	output, err := u.ask(ctx, dir, args...)
	if releases := readRequirements(output); len(releases) > 0 {
		return releases[0].version, nil
	}
	if errors.Is(err, errNoRelease) {
		return "", nil // It has no wheel, and nothing can be learnt of it without running it.
	}
	return "", err
}

// adopt has uvx say where its copy is, without the network and without running any of it.
func (u *uvInstaller) adopt(ctx context.Context, dir string) (Lock, bool, error) {
	args := []string{"tool", "run", "--offline", "--no-build", "--from", u.request.specs[0]}
	for _, spec := range u.request.specs[1:] {
		args = append(args, "--with", spec)
	}
	output, err := u.ask(ctx, dir, append(args, "python", "-I", "-S", "-X", "utf8", "-c", "import sys;print(sys.executable)")...)
	if _, failed := errors.AsType[*jobError](err); failed {
		return Lock{}, false, nil
	} else if err != nil {
		return Lock{}, false, err
	}
	earlier := filepath.Dir(filepath.Dir(strings.TrimSpace(string(output))))
	var held []string
	for _, info := range distInfos(earlier, "*") {
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(info), ".dist-info"), "-")
		held = append(held, name+"=="+version)
	}
	if len(held) == 0 {
		return Lock{}, false, nil
	}
	if version := readSettingsFile(filepath.Join(earlier, "pyvenv.cfg"))["version_info"]; version != "" {
		u.python = ">=" + seriesPattern().FindString(version)
	}
	lock, err := u.compile(ctx, dir, terms{cached: true, buildOnly: &Lock{}}, held)
	if err != nil {
		lock, err = u.compile(ctx, dir, terms{}, held)
	}
	return adopted(lock, earlier, filepath.Join(earlier, "pyvenv.cfg")), true, err
}

var seriesPattern = pattern(`^\d+\.\d+`)

// distInfos lists the folders that describe a virtual environment's packages of a name, or of "*".
func distInfos(venv, name string) (folders []string) {
	for _, sitePackages := range []string{"lib/*/site-packages", "Lib/site-packages"} {
		found, _ := fs.Glob(os.DirFS(venv), sitePackages+"/*.dist-info") // The pattern is sound.
		for _, folder := range found {
			owner, _, _ := strings.Cut(filepath.Base(folder), "-")
			if name == "*" || pythonName(owner) == name {
				folders = append(folders, filepath.Join(venv, folder))
			}
		}
	}
	return folders
}

func (u *uvInstaller) install(ctx context.Context, dir string, lock Lock) error {
	file, err := lock.file()
	if err != nil {
		return err
	}
	version := ""
	if u.environment(nil)["UV_PYTHON"] == "" {
		version = pythonOf(file)
	}
	// A virtual environment holds its own path, so it is made where it will stay.
	if err := u.makeVenv(ctx, dir, version); err != nil {
		return err
	}
	requirements := filepath.Join(dir, "requirements.txt")
	if err := os.WriteFile(requirements, file, 0o600); err != nil {
		return err
	}
	if err := u.sync(ctx, dir, requirements, lock); err != nil {
		return err
	}
	u.compileBytecode(ctx, dir, dir)
	return ctx.Err()
}

func (u *uvInstaller) sync(ctx context.Context, dir, requirements string, lock Lock) error {
	// With uv's usual hard links, a server that writes to one of its files would change every copy of it.
	args := []string{"pip", "sync", requirements, "--python", venvProgram(dir, "python"), "--require-hashes", "--link-mode=copy"}
	// The cache may have everything, and is the only source when there is no network.
	cacheFirst := func(run func(args ...string) ([]byte, error)) error {
		_, err := run(append(args, u.freshness(true))...)
		if _, failed := errors.AsType[*jobError](err); failed {
			_, err = run(append(args, u.freshness(false))...)
		}
		return err
	}
	if len(lock.Scripts) == 0 {
		err := cacheFirst(func(args ...string) ([]byte, error) { return u.ask(ctx, dir, append(args, "--no-build")...) })
		if !errors.Is(err, errNoRelease) { // Another Python than the lock's may have no wheels.
			return err
		}
	}
	u.host.Progress("Building " + cmp.Or(strings.Join(lock.Scripts, ", "), lock.Name))
	return cacheFirst(func(args ...string) ([]byte, error) { return u.build(ctx, dir, dir, args...) })
}

func (*uvInstaller) interpreter(dir string) (interpreter, error) {
	return pythonOfVenv(dir), nil
}

func (u *uvInstaller) command(dir string, python runtimeRecord) (Command, error) {
	command := venvCommand(dir, u.request.program, u.request.args, python)
	if exists(command.Program) {
		return command, nil
	}
	var scripts []string
	for _, info := range distInfos(dir, u.request.Name) {
		for script := range readSettingsFile(filepath.Join(info, "entry_points.txt")) {
			if exists(venvProgram(dir, script)) {
				scripts = append(scripts, script)
			}
		}
	}
	if len(scripts) == 1 && pythonName(u.request.program) == u.request.Name {
		return venvCommand(dir, scripts[0], u.request.args, python), nil
	}
	slices.Sort(scripts)
	return Command{}, fmt.Errorf("%s has no command named %s (it has %s); write uvx --from %s COMMAND",
		u.request.Name, u.request.program, cmp.Or(strings.Join(scripts, ", "), "none"), u.request.Name)
}

func venvCommand(venv, program string, args []string, python runtimeRecord) Command {
	command := Command{
		Program: venvProgram(venv, program), Args: args, Env: map[string]string{},
		PathFirst: []string{venvPrograms(venv)}, Runtime: python.Path,
	}
	// Otherwise a file in the working folder could stand in for the installed module.
	if strings.HasPrefix(program, "python") && slices.Contains(args, "-m") {
		command.Env["PYTHONSAFEPATH"] = "1"
	}
	return command
}
