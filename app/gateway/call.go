package gateway

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"time"

	"mcptray/app/transport/wire"
)

const (
	maxCalls = 4096 // in flight for one client
	// maxKeptArguments bounds the copy that is kept to take argument values out of error texts.
	maxKeptArguments = 16 << 10
)

// A call is one request of a client's, from its arrival to its answer.
type call struct {
	peer
	session *session
	method  string
	start   time.Time
	// arguments is a copy, or nil if there were too many to keep.
	arguments []byte
	// restored is set for a request that a bridge repeats from an earlier gateway.
	restored bool

	// These change when a modern client sends the request again with its input.
	out    outlet
	id     []byte
	token  []byte      // the client's progress token
	header http.Header // of a modern HTTP request

	// Where it goes.
	server, name string
	qualified    bool // its URI names the server
	readOnly     bool // it came through the tool that calls only read-only ones

	// request is a copy of the message, kept if it may have to be routed again.
	request  []byte
	attempts int
	waitsFor *instance
	sentTo   *instance
	serial   uint64
	// sentUnder is what the server had listed when the call was sent.
	sentUnder *lists
	// stop ends the work that the gateway does on the call itself.
	stop context.CancelFunc

	// While a legacy server asks a modern client for input.
	asks       []*ask
	suspension *suspension
	held       *ending
	// successor is the suspended call that has taken this one's place.
	successor *call
	// rounds counts how often a modern server has wanted input from a legacy client.
	rounds int

	done bool
}

// An ending is a reply with what must be known to pass it on.
type ending struct {
	reply *wire.Message
	// from is the server that gave the reply, or nil if it is ours.
	from    *instance
	refused bool
}

func (s *session) newCall(m *wire.Message, out outlet) *call {
	c := &call{session: s, out: out, method: m.Method, start: time.Now()}
	arguments := m.Body.Get("arguments")
	if arguments == nil {
		arguments = m.Body.Get("uri")
	}
	if len(arguments) > maxKeptArguments {
		c.id = bytes.Clone(m.ID)
	} else {
		both := slices.Concat(m.ID, arguments)
		c.id, c.arguments = both[:len(m.ID):len(m.ID)], both[len(m.ID):]
	}
	return c
}

// begin admits the call and hands it to whatever answers its method.
func (c *call) begin(m *wire.Message) {
	s, meta := c.session, wire.Fields(m.Body.Get("_meta"))
	peer, err := modernPeer(meta)
	c.token = bytes.Clone(meta.Get("progressToken"))

	s.g.mu.Lock()
	if c.peer = peer; !peer.modern {
		c.peer = s.legacy
	} else if s.name == "" {
		s.name = clientName(meta.Get(wire.MetaClientInfo))
	}
	switch {
	case s.g.closed || s.ctx.Err() != nil:
		err = errClosed
	case len(s.calls) >= maxCalls:
		err = wire.Errorf(wire.CodeInvalidRequest, "more than %d requests are in flight; wait for some to finish", maxCalls)
	}
	s.calls[c] = struct{}{}
	v := s.view
	s.g.mu.Unlock()

	if err != nil {
		c.refuse(err)
	} else {
		c.dispatch(m, v)
	}
}

func clientName(info []byte) string {
	name := wire.Fields(info).Text("name")
	return string(bytes.ToValidUTF8([]byte(name[:min(len(name), 100)]), nil))
}

func (c *call) succeed(result wire.Object) { c.finish(ending{reply: wire.NewResult(nil, result)}) }
func (c *call) fail(err error)             { c.finish(ending{reply: wire.NewFailure(nil, err)}) }
func (c *call) refuse(err error)           { c.finish(ending{reply: wire.NewFailure(nil, err), refused: true}) }

// work does something slow for the call, away from the client's reader. It must end the call.
func (c *call) work(f func(ctx context.Context)) {
	g := c.session.g
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.done {
		return
	}
	var ctx context.Context
	ctx, c.stop = context.WithCancel(c.session.ctx)
	stop := c.stop
	g.tasks.Go(func() {
		defer stop()
		f(ctx)
	})
}

// conclude takes the call out of every table, and reports whether it was still open.
func (c *call) conclude() bool {
	if c.done {
		return false
	}
	c.done = true
	c.detach()
	delete(c.session.calls, c)
	delete(c.session.listens, c)
	if c.stop != nil {
		c.stop()
	}
	return true
}

// detach ends the call's dealings with an instance.
func (c *call) detach() {
	if in := c.waitsFor; in != nil {
		in.unqueue(c)
		in.review()
	}
	if in := c.sentTo; in != nil {
		delete(in.calls, c.serial)
		c.sentTo = nil
		in.review()
	}
}

// finish answers the client, unless that has been done.
func (c *call) finish(e ending) {
	g := c.session.g
	g.mu.Lock()
	if c.suspension != nil && !c.done { // there is no request to answer until the client comes back
		c.detach()
		if c.held == nil {
			c.held = &ending{wire.Parse(withID(e.reply, c.id).JSON()), e.from, e.refused}
		}
		g.mu.Unlock()
		return
	}
	open, client, v := c.conclude(), c.session.label(), c.session.view
	c.refuseAsks()
	g.mu.Unlock()
	if !open {
		return
	}
	// A client that is told of a finding may read it at once, so the host hears of such a call first.
	tagged := c.server != "" && fingerprinted(e.reply) != nil
	if tagged {
		g.Host.Called(c.record(client, e))
	}
	f := c.adapt(withID(e.reply, c.id), e.from, v).Frame()
	c.out.answer(f)
	f.Free()
	if c.server != "" && !tagged {
		g.Host.Called(c.record(client, e))
	}
}

func withID(m *wire.Message, id []byte) *wire.Message {
	m.ID = id
	return m
}

// adapt makes a reply one of the client's era.
func (c *call) adapt(reply *wire.Message, from *instance, v *view) *wire.Message {
	switch {
	case from == nil && c.modern:
		modernizeReply(reply, c.method, v.serverInfo(c.session.g))
	case from == nil:
	case c.modern && !from.modern:
		modernizeReply(reply, c.method, nil)
	case !c.modern && from.modern:
		antiquateReply(reply)
	}
	if c.qualified && c.method == "resources/read" && reply.Kind == wire.Result {
		qualifyContents(&reply.Body, c.server)
	}
	return reply
}

// cancel ends the call without a reply. The reason is JSON, or nil.
func (c *call) cancel(reason []byte) {
	g := c.session.g
	g.mu.Lock()
	if c.successor != nil {
		c = c.successor
	}
	in, suspended, client := c.sentTo, c.suspension != nil, c.session.label()
	if in != nil {
		in.abandon(c, reason)
	}
	open := c.conclude()
	c.refuseAsks()
	g.mu.Unlock()
	if open && !suspended {
		c.out.answer(nil)
	}
	if open && c.server != "" {
		g.Host.Called(c.record(client, ending{}))
	}
}

// record describes the call for the host. An ending without a reply is a cancellation.
func (c *call) record(client string, e ending) Call {
	record := Call{
		Client: client, Server: c.server, Method: c.method, Name: c.name,
		Start: c.start, Duration: time.Since(c.start), Outcome: OK,
	}
	switch {
	case e.reply == nil:
		record.Outcome = Cancelled
		return record
	case e.refused:
		record.Outcome, record.Error = Refused, c.errorText(e.reply.Body.Get("message"), nil)
	case e.reply.Kind == wire.Failure:
		record.Outcome, record.Error = Failed, c.errorText(e.reply.Body.Get("message"), e.from)
	case e.reply.Body.Is("isError"):
		record.Outcome, record.Error = ToolError, c.errorText(firstText(e.reply.Body.Get("content")), e.from)
	}
	record.Meta = bytes.Clone(fingerprinted(e.reply))
	return record
}
