package tray

import (
	"cmp"
	"context"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/tray/menu"
)

const (
	// maxReviews is how many servers get a review in the menu at once.
	maxReviews = 12
	// Findings and clients can change many times a second, and are read no oftener than this.
	slowPace    = time.Second
	readTimeout = 30 * time.Second
	// No event tells of a client that was just installed, and not every panel tells when the menu opens.
	clientsRecheck = 15 * time.Minute
)

// reader keeps a copy of the gateway's state, and reads again only what events name.
type reader struct {
	control                    control.Client
	servers, findings, clients chan struct{}

	state menu.State
	// arrivals has the round in which each server began to wait for a review.
	arrivals map[string]int
	round    int
}

func newReader(client control.Client) *reader {
	return &reader{control: client, servers: make(chan struct{}, 1), findings: make(chan struct{}, 1), clients: make(chan struct{}, 1)}
}

func (r *reader) changed(topics ...control.Topic) {
	for _, topic := range topics {
		stale := r.servers
		switch topic {
		case control.FindingsChanged:
			stale = r.findings
		case control.ClientsChanged:
			stale = r.clients
		}
		select {
		case stale <- struct{}{}:
		default:
		}
	}
}

func (r *reader) run(ctx context.Context, opened <-chan struct{}, show func(menu.State)) {
	var pause <-chan time.Time
	recheck := time.NewTicker(clientsRecheck)
	defer recheck.Stop()
	for {
		findings, clients := r.findings, r.clients
		if pause != nil {
			findings, clients = nil, nil
		}
		var read func(context.Context) error
		select {
		case <-ctx.Done():
			return
		case <-pause:
			pause = nil
			continue
		case <-recheck.C:
			r.changed(control.ClientsChanged)
			continue
		case <-opened:
			r.changed(control.ClientsChanged)
			continue
		case <-r.servers:
			read = r.readServers
		case <-findings:
			read, pause = r.readFindings, time.After(slowPace)
		case <-clients:
			read, pause = r.readClients, time.After(slowPace)
		}
		if r.round == 0 {
			read = r.readAll
		}
		brief, cancel := context.WithTimeout(ctx, readTimeout)
		err := read(brief)
		cancel()
		if err != nil && ctx.Err() == nil {
			slog.Warn("the tray menu may be out of date", "error", err)
		}
		if r.round > 0 && ctx.Err() == nil {
			show(r.state)
		}
	}
}

func (r *reader) readAll(ctx context.Context) error {
	return cmp.Or(r.readServers(ctx), r.readClients(ctx))
}

func (r *reader) readFindings(ctx context.Context) error {
	overview, err := control.GetOverview.Call(ctx, r.control, control.None{})
	if err == nil {
		r.state.Findings = overview.Findings
	}
	return err
}

// readServers reviews the latest arrivals, as those are what a notification has just named.
func (r *reader) readServers(ctx context.Context) error {
	overview, err := control.GetOverview.Call(ctx, r.control, control.None{})
	if err != nil {
		return err
	}
	r.round++
	var waiting []string
	arrivals := map[string]int{}
	for _, server := range overview.Servers {
		if menu.NeedsReview(server) {
			waiting, arrivals[server.ID] = append(waiting, server.ID), cmp.Or(r.arrivals[server.ID], r.round)
		}
	}
	slices.SortStableFunc(waiting, func(a, b string) int { return arrivals[b] - arrivals[a] })
	r.state.Overview, r.state.Reviews, r.arrivals = overview, nil, arrivals
	for _, id := range waiting[:min(len(waiting), maxReviews)] {
		// If it was removed or approved just now, another event follows.
		if review, err := control.GetReview.Call(ctx, r.control, control.Choice{ID: id}); err == nil && !review.Settled {
			r.state.Reviews = append(r.state.Reviews, review)
		}
	}
	return ctx.Err()
}

func (r *reader) readClients(ctx context.Context) error {
	list, err := control.ListClients.Call(ctx, r.control, control.None{})
	if err != nil {
		return err
	}
	if len(r.state.Reviews) > 0 && r.state.Clients != nil && !reflect.DeepEqual(r.state.Clients, list.Clients) {
		r.changed(control.ServersChanged) // a review names the clients
	}
	r.state.Clients, r.state.Offers = list.Clients, map[string]clients.Change{}
	for _, client := range list.Clients {
		if !client.Offer {
			continue
		}
		// One that cannot be connected is listed without an offer, and the window says why.
		if change, err := planConnection(ctx, r.control, client.ID); err == nil && change.Diff != "" {
			r.state.Offers[client.ID] = change
		}
	}
	return ctx.Err()
}

func planConnection(ctx context.Context, c control.Client, id string) (clients.Change, error) {
	return control.EditClient.Call(ctx, c, control.ClientEdit{ID: id, DryRun: true})
}
