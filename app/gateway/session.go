package gateway

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"mcptray/app/transport/wire"
)

// An outlet is the way back to a client. Its methods never block, and never take the gateway's lock.
type outlet interface {
	// send passes on a notification or request, and reports whether the client can get it.
	send(f *wire.Frame) bool
	// answer ends one request. A nil frame is no reply, as after a cancellation.
	answer(f *wire.Frame)
}

func send(out outlet, m *wire.Message) bool {
	f := m.Frame()
	defer f.Free()
	return out.send(f)
}

func answer(out outlet, m *wire.Message) {
	f := m.Frame()
	defer f.Free()
	out.answer(f)
}

// A session is one connected client.
type session struct {
	audience
	g         *Gateway
	transport string
	workspace string
	since     time.Time
	// anonymous is set if the session stands for any number of HTTP clients without one of their own.
	anonymous bool
	// out takes what belongs to no request.
	out    outlet
	ctx    context.Context
	cancel context.CancelFunc

	name    string // as the client calls itself
	profile Profile
	view    *view
	// These come from initialize and logging/setLevel.
	initialized        bool
	legacy             peer
	capabilities, info []byte

	calls         map[*call]struct{}
	asks          map[string]*ask
	suspensions   map[string]*suspension
	uses          map[string]*instance // by server
	listens       map[*call]kindSet
	subscriptions map[*subscription]struct{}
	tasks         map[string]*instance // by task id
}

// open adds a session, which must be ended.
func (g *Gateway) open(s *session) *session {
	g.settle()
	s.g, s.since = g, time.Now()
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.calls, s.asks, s.suspensions = map[*call]struct{}{}, map[string]*ask{}, map[string]*suspension{}
	s.uses, s.tasks = map[string]*instance{}, map[string]*instance{}
	s.listens, s.subscriptions = map[*call]kindSet{}, map[*subscription]struct{}{}
	g.withProfiles(func() []string { return []string{s.client} }, func(profiles map[string]Profile) {
		s.profile = profiles[s.client]
		s.view = g.viewFor(s)
		g.sessions[s] = struct{}{}
	})
	return s
}

func (s *session) end() {
	s.cancel()
	s.g.settle()
	s.g.mu.Lock()
	delete(s.g.sessions, s)
	calls := slices.Collect(maps.Keys(s.calls))
	s.g.mu.Unlock()
	for _, c := range calls {
		c.cancel(wire.Quote("the client has gone"))
	}
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	s.refuseAsks()
	for in := range s.g.instances {
		in.leave(s)
	}
}

func (s *session) label() string { return cmp.Or(s.client, s.name) }

// show changes the view, and tells the client of the lists that differ.
func (s *session) show(next *view) {
	before := s.view
	s.view = next
	for k := range templates {
		if before.digests[k] != next.digests[k] {
			s.announce(k)
		}
	}
}

func (s *session) announce(k kind) {
	if s.initialized {
		send(s.out, wire.NewNotification(k.notice(), nil))
	}
	for listen, wanted := range s.listens {
		if wanted.has(k) {
			listen.sendOnSubscription(wire.NewNotification(k.notice(), nil))
		}
	}
}

// receive takes one message of the client's. Requests are answered on out, once each.
func (s *session) receive(m *wire.Message, out outlet) {
	switch {
	case m.IsReply():
		s.answered(m)
	case m.Fault != nil:
		if m.Kind != wire.Notification {
			answer(out, refuseMessage(m))
		}
	case m.Kind == wire.Batch:
		s.receiveBatch(m, out)
	case m.Kind == wire.Request:
		s.newCall(m, out).begin(m)
	default:
		s.notified(m)
	}
}

// wantsAnswer reports whether receive will answer m.
func wantsAnswer(m *wire.Message) (wants bool) {
	m.Each(func(m *wire.Message) { wants = wants || !m.IsReply() && m.Kind != wire.Notification })
	return wants
}

func refuseMessage(m *wire.Message) *wire.Message {
	code := int64(wire.CodeInvalidRequest)
	if wire.IsSyntaxError(m.Fault) {
		code = wire.CodeParse
	}
	return wire.NewFailure(m.ID, wire.Errorf(code, "invalid message: %v", m.Fault))
}

func (s *session) notified(m *wire.Message) {
	switch m.Method {
	case "notifications/cancelled":
		if c := s.findCall(m.Body.Get("requestId")); c != nil {
			c.cancel(m.Body.Get("reason"))
		}
	case "notifications/progress":
		s.askProgressed(m)
	case "notifications/roots/list_changed":
		s.g.mu.Lock()
		defer s.g.mu.Unlock()
		for _, in := range s.uses {
			if in.ready && !in.modern && in.soleClient() == s {
				in.conn.Post(m)
			}
		}
	}
}

func (s *session) findCall(id []byte) *call {
	if s.anonymous {
		return nil // the id may as well be another client's
	}
	key := wire.Key(id)
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	for c := range s.calls {
		if c.suspension == nil && wire.Key(c.id) == key {
			return c
		}
	}
	return nil
}

// A batch gathers the replies to an array of requests, which revision 2025-03-26 allows.
type batch struct {
	outlet

	mu       sync.Mutex
	awaited  int
	replies  [][]byte
	answered [][]byte
	size     int
}

func (s *session) receiveBatch(m *wire.Message, out outlet) {
	b := &batch{outlet: out}
	m.Each(func(m *wire.Message) {
		if wantsAnswer(m) {
			b.awaited++
		}
	})
	m.Each(func(m *wire.Message) { s.receive(m, b) })
}

func (b *batch) answer(f *wire.Frame) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f != nil {
		b.add(f)
	}
	if b.awaited--; b.awaited > 0 {
		return
	}
	if b.replies == nil {
		b.outlet.answer(nil)
		return
	}
	all := wire.NewFrame()
	defer all.Free()
	all.Add(wire.Array(b.replies...))
	all.Answers = b.answered
	b.outlet.answer(all)
}

func (b *batch) add(f *wire.Frame) {
	var id []byte
	if len(f.Answers) > 0 {
		id = bytes.Clone(f.Answers[0])
		b.answered = append(b.answered, id)
	}
	if b.size += f.Len(); b.size > wire.MaxMessage {
		b.replies = append(b.replies, wire.NewFailure(id, wire.ErrTooLarge).JSON())
	} else {
		b.replies = append(b.replies, f.Bytes())
	}
}
