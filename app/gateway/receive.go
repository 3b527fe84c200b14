package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

// abandonedFor is how long a cancelled call may still be the cause of what a server sends.
const abandonedFor = 10 * time.Second

type abandonedCall struct {
	session *session
	at      time.Time
}

// Receive is called with each message of the server's.
func (in *instance) Receive(m *wire.Message, during uint64) {
	switch {
	case m.IsReply():
		in.replied(m)
	case m.Kind == wire.Request:
		in.asked(m.Clone(), during)
	default:
		in.notified(m, during)
	}
}

func (in *instance) replied(m *wire.Message) {
	serial := wire.Serial(m.ID)
	in.g.mu.Lock()
	c := in.calls[serial]
	if c == nil {
		delete(in.abandoned, serial)
		in.g.mu.Unlock()
		return
	}
	in.backend.noteSuccess()
	needsInput := in.modern && !c.modern && m.Body.Text("resultType") == "input_required"
	wrongHeaders := m.Kind == wire.Failure && c.method == "tools/call" && in.modern && in.conn.Remote() && m.Code() == wire.CodeHeaderMismatch
	if needsInput || wrongHeaders {
		c.detach()
	} else if m.Kind == wire.Result {
		c.trackTasks(&m.Body, in)
	}
	in.g.mu.Unlock()
	switch {
	case needsInput:
		c.gatherInput(m.Clone().Body)
	case wrongHeaders:
		in.retryIfRedefined(c, m.Clone())
	default:
		in.passOn(c, m)
	}
}

func (in *instance) passOn(c *call, reply *wire.Message) {
	in.conn.MaskError(reply)
	c.finish(ending{reply: reply, from: in})
}

// retryIfRedefined deals with a call that was refused for its headers, which come of the tool's schema.
// Unless the schema has changed, the error may be the tool's own, and the call may have run.
func (in *instance) retryIfRedefined(c *call, refusal *wire.Message) {
	c.work(func(ctx context.Context) {
		err := in.listNow(ctx, 1<<tools)
		in.g.mu.Lock()
		redefined := err == nil && !in.lists.agree(c.sentUnder, c.name)
		in.g.mu.Unlock()
		if redefined {
			c.retry(nil)
		} else {
			in.passOn(c, refusal)
		}
	})
}

// Failed is called for a request that will get no reply.
func (in *instance) Failed(serial uint64, err error) {
	in.g.mu.Lock()
	c := in.calls[serial]
	in.noteTransportError(err)
	expired := c != nil && errors.Is(err, upstream.ErrExpired)
	if expired {
		c.detach()
		c.attempts += maxAttempts / 4 // a server that ends every session at once is not tried for long
	}
	in.g.mu.Unlock()
	if expired {
		c.retry(nil)
	} else if c != nil {
		in.backend.events.flush(in.ctx)
		c.fail(fmt.Errorf("%s did not answer: %w", in.id, err))
	}
}

// noteTransportError keeps a remote session through a failure of the network, which may pass.
func (in *instance) noteTransportError(err error) {
	if errors.Is(err, upstream.ErrExpired) {
		in.retire()
	} else if b := in.backend; in.conn.Remote() && in.ctx.Err() == nil {
		b.status.Err = err
		b.status.Failures++
		b.reportStatus()
	}
}

// abandon withdraws a call from the server.
func (in *instance) abandon(c *call, reason []byte) {
	in.conn.Cancel(c.serial, reason)
	if len(in.abandoned)%64 == 63 {
		in.forgetAbandoned()
	}
	in.abandoned[c.serial] = abandonedCall{c.session, time.Now()}
}

func (in *instance) forgetAbandoned() {
	maps.DeleteFunc(in.abandoned, func(_ uint64, a abandonedCall) bool { return time.Since(a.at) > abandonedFor })
}

// An origin is the client that a server's message is for, and the call that it came of, if one is known.
type origin struct {
	session *session
	call    *call
	// ambiguous is set if it could be for any of several clients.
	ambiguous bool
}

// trace finds whom a message of the server's is for. It never picks one of several.
func (in *instance) trace(params wire.Object, during uint64) (o origin) {
	if owner := in.taskOwner(params); owner != nil {
		o = origin{session: owner}
		for _, c := range in.calls {
			if c.session == owner && (c.serial == during || during == 0) {
				o.call = c
			}
		}
	} else if during == 0 {
		o = in.traceByCalls()
	} else if c := in.calls[during]; c != nil {
		o = origin{session: c.session, call: c}
	}
	if o.session != nil && (o.session.ctx.Err() != nil || !o.session.view.sees(in.id)) {
		return origin{}
	}
	return o
}

func (in *instance) traceByCalls() (o origin) {
	in.forgetAbandoned()
	suspect := func(s *session) {
		o.ambiguous = o.ambiguous || o.session != nil && (o.session != s || s.anonymous)
		o.session = s
	}
	for _, c := range in.calls {
		// Any call of the client's will carry it. The newest is the likeliest cause.
		if suspect(c.session); o.call == nil || c.serial > o.call.serial {
			o.call = c
		}
	}
	for _, a := range in.abandoned {
		suspect(a.session)
	}
	switch {
	case o.ambiguous || o.session == nil && in.mixed:
		return origin{ambiguous: true}
	case o.session == nil:
		o.session = in.first
	}
	return o
}

// outlet returns the way to the client, or nil if there is none at present.
func (o origin) outlet() outlet {
	switch {
	case o.call != nil && o.call.suspension == nil:
		return o.call.out
	case o.call == nil && o.session != nil && o.session.initialized:
		return o.session.out
	}
	return nil
}

func (o origin) peer() peer {
	if o.call != nil && o.call.modern {
		return o.call.peer
	}
	return o.session.legacy
}

func (in *instance) notified(m *wire.Message, during uint64) {
	in.g.mu.Lock()
	out, unrouted := in.routeNotification(m, during)
	in.g.mu.Unlock()
	if out != nil {
		send(out, m)
	} else if unrouted {
		data := m.Body.Get("data")
		in.Log(fmt.Sprintf("%.20s: %.500s", m.Body.Text("level"), in.conn.Mask(string(data[:min(len(data), 32<<10)]))))
	}
}

// routeNotification returns where to send m. Unrouted is a log message that is no client's.
func (in *instance) routeNotification(m *wire.Message, during uint64) (out outlet, unrouted bool) {
	switch m.Method {
	case "notifications/progress":
		if c := in.calls[wire.Serial(m.Body.Get("progressToken"))]; c != nil && c.token != nil {
			m.Body.Set("progressToken", c.token)
			return origin{call: c}.outlet(), false
		}
	case "notifications/cancelled":
		if a := in.asks[wire.Key(m.Body.Get("requestId"))]; a != nil {
			a.withdraw(m.Body.Get("reason"))
		}
	case "notifications/resources/updated":
		in.resourceUpdated(m.Body)
	case "notifications/tools/list_changed":
		in.listChanged(1 << tools)
	case "notifications/prompts/list_changed":
		in.listChanged(1 << prompts)
	case "notifications/resources/list_changed":
		in.listChanged(1<<resources | 1<<templates)
	case "notifications/message":
		o := in.trace(nil, during)
		if o.session == nil {
			return nil, len(in.calls) == 0 // else it may quote a call, which is never logged
		}
		if p := o.peer(); parseLogLevel(m.Body.Text("level")) >= p.level && (p.level != 0 || !p.modern) {
			return o.outlet(), false
		}
	default:
		return in.trace(m.Body, during).outlet(), false
	}
	return nil, false
}

func (in *instance) listChanged(which kindSet) {
	if in.relist(which, true); in.listing {
		in.announced |= which
	}
}
