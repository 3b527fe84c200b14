package launch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/approval"
	"mcptray/app/launch/packages"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
	"mcptray/discovery"
)

// Pins is what a Launcher needs to run packages from their locks.
type Pins struct {
	Store *packages.Store
	// Get and Change reach the approval as it is now, since another start may have pinned it meanwhile.
	Get    func(id string) (approval.Server, error)
	Change func(id string, transitions ...approval.Transition) error
	// StopRunning ends a server's processes.
	StopRunning func(id string)
}

// installed gives the command that starts a launch's package, which it pins and installs if that has not been done.
// It gives nil for a launch that runs as it is written.
func (l Launcher) installed(ctx context.Context, filled discovery.Launch, caller Caller, progress func(string)) (*packages.Command, error) {
	request, ok := packages.Recognize(l.Approval.Launch)
	// A client's own entry keeps running the version that the project has installed, as it did before mcptray.
	if !ok || caller.OwnEntry && request.HasCopyIn(caller.Folder) {
		return nil, nil
	}
	host, lock := l.packageHost(filled, caller, progress), l.Approval.Pin.LockFor(request)
	if lock == nil {
		if _, unpinned := request.Obstacle(host, l.codeFolder(filled, caller)); unpinned {
			return nil, nil
		}
	}
	pkg, err := l.open(request, filled, host)
	if err != nil {
		return nil, err
	}
	if lock == nil {
		first, err := pkg.FirstLock(ctx, l.forFirstLock(request))
		if err != nil {
			return nil, err
		}
		lock = &first
	}
	if caller.OwnEntry {
		if err := pkg.CatchUp(ctx, *lock); err != nil {
			return nil, err
		}
	}
	command, err := pkg.Prepare(ctx, *lock)
	return &command, err
}

func (l Launcher) forFirstLock(request packages.Request) packages.Approval {
	return packages.Approval{
		At: l.Approval.At, Adopts: l.Approval.AdoptsPackage(),
		Saved: func() *packages.Lock {
			if s, err := l.Pins.Get(l.ID); err == nil && s.Approval != nil {
				return s.Approval.Pin.LockFor(request)
			}
			return nil
		},
		Save: func(lock packages.Lock) error {
			return l.Pins.Change(l.ID, approval.Repin(request, nil, func(*packages.Pin) *packages.Pin {
				return &packages.Pin{Key: request.Key(), Lock: &lock, Checked: time.Now().UTC()}
			}))
		},
	}
}

// AwaitsPin reports whether the next start would pin the launch's package.
func (l Launcher) AwaitsPin() bool {
	request, ok := packages.Recognize(l.Approval.Launch)
	return ok && request.Kind != packages.Bundle && l.Approval.Pin.LockFor(request) == nil &&
		l.Obstacle(l.Approval.Launch) == packages.Obstacle{}
}

// Pin makes the lock that the next start would make, and starts nothing. See Package for env.
func (l Launcher) Pin(ctx context.Context, env []string, progress func(string)) error {
	pkg, err := l.Package(ctx, env, progress)
	if err != nil {
		return err
	}
	request, _ := l.Approval.Pinned()
	_, err = pkg.FirstLock(ctx, l.forFirstLock(request))
	return err
}

// Obstacle says why a launch that could be pinned would be left to its launcher. It runs nothing of the
// launch, and needs neither an approval nor an account.
func (l Launcher) Obstacle(launch discovery.Launch) packages.Obstacle {
	request, ok := packages.Recognize(launch)
	if !ok || l.Approval != nil && l.Approval.Pin.LockFor(request) != nil {
		return packages.Obstacle{}
	}
	obstacle, _ := request.Obstacle(l.packageHost(launch, Caller{}, nil), l.codeFolder(launch, Caller{}))
	return obstacle
}

// Package opens the server's package for an update. Env is that of the command that asks for it.
// Of the launch's values it reads only those that the installer needs.
func (l Launcher) Package(ctx context.Context, env []string, progress func(string)) (*packages.Package, error) {
	request, _ := l.Approval.Pinned()
	values := &values{Launcher: l, ctx: ctx, caller: Caller{Env: env}}
	filled, err := l.Approval.Launch.Expand(func(reference discovery.Reference) (string, bool) {
		if reference.Kind == discovery.UserHomeReference || request.InstallerNeeds(reference, l.Home.User) {
			return values.lookUp(reference)
		}
		return "0", true
	})
	if err = cmp.Or(values.failure, err); err != nil {
		return nil, err
	}
	return l.open(request, filled, l.packageHost(filled, values.caller, progress))
}

func (l Launcher) open(request packages.Request, filled discovery.Launch, host packages.Host) (*packages.Package, error) {
	if request.Kind != packages.Bundle {
		filled.Dir = l.codeFolder(filled, Caller{})
		if folder := l.Approval.Launch.Dir; strings.Contains(folder, discovery.Reference{Kind: discovery.WorkspaceReference}.String()) {
			filled.Dir = "" // Whichever project is open must not choose the registry for all.
		}
	}
	request, err := request.WithValues(filled)
	if err != nil {
		return nil, err
	}
	return l.Pins.Store.Open(l.ID, request, host), nil
}

// codeFolder returns the folder in which the user may have put a launch's program and its settings, or "".
func (l Launcher) codeFolder(launch discovery.Launch, caller Caller) string {
	dir := home.Expand(launch.Dir, l.Home.User)
	switch {
	case caller.OwnEntry:
		return caller.Folder
	case filepath.IsAbs(dir):
		return dir
	case filepath.Clean(dir) != ".":
		return filepath.Join(l.Home.User, dir)
	}
	return ""
}

// packageHost goes by the login shell, so that every client gets the same runtime and none can choose the registry.
// Only a command of the user's own, which has no folder, adds its variables.
func (l Launcher) packageHost(launch discovery.Launch, caller Caller, progress func(string)) packages.Host {
	var typed []string
	if caller.Folder == "" {
		typed = caller.Env
	}
	host := packages.Host{
		UserEnv: l.Spawner.UserEnv(typed), PlainEnv: l.Spawner.PlainEnv(), Home: l.Home.User, Descriptors: l.Home.Descriptors,
		HTTP: &http.Client{Transport: l.Network}, Run: l.runJob, Progress: progress,
		Mask:       func(text string) string { return l.Account.Masker.Text(text) },
		StopServer: func() { l.Pins.StopRunning(l.ID) },
	}
	searchPath := host.PlainEnv["PATH"]
	for name, value := range launch.Env {
		if packages.IsSearchPath(name) {
			searchPath = joinPaths(value, searchPath)
		}
	}
	if theirs, _ := proc.Lookup(caller.Env, "PATH"); caller.OwnEntry {
		searchPath = joinPaths(searchPath, theirs)
	}
	host.Find = func(name string) (string, error) { return proc.Find(name, l.Home.User, searchPath) }
	return host
}

func joinPaths(paths ...string) string {
	return strings.Join(slices.DeleteFunc(paths, func(path string) bool { return path == "" }), string(filepath.ListSeparator))
}

// runJob runs an installer as it would a server, so that one which outlives a killed gateway is ended at the next start.
func (l Launcher) runJob(ctx context.Context, job packages.Job, stdout, stderr io.Writer) error {
	command := proc.Command{Path: job.Program, Args: job.Args, Dir: job.Dir, Env: job.Env, Inherited: []string{}}
	if job.RunsPackageCode && l.Approval.Sandbox.Confined {
		return l.runConfined(ctx, command, l.planOfJob(job), stdout, stderr)
	}
	return l.run(ctx, command, stdout, stderr)
}

func (l Launcher) run(ctx context.Context, command proc.Command, stdout, stderr io.Writer) error {
	process, err := l.Spawner.Start(ctx, command)
	if err != nil {
		return err
	}
	_ = process.Stdin.Close() // It must ask nothing.
	var copies sync.WaitGroup
	copies.Go(func() { _, _ = io.Copy(stdout, process.Stdout) })
	copies.Go(func() { _, _ = io.Copy(stderr, process.Stderr) })
	select {
	case <-process.Done():
	case <-ctx.Done():
	}
	process.Stop()
	copies.Wait()
	if err := process.Err(); !errors.Is(err, proc.ErrExitedWell) {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

// withInstalled makes a command start the installed files, in place of their launcher.
func (l Launcher) withInstalled(c proc.Command, installed packages.Command) proc.Command {
	c.Path, c.Args, c.Dir = installed.Program, installed.Args, cmp.Or(installed.Dir, c.Dir)
	c.Env = maps.Collect(maps.All(c.Env))
	maps.Copy(c.Env, installed.Env)
	if len(installed.PathFirst) == 0 {
		return c
	}
	inherited, _ := proc.Lookup(c.Inherited, "PATH")
	if c.Inherited == nil {
		inherited = l.Spawner.PlainEnv()["PATH"]
	}
	for name, value := range c.Env {
		if packages.IsSearchPath(name) {
			inherited = value
			delete(c.Env, name)
		}
	}
	c.Env["PATH"] = joinPaths(append(slices.Clone(installed.PathFirst), inherited)...)
	return c
}
