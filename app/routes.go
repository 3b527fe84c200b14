package app

import (
	"context"
	"os"

	"mcptray/app/control"
)

func (a *App) routes() *control.Mux {
	mux := &control.Mux{OnBus: a.installation.UseBus}
	a.routeSystem(mux)
	routeServers(mux, a.parts)
	routeClients(mux, a.parts)
	setups{a.parts}.route(mux)
	routeGuards(mux, a.desk)
	debugging{a.parts}.route(mux)
	routeFindings(mux, a.parts)
	return mux
}

// query answers a route that takes nothing and cannot fail.
func query[Out any](mux *control.Mux, route control.Route[control.None, Out], answer func() Out) {
	control.Handle(mux, route, func(context.Context, control.None) (Out, error) { return answer(), nil })
}

func routeServers(mux *control.Mux, p *parts) {
	servers, decide, add := serverCalls{p}, decisions{p}, adding{p}
	query(mux, control.ListServers, func() control.ServerList {
		p.watcher.Rescan()
		return servers.list()
	})
	control.Handle(mux, control.ShowServer, servers.show)
	control.Handle(mux, control.GetLog, servers.log)
	control.Do(mux, control.Switch, servers.setSwitch)
	control.Do(mux, control.Configure, servers.configure)
	control.Handle(mux, control.ChangeAccess, servers.changeAccess)
	control.Handle(mux, control.Restart, servers.restart)
	control.Do(mux, control.CancelStart, servers.cancelStart)

	control.Handle(mux, control.GetReview, decide.review)
	control.Handle(mux, control.Approve, decide.approve)
	control.Do(mux, control.Reject, decide.reject)
	control.Do(mux, control.Revoke, decide.revoke)
	control.Handle(mux, control.RemoveServer, removals{p}.remove)
	control.Handle(mux, control.PutBack, removals{p}.putBack)

	control.Handle(mux, control.Outdated, updates{p}.outdated)
	control.Handle(mux, control.GetUpdate, updates{p}.review)
	control.Handle(mux, control.ApplyUpdate, updates{p}.apply)

	control.Handle(mux, control.AddServer, add.add)
	control.Handle(mux, control.AddBundle, add.addBundle)
	control.Handle(mux, control.AskModel, add.askModel)
	control.Handle(mux, control.Describe, add.describe)
	control.Handle(mux, control.SearchRegistry, add.searchRegistry)

	query(mux, control.ListSecrets, secrets{p}.list)
	control.Handle(mux, control.SetSecret, secrets{p}.set)
	control.Do(mux, control.DeleteSecret, secrets{p}.delete)
	control.Do(mux, control.ScrubFile, secrets{p}.scrub)
	control.Handle(mux, control.Login, signIns{p}.login)
	control.Do(mux, control.Logout, signIns{p}.logout)
}

func routeClients(mux *control.Mux, p *parts) {
	clients, imports := clientCalls{p}, importer{p}
	control.Handle(mux, control.ListClients, clients.list)
	control.Handle(mux, control.EditClient, clients.edit)
	control.Do(mux, control.DismissOffer, clients.dismiss)
	control.Do(mux, control.SetProfile, func(_ context.Context, profile control.Profile) error {
		defer p.hub.Changed(control.ClientsChanged)
		return p.profiles.Set(profile)
	})
	control.Handle(mux, control.ReviewImport, imports.review)
	control.Handle(mux, control.Import, imports.run)
	control.Handle(mux, control.RestoreOriginals, clients.restoreOriginals)
}

func (a *App) routeSystem(mux *control.Mux) {
	query(mux, control.GetStatus, func() control.Status {
		return control.Status{
			PID: os.Getpid(), Identity: a.options.Identity, API: control.API, Home: a.options.Home.State, Folder: a.options.Home.Descriptors,
			Started: a.started, Tray: a.hub.Has(control.TrayRole), Window: a.hub.Has(control.WindowRole), Clients: len(a.gateway.Sessions()),
		}
	})
	query(mux, control.Quit, func() control.None {
		a.quit()
		return control.None{}
	})
	query(mux, control.GetEndpoint, func() control.Endpoint { return a.endpoint })
	query(mux, control.GetSettings, a.settings.All)
	control.Handle(mux, control.SetSettings, a.changeSettings)
	control.Handle(mux, control.GetOverview, func(ctx context.Context, _ control.None) (control.Overview, error) {
		count, _ := a.findings.Count(ctx) // the tray does without it; `doctor` says what is wrong
		return control.Overview{
			Servers: serverCalls{a.parts}.list().Servers, Findings: count, Settings: a.settings.All(), Waiting: a.desk.Waiting(),
		}, nil
	})
	control.Handle(mux, control.Doctor, doctor{a}.examine)
	control.Handle(mux, control.GetGoroutines, control.Goroutines)
	control.Handle(mux, control.Uninstall, a.uninstall)
	control.Do(mux, control.Events, func(ctx context.Context, request control.WatchRequest) error {
		return a.hub.Watch(ctx, request, a.notices.Consider, func(event control.Event) { control.Emit(ctx, event) })
	})
	control.Handle(mux, control.ShowWindow, func(_ context.Context, destination control.Destination) (bool, error) {
		return a.hub.Show(destination), nil
	})
}

func (a *App) changeSettings(ctx context.Context, change control.SettingsChange) (control.Settings, error) {
	wasPaused := a.settings.Get().Paused
	err := a.settings.Change(ctx, change)
	after := a.settings.All()
	if after.Paused != wasPaused {
		a.book.Republish()
	}
	a.hub.Changed(control.SettingsChanged)
	return after, err
}
