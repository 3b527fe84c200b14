// Package launch turns an approval and a caller into something to connect to: it fills in values,
// picks the folder and the variables, and says how to start the process.
//
// Make a Launcher for each approval, and call Target for each start. A Launcher never changes, so it has no lock.
package launch

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"mcptray/app/approval"
	"mcptray/app/credentials"
	"mcptray/app/pool/health"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
	"mcptray/app/transport/upstream"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// Caller is the client that a server is started for. The zero value is none in particular.
type Caller struct {
	// Project is empty if the client works in none.
	Project string
	// Folder and Env are those of the client's bridge, as NAME=VALUE. They may hold secrets.
	Folder string
	Env    []string
	// OwnEntry is set if the client ran this server itself before mcptray, and it is to run just as it did then.
	OwnEntry bool
}

// Target is a server as one caller gets it.
type Target struct {
	upstream.Target
	// Folder is where its process runs.
	Folder string
	// NamedFolders are those that the launch names. The client's roots never replace them.
	NamedFolders []string
	// MayReach, if set, says which of the client's roots the server is told of.
	MayReach func(folder string) bool
	// Refused, if set, words what the sandbox denied the process in that time.
	Refused func(from, to time.Time) string
	// Personal is set if anything of the caller's went into it.
	Personal bool
}

// Launcher starts one approved server.
type Launcher struct {
	Home      home.Home
	Spawner   *proc.Spawner
	ID        string
	Approval  *approval.Approval
	Account   *credentials.Account
	Pins      Pins
	Sandboxes *Sandboxes
	// Network carries the download of a bundle.
	Network http.RoundTripper
}

// UsesProject reports whether the caller's project makes a difference.
func (l Launcher) UsesProject() bool {
	launch := l.Approval.Launch
	return launch.Command != "" && launch.URL == "" || approval.UsesWorkspace(launch)
}

// Target prepares one start. Progress hears of anything that takes long.
func (l Launcher) Target(ctx context.Context, caller Caller, progress func(string)) (Target, error) {
	if launch := l.Approval.Launch; launch.Command != "" && launch.URL != "" {
		caller = Caller{} // one process has the port, so it serves every client
	}
	values := &values{Launcher: l, ctx: ctx, caller: caller}
	filled, err := values.fill()
	if err != nil {
		return Target{}, err
	}
	target := Target{Personal: values.personal}
	target.Masker, target.SSE, target.Client = &l.Account.Masker, filled.Transport == discovery.SSE, http.DefaultClient
	if filled.URL != "" {
		target.URL, target.Client = l.Account.Remote(l.Approval.Launch, filled).Client()
	}
	if filled.Command != "" {
		err = l.addProcess(ctx, &target, filled, caller, progress)
	}
	return target, err
}

// addProcess is the way from a filled-in launch to a process, one step after another.
func (l Launcher) addProcess(ctx context.Context, target *Target, filled discovery.Launch, caller Caller, progress func(string)) error {
	folder, err := l.folder(filled, caller)
	if err != nil {
		return err
	}
	approved := filled // an envFile is not approved, so the paths in it grant nothing
	if filled.Env, err = l.withEnvFile(filled, folder, caller); err != nil {
		return err
	}
	command := proc.Command{Path: filled.Command, Args: filled.Args, Dir: folder, Env: filled.Env}
	if caller.OwnEntry {
		command.Inherited = caller.Env
	} else {
		target.NamedFolders = namedFolders(command)
	}
	installed, err := l.installed(ctx, filled, caller, progress)
	if err != nil {
		return err
	}
	if installed != nil {
		command = l.withInstalled(command, *installed)
	}
	// A pinned script for Node has its full path, and any flags after that are the server's own.
	if pinnedScript := installed != nil && installed.Program == installed.Runtime && programName(installed.Program) == "node"; !caller.OwnEntry && !pinnedScript {
		if command, err = l.withoutProjectCode(command, filled.Dir != "" || installed != nil && installed.Dir != ""); err != nil {
			return err
		}
	}
	if runtime.GOOS == "windows" && !caller.OwnEntry && filled.Dir == "" {
		command = withoutFolderSearch(command)
	}
	if l.Approval.Sandbox.Confined {
		plan, err := l.plan(approved, command.Dir, caller)
		if err != nil {
			return err
		}
		if installed != nil {
			command, plan = withPackage(command, plan, *installed)
		}
		command = l.confine(target, command, plan)
	}
	target.Folder, target.Personal = command.Dir, target.Personal || caller.Project != "" || caller.OwnEntry
	target.Start = func(ctx context.Context) (*proc.Process, error) { return l.Spawner.Start(ctx, command) }
	return nil
}

// Remote returns the credentials of a remote server, for signing in or out. Env is looked in for ${env:} values.
func (l Launcher) Remote(ctx context.Context, env []string) (credentials.Remote, error) {
	if l.Approval.Launch.URL == "" {
		return credentials.Remote{}, fmt.Errorf("%s is a local command, which has no sign-in; %w", l.ID, advice.Step{
			Terminal: "`mcptray secret list` shows its credentials",
			Window:   "its page shows its values",
		})
	}
	filled, err := (&values{Launcher: l, ctx: ctx, caller: Caller{Env: env}}).fill()
	if err != nil {
		return credentials.Remote{}, err
	}
	return l.Account.Remote(l.Approval.Launch, filled), nil
}

// HealthAddress returns where the server's health check goes.
func (l Launcher) HealthAddress() (string, error) {
	approved := l.Approval.Launch
	// Only the origin of the URL matters, and no secret can be part of that or goes with the check.
	parts := discovery.Launch{URL: approved.URL, Command: approved.Command, Health: approved.Health, Inputs: approved.Inputs}
	filled, err := (&values{Launcher: l}).fillWithoutSecrets(parts)
	if err != nil {
		return "", err
	}
	return health.Address(filled.URL, filled.Health.Endpoint)
}
