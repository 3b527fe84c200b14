package packages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/discovery"
)

const (
	// fetchedLaunchName is where a tree keeps the launch of a bundle that was fetched.
	fetchedLaunchName = ".mcptray-launch.json"
	venvName          = ".venv"
	uvLockName        = "uv.lock"
)

// bundleInstaller unpacks an .mcpb file. The file's hash is its lock. A bundle of type uv has its
// dependencies elsewhere, and then the lock also holds a uv.lock.
type bundleInstaller struct {
	toolbox
	uv uvInstaller
}

func (b *bundleInstaller) resolve(ctx context.Context, dir string, _ terms) (Lock, error) {
	bundle := b.request.launch.Bundle
	lock := Lock{Kind: Bundle, Name: bundle.Name, Version: bundle.Version, Digest: bundle.SHA256}
	if bundle.File != "" && !bundle.UsesUV {
		return lock, nil
	}
	unpacked, err := b.unpack(ctx, dir)
	if err != nil || !unpacked.UsesUV {
		return lock, err
	}
	// uv keeps the versions of a uv.lock that came in the bundle.
	if err := b.runUV(ctx, dir, "lock"); err != nil {
		return Lock{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Lock{}, err
	}
	defer root.Close()
	file, err := root.ReadFile(uvLockName)
	lock.File, lock.Digest = compress(file), digest(append(file, bundle.SHA256...))
	lock.Dependencies = max(strings.Count(string(file), "[[package]]")-1, 0)
	return lock, err
}

// A bundle has no registry to ask, and no launcher's copy.
func (*bundleInstaller) newest(context.Context, string) (string, error)    { return "", nil }
func (*bundleInstaller) adopt(context.Context, string) (Lock, bool, error) { return Lock{}, false, nil }

func (b *bundleInstaller) install(ctx context.Context, dir string, lock Lock) error {
	unpacked, err := b.unpack(ctx, dir)
	if err != nil || !unpacked.UsesUV {
		return err
	}
	file, err := lock.file()
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, uvLockName), file, 0o600); err != nil {
		return err
	}
	if err := b.runUV(ctx, dir, "sync", "--frozen", "--no-dev", "--link-mode=copy"); err != nil {
		return err
	}
	b.uv.compileBytecode(ctx, filepath.Join(dir, venvName), dir)
	return ctx.Err()
}

var pythonRangePattern = pattern(`^[<>=~!][<>=~!\d.*, ]+$`)

// runUV counts as running package code, since uv builds the bundle's own project.
func (b *bundleInstaller) runUV(ctx context.Context, dir string, args ...string) error {
	venv := filepath.Join(dir, venvName)
	wanted := readSettingsFile(filepath.Join(dir, "pyproject.toml"))["requires-python"]
	if err := b.uv.makeVenv(ctx, venv, pythonRangePattern().FindString(wanted)); err != nil {
		return err
	}
	_, err := b.uv.build(ctx, dir, venv, append(args, "--python", venvProgram(venv, "python"))...)
	return err
}

// unpack fills dir with the bundle's files, if they are those that were approved.
func (b *bundleInstaller) unpack(ctx context.Context, dir string) (*discovery.Bundle, error) {
	bundle := b.request.launch.Bundle
	address := b.request.launch.BundleURL()
	if address == "" {
		return bundle, unzip(ctx, filepath.Join(b.host.Descriptors, bundle.File), bundle.SHA256, dir)
	}
	// The download is kept, for the install that follows the lock and for any reinstall.
	path := filepath.Join(b.buildCache, "fetched.mcpb")
	if discovery.ReadBundle(path).Digest != bundle.SHA256 {
		b.host.Progress("Downloading " + bundle.Name)
		err := errors.Join(os.RemoveAll(path), os.MkdirAll(b.buildCache, 0o700))
		if err == nil {
			err = Download(ctx, b.host.HTTP, address, bundle.SHA256, path)
		}
		if err != nil {
			return nil, err
		}
	}
	file := discovery.ReadBundle(path)
	if len(file.Servers) == 0 {
		return nil, errors.New(strings.Join(file.Problems, "; "))
	}
	launch := file.Servers[0].Proposals[0].Launch
	saved, err := json.Marshal(launch)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, fetchedLaunchName), saved, 0o600)
	}
	if err != nil {
		return nil, err
	}
	return launch.Bundle, unzip(ctx, path, bundle.SHA256, dir)
}

func (b *bundleInstaller) interpreter(dir string) (interpreter, error) {
	// Any other bundle may have brought a .venv of its own, whose Python we must not run.
	if launch, err := b.launch(dir); err != nil || !launch.Bundle.UsesUV {
		return interpreter{}, err
	}
	return pythonOfVenv(filepath.Join(dir, venvName)), nil
}

func (b *bundleInstaller) command(dir string, python runtimeRecord) (Command, error) {
	launch, err := b.launch(dir)
	if err != nil {
		return Command{}, err
	}
	launch = launch.InBundleFolder(dir)
	command := Command{Program: launch.Command, Args: launch.Args, Dir: launch.Dir, Env: launch.Env}
	switch _, err := b.host.Find(command.Program); {
	case launch.Bundle.UsesUV:
		return commandOfUVRun(dir, command, python)
	case err != nil && command.Program == "python":
		command.Program = "python3" // Manifests say "python", which many systems lack.
	case err != nil && strings.HasPrefix(command.Program, dir):
		// A bundle that was packed on Windows has no executable bits.
		if root, err := os.OpenRoot(dir); err == nil {
			_ = root.Chmod("."+strings.TrimPrefix(command.Program, dir), 0o700) // Starting it says what is wrong.
			_ = root.Close()
		}
	}
	return command, nil
}

// launch gives what the bundle runs. The settings of a fetched one get the values of the registry entry's variables.
func (b *bundleInstaller) launch(dir string) (discovery.Launch, error) {
	if b.request.launch.BundleURL() == "" {
		return b.request.launch, nil
	}
	var inner discovery.Launch
	saved, err := os.ReadFile(filepath.Join(dir, fetchedLaunchName))
	if err == nil {
		err = json.Unmarshal(saved, &inner)
	}
	if err != nil || inner.Bundle == nil {
		return inner, fmt.Errorf("%s is damaged; delete it, then restart the server", filepath.Join(dir, fetchedLaunchName))
	}
	given := b.request.launch.Env
	expanded, err := inner.Expand(func(reference discovery.Reference) (string, bool) {
		if reference.Kind == discovery.UserHomeReference {
			return b.host.Home, true
		}
		for name, value := range given {
			if inner.Env[name] == reference.String() || strings.EqualFold(name, reference.Name) {
				return value, true
			}
		}
		return "", false
	})
	if err != nil {
		return expanded, fmt.Errorf("the bundle cannot start with what the registry's entry asks for (%w); "+
			"download it into ~/.mcp, and approve that file", err)
	}
	return expanded, nil
}

// commandOfUVRun replaces "uv run [FLAGS] TARGET [ARGS]" with the target in the tree's own environment.
func commandOfUVRun(dir string, run Command, python runtimeRecord) (Command, error) {
	line := flags{rest: run.Args}
	var module []string
	for sawRun := false; ; sawRun = true {
		for flag, ok := line.next(); ok; flag, ok = line.next() {
			switch flag {
			case "--directory":
				if run.Dir = line.value(); !filepath.IsAbs(run.Dir) {
					run.Dir = filepath.Join(dir, run.Dir)
				}
			case "--project", "--python", "-p":
				line.value()
			case "-m", "--module":
				module = []string{"-m"}
			case "--frozen", "--locked", "--no-dev", "--no-sync", "--no-editable", "--offline", "-q", "--quiet":
			default:
				return Command{}, fmt.Errorf("the bundle starts uv with %s, which cannot be pinned; tell its author", flag)
			}
		}
		if sawRun || !line.skip("run") {
			break
		}
	}
	line.skip("--")
	venv := filepath.Join(dir, venvName)
	command := venvCommand(venv, "python", slices.Concat(module, line.rest), python)
	if target := line.word(); module == nil && commandPattern().MatchString(target) && exists(venvProgram(venv, target)) {
		command = venvCommand(venv, target, line.rest, python)
	}
	// The working folder is the bundle's own, where its modules are.
	if command.Dir, command.Env = run.Dir, run.Env; run.Dir == "" && slices.Contains(command.Args, "-m") {
		command.Dir = dir
	}
	return command, nil
}
