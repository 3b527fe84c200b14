package gateway

import (
	"bytes"
	"net/http"
	"sync"

	"mcptray/app/catalog"
	"mcptray/app/transport/wire"
)

// Receive takes one message of the client's. Requests are answered on out, once each.
func (s *Session) Receive(m *wire.Message, out Outlet) {
	switch {
	case m.IsReply():
		s.locked(func() { s.questions.answeredLocked(m) })
	case m.Fault != nil:
		if m.Kind != wire.Notification {
			Answer(out, Refusal(m))
		}
	case m.Kind == wire.Batch:
		s.receiveBatch(m, out)
	case m.Kind == wire.Request:
		s.newCall(m, out).begin(m)
	default:
		s.notified(m)
	}
}

// ReceiveModern takes a modern request that came over HTTP, where the client cancels by hanging up.
func (s *Session) ReceiveModern(m *wire.Message, out Outlet, header http.Header) (hungUp func()) {
	c := s.newCall(m, out)
	c.header = header
	c.begin(m)
	return func() { c.cancel(wire.Quote("the client has closed the stream")) }
}

// Restore repeats a request that an earlier gateway has agreed to, and that is still in effect.
func (s *Session) Restore(m *wire.Message, out Outlet) {
	c := s.newCall(m, out)
	c.restored = true
	c.begin(m)
}

// RestoreHandshake takes up a legacy session of which only the client's abilities are still known.
func (s *Session) RestoreHandshake(can catalog.Abilities) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = s.g.introduce(can.Capabilities(), nil, false)
	s.initialized, s.legacy.introduction = true, s.latest
}

// Resumed tells a client that was served by an earlier gateway that any list may have changed meanwhile.
func (s *Session) Resumed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for k := range catalog.Templates {
		if s.initialized {
			send(s.Out, wire.NewNotification(k.Notice(), nil))
		}
	}
}

// WantsAnswer reports whether Receive will answer m.
func WantsAnswer(m *wire.Message) (wants bool) {
	m.Each(func(m *wire.Message) { wants = wants || !m.IsReply() && m.Kind != wire.Notification })
	return wants
}

// Refusal is the answer to a message that is not valid.
func Refusal(m *wire.Message) *wire.Message {
	code := int64(wire.CodeInvalidRequest)
	if wire.IsSyntaxError(m.Fault) {
		code = wire.CodeParse
	}
	return wire.NewFailure(m.ID, wire.Errorf(code, "invalid message: %v", m.Fault))
}

func (s *Session) notified(m *wire.Message) {
	switch m.Method {
	case wire.Cancelled:
		if c := s.findCall(m.Body.Get("requestId")); c != nil {
			c.cancel(m.Body.Get("reason"))
		}
	case wire.Progress:
		s.locked(func() { s.questions.progressedLocked(m) })
	case wire.RootsChanged:
		s.locked(func() { s.project.rootsChangedLocked(m) })
	}
}

func (s *Session) findCall(id []byte) *call {
	if s.Sessionless {
		return nil // the id may as well be another client's
	}
	key := wire.Key(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.calls {
		if c.suspension == nil && wire.Key(c.id) == key {
			return c
		}
	}
	return nil
}

// A batch gathers the replies to an array of requests, which revision 2025-03-26 allows.
type batch struct {
	Outlet

	mu       sync.Mutex
	awaited  int
	replies  [][]byte
	answered [][]byte
	size     int
}

func (s *Session) receiveBatch(m *wire.Message, out Outlet) {
	b := &batch{Outlet: out}
	m.Each(func(m *wire.Message) {
		if WantsAnswer(m) {
			b.awaited++
		}
	})
	m.Each(func(m *wire.Message) { s.Receive(m, b) })
}

func (b *batch) Answer(f *wire.Frame) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f != nil {
		b.add(f)
	}
	if b.awaited--; b.awaited > 0 {
		return
	}
	if b.replies == nil {
		b.Outlet.Answer(nil)
		return
	}
	all := wire.NewFrame()
	defer all.Free()
	all.Add(wire.Array(b.replies...))
	all.Answers = b.answered
	b.Outlet.Answer(all)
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
