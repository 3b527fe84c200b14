package gateway

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"mcptray/app/transport/hello"
	"mcptray/app/transport/wire"
)

// farewellFlush is how long a client gets to take its last replies when the gateway closes.
const farewellFlush = 200 * time.Millisecond

// ServeSocket speaks newline-delimited MCP on each connection. It returns nil once the listener is closed.
func (g *Gateway) ServeSocket(l net.Listener) error {
	return g.accept(l, g.serveConn)
}

// A sink takes a client's lines, and never blocks.
type sink interface {
	Write(*wire.Frame) error
	Flush(context.Context)
}

// A stream is the outlet of a client that is spoken to in lines.
type stream struct {
	sink
	hangUp func()
	// owed counts the requests that have not been answered.
	owed atomic.Int64
}

func (s *stream) send(f *wire.Frame) bool {
	f.AddString("\n")
	err := s.Write(f)
	if err != nil {
		s.hangUp()
	}
	return err == nil
}

func (s *stream) answer(f *wire.Frame) {
	if f != nil {
		s.send(f)
	}
	s.owed.Add(-1)
}

// silence is the outlet of a request that an earlier gateway has answered.
type silence struct{}

func (silence) send(*wire.Frame) bool { return false }
func (silence) answer(*wire.Frame)    {}

// A connection is one client on the socket, with or without a bridge.
type connection struct {
	g      *Gateway
	conn   net.Conn
	socket *wire.Writer
	ctx    context.Context // ends when the connection is to
	cancel context.CancelFunc

	stream  *stream
	session *session
}

// Close is called when the gateway closes.
func (c *connection) Close() error {
	c.cancel()
	return nil
}

func (g *Gateway) serveConn(conn net.Conn) {
	defer conn.Close()
	c := &connection{g: g, conn: conn, socket: wire.NewWriter(conn)}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	defer c.cancel()
	untrack, ok := g.track(c)
	if !ok {
		return
	}
	defer untrack()
	defer c.socket.Stop()
	defer context.AfterFunc(c.ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	c.serve()
	ctx, cancel := context.WithTimeout(context.Background(), farewellFlush)
	defer cancel()
	c.socket.Flush(ctx)
}

func (c *connection) serve() {
	refused := false
	err := wire.NewReader(c.conn).Messages(func(m *wire.Message) {
		switch {
		case refused:
		case c.session != nil:
			c.receive(m)
		case hello.Refusal(m) != nil:
			refused = true
			_, _ = c.conn.Write(hello.Refusal(m)) // the connection ends either way
			c.cancel()
		default:
			greeting, bridged := hello.Parse(m)
			if c.begin(greeting, bridged, c.socket); !bridged {
				c.receive(m)
			}
		}
	})
	if c.session != nil {
		if err == nil {
			c.linger(func() bool { return wire.HungUp(c.conn) })
		}
		c.session.end()
	}
}

func (c *connection) begin(greeting hello.Hello, bridged bool, out sink) {
	c.stream = &stream{sink: out, hangUp: c.cancel}
	s := &session{audience: audience{greeting.Client, greeting.Server}, transport: "socket", workspace: greeting.Folder, out: c.stream}
	if bridged {
		s.transport = "bridge"
	}
	c.session = c.g.open(s)
	for _, text := range greeting.State {
		m := wire.Parse(text)
		if !hello.Lasting(m) {
			continue
		}
		restored := s.newCall(m, silence{})
		if m.Method == "subscriptions/listen" {
			restored.out = c.stream
			c.stream.owed.Add(1)
		}
		restored.restored = true
		restored.begin(m)
	}
	c.g.mu.Lock()
	defer c.g.mu.Unlock()
	for k := range templates {
		if greeting.Resumes && s.initialized { // any list may have changed meanwhile
			send(s.out, wire.NewNotification(k.notice(), nil))
		}
	}
}

func (c *connection) receive(m *wire.Message) {
	if wantsAnswer(m) {
		c.stream.owed.Add(1)
	}
	c.session.receive(m, c.stream)
}

// linger gives a client that has closed only its sending half the replies that it is owed.
func (c *connection) linger(gone func() bool) {
	s := c.session
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	for wait := time.Millisecond; ctx.Err() == nil && !gone(); wait = min(2*wait, 250*time.Millisecond) {
		s.g.mu.Lock()
		s.refuseAsks()
		listens := len(s.listens)
		s.g.mu.Unlock()
		if c.stream.owed.Load() <= int64(listens) {
			flushing, stop := context.WithTimeout(ctx, time.Second)
			c.stream.Flush(flushing)
			if stop(); !errors.Is(flushing.Err(), context.DeadlineExceeded) {
				return
			}
		}
		pause(ctx, wait)
	}
}
