// Package bridge joins a client's stdio to the gateway, and keeps the client
// connected while the gateway goes away and comes back.
package bridge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"mcptray/app/handoff"
	"mcptray/app/system/ipc"
	"mcptray/app/transport/wire"
)

// While there is no gateway, the bridge looks for one at growing intervals.
const firstLook, lastLook = 100 * time.Millisecond, 5 * time.Second

var errRestarted = errors.New("the mcptray gateway stopped before it answered; the call may or may not have run")

// Options says what to join.
type Options struct {
	Socket string
	// Client names the client's profile. Server, if set, is the one server to show, under its own names.
	Client, Server string
	// Start starts the gateway if none runs, and returns when it listens.
	Start   func(ctx context.Context) error
	In, Out *os.File
}

type bridge struct {
	Options
	workspace string
	ledger    ledger
	greeted   bool

	outMu sync.Mutex
	out   *bufio.Writer
}

// Run serves the client until it closes its input and has all its replies, or ctx ends.
func Run(ctx context.Context, opts Options) error {
	b := &bridge{Options: opts}
	b.workspace, _ = os.Getwd() // without one, the client shares the servers of no project
	conn, err := b.connect(ctx)
	if err == nil {
		err = b.serve(ctx, conn)
	}
	if ctx.Err() != nil {
		err = nil
	}
	return err
}

func (b *bridge) writeTo(out io.Writer) { b.out = bufio.NewWriter(out) }

func (b *bridge) connect(ctx context.Context) (net.Conn, error) {
	conn, err := ipc.Dial(ctx, b.Socket)
	if err != nil && b.Start != nil {
		if err = b.Start(ctx); err == nil {
			conn, err = ipc.Dial(ctx, b.Socket)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the mcptray gateway cannot be reached (try `mcptray doctor`): %w", err)
	}
	return conn, nil
}

func (b *bridge) hello() handoff.Hello {
	hello := handoff.Hello{Client: b.Client, Server: b.Server, Workspace: b.workspace, Resumes: b.greeted, State: b.ledger.state()}
	b.greeted = true
	return hello
}

// offline takes a message while there is no gateway. Only a real request starts one, so
// that quitting the gateway lasts. It returns a connection if the message is to be sent after all.
func (b *bridge) offline(ctx context.Context, m *wire.Message) (net.Conn, error) {
	if m.Kind == wire.Request && m.Method == "ping" && m.Fault == nil {
		return nil, b.writeLine(wire.NewResult(m.ID, nil).JSON())
	}
	if m.Kind != wire.Request && m.Kind != wire.Batch {
		b.ledger.sent(m)
		return nil, nil
	}
	conn, cause := b.connect(ctx)
	if cause == nil {
		return conn, nil
	}
	var err error
	m.Each(func(m *wire.Message) {
		if m.Kind == wire.Request {
			err = b.writeLine(wire.NewFailure(m.ID, cause).JSON())
		}
	})
	return nil, err
}

// failUnanswered answers the requests that a gateway took with it.
func (b *bridge) failUnanswered() (err error) {
	for _, id := range b.ledger.takeUnanswered() {
		err = b.writeLine(wire.NewFailure(id, errRestarted).JSON())
	}
	return err
}

func (b *bridge) writeLine(line []byte) error {
	b.outMu.Lock()
	defer b.outMu.Unlock()
	return writeLine(b.out, line)
}

func writeLine(w *bufio.Writer, line []byte) error {
	_, _ = w.Write(line) // Flush repeats the error
	_ = w.WriteByte('\n')
	return w.Flush()
}
