package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"mcptray/app/system/ipc"
	"mcptray/app/transport/hello"
	"mcptray/app/transport/wire"
)

// While there is no gateway, the bridge looks for one at growing intervals.
const firstLook, lastLook = 100 * time.Millisecond, 5 * time.Second

// replyStart is enough of a reply to hold its id, and the name of the member after that.
const replyStart = 2 * wire.MaxID

var errRestarted = errors.New("the mcptray gateway stopped before it answered; the call may or may not have run")

// connectLocked joins the gateway, and starts it first if none runs.
func (b *bridge) connectLocked() error {
	err := b.joinLocked()
	if err != nil && b.Start != nil {
		if err = b.Start(b.ctx); err == nil {
			err = b.joinLocked()
		}
	}
	if err != nil {
		return fmt.Errorf("the mcptray gateway cannot be reached (try `mcptray doctor`): %w", err)
	}
	return nil
}

// joinLocked connects to a gateway that runs, and tells it of the client.
func (b *bridge) joinLocked() error {
	conn, err := ipc.Dial(b.ctx, b.Socket)
	if err != nil {
		return err
	}
	folder, _ := os.Getwd() // without one, the client is in no project
	greeting := hello.Hello{
		Client: b.Client, Server: b.Server, Folder: folder, Env: os.Environ(),
		Resumes: b.greeted, State: b.ledger.state(),
	}
	b.gateway, b.lost, b.greeted = wire.NewLineWriter(conn), make(chan struct{}), true
	go b.readGateway(conn)
	_, _ = conn.Write(greeting.Line()) // readGateway sees a broken connection
	return nil
}

func (b *bridge) readGateway(conn net.Conn) {
	stop := context.AfterFunc(b.ctx, func() { _ = conn.Close() })
	defer stop()
	m := new(wire.Message)
	// However the reading ends, the gateway is gone.
	_ = wire.NewReader(wholeLines{conn}).Lines(func(line []byte, whole bool) { b.fromGateway(m, line, whole) })
	_ = conn.Close()
	if b.ctx.Err() == nil {
		b.failUnanswered()
		b.endIfFinished()
		b.lookForGateway()
	}
}

// wholeLines keeps a reader from taking the start of a line, cut short by the gateway's death, for the last line.
type wholeLines struct{ io.Reader }

func (w wholeLines) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// fromGateway passes a line on to the client. It parses it into m, to make no garbage.
func (b *bridge) fromGateway(m *wire.Message, line []byte, whole bool) {
	defer m.Reset()
	// The gateway has checked the line, and puts the id first. So the start of a reply tells all that we need.
	m.Parse(line[:min(len(line), replyStart)])
	switch isReply := m.IsReply() && m.ID != nil; {
	case !whole && isReply:
		line = wire.NewFailure(m.ID, wire.ErrTooLarge).JSON()
	case !whole:
		return
	case !isReply && len(line) > replyStart:
		m.Parse(line)
	}
	b.clientMu.Lock()
	b.ledger.received(m)
	b.toClientLocked(line)
	b.clientMu.Unlock()
	b.endIfFinished()
}

// failUnanswered forgets the gateway, and answers the requests that it took with it.
func (b *bridge) failUnanswered() {
	b.gatewayMu.Lock()
	defer b.gatewayMu.Unlock()
	b.clientMu.Lock()
	defer b.clientMu.Unlock()
	b.gateway = nil
	defer close(b.lost)
	for _, id := range b.ledger.takeUnanswered() {
		b.toClientLocked(wire.NewFailure(id, errRestarted).JSON())
	}
}

// lookForGateway joins a gateway that something else starts, so that notifications flow again.
func (b *bridge) lookForGateway() {
	for pause, found := firstLook, false; !found; pause = min(2*pause, lastLook) {
		select {
		case <-b.ctx.Done():
			return
		case <-time.After(pause):
		}
		b.gatewayMu.Lock()
		found = b.gateway != nil || b.joinLocked() == nil
		b.gatewayMu.Unlock()
	}
}
