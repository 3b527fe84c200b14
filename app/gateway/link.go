package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

// maxWaiting bounds the bytes of one client's calls that wait for one server.
const maxWaiting = 2 * wire.MaxMessage

// A link is one client's tie to one server. It keeps the client's calls in order while the server starts,
// and takes what the server sends apart from replies.
type link struct {
	session *Session
	server  string
	lease   *pool.Lease

	waiting      []*call
	waitingBytes int
	// draining is set while a goroutine works through the waiting calls, of which it has first in hand.
	draining bool
	first    *call
	// rootsPending is set while the server waits for the client's roots, which decide what calls may touch.
	rootsPending chan struct{}
	// triedListing is set once the server has been started just to list it.
	triedListing bool
}

func (s *Session) linkLocked(server string) *link {
	l := s.links[server]
	if l == nil {
		l = &link{session: s, server: server}
		if l.lease = s.g.Pool.Lease(server, l); s.ctx.Err() != nil {
			l.lease.Release()
		}
		s.links[server] = l
	}
	return l
}

func (l *link) enqueueLocked(c *call, m *wire.Message, inFront bool) error {
	if l.waitingBytes+len(m.Raw) > maxWaiting {
		return fmt.Errorf("too much is waiting for %s; try again when it has started", l.server)
	}
	c.keep(m)
	if l.waitingBytes += len(c.request); inFront {
		l.waiting = slices.Insert(l.waiting, 0, c)
	} else {
		l.waiting = append(l.waiting, c)
	}
	if !l.draining {
		l.draining = l.session.goLocked(l.drain)
	}
	return nil
}

func (l *link) drain() {
	for c, ctx := l.next(); c != nil; c, ctx = l.next() {
		l.sendWhenReady(ctx, c)
	}
}

// next takes the first waiting call that is still wanted.
func (l *link) next() (*call, context.Context) {
	l.session.mu.Lock()
	defer l.session.mu.Unlock()
	for len(l.waiting) > 0 {
		l.first, l.waiting[0], l.waiting = l.waiting[0], nil, l.waiting[1:]
		if l.waitingBytes -= len(l.first.request); !l.first.done {
			return l.first, l.first.contextLocked()
		}
	}
	l.draining, l.first, l.waiting = false, nil, nil
	return nil, nil
}

func (l *link) sendWhenReady(ctx context.Context, c *call) {
	defer c.failOnPanic()
	_, err := l.ready(ctx, c.requester, c)
	switch {
	case ctx.Err() != nil:
	case err == nil:
		c.relayAgain(true)
	case errors.Is(err, pool.ErrNotSent):
		c.tryElsewhere(true)
	default: // each of the others would only start the server to meet the same error
		failed := []*call{c}
		l.session.locked(func() { failed, l.waiting, l.waitingBytes = append(failed, l.waiting...), nil, 0 })
		for _, c := range failed {
			c.fail(err)
		}
	}
}

// ready returns the client's instance once it can take a request, and starts it if need be.
// Carrier is the call that can bring the client a question meanwhile. It may be nil.
func (l *link) ready(ctx context.Context, who requester, carrier *call) (*pool.Instance, error) {
	s := l.session
	if l.lease.Current() == nil && l.lease.UsesProject() {
		s.project.find(ctx, carrier)
	}
	var client pool.Client
	s.locked(func() { client = s.clientLocked(l.server, who.introduction) })
	in, err := l.lease.Instance(client)
	if err == nil {
		_, err = in.Await(ctx)
	}
	if err != nil {
		return nil, err
	}
	in.LogFrom(ctx, who.level)
	var roots chan struct{}
	if s.locked(func() { roots = l.rootsPending }); roots != nil {
		select {
		case <-roots:
		case <-ctx.Done():
		}
	}
	return in, ctx.Err()
}

// carrierLocked returns the call on which a message of the server's should reach the client, or nil if there is none.
// Among clients that keep no session, several calls may be those of several clients.
func (l *link) carrierLocked(in *pool.Instance, during pool.Call) (carrier *call, ambiguous bool) {
	if c, known := during.(*call); known && c.session == l.session && !c.done {
		return c, false
	}
	for c := range l.session.calls {
		if c.sentTo == in {
			ambiguous = carrier != nil && l.session.Sessionless
			if carrier == nil || c.serial > carrier.serial { // the newest is the likeliest cause
				carrier = c
			}
		}
	}
	if carrier == nil && l.first != nil && !l.first.done {
		carrier = l.first
	}
	return carrier, ambiguous
}

// Listed shows the client its instance's new lists.
func (l *link) Listed(_ *pool.Instance, announced catalog.KindSet) {
	s := l.session
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.viewLocked()
	s.viewStale = true
	after := s.viewLocked()
	for k := range catalog.Templates {
		// The server's own endpoint gets each notice that the server sends, even if nothing has changed.
		if announced.Has(k) && after.Only() != nil && before.Digests[k] == after.Digests[k] {
			s.subscriptions.announceLocked(k)
		}
	}
}

// Stopped withdraws the questions of an instance that has.
func (l *link) Stopped(in *pool.Instance) {
	s := l.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.questions.withdrawLocked(func(q *question) bool { return q.from == in }, wire.Quote("the server has stopped"))
	s.viewStale = true
	s.viewLocked()
}

// Asked puts a legacy server's request to the client.
func (l *link) Asked(in *pool.Instance, request *wire.Message, during pool.Call) {
	s, request := l.session, request.Clone()
	s.mu.Lock()
	defer s.mu.Unlock()
	id := request.ID
	q := &question{request: request, from: in, serverKey: wire.Key(id)}
	q.answered = func(reply *wire.Message) {
		if reply != nil && !in.Stopped() {
			reply.ID = id
			s.tasks.toServerLocked(&reply.Body)
			in.Conn().Post(reply)
		}
	}
	s.tasks.toClientLocked(l, &request.Body)
	carrier, ambiguous := l.carrierLocked(in, during)
	switch {
	case s.viewLocked().Listing(l.server) == nil:
		q.answered(wire.NewFailure(nil, wire.Unsupported(request.Method)))
	case ambiguous:
		q.answered(wire.NewFailure(nil, fmt.Errorf(
			"mcptray cannot tell which client this %.100s is for, since calls without a session are in flight together", request.Method)))
	case request.Method == wire.ListRoots:
		l.askForRootsLocked(in, q, carrier)
	default:
		s.questions.askLocked(q, carrier)
	}
}

// Notified passes on a notification that concerns the client.
func (l *link) Notified(in *pool.Instance, m *wire.Message, during pool.Call) {
	s := l.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.viewLocked().Listing(l.server) == nil {
		return
	}
	switch m.Method {
	case wire.Cancelled:
		key := wire.Key(m.Body.Get("requestId"))
		s.questions.withdrawLocked(func(q *question) bool { return q.from == in && q.serverKey == key }, m.Body.Get("reason"))
		return
	case wire.ResourceUpdated:
		s.subscriptions.resourceUpdatedLocked(l, m.Body)
		return
	case wire.TaskChanged, wire.TaskStatus:
		if in.Shared() && s.tasks.findLocked(l, m.Body.Text("taskId")) == nil {
			return // it is another client's
		}
		if s.subscriptions.taskChangedLocked(l, m) {
			return
		}
	}
	s.tasks.toClientLocked(l, &m.Body)
	who, out := s.legacy, s.Out
	switch carrier, ambiguous := l.carrierLocked(in, during); {
	case ambiguous, carrier == nil && !s.initialized, carrier != nil && carrier.suspension != nil:
		return
	case carrier != nil && carrier.Modern:
		who, out = carrier.requester, carrier.out
	case carrier != nil:
		out = carrier.out
	}
	// A modern client that names no level wants no logs, and a legacy one all.
	wanted := wire.ParseLogLevel(m.Body.Text("level")) >= who.level && (who.level != 0 || !who.Modern)
	if wanted || m.Method != wire.LogMessage {
		send(out, m)
	}
}
