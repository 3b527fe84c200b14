package bridge

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/system/ipc"
	"mcptray/app/transport/wire"
)

// errFinished ends a copy in which nothing went wrong.
var errFinished = errors.New("finished")

// A copier carries every message between the client and the gateway itself.
type copier struct {
	*bridge
	ctx        context.Context
	end        context.CancelCauseFunc
	inputEnded atomic.Bool

	mu      sync.Mutex    // held from noting a request until it is written
	gateway *bufio.Writer // nil while there is none
}

// copy serves the client from in. The gateway has not been greeted on conn yet.
func (b *bridge) copy(ctx context.Context, conn net.Conn, in io.Reader) error {
	c := &copier{bridge: b}
	c.ctx, c.end = context.WithCancelCause(ctx)
	c.mu.Lock()
	c.attach(conn)
	c.mu.Unlock()
	go func() {
		if err := wire.NewReader(in).Messages(c.fromClient); err != nil {
			c.end(err)
		}
		c.inputEnded.Store(true)
		c.check(nil)
	}()
	<-c.ctx.Done()
	if err := context.Cause(c.ctx); !errors.Is(err, errFinished) {
		return err
	}
	return nil
}

// check ends the copy after an error towards the client, or when all is done.
func (c *copier) check(err error) {
	if err != nil {
		c.end(err)
	} else if c.inputEnded.Load() {
		c.outMu.Lock() // a reply that is settled may still be going out
		defer c.outMu.Unlock()
		if !c.ledger.owed() {
			c.end(errFinished)
		}
	}
}

func (c *copier) attach(conn net.Conn) {
	c.gateway = bufio.NewWriter(conn)
	_, _ = conn.Write(c.hello().Line()) // the reader sees a broken connection
	go c.readGateway(conn)
}

func (c *copier) fromClient(m *wire.Message) {
	if errors.Is(m.Fault, wire.ErrTooLarge) {
		c.check(c.writeLine(wire.NewFailure(m.ID, wire.Errorf(wire.CodeInvalidRequest, "%v", m.Fault)).JSON()))
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gateway == nil {
		conn, err := c.offline(c.ctx, m)
		if conn == nil {
			c.check(err)
			return
		}
		c.attach(conn)
	}
	c.ledger.sent(m)
	_ = writeLine(c.gateway, m.Raw) // as in attach
}

func (c *copier) readGateway(conn net.Conn) {
	stop := context.AfterFunc(c.ctx, func() { _ = conn.Close() })
	defer stop()
	_ = wire.NewReader(conn).Messages(c.fromGateway) // however it ends, the gateway is gone
	_ = conn.Close()
	if c.ctx.Err() != nil {
		return
	}
	c.mu.Lock()
	c.gateway = nil
	err := c.failUnanswered()
	c.mu.Unlock()
	c.check(err)
	c.lookForGateway()
}

func (c *copier) fromGateway(m *wire.Message) {
	line := m.Raw
	switch {
	case errors.Is(m.Fault, wire.ErrTooLarge) && m.IsReply():
		line = wire.NewFailure(m.ID, m.Fault).JSON()
	case m.Fault != nil:
		return // cut short by the gateway's death
	}
	c.outMu.Lock()
	c.ledger.received(m)
	err := writeLine(c.out, line)
	c.outMu.Unlock()
	c.check(err)
}

// lookForGateway joins a gateway that something else starts, so that notifications flow again.
func (c *copier) lookForGateway() {
	for pause, found := firstLook, false; !found; pause = min(2*pause, lastLook) {
		select {
		case <-c.ctx.Done():
			return
		case <-time.After(pause):
		}
		c.mu.Lock()
		if c.gateway == nil {
			if conn, err := ipc.Dial(c.ctx, c.Socket); err == nil {
				c.attach(conn)
			}
		}
		found = c.gateway != nil
		c.mu.Unlock()
	}
}
