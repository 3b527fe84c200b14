package bridge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"mcptray/app/handoff"
	"mcptray/app/memory"
	"mcptray/app/system/ipc"
	"mcptray/app/transport/wire"
)

// asleepAfter is when the handshake has passed through the bridge, which then has nothing more to do.
const asleepAfter = 100 * time.Millisecond

// errDeclined says that a loan was not possible, and that the gateway has taken no input.
var errDeclined = errors.New("the gateway did not take the descriptors")

// A lender sleeps while the gateway uses the client's stdio, and takes over when it goes.
type lender struct {
	*bridge
	stdio  *handoff.Stdio
	unread []byte // input that no gateway has acted on
}

func (b *bridge) serve(ctx context.Context, conn net.Conn) error {
	stdio := handoff.OpenStdio(b.In, b.Out)
	if stdio == nil {
		b.writeTo(b.Out)
		return b.copy(ctx, conn, b.In)
	}
	defer stdio.Close()
	defer context.AfterFunc(ctx, func() { _, _ = stdio.In.SetDeadline(time.Now()), stdio.Out.SetDeadline(time.Now()) })()
	b.writeTo(stdio.Out)
	l := &lender{bridge: b, stdio: stdio}
	for conn != nil {
		err := l.lend(ctx, conn)
		if errors.Is(err, errDeclined) {
			if conn, err = b.connect(ctx); err == nil {
				return b.copy(ctx, conn, io.MultiReader(bytes.NewReader(l.unread), stdio.In))
			}
		}
		if err == nil {
			conn, err = l.wait(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lend returns when the gateway has let go, and the client has had all that it is owed.
func (l *lender) lend(ctx context.Context, conn net.Conn) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	loan, err := l.stdio.NewLoan(l.unread)
	if err != nil {
		return errDeclined
	}
	defer loan.Close()
	if loan.Offer(conn, l.hello()) != nil {
		return errDeclined
	}
	memory.ReleaseAfter(asleepAfter)
	declined := false
	_ = wire.NewReader(conn).Messages(func(m *wire.Message) { // however it ends, the gateway has let go
		declined = declined || m.Method == handoff.Declined
		if m.Method == "subscriptions/listen" || m.Method == "notifications/cancelled" {
			l.ledger.sent(m)
		} else {
			l.ledger.remember(m)
		}
	})
	if declined {
		return errDeclined
	}
	remains, err := loan.Remains()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return l.takeOver(remains)
}

func (l *lender) takeOver(remains handoff.Remains) error {
	for _, id := range remains.Unanswered {
		l.ledger.add(id)
	}
	// The gateway may have died between two steps: of the first unread line it may have noted
	// the request already, and of the last undelivered one it may not have noted the reply yet.
	l.unread = remains.Unread
	first, _, _ := bytes.Cut(l.unread, []byte("\n"))
	wire.Parse(first).Each(func(m *wire.Message) {
		if m.Kind == wire.Request {
			l.ledger.settle(m.ID)
		}
	})
	for line := range bytes.Lines(remains.Undelivered) {
		line = line[:len(line)-1]
		if m := wire.Parse(line); m.Fault == nil {
			l.ledger.received(m)
		}
		if err := l.writeLine(line); err != nil {
			return err
		}
	}
	return l.failUnanswered()
}

// wait serves the client until there is a gateway again. It returns nil when the client is done.
func (l *lender) wait(ctx context.Context) (net.Conn, error) {
	if len(l.unread) > 0 {
		time.Sleep(firstLook) // a gateway that is shutting down still accepts for a moment
	}
	piece := make([]byte, 16<<10)
	for pause, searched := firstLook, 0; ctx.Err() == nil; {
		for bytes.IndexByte(l.unread[searched:], '\n') >= 0 {
			line, rest, _ := bytes.Cut(l.unread, []byte("\n"))
			if conn, err := l.offline(ctx, wire.Parse(line)); conn != nil || err != nil {
				return conn, err
			}
			l.unread, searched = rest, 0
		}
		if searched = len(l.unread); searched > wire.MaxMessage {
			return l.connect(ctx) // the gateway knows how to refuse it
		}
		_ = l.stdio.In.SetReadDeadline(time.Now().Add(pause)) // pipes and sockets allow it
		n, err := l.stdio.In.Read(piece)
		_ = l.stdio.In.SetReadDeadline(time.Time{})
		if len(l.unread) > 4<<20 { // growing in steps would leave copies behind, and untouched pages cost nothing
			l.unread = slices.Grow(l.unread, max(0, wire.MaxMessage+2*len(piece)-len(l.unread)))
		}
		l.unread = append(l.unread, piece[:n]...)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			if conn, err := ipc.Dial(ctx, l.Socket); err == nil {
				return conn, nil
			}
			pause = min(2*pause, lastLook)
		case err != nil:
			return nil, ignoreEOF(err)
		}
	}
	return nil, ctx.Err()
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
