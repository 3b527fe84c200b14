// Package socket serves MCP as lines on a local socket, to bridges and to clients that speak it directly.
// Each connection has its own goroutine, and shares no lock with another.
package socket

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mcptray/app/gateway"
	"mcptray/app/system/retry"
	"mcptray/app/transport/hello"
	"mcptray/app/transport/wire"
)

// farewell is how long a client gets to take its last replies.
const farewell = 200 * time.Millisecond

// Serve takes connections until ctx ends, and returns when all have been closed. Close the gateway first,
// so that the calls in flight are answered.
func Serve(ctx context.Context, l net.Listener, g *gateway.Gateway) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			connections.Go(func() { serve(ctx, conn, g) })
		case errors.Is(err, net.ErrClosed):
			return nil
		case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOBUFS):
			retry.Sleep(ctx, 100*time.Millisecond) // until some other client has gone
		default:
			return err
		}
	}
}

// A connection is one client. It is also the client's outlet.
type connection struct {
	conn    net.Conn
	writer  *wire.Writer
	hangUp  context.CancelFunc
	session *gateway.Session
	// owed counts the requests that have not been answered.
	owed atomic.Int64
}

func serve(ctx context.Context, conn net.Conn, g *gateway.Gateway) {
	defer conn.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	c := &connection{conn: conn, writer: wire.NewWriter(conn), hangUp: hangUp}
	defer c.writer.Stop()
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	err := wire.NewReader(conn).Messages(func(m *wire.Message) {
		if c.session != nil {
			c.receive(m)
		} else if ctx.Err() == nil {
			c.begin(g, m)
		}
	})
	if c.session != nil {
		if err == nil {
			c.linger(ctx)
		}
		c.session.End()
	}
	flushing, stop := context.WithTimeout(context.Background(), farewell)
	defer stop()
	c.writer.Flush(flushing)
}

// begin takes the first message, which is a bridge's hello or else the client's own.
func (c *connection) begin(g *gateway.Gateway, m *wire.Message) {
	if refusal := hello.Refusal(m); refusal != nil {
		_, _ = c.conn.Write(refusal) // the connection ends either way
		c.hangUp()
		return
	}
	h, bridged := hello.Parse(m)
	c.session = g.Open(gateway.Peer{Client: h.Client, Server: h.Server, Folder: h.Folder, Env: h.Env, Out: c})
	if !bridged {
		c.receive(m)
		return
	}
	for _, text := range h.State {
		switch earlier := wire.Parse(text); {
		case !hello.Lasting(earlier):
		case earlier.Method == wire.Listen: // it is still open
			c.owed.Add(1)
			c.session.Restore(earlier, c)
		default:
			c.session.Restore(earlier, gateway.Silence{})
		}
	}
	if h.Resumes {
		c.session.Resumed()
	}
}

func (c *connection) receive(m *wire.Message) {
	if gateway.WantsAnswer(m) {
		c.owed.Add(1)
	}
	c.session.Receive(m, c)
}

// linger gives a client that has closed only its sending half the replies that it is owed.
func (c *connection) linger(ctx context.Context) {
	backoff := retry.Backoff{First: time.Millisecond, Last: 250 * time.Millisecond}
	backoff.Loop(ctx, func() (done bool) {
		if wire.HungUp(c.conn) {
			return true
		}
		if c.owed.Load() > int64(c.session.InputEnded()) {
			return false
		}
		flushing, stop := context.WithTimeout(ctx, time.Second)
		defer stop()
		c.writer.Flush(flushing)
		return flushing.Err() == nil
	})
}

// Send writes a line, and ends a connection that cannot take it.
func (c *connection) Send(f *wire.Frame) bool {
	f.AddString("\n")
	err := c.writer.Write(f)
	if err != nil {
		c.hangUp()
	}
	return err == nil
}

// Answer is Send for a reply.
func (c *connection) Answer(f *wire.Frame) {
	if f != nil {
		c.Send(f)
	}
	c.owed.Add(-1)
}
