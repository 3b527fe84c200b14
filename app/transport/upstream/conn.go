package upstream

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"mcptray/app/transport/wire"
)

// ErrExpired says that the server no longer knows the session, so it did not run the request.
var ErrExpired = errors.New("the server has ended the session")

// Receiver hears what a server sends. Its methods may be called at the same time, and must not block.
type Receiver interface {
	// Receive gets every message but the replies to Request. During is the request
	// on whose stream it came, or 0 if the transport does not tell.
	Receive(m *wire.Message, during uint64)
	// Failed says that a request given to Send will get no reply.
	Failed(serial uint64, err error)
	// Closed says that an open connection has ended by itself.
	Closed(err error)
	// Log gets a masked line of the server's output.
	Log(line string)
}

// A transport carries messages to one server. Only close may block.
type transport interface {
	// send takes the serial of a request, or 0.
	send(m *wire.Message, serial uint64, header http.Header) error
	// abandon stops waiting for a reply, and reports whether that tells the server to cancel.
	abandon(serial uint64) bool
	close()
}

// Conn is the connection to one running server.
type Conn struct {
	target   Target
	client   Introduction
	receiver Receiver

	ctx     context.Context
	cancel  context.CancelFunc
	serials atomic.Uint64
	link    atomic.Pointer[link]
	// greeting is nil until the handshake is done.
	greeting atomic.Pointer[Greeting]
	host     *process // the process behind a URL, if we started one

	mu      sync.Mutex
	waiters map[uint64]*waiter
	watches map[Topic]*watch
	// maskedURIs maps a URI from which a credential was taken to the server's own.
	maskedURIs map[string]string
	renew      context.CancelFunc // ends the stream of list changes, which then begins again
}

// A link is one attempt at a transport. A handshake may go through several.
type link struct {
	transport
	conn *Conn
	ctx  context.Context
	end  context.CancelCauseFunc
}

// A waiter is a request of our own.
type waiter struct {
	done         chan outcome
	acknowledged func(filter []byte)
}

type outcome struct {
	result wire.Object
	err    error
}

// New prepares a connection, which Open makes. The caller must Close it, also after an error.
func New(target Target, client Introduction, receiver Receiver) *Conn {
	c := &Conn{
		target: target, client: client, receiver: receiver,
		waiters: map[uint64]*waiter{}, watches: map[Topic]*watch{}, maskedURIs: map[string]string{},
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// Close ends the connection and the server's processes. It must not overlap Open.
func (c *Conn) Close() {
	c.cancel()
	c.dropLink()
	if c.host != nil {
		c.target.Host.leave(c.host)
	}
}

func (c *Conn) dropLink() {
	if l := c.link.Load(); l != nil {
		l.end(errors.New("the connection was closed"))
		l.close()
	}
}

// Remote reports whether the server is spoken to over HTTP.
func (c *Conn) Remote() bool { return c.target.URL != "" }

func (c *Conn) modern() bool {
	greeting := c.greeting.Load()
	return greeting != nil && greeting.Modern()
}

// NextSerial returns an id that no other request on this connection has.
func (c *Conn) NextSerial() uint64 { return c.serials.Add(1) }

// Send relays a request under a serial from NextSerial. The reply goes to the receiver.
// Mirrors are the arguments to repeat in headers, where the transport has any.
func (c *Conn) Send(serial uint64, m *wire.Message, mirrors []wire.Mirror) error {
	m.ID = wire.Number(serial)
	c.restoreURI(&m.Body)
	var header http.Header
	if c.Remote() {
		header = requestHeader(m, mirrors)
	}
	return c.masked(c.link.Load().send(m, serial, header))
}

// Post sends a notification or a reply. If it is lost, so is the connection, which is reported.
func (c *Conn) Post(m *wire.Message) {
	_ = c.link.Load().send(m, 0, nil)
}

// Cancel withdraws a request. The reason is JSON, or nil.
func (c *Conn) Cancel(serial uint64, reason []byte) {
	if c.link.Load().abandon(serial) {
		return
	}
	params := wire.With("requestId", wire.Number(serial))
	if reason != nil {
		params = params.And("reason", reason)
	}
	c.Post(wire.NewNotification(wire.Cancelled, params))
}

// Request asks the server something on the gateway's own behalf.
func (c *Conn) Request(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	return c.request(ctx, method, params, nil)
}

func (c *Conn) request(ctx context.Context, method string, params wire.Object, acknowledged func([]byte)) (wire.Object, error) {
	greeting := c.greeting.Load()
	if method == wire.Discover || greeting != nil && greeting.Modern() {
		c.client.AddTo(&params)
	}
	l, serial := c.link.Load(), c.NextSerial()
	w := &waiter{done: make(chan outcome, 1), acknowledged: acknowledged}
	c.mu.Lock()
	c.waiters[serial] = w
	c.mu.Unlock()
	defer c.takeWaiter(serial)

	if err := c.Send(serial, wire.NewRequest(nil, method, params), nil); err != nil {
		return nil, err
	}
	select {
	case o := <-w.done:
		return o.result, o.err
	case <-l.ctx.Done():
		return nil, c.masked(context.Cause(l.ctx))
	case <-ctx.Done():
		if greeting != nil {
			c.Cancel(serial, nil)
		} else if l == c.link.Load() {
			l.abandon(serial) // nothing may be cancelled before the handshake is done
		}
		return nil, context.Cause(ctx)
	}
}

func (c *Conn) takeWaiter(serial uint64) *waiter {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.waiters[serial]
	delete(c.waiters, serial)
	return w
}

// serialOf also finds the request of a server that could not read our handshake, and so refuses it with no id.
func (c *Conn) serialOf(reply *wire.Message) uint64 {
	serial := wire.Serial(reply.ID)
	if serial == 0 && reply.Kind == wire.Failure && c.greeting.Load() == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(c.waiters) == 1 {
			return slices.Collect(maps.Keys(c.waiters))[0]
		}
	}
	return serial
}

func (c *Conn) newLink() *link {
	l := &link{conn: c}
	l.ctx, l.end = context.WithCancelCause(c.ctx)
	return l
}

// receive takes one valid message from the transport.
func (l *link) receive(m *wire.Message, during uint64) {
	c := l.conn
	c.trace(m, false)
	m = c.withoutSecrets(withValidText(m))
	switch {
	case l.ctx.Err() != nil:
	case m.IsReply():
		switch w := c.takeWaiter(c.serialOf(m)); {
		case w == nil:
			c.receiver.Receive(m, during)
		case m.Kind == wire.Failure:
			w.done <- outcome{err: c.masked(m.Err())}
		default:
			w.done <- outcome{result: m.Clone().Body}
		}
	case m.Kind == wire.Request && m.Method == wire.Ping:
		_ = l.send(wire.NewResult(m.ID, nil), 0, nil) // as in Post
	case m.Method == wire.Acknowledged:
		c.acknowledge(m)
	case m.Method == wire.Cancelled && c.modern():
		c.endListen(m)
	default:
		c.receiver.Receive(m, during)
	}
}

// fail says that a request will get no reply.
func (l *link) fail(serial uint64, err error) {
	if serial == 0 || l.ctx.Err() != nil {
		return
	}
	if w := l.conn.takeWaiter(serial); w != nil {
		w.done <- outcome{err: l.conn.masked(err)}
	} else {
		l.conn.receiver.Failed(serial, l.conn.masked(err))
	}
}

// die says that the transport has ended by itself.
func (l *link) die(err error) {
	if l.ctx.Err() != nil {
		return
	}
	if l.end(err); l.conn.greeting.Load() != nil {
		l.conn.receiver.Closed(l.conn.masked(err))
	}
}
