// Package app is the running application: it joins the descriptor folder, the user's
// decisions, the keyring and the gateway, and answers the control API.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/control/events"
	"mcptray/app/gateway"
	"mcptray/app/store"
	"mcptray/app/store/activity"
	"mcptray/app/system/autostart"
	"mcptray/app/system/home"
	"mcptray/app/system/ipc"
	"mcptray/app/system/proc"
	"mcptray/auth"
	"mcptray/discovery"
	"mcptray/pattern"
)

// Options configures an App.
type Options struct {
	Home     home.Home
	Identity control.Identity
	// Executable is what clients are told to launch. Empty is this program.
	Executable string
	// TrayHost says why no icon can be shown. It may be nil.
	TrayHost func() error
}

// App is the gateway of one home.
type App struct {
	options  Options
	started  time.Time
	endpoint control.Endpoint
	// portErr says why the HTTP endpoint is not where clients expect it.
	portErr error

	hub          events.Hub
	installation *installation
	settings     *settings
	findings     *findings
	notices      *notices
	watcher      *discovery.Watcher
	roster       *roster
	clients      *clientele
	calls        *activity.Calls
	gateway      *gateway.Gateway

	done  <-chan struct{}
	quit  func()
	undo  []func()
	close sync.Once
}

// Start serves a home until Close. It fails with home.ErrLocked if another gateway does.
func Start(options Options) (*App, error) {
	a := &App{options: options, started: time.Now().Truncate(time.Second)}
	if err := a.start(); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Done is closed when a caller has asked the application to quit.
func (a *App) Done() <-chan struct{} { return a.done }

// Close stops everything in the reverse of the order that it started in, and frees the home.
func (a *App) Close() {
	a.close.Do(func() {
		for _, undo := range slices.Backward(a.undo) {
			undo()
		}
	})
}

func (a *App) onClose(undo func()) { a.undo = append(a.undo, undo) }

func logged(what string, stop func() error) func() {
	return func() {
		if err := stop(); err != nil {
			slog.Warn("could not close "+what, "error", err)
		}
	}
}

func (a *App) start() error {
	h := a.options.Home
	if err := h.Ensure(); err != nil {
		return err
	}
	unlock, err := h.Lock()
	if err != nil {
		return err
	}
	a.onClose(unlock)
	slog.SetDefault(slog.New(slog.NewTextHandler(&logFile{path: h.Path("gateway.log")}, nil)))
	db, err := store.Open(h.Path(stateFile))
	if err != nil {
		return err
	}
	a.onClose(logged("the database", db.Close))

	ctx, quit := context.WithCancel(context.Background())
	a.done, a.quit = ctx.Done(), quit
	var work sync.WaitGroup
	if err := a.assemble(ctx, &work, db); err != nil {
		quit()
		return err
	}
	a.onClose(a.notices.stop)
	a.onClose(logged("the findings", a.findings.close))
	a.onClose(a.calls.Flush)
	a.onClose(func() {
		// Under the lock, so that nothing new goes to the background while we wait.
		a.roster.mu.Lock()
		quit()
		a.roster.mu.Unlock()
		a.gateway.Close()
		work.Wait()
	})

	a.roster.spawner.EndOrphans()
	if a.watcher, err = discovery.Watch(ctx, h.Descriptors, a.roster.filesChanged); err != nil {
		return err
	}
	a.roster.rescan = a.watcher.Rescan
	a.roster.sweepAll()
	return a.listen(ctx, &work)
}

// assemble makes the parts from what is stored, and starts none of them.
func (a *App) assemble(ctx context.Context, work *sync.WaitGroup, db *store.Store) (err error) {
	h := a.options.Home
	if a.installation, err = loadInstallation(db, h.State); err != nil {
		return err
	}
	proc.AdoptSessionBus()
	a.installation.useBus(a.installation.Bus)
	chosen, settingsErr := store.Settings.Load(db)
	told, toldErr := store.Told.Load(db)
	profiles, profilesErr := store.Profiles.Load(db)
	folders := places{user: h.User, descriptors: h.Descriptors, noWorkspace: h.Path("no-workspace")}
	if err := errors.Join(settingsErr, toldErr, profilesErr, os.MkdirAll(folders.noWorkspace, 0o700)); err != nil {
		return err
	}

	vault, spawner := auth.NewVault(a.installation.ID), proc.NewSpawner(h.Path(processLedger))
	a.settings = &settings{store: db, vault: vault, login: a.loginEntry}
	a.settings.current.Store(&chosen)
	a.calls = activity.NewCalls(db, func() { a.hub.Changed(control.ActivityChanged) })
	a.notices = &notices{store: db, hub: &a.hub, settings: a.settings, told: told}
	a.findings = &findings{path: h.Path("findings.db"), options: pattern.Options{Origin: a.installation.ID, Changed: a.findingChanged, Alert: a.notices.alert}}
	a.roster = &roster{
		ctx: ctx, work: work, store: db, vault: vault, spawner: spawner, hub: &a.hub, settings: a.settings,
		findings: a.findings, notices: a.notices, places: folders, markKey: a.installation.MarkKey,
	}
	a.clients = &clientele{store: db, hub: &a.hub, manager: clients.New(clients.Options{Home: h, Executable: a.options.Executable, Secrets: vault, LookPath: spawner.LookPath})}
	a.clients.profiles.Store(&profiles)
	if err := a.roster.load(); err != nil {
		return err
	}
	a.gateway = gateway.New(gateway.Options{
		Version: a.options.Identity.Version, Host: host{a.roster, a}, Findings: a.findings, Builtins: builtins(a.roster, a.findings), Spawner: spawner,
	})
	a.roster.gateway, a.clients.gateway = a.gateway, a.gateway
	a.notices.matters, a.findings.log = a.roster.matters, a.roster.Logged
	return nil
}

// listen opens the control socket last, since callers take its answer to mean that all is up.
func (a *App) listen(ctx context.Context, work *sync.WaitGroup) error {
	h := a.options.Home
	a.endpoint = control.Endpoint{Socket: h.Socket(), Token: a.installation.Token}
	loopback, taken, err := a.installation.listen()
	if a.portErr = err; err == nil {
		a.endpoint.URL = "http://" + loopback.Addr().String() + "/mcp"
		a.onClose(func() { _ = loopback.Close() })
		work.Go(func() { _ = a.gateway.ServeLoopback(loopback, a.endpoint.Token) })
	}
	if taken {
		a.portErr = fmt.Errorf("another program has port %d, so %s serves until the next start", a.installation.Port, a.endpoint.URL)
	}
	if a.portErr != nil {
		slog.Warn("the HTTP endpoint is not at its usual address", "error", a.portErr)
	}
	socket, err := ipc.Listen(h.Socket())
	if err != nil {
		return err
	}
	a.onClose(func() { _ = socket.Close() })
	work.Go(func() { _ = a.gateway.ServeSocket(socket) })
	controlSocket, err := ipc.Listen(h.ControlSocket())
	if err != nil {
		return err
	}
	mux := a.routes()
	work.Go(func() { mux.Serve(ctx, controlSocket) })
	slog.Info("started", "version", a.options.Identity.Version, "pid", os.Getpid())
	return nil
}

func (a *App) findingChanged(uri pattern.URI, servers []string) {
	a.gateway.FindingChanged(uri.String(), servers)
	a.hub.Changed(control.FindingsChanged)
}

// loginEntry names the home in the entry's id, so that each home has its own.
func (a *App) loginEntry() (autostart.Entry, error) {
	entry := autostart.Entry{ID: a.options.Identity.AppID, Name: a.options.Identity.Name, Args: []string{"--at-login"}}
	if h := a.options.Home; h.Custom() {
		entry.ID, entry.Args = entry.ID+".home-"+a.installation.ID, append(entry.Args, "--home", h.State)
	}
	var err error
	entry.Executable, err = clients.StableExecutable()
	return entry, err
}

// host is the application as the gateway sees it.
type host struct {
	*roster
	app *App
}

func (h host) Called(call gateway.Call) {
	h.app.calls.Record(call)
	h.app.findings.called(call)
}

func (h host) Profile(client string) gateway.Profile { return h.app.clients.Profile(client) }
