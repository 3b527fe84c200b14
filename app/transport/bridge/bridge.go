// Package bridge copies messages between a client's stdio and the gateway, and keeps the client
// connected while the gateway goes away and comes back. [Run] is all of `mcptray connect`.
//
// One goroutine reads the client, and one the gateway. The locks are taken in this order:
// gatewayMu, clientMu, the ledger's.
package bridge

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"mcptray/app/transport/wire"
)

// maxTries bounds the gateways that one message is offered to.
const maxTries = 2

// errFinished ends a bridge in which nothing went wrong.
var errFinished = errors.New("finished")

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
	ctx        context.Context
	end        context.CancelCauseFunc
	ledger     ledger
	inputEnded atomic.Bool

	// gatewayMu is held from noting a request until it is written, so that it is failed only with its own gateway.
	gatewayMu sync.Mutex
	gateway   *wire.LineWriter // nil while there is none
	lost      chan struct{}    // closed when that gateway has been forgotten
	greeted   bool

	// clientMu is held from noting a reply until it is written, so that the bridge does not end between the two.
	clientMu sync.Mutex
	client   *wire.LineWriter
}

// Run serves the client until it closes its input and has all its replies, or ctx ends.
func Run(ctx context.Context, opts Options) error {
	b := &bridge{Options: opts, client: wire.NewLineWriter(stdio{opts.Out})}
	b.ctx, b.end = context.WithCancelCause(ctx)
	b.gatewayMu.Lock()
	err := b.connectLocked()
	b.gatewayMu.Unlock()
	if err != nil {
		b.end(err)
	} else {
		go b.readClient(stdio{opts.In})
	}
	<-b.ctx.Done()
	if err := context.Cause(b.ctx); ctx.Err() == nil && !errors.Is(err, errFinished) {
		return err
	}
	return nil
}

func (b *bridge) readClient(in io.Reader) {
	if err := wire.NewReader(in).Messages(b.fromClient); err != nil {
		b.end(err)
	}
	b.inputEnded.Store(true)
	b.endIfFinished()
}

func (b *bridge) endIfFinished() {
	if !b.inputEnded.Load() {
		return
	}
	b.clientMu.Lock()
	defer b.clientMu.Unlock()
	if !b.ledger.owed() {
		b.end(errFinished)
	}
}

func (b *bridge) fromClient(m *wire.Message) {
	if errors.Is(m.Fault, wire.ErrTooLarge) {
		b.answer(wire.NewFailure(m.ID, wire.Errorf(wire.CodeInvalidRequest, "%v", m.Fault)))
		return
	}
	for tries := 1; ; tries++ {
		lost := b.toGateway(m)
		if lost == nil {
			return
		}
		select {
		case <-lost:
		case <-b.ctx.Done():
			return
		}
		if tries == maxTries {
			b.fail(m, errRestarted)
			return
		}
	}
}

// toGateway deals with a message, unless it finds the connection broken. The message cannot have run then,
// and can be sent again once the channel that it returns is closed.
func (b *bridge) toGateway(m *wire.Message) (lost <-chan struct{}) {
	b.gatewayMu.Lock()
	defer b.gatewayMu.Unlock()
	if b.gateway == nil && !b.reconnectForLocked(m) {
		return nil
	}
	b.ledger.sent(m)
	if b.gateway.Write(m.Raw) == nil || !b.ledger.withdraw(m) {
		return nil
	}
	return b.lost
}

// reconnectForLocked takes a message while there is no gateway, and reports whether it is to be sent after all.
// Only a real request starts a gateway, so that quitting it lasts.
func (b *bridge) reconnectForLocked(m *wire.Message) bool {
	if m.Kind == wire.Request && m.Method == "ping" && m.Fault == nil {
		b.answer(wire.NewResult(m.ID, nil))
		return false
	}
	if m.Kind != wire.Request && m.Kind != wire.Batch {
		b.ledger.sent(m)
		return false
	}
	err := b.connectLocked()
	if err != nil {
		b.fail(m, err)
	}
	return err == nil
}

// fail answers a request, or each one in a batch.
func (b *bridge) fail(batch *wire.Message, err error) {
	batch.Each(func(m *wire.Message) {
		if m.Kind == wire.Request {
			b.answer(wire.NewFailure(m.ID, err))
		}
	})
}

// answer sends the client a reply of the bridge's own.
func (b *bridge) answer(m *wire.Message) {
	b.clientMu.Lock()
	defer b.clientMu.Unlock()
	b.toClientLocked(m.JSON())
}

func (b *bridge) toClientLocked(line []byte) {
	if err := b.client.Write(line); err != nil {
		b.end(err)
	}
}
