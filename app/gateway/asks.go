package gateway

import (
	"errors"
	"fmt"
	"time"

	"mcptray/app/transport/wire"
)

const (
	maxAsks = 256 // open for one instance
	// rootsPatience is how long calls wait for a client's roots, which decide what they may touch.
	rootsPatience = 5 * time.Second
	// rootsSettle lets a server take the roots in. It has no way to say when it has.
	rootsSettle = 50 * time.Millisecond
)

var errClientGone = errors.New("the client has gone, or given up its request")

// An ask is a server's request to a client: for sampling, elicitation or roots.
type ask struct {
	request *wire.Message
	// instance is the legacy server that waits for the reply. It is nil for a modern one's wish for input.
	instance *instance
	// reply takes the client's answer, with the lock held.
	reply func(*wire.Message)

	// Once it has been put to a client.
	session *session
	key     string
	out     outlet
	token   []byte // the server's progress token

	// parked is set while it waits for a modern client's next request to carry it.
	parked bool
	// opened lets the calls through that wait for the answer.
	opened func()
	done   bool
}

// asked takes a legacy server's request.
func (in *instance) asked(m *wire.Message, during uint64) {
	in.g.mu.Lock()
	defer in.g.mu.Unlock()
	id := m.ID
	a := &ask{request: m, instance: in}
	a.reply = func(reply *wire.Message) {
		delete(in.asks, wire.Key(id))
		if reply != nil {
			in.conn.Post(withID(reply, id))
		}
	}
	if len(in.asks) >= maxAsks || in.asks[wire.Key(id)] != nil {
		in.conn.Post(wire.NewFailure(id, errors.New("too many requests to the client are open, or one with this id")))
		return
	}
	in.asks[wire.Key(id)] = a
	if err := in.forward(a, during); err != nil {
		a.settle(wire.NewFailure(nil, err))
	}
}

func (in *instance) forward(a *ask, during uint64) error {
	method, b := a.request.Method, in.backend
	need := abilityFor(method)
	o := in.trace(a.request.Body, during)
	if need == hasRoots {
		o = in.claimRoots(o)
	}
	switch {
	case need == 0 && (o.session == nil || !o.session.initialized):
		return noMethod(method)
	case o.ambiguous && need != hasRoots:
		b.confused = true
		b.isolate("its request (" + method + ") could not be traced to one client")
		return fmt.Errorf("mcptray cannot tell which client this %s is for; "+
			"each client gets a server of its own from now on, so try again", method)
	case o.session == nil:
		return unable(method)
	case need == hasRoots && o.peer().modern, need == hasRoots && o.call == nil && !o.session.initialized:
		if o.call == nil || o.call.waitsFor != nil {
			a.parked = true
			return nil
		}
	}
	switch p := o.peer(); {
	case p.can&need != need:
		return unable(method)
	case p.modern:
		return o.call.carry(a)
	case need == hasRoots:
		a.holdCalls()
	}
	return o.session.pose(a, o.outlet())
}

func unable(method string) error {
	return wire.Errorf(wire.CodeNoMethod, "the client does not support %s", method)
}

// claimRoots notes that the server keeps a client's roots, and so cannot be shared by clients that have any.
// Servers ask as they start, so the client is the one whose call waits first.
func (in *instance) claimRoots(o origin) origin {
	in.backend.usesRoots = true
	if o.call == nil && !o.ambiguous && len(in.waiting) > 0 && (o.session == nil || o.session == in.waiting[0].session) {
		o = origin{session: in.waiting[0].session, call: in.waiting[0]}
	}
	if o.session != nil && o.peer().can&hasRoots != 0 {
		in.join(o.session, o.peer())
		in.backend.isolate("it asks for the client's roots")
	}
	return o
}

func (a *ask) holdCalls() {
	a.opened = a.instance.hold()
	a.instance.g.later(rootsPatience, a.opened)
}

// pose puts a request to a legacy client.
func (s *session) pose(a *ask, out outlet) error {
	a.session, a.key, a.out = s, s.g.newToken(), out
	m := a.request
	m.ID = wire.Quote(a.key)
	if a.token = wire.Fields(m.Body.Get("_meta")).Get("progressToken"); a.token != nil {
		m.Body.EditMeta(func(meta *wire.Object) { meta.Set("progressToken", m.ID) })
	}
	if out == nil || !send(out, m) && !send(s.out, m) {
		return errors.New("the client has no stream open that could carry this request")
	}
	s.asks[a.key] = a
	return nil
}

// settle ends an ask. A nil reply tells the server nothing.
func (a *ask) settle(reply *wire.Message) {
	if a.done {
		return
	}
	a.done = true
	if a.session != nil {
		delete(a.session.asks, a.key)
	}
	a.reply(reply)
	if a.opened != nil {
		a.instance.g.later(rootsSettle, a.opened)
	}
}

// withdraw ends an ask whose answer is no longer wanted.
func (a *ask) withdraw(reason []byte) {
	if a.out != nil && !a.done {
		params := wire.With("requestId", wire.Quote(a.key))
		if reason != nil {
			params = params.And("reason", reason)
		}
		if m := wire.NewNotification("notifications/cancelled", params); !send(a.out, m) {
			send(a.session.out, m)
		}
	}
	a.settle(nil)
}

func (in *instance) withdrawAsks() {
	for _, a := range in.asks {
		a.withdraw(wire.Quote("the server has stopped"))
	}
}

// answered takes a legacy client's reply.
func (s *session) answered(m *wire.Message) {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	a := s.asks[string(wire.Unquote(m.ID))]
	switch {
	case a == nil:
	case m.Fault != nil:
		a.settle(wire.NewFailure(nil, m.Err()))
	default:
		a.settle(m)
	}
}

func (s *session) askProgressed(m *wire.Message) {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	if a := s.asks[m.Body.Text("progressToken")]; a != nil && a.token != nil && a.instance != nil {
		m.Body.Set("progressToken", a.token)
		a.instance.conn.Post(m)
	}
}

// refuseAsks tells servers that the client will not answer.
func (s *session) refuseAsks() {
	for _, a := range s.asks {
		a.settle(wire.NewFailure(nil, errClientGone))
	}
	for _, suspension := range s.suspensions {
		suspension.end(nil)
	}
}

// refuseAsks is the same for what was waiting to be carried by a call that has ended.
func (c *call) refuseAsks() {
	for _, a := range c.asks {
		a.settle(wire.NewFailure(nil, errClientGone))
	}
	c.asks = nil
}
