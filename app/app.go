// Package app wires the parts of the gateway together, and answers the control API by calling them.
// It keeps no state of its own: see docs/architecture.md for who owns what.
package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/app/system/home"
	"mcptray/app/system/installation"
	"mcptray/app/system/ipc"
	"mcptray/app/transport/socket"
	"mcptray/app/transport/web"
	"mcptray/discovery"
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
	*parts
	options  Options
	started  time.Time
	endpoint control.Endpoint
	// portErr says why the HTTP endpoint is not where clients expect it.
	portErr error

	ctx   context.Context
	quit  func()
	undo  []func()
	close sync.Once
}

// Start serves a home until Close. It fails with home.ErrLocked if another gateway does.
func Start(options Options) (*App, error) {
	a := &App{options: options, started: time.Now().Truncate(time.Second)}
	a.ctx, a.quit = context.WithCancel(context.Background())
	if err := a.start(); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Done is closed when a caller has asked the application to quit, or its home is gone.
func (a *App) Done() <-chan struct{} { return a.ctx.Done() }

// Close stops everything in the reverse of the order that it started in, and frees the home.
func (a *App) Close() {
	a.close.Do(func() {
		a.quit()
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
	slog.SetDefault(slog.New(slog.NewTextHandler(h.Log(), nil)))
	db, err := store.Open(h.Path(installation.StateFile))
	if err != nil {
		return err
	}
	a.onClose(logged("the database", db.Close))
	if a.parts, err = assemble(a.options, db); err != nil {
		return err
	}
	a.onClose(a.notices.Stop)
	a.onClose(logged("the findings", a.findings.Close))
	a.onClose(logged("the approvals", a.book.Flush))
	a.onClose(a.calls.Flush)
	a.onClose(a.work.Wait)
	serving, stopServing := context.WithCancel(context.Background())
	a.onClose(a.pool.Close)
	a.onClose(stopServing)
	a.onClose(a.gateway.Close) // first, so that clients are answered before their connections close

	a.spawner.EndOrphans()
	if a.watcher, err = discovery.Watch(a.ctx, h.Descriptors, a.book.SetFiles); err != nil {
		return err
	}
	a.notices.Start()
	a.finishSweeps(a.ctx)
	a.loadNotes(a.ctx)
	if err := a.clients.NoteHome(); err != nil {
		slog.Warn("could not note where removed entries are kept", "error", err)
	}
	a.work.Go(func() { a.packages.Tidy(a.ctx) })
	a.work.Go(func() { updates{a.parts}.checkDaily(a.ctx) })
	a.work.Go(func() {
		if h.AwaitRemoval(a.ctx) {
			a.quit()
		}
	})
	return a.listen(serving)
}

// listen opens the control socket last, since callers take its answer to mean that all is up.
func (a *App) listen(serving context.Context) error {
	a.listenForHTTP(serving)
	a.endpoint.Socket = a.home.Socket()
	mcpSocket, err := ipc.Listen(a.home.Socket())
	if err != nil {
		return err
	}
	a.work.Go(func() { _ = socket.Serve(serving, mcpSocket, a.gateway) })
	controlSocket, err := ipc.Listen(a.home.ControlSocket())
	if err != nil {
		return err
	}
	mux := a.routes()
	a.work.Go(func() { mux.Serve(a.ctx, controlSocket) })
	slog.Info("started", "version", a.options.Identity.Version, "pid", os.Getpid())
	return nil
}

func (a *App) listenForHTTP(serving context.Context) {
	listener, taken, err := a.installation.Listen()
	token := a.installation.Token
	if a.portErr, a.endpoint.Token = err, token; err == nil {
		a.endpoint.URL = "http://" + listener.Addr().String() + "/mcp"
		a.work.Go(func() { _ = web.Serve(serving, listener, a.gateway, token) })
	}
	if taken {
		a.portErr = fmt.Errorf("another program has port %d, so %s serves until the next start, and the token was replaced",
			a.installation.Port, a.endpoint.URL)
		a.notices.Warn(control.Notice{
			Tag: "http-port", Title: "mcptray has a new HTTP token", Open: control.Destination{Screen: control.SettingsScreen},
			Body: "Another program had its port, and may have been sent the old one. Clients that connect over HTTP need the new one.",
		})
	}
	if a.portErr != nil {
		slog.Warn("the HTTP endpoint is not at its usual address", "error", a.portErr)
	}
}
