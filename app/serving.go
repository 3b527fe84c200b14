package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcptray/app/approval"
	"mcptray/app/catalog"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch"
	"mcptray/app/pool"
)

var errPaused = errors.New("mcptray is paused; the user can resume it from the tray or with `mcptray resume`")

// serve hands the book's changes on. All that the catalog and the pool are told comes from the approval, none from the file.
func (p *parts) serve(servers []approval.Server) {
	var policies []catalog.Policy
	for _, s := range servers {
		if s.Served() {
			policies = append(policies, policyOf(s))
		} else if p.gateway.Serves(s.ID) {
			p.catalog.Withdraw(s.ID)
			p.pool.Remove(s.ID)
			p.traces.Of(s.ID).Switch(false)
		}
	}
	p.catalog.Serve(policies...)
	for _, s := range servers {
		if s.Served() {
			p.sandboxes.Log(s.ID).Settle(s.Approval.Sandbox)
			p.pool.Set(p.specOf(s))
		}
	}
	observer{p}.Changed("")
}

func policyOf(s approval.Server) catalog.Policy {
	profile := s.Approval.Profile
	return catalog.Policy{
		ID: s.ID, Name: cmp.Or(profile.Name, s.ID), Description: profile.Description, Ask: s.Ask,
		ToolsOff: s.ToolsOff, FollowChanges: s.FollowTools, Shared: s.EffectiveSharing() != approval.PerClient,
		Projects: s.Projects, NotFor: s.NotFor, OwnEntries: s.OwnEntries, Withheld: s.Withheld, NotIn: s.NotIn,
	}
}

func (p *parts) launcherOf(s approval.Server) launch.Launcher {
	return launch.Launcher{
		Home: p.home, Spawner: p.spawner, Sandboxes: p.sandboxes, ID: s.ID, Approval: s.Approval, Account: p.keeper.Account(s.ID),
		Network: p.network,
		Pins:    launch.Pins{Store: p.packages, Get: p.book.Get, Change: p.book.Change, StopRunning: p.pool.StopRunning},
	}
}

func (p *parts) specOf(s approval.Server) pool.Spec {
	launcher, approved := p.launcherOf(s), s.Approval.Launch
	want, _ := launcher.Account.State()
	spec := pool.Spec{
		ID: s.ID, Generation: s.Generation, Launch: debugging{p}.traced(s.ID, launcher.Target), Sharing: s.EffectiveSharing(),
		UsesProject: launcher.UsesProject(), WaitsForUser: want != "",
	}
	if check := approved.Health; check != nil {
		spec.Health = &pool.HealthCheck{
			Interval: check.Interval, Address: launcher.HealthAddress, Network: p.network, WhileRunning: approved.Command != "",
		}
	}
	if names := s.Approval.Unsupplied(); p.settings.Get().Paused {
		spec.Unavailable = errPaused
	} else if len(names) > 0 {
		spec.Unavailable = fmt.Errorf("%s is not set up: %s", s.ID, control.Reason{Cause: control.ValuesMissing, Names: names}.Text(s.ID))
	}
	return spec
}

// observe gathers how a server is doing from the parts that know.
func (p *parts) observe(s approval.Server) approval.Observed {
	o := approval.Observed{Paused: p.settings.Get().Paused}
	if s.Approval == nil {
		return o
	}
	known, status := p.catalog.Summary(s.ID), p.pool.Status(s.ID)
	if o.Held = known.Held; known.Lists != nil {
		o.Listed, o.DroppedTools = true, known.Lists.DroppedTools
		for _, tool := range known.Lists.Items[catalog.Tools] {
			o.Tools = append(o.Tools, tool.Key)
		}
	}
	o.Running, o.Progress, o.Health = status.Running > 0, status.Progress, status.Health
	o.Failure, o.Cancelled = status.Err, errors.Is(status.Err, pool.ErrCancelled)
	if !status.StartingSince.IsZero() {
		o.StartingFor = time.Since(status.StartingSince)
		o.Slow = o.StartingFor >= pool.SlowStart
	}
	o.Denials = p.sandboxes.Log(s.ID).Open()
	o.Want, _ = p.keeper.Account(s.ID).State()
	return o
}

func (p *parts) row(s approval.Server) control.Server { return s.Row(p.observe(s)) }

func (p *parts) rowOf(id string) (control.Server, error) {
	s, err := p.book.Get(id)
	if err != nil {
		return control.Server{}, err
	}
	return p.row(s), nil
}

// current returns a server as its file is at this moment.
func (p *parts) current(id string) (approval.Server, error) {
	p.watcher.Rescan()
	return p.book.Get(id)
}

// connect starts a server and returns its state once that has succeeded or failed. A caller that leaves cancels the start.
func (p *parts) connect(ctx context.Context, id string) (control.Server, error) {
	row := p.awaitConnection(ctx, id, launch.Caller{Env: control.CallerEnv(ctx)})
	if ctx.Err() != nil {
		p.pool.CancelStart(id)
	}
	return row, ctx.Err()
}

// awaitConnection passes on the server's latest line while a start takes long, as a first download does.
func (p *parts) awaitConnection(ctx context.Context, id string, caller launch.Caller) control.Server {
	if s, err := p.book.Get(id); err == nil && s.Served() && p.specOf(s).Unavailable == nil {
		control.Report(ctx, control.Progress{Text: "Connecting to " + id})
		finished := make(chan error, 1)
		go func() { finished <- p.pool.Connect(ctx, id, caller) }() // the server's state tells how it went
		for since, waiting := time.Now(), true; waiting; {
			select {
			case <-finished:
				waiting = false
			case <-time.After(time.Second):
				if lines := p.pool.Logs(id); len(lines) > 0 && lines[len(lines)-1].Time.After(since) {
					since = lines[len(lines)-1].Time
					control.Report(ctx, control.Progress{Text: id + ": " + plain.Short(strings.TrimPrefix(lines[len(lines)-1].Text, "mcptray: "), 200)})
				}
			}
		}
	}
	row, _ := p.rowOf(id) // if it is gone meanwhile, the row is empty
	return row
}
