package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

// Outlet is the way back to a client. Its methods never block, and never call the gateway.
type Outlet interface {
	// Send passes on a notification or request, and reports whether the client can get it.
	Send(f *wire.Frame) bool
	// Answer ends one request. A nil frame is no reply, as after a cancellation.
	Answer(f *wire.Frame)
}

// Silence is the outlet of a message that nobody waits for an answer to.
type Silence struct{}

// Send reports false.
func (Silence) Send(*wire.Frame) bool { return false }

// Answer does nothing.
func (Silence) Answer(*wire.Frame) {}

func send(out Outlet, m *wire.Message) bool {
	f := m.Frame()
	defer f.Free()
	return out.Send(f)
}

// Answer ends a request with a message.
func Answer(out Outlet, m *wire.Message) {
	f := m.Frame()
	defer f.Free()
	out.Answer(f)
}

// Peer is what a transport knows of a client.
type Peer struct {
	// Client names the profile. Server, if set, is the one server to show, under its own names.
	Client, Server string
	// Folder and Env are those of the client's bridge, if it has one.
	Folder string
	Env    []string
	// Sessionless is set if the peer stands for all HTTP clients of one name that keep no session.
	Sessionless bool
	// Out takes what belongs to no request.
	Out Outlet
}

// Session is one connected client.
type Session struct {
	Peer
	g      *Gateway
	since  time.Time
	ctx    context.Context
	cancel context.CancelFunc

	mu sync.Mutex
	// initialized and legacy come from initialize and logging/setLevel.
	initialized bool
	legacy      requester
	// latest is how the client described itself in its latest request.
	latest *introduction
	view   *catalog.View
	// viewStale is set when the lists of one of the client's own instances have changed.
	viewStale bool
	calls     map[*call]struct{}
	links     map[string]*link // by server
	// used names the servers that the client has called, the latest last.
	used     []string
	relayed  int
	lastCall time.Time

	project       project
	questions     questions
	subscriptions subscriptions
	tasks         tasks
	consents      consents
}

// Open adds a session, which the caller must end.
func (g *Gateway) Open(peer Peer) *Session {
	s := &Session{Peer: peer, g: g, since: time.Now(), calls: map[*call]struct{}{}, links: map[string]*link{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.latest = g.introduce(nil, nil, false)
	s.legacy = requester{introduction: s.latest}
	s.project = project{s: s, folder: g.ProjectOf(peer.Folder)}
	s.questions = questions{s: s, open: map[string]*question{}, suspended: map[string]*suspension{}}
	s.subscriptions = subscriptions{s: s, all: map[*subscription]struct{}{}, listens: map[*call]catalog.KindSet{}}
	s.tasks = tasks{s: s, byID: map[string]*task{}}
	giveMemoryBack()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		s.cancel()
	} else {
		g.sessions[s] = struct{}{}
	}
	return s
}

// End cancels the client's calls, and lets go of its servers.
func (s *Session) End() { s.end(nil) }

// end answers the calls in flight with the failure, if one is given.
func (s *Session) end(failure error) {
	var calls []*call
	s.locked(func() {
		s.cancel()
		calls = slices.Collect(maps.Keys(s.calls))
	})
	for _, c := range calls {
		if failure != nil && c.name != wire.Listen { // a bridge hands a subscription to the next gateway
			c.fail(fmt.Errorf("%w; the call may or may not have run", failure))
		}
		c.cancel(wire.Quote("the client has gone"))
	}
	s.locked(func() {
		s.questions.refuseAllLocked()
		s.tasks.parkLocked()
		for _, l := range s.links {
			l.lease.Release()
		}
		clear(s.links)
	})
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	delete(s.g.sessions, s)
	giveMemoryBack()
}

func (s *Session) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// goLocked runs work that Close waits for. It reports false if the session has ended.
func (s *Session) goLocked(work func()) bool {
	open := s.ctx.Err() == nil
	if open {
		s.g.work.Go(work)
	}
	return open
}

func (s *Session) labelLocked() string { return cmp.Or(s.Client, s.latest.name) }

// viewLocked returns what the client may see now. If that is new, it tells the client of the lists that differ.
func (s *Session) viewLocked() *catalog.View {
	snapshot, before := s.g.Catalog.Snapshot(), s.view
	audience := catalog.Audience{Client: s.Client, Server: s.Server, Project: s.project.folder, Abilities: s.latest.can}
	if before != nil && !s.viewStale && before.Shows(snapshot, audience) {
		return before
	}
	s.viewStale = false
	s.view = snapshot.View(audience, func(server string) (own *catalog.Lists) {
		if l := s.links[server]; l != nil {
			if in := l.lease.Current(); in != nil {
				own, _ = in.Lists()
			}
		}
		return own
	})
	s.consents.keepOnlyLocked(s.view)
	for k := range catalog.Templates {
		if before != nil && before.Digests[k] != s.view.Digests[k] {
			s.subscriptions.announceLocked(k)
		}
	}
	return s.view
}

func (s *Session) currentView() *catalog.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.viewLocked()
}

// Activity is what a transport needs to know of a client that may have gone without a word.
type Activity struct {
	// Busy is set while a request is in flight.
	Busy     bool
	LastCall time.Time
	// Relayed counts the calls that have gone to servers.
	Relayed int
	// HoldsServers is set if an instance runs on for the session's sake.
	HoldsServers bool
}

// Activity describes the session's use.
func (s *Session) Activity() Activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := Activity{Busy: len(s.calls) > 0, LastCall: s.lastCall, Relayed: s.relayed}
	for _, l := range s.links {
		in := l.lease.Current()
		a.HoldsServers = a.HoldsServers || in != nil && !in.Shared()
	}
	return a
}

// InputEnded is for a client that has closed its sending half, and so can answer nothing more.
// It returns how many of its requests are subscriptions, which will never be answered.
func (s *Session) InputEnded() (subscriptions int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.questions.refuseAllLocked()
	return len(s.subscriptions.listens)
}

// clientLocked is whom an instance of a server would be started for.
func (s *Session) clientLocked(server string, who *introduction) pool.Client {
	client := pool.Client{Introduction: who.Introduction, Abilities: who.can}
	client.Project, client.Folder, client.Env = s.project.folder, s.Folder, s.Env
	if v := s.viewLocked(); v.Listing(server) != nil {
		client.OwnEntry = s.Folder != "" && v.IsOwnEntry(v.Listing(server))
	}
	return client
}
