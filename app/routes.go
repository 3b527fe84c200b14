package app

import (
	"context"
	"os"

	"mcptray/app/control"
)

func (a *App) routes() *control.Mux {
	mux := &control.Mux{OnBus: a.installation.useBus}
	a.routeSystem(mux)
	a.roster.route(mux)
	a.findings.route(mux)

	imports := importer{a.roster, a.clients}
	control.Handle(mux, control.ListClients, a.clients.list)
	control.Handle(mux, control.EditClient, a.clients.edit)
	control.Do(mux, control.DismissOffer, a.clients.dismiss)
	control.Do(mux, control.SetProfile, a.clients.setProfile)
	control.Handle(mux, control.ReviewImport, imports.review)
	control.Handle(mux, control.Import, imports.run)
	control.Handle(mux, control.RemoveOriginals, imports.removeOriginals)
	control.Handle(mux, control.RestoreOriginals, a.clients.restoreOriginals)
	return mux
}

// query answers a route that takes nothing and cannot fail.
func query[Out any](mux *control.Mux, route control.Route[control.None, Out], answer func() Out) {
	control.Handle(mux, route, func(context.Context, control.None) (Out, error) { return answer(), nil })
}

func (r *roster) route(mux *control.Mux) {
	query(mux, control.ListServers, func() control.ServerList {
		r.rescan()
		return r.list()
	})
	control.Handle(mux, control.ShowServer, func(_ context.Context, id string) (control.Detail, error) {
		r.rescan()
		return read(r, id, r.detail)
	})
	control.Handle(mux, control.GetLog, func(_ context.Context, id string) (control.Log, error) {
		return read(r, id, func(s *server) (control.Log, error) { return control.Log{Lines: s.log.All()}, nil })
	})
	control.Handle(mux, control.GetReview, func(_ context.Context, choice control.Choice) (control.Review, error) { return r.review(choice) })
	control.Handle(mux, control.Approve, r.approve)
	control.Do(mux, control.Reject, r.reject)
	control.Do(mux, control.Revoke, r.revoke)
	control.Do(mux, control.Switch, r.setSwitch)
	control.Do(mux, control.Configure, r.configure)
	control.Handle(mux, control.Restart, r.reconnect)
	control.Handle(mux, control.AddServer, r.add)
	control.Handle(mux, control.AskModel, r.askModel)
	control.Handle(mux, control.SearchRegistry, r.searchRegistry)

	query(mux, control.ListSecrets, r.listSecrets)
	control.Handle(mux, control.SetSecret, r.setSecret)
	control.Do(mux, control.DeleteSecret, r.deleteSecret)
	control.Do(mux, control.ScrubFile, r.scrubFile)
	control.Handle(mux, control.Login, r.login)
	control.Do(mux, control.Logout, r.logout)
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
	query(mux, control.GetSettings, a.settings.all)
	control.Handle(mux, control.SetSettings, a.changeSettings)
	control.Handle(mux, control.GetOverview, func(ctx context.Context, _ control.None) (control.Overview, error) {
		count, _ := a.findings.count(ctx) // the tray does without it; `doctor` says what is wrong
		return control.Overview{Servers: a.roster.list().Servers, Findings: count, Settings: a.settings.all()}, nil
	})
	control.Handle(mux, control.GetActivity, func(_ context.Context, q control.ActivityQuery) (control.Activity, error) { return a.calls.Query(q) })
	control.Handle(mux, control.Doctor, a.doctor)
	control.Handle(mux, control.GetGoroutines, control.Goroutines)
	control.Handle(mux, control.Uninstall, a.uninstall)
	control.Do(mux, control.Events, func(ctx context.Context, request control.WatchRequest) error {
		return a.hub.Watch(ctx, request, a.notices.consider, func(event control.Event) { control.Emit(ctx, event) })
	})
	control.Handle(mux, control.ShowWindow, func(_ context.Context, destination control.Destination) (bool, error) {
		return a.hub.Show(destination), nil
	})
}

func (a *App) changeSettings(ctx context.Context, change control.SettingsChange) (control.Settings, error) {
	before := a.settings.get()
	if err := a.settings.change(ctx, change); err != nil {
		return before, err
	}
	after := a.settings.all()
	if after.Paused != before.Paused {
		a.roster.restartWhere(func(*server) bool { return true })
	}
	if after.ClientMetadataURL != before.ClientMetadataURL {
		a.roster.restartWhere(func(s *server) bool {
			if s.record.Want == wantSignIn {
				s.access = nil
			}
			return s.access == nil
		})
	}
	a.hub.Changed(control.SettingsChanged)
	return after, nil
}
