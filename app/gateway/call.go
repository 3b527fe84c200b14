package gateway

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

const (
	maxCalls   = 4096    // in flight for one client
	maxSubject = 1 << 20 // the size of a name or URI
)

// A call is one request of a client's, from its arrival to its answer.
type call struct {
	session *Session
	requester
	method
	name  string // of the method
	start time.Time
	// arguments is a copy, by which their values are taken out of an error that is logged.
	arguments []byte
	// restored is set for a request that a bridge repeats from an earlier gateway.
	restored bool
	header   http.Header // of a modern HTTP request
	// through is the gateway's own tool that the call was wrapped in, if any.
	through string

	// These change when a modern client sends the request again with its input.
	out   Outlet
	id    []byte
	token []byte // the client's progress token

	// server and subject say where it goes: the subject is a tool or prompt under the server's own name.
	server, subject string
	qualified       bool // its URI names the server
	journey
	inputRounds

	// ctx is made when the call first waits for something, and ends with the call.
	ctx  context.Context
	stop context.CancelFunc
	done bool
}

// An ending is a reply with what must be known to pass it on.
type ending struct {
	reply *wire.Message
	// from is the instance that gave the reply, or nil if it is ours.
	from    *pool.Instance
	refused bool
}

func (s *Session) newCall(m *wire.Message, out Outlet) *call {
	c := &call{session: s, out: out, name: m.Method, method: s.g.methodNamed(m.Method), start: time.Now()}
	arguments := m.Body.Get("arguments")
	if arguments == nil {
		arguments = m.Body.Get("uri")
	}
	both := slices.Concat(m.ID, arguments)
	c.id, c.arguments = both[:len(m.ID):len(m.ID)], both[len(m.ID):]
	return c
}

// begin hands the call to whatever serves its method.
func (c *call) begin(m *wire.Message) {
	defer c.failOnPanic()
	switch err := c.admit(wire.Fields(m.Body.Get("_meta"))); {
	case err != nil:
		c.refuse(err)
	case c.only != 0 && c.only != c.era():
		c.refuse(noMethod(c.name))
	case c.answer != nil:
		c.answer(c, m)
	case len(m.Body.Get("name"))+len(m.Body.Get("uri"))+len(m.Body.Get("ref")) > maxSubject:
		c.refuse(invalidParams("the name or URI is longer than %d MiB", maxSubject>>20))
	case c.Modern && resume(c, m):
	case c.intercept != nil && c.intercept(c, m):
	default:
		c.relay(m, false)
	}
}

func (c *call) admit(meta wire.Object) (err error) {
	s := c.session
	s.mu.Lock()
	defer s.mu.Unlock()
	c.token = bytes.Clone(meta.Get("progressToken"))
	c.requester, err = s.requesterLocked(meta)
	s.calls[c] = struct{}{}
	switch {
	case s.ctx.Err() != nil:
		return pool.ErrClosed
	case len(s.calls) > maxCalls:
		return wire.Errorf(wire.CodeInvalidRequest, "more than %d requests are in flight; wait for some to finish", maxCalls)
	}
	return err
}

// failOnPanic is deferred wherever work on a call begins, so that a fault of ours costs no other call.
func (c *call) failOnPanic() {
	if recover() != nil { // the value is not logged, as it may quote the call
		slog.Error("a call met a fault in mcptray", "method", c.name, "stack", string(debug.Stack()))
		c.fail(errors.New("mcptray failed on this call, which may or may not have run; please send `mcptray bugreport`"))
	}
}

func (c *call) succeed(result wire.Object) { c.finish(ending{reply: wire.NewResult(nil, result)}) }

func (c *call) fail(err error) { c.finish(ending{reply: wire.NewFailure(nil, err)}) }

func (c *call) refuse(err error) { c.finish(ending{reply: wire.NewFailure(nil, err), refused: true}) }

func (c *call) contextLocked() context.Context {
	if c.ctx == nil {
		c.ctx, c.stop = context.WithCancel(c.session.ctx)
	}
	return c.ctx
}

// work does something slow for the call, away from the client's reader. It must end the call.
func (c *call) work(slow func(ctx context.Context)) {
	s := c.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if !c.done {
		ctx := c.contextLocked()
		s.goLocked(func() { // if the session has ended, that ends the call
			defer c.failOnPanic()
			slow(ctx)
		})
	}
}

// closeLocked takes the call out of its session, and reports whether it was still open.
func (c *call) closeLocked() bool {
	if c.done {
		return false
	}
	s := c.session
	c.done, c.sentTo, s.lastCall = true, nil, time.Now()
	delete(s.calls, c)
	delete(s.subscriptions.listens, c)
	for _, q := range c.toCarry {
		s.questions.settleLocked(q, wire.NewFailure(nil, errClientGone))
	}
	if c.stop != nil {
		c.stop()
	}
	return true
}

// finish answers the client, unless that has been done.
func (c *call) finish(e ending) { c.finishWith(e, (*wire.Message).Frame) }

// finishWith is finish for a reply that is written out in a way of its own.
func (c *call) finishWith(e ending, frame func(*wire.Message) *wire.Frame) {
	s := c.session
	var open bool
	var client string
	s.locked(func() {
		if c.suspension != nil && !c.done { // there is no request to answer until the client comes back
			if c.sentTo = nil; c.held == nil {
				e.reply.ID = c.id
				c.held = &ending{wire.Parse(e.reply.JSON()), e.from, e.refused}
			}
			return
		}
		if !c.done {
			c.adaptLocked(e)
		}
		open, client = c.closeLocked(), s.labelLocked()
	})
	if !open {
		return
	}
	// A client that is told of a finding may read it at once, so such a call is recorded first.
	noted := c.server != "" && c.mayHaveNote(e.reply)
	early := noted || c.server != "" && fingerprinted(e.reply) != nil
	if early {
		record := c.record(client, e)
		if s.g.Called(record); noted {
			addToError(e.reply, s.g.Notes.NoteFor(record))
		}
	}
	f := frame(e.reply)
	c.out.Answer(f)
	f.Free()
	if c.server != "" && !early {
		s.g.Called(c.record(client, e))
	}
}

// adaptLocked makes a reply one of the client's era, in the names that the client knows.
func (c *call) adaptLocked(e ending) {
	reply := e.reply
	reply.ID = c.id
	switch {
	case e.from == nil && c.Modern:
		makeModern(reply, c.cacheable, c.session.g.serverInfo(c.session.viewLocked()))
	case e.from == nil:
	case c.Modern && !e.from.Modern():
		makeModern(reply, c.cacheable, nil)
	case !c.Modern && e.from.Modern():
		makeLegacy(reply)
	}
	if e.from != nil && reply.Kind == wire.Result {
		c.session.tasks.noteResultLocked(c, &reply.Body, e.from)
		if c.qualified && c.name == wire.ReadResource {
			qualifyContents(&reply.Body, c.server)
		}
	}
}

// cancel ends the call without a reply. The reason is JSON, or nil.
func (c *call) cancel(reason []byte) {
	s := c.session
	var open, suspended bool
	var client string
	s.locked(func() {
		if c.successor != nil {
			c = c.successor
		}
		if c.sentTo != nil {
			c.sentTo.Abandon(c.serial, reason)
		}
		suspended, open, client = c.suspension != nil, c.closeLocked(), s.labelLocked()
	})
	if open && !suspended {
		c.out.Answer(nil)
	}
	if open && c.server != "" {
		s.g.Called(c.record(client, ending{}))
	}
}
