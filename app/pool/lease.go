package pool

import (
	"fmt"
	"sync/atomic"
	"time"

	"mcptray/app/approval"
	"mcptray/app/catalog"
	"mcptray/app/launch"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

const maxInstances = 128 // of one server

// Client is whom an instance is started for.
type Client struct {
	launch.Caller
	upstream.Introduction
	Abilities catalog.Abilities
}

// Listener is a client's side of a lease. Its methods must not block.
type Listener interface {
	// Listed says that the instance has new lists, and which of them the server had announced.
	Listed(in *Instance, announced catalog.KindSet)
	// Asked takes a request of the server's, and Notified a notification.
	// During is the call on whose stream it came, or nil if the transport does not tell.
	Asked(in *Instance, request *wire.Message, during Call)
	Notified(in *Instance, notification *wire.Message, during Call)
	// Stopped says that the instance has.
	Stopped(in *Instance)
}

// A seat says whose calls an instance takes: one lease's, or else those of all clients in a project.
type seat struct {
	owner   *Lease
	project string
}

// Lease is one client's use of one server. It outlasts restarts of the server.
type Lease struct {
	server   *server
	listener atomic.Pointer[Listener]
	instance atomic.Pointer[Instance]

	// The server's lock guards these.
	client   Client
	released bool
}

// Lease starts nothing yet. The caller must release it.
func (p *Pool) Lease(server string, listener Listener) *Lease {
	l := &Lease{server: p.server(server)}
	l.Redirect(listener)
	return l
}

// Redirect hands the lease, with its instance, to another listener.
func (l *Lease) Redirect(listener Listener) { l.listener.Store(&listener) }

func (l *Lease) hearer() Listener { return *l.listener.Load() }

// Unavailable says why the server takes no calls, or returns nil.
func (l *Lease) Unavailable() error { return l.server.spec.Load().Unavailable }

// UsesProject reports whether the client's project makes a difference to the instance that it would get.
func (l *Lease) UsesProject() bool {
	spec := l.server.spec.Load()
	return spec.UsesProject && spec.Sharing != approval.Shared
}

// Current returns the client's instance, started or starting, or nil if it has none.
func (l *Lease) Current() *Instance {
	if in := l.instance.Load(); in != nil && in.ctx.Err() == nil && !in.retired.Load() {
		return in
	}
	return nil
}

// Instance returns the client's instance, and begins to start one if there is none.
func (l *Lease) Instance(client Client) (*Instance, error) {
	s := l.server
	s.mu.Lock()
	defer s.mu.Unlock()
	l.client = client
	return l.instanceLocked(false)
}

// instanceLocked heeds no back-off if atOnce is set.
func (l *Lease) instanceLocked(atOnce bool) (*Instance, error) {
	s, spec := l.server, l.server.spec.Load()
	switch in := l.Current(); {
	case in != nil:
		return in, nil
	case l.released:
		return nil, errUnused
	case spec.Unavailable != nil:
		return nil, spec.Unavailable
	}
	place, client := l.seatLocked(spec.Sharing)
	in := s.run.seats[place]
	if in == nil || in.ctx.Err() != nil || in.retired.Load() {
		delay, err := s.run.delayFor(client.Caller)
		switch {
		case atOnce:
			delay = 0
		case err != nil:
			return nil, fmt.Errorf("%s is failing: %w (see `mcptray logs %[1]s`)", s.id, err)
		case in == nil && len(s.run.seats) >= maxInstances:
			return nil, fmt.Errorf("%s already runs for %d clients; close some of them", s.id, maxInstances)
		}
		if in = s.launchLocked(s.run.ctx, place, client, delay, nil); in == nil {
			return nil, ErrClosed
		}
		s.run.seats[place] = in
	}
	in.join(l)
	l.instance.Store(in)
	return in, nil
}

// seatLocked says where the client's calls go. An instance that serves several clients gets nothing of any one.
func (l *Lease) seatLocked(sharing approval.Sharing) (seat, Client) {
	common := l.server.pool.standIn(catalog.SharedAbilities)
	switch sharing {
	case approval.Shared:
		return seat{}, common
	case approval.PerProject:
		common.Project = l.client.Project
		return seat{project: common.Project}, common
	default:
		return seat{owner: l}, l.client
	}
}

// standIn is the client that mcptray poses as where it speaks for no single one.
func (p *Pool) standIn(can catalog.Abilities) Client {
	introduction := upstream.Introduction{Capabilities: can.Capabilities(), Info: p.Info, Modern: can.Has(catalog.Modern)}
	return Client{Introduction: introduction, Abilities: can}
}

// Release ends the client's use. An instance of its own stops now, and a shared one when it has been idle.
func (l *Lease) Release() {
	l.server.mu.Lock()
	defer l.server.mu.Unlock()
	l.released, l.client = true, Client{}
	in := l.instance.Swap(nil)
	switch {
	case in == nil || in.leave(l) > 0:
	case !in.Shared() || !in.ready.Load():
		in.stop(errUnused)
	default:
		if in.idle != nil {
			in.idle.Stop()
		}
		in.idle = time.AfterFunc(l.server.pool.IdleAfter, in.stopIfUnused)
	}
}

func (in *Instance) stopIfUnused() {
	in.server.mu.Lock()
	defer in.server.mu.Unlock()
	if len(in.users()) == 0 {
		in.stop(errUnused)
	}
}
