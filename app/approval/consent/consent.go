// Package consent holds the tool calls that wait for the user to allow them.
//
// The gateway calls [Desk.Ask], which blocks. The tray and the window show [Desk.Waiting], and call [Desk.Answer].
// One lock guards the list, and is not held while the desk calls out.
package consent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

const (
	// Patience is how long a call waits for an answer. Many clients give up after a minute, and not all of them say so:
	// a call that was allowed later would run although its model has been told that it failed.
	Patience = 55 * time.Second
	// MaxArguments bounds what the user is asked to read, since nothing may be allowed that was not shown whole.
	MaxArguments = 256 << 10
	// The bound for one connection leaves room for other clients when one asks without end.
	maxWaiting, maxPerConnection = 64, 16
)

var (
	errRefused   = errors.New("the user refused this call, so it did not run")
	errNoDesktop = errors.New("this call needs the user's consent, and neither mcptray's tray nor its window is open " +
		"to ask for it, so it did not run; the user can open them with `mcptray`")
	errTooMany = errors.New("too many calls wait for the user's consent, so this one did not run; wait for their answers")
)

// Question is a call to ask about.
type Question struct {
	Client, Server, Tool string
	// Arguments is JSON, or empty.
	Arguments []byte
	// Connection tells one connection from all others.
	Connection string
	// OnlyOnce is set if the connection is shared by clients that cannot be told apart.
	OnlyOnce bool
}

// Desk is ready once its fields are set.
type Desk struct {
	Patience time.Duration
	// Attended reports whether anything could show a question.
	Attended func() bool
	// Changed hears of every change to the list.
	Changed func()

	mu      sync.Mutex
	waiting []*waiter
}

type waiter struct {
	control.WaitingCall
	subject
	// decided gets one decision, from whoever takes the waiter off the list.
	decided chan control.Decision
}

// A subject is what is allowed for a connection.
type subject struct{ connection, server, tool string }

// Ask returns nil if the user allows the call. Lasting says that this holds for the rest of the connection.
func (d *Desk) Ask(ctx context.Context, q Question) (lasting bool, err error) {
	if !d.Attended() {
		return false, errNoDesktop
	} else if len(q.Arguments) > MaxArguments {
		return false, fmt.Errorf("this call needs the user's consent, and its arguments are too long to show "+
			"(over %d KiB), so it did not run; send less at a time", MaxArguments>>10)
	}
	w := newWaiter(q, time.Now().Add(d.Patience))
	if !d.add(w) {
		return false, errTooMany
	}
	defer d.Changed()
	d.Changed()

	waiting, stop := context.WithDeadline(ctx, w.Expires)
	defer stop()
	select {
	case decision := <-w.decided:
		return outcome(decision)
	case <-waiting.Done():
	}
	if !d.withdraw(w) { // the user was told that the answer counts
		return outcome(<-w.decided)
	}
	return false, cmp.Or(ctx.Err(), fmt.Errorf("the user did not allow this call within %v, so it did not run", d.Patience))
}

func outcome(decision control.Decision) (lasting bool, err error) {
	if decision == control.RefuseCall {
		return false, errRefused
	}
	return decision == control.AllowForConnection, nil
}

func newWaiter(q Question, expires time.Time) *waiter {
	return &waiter{
		WaitingCall: control.WaitingCall{
			ID: rand.Text(), Client: plain.Short(cmp.Or(q.Client, "A client"), 100), Server: q.Server, Tool: plain.Line(q.Tool),
			Arguments: cmp.Or(plain.JSON(q.Arguments), "{}"), Expires: expires, OnlyOnce: q.OnlyOnce,
		},
		subject: subject{q.Connection, q.Server, q.Tool},
		decided: make(chan control.Decision, 1),
	}
}

func (d *Desk) add(w *waiter) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	fromConnection := 0
	for _, other := range d.waiting {
		if other.connection == w.connection {
			fromConnection++
		}
	}
	if len(d.waiting) >= maxWaiting || fromConnection >= maxPerConnection {
		return false
	}
	d.waiting = append(d.waiting, w)
	return true
}

// withdraw reports whether the call was still undecided.
func (d *Desk) withdraw(w *waiter) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.Index(d.waiting, w)
	if i >= 0 {
		d.waiting = slices.Delete(d.waiting, i, i+1)
	}
	return i >= 0
}

// Waiting returns the calls that wait, the oldest first.
func (d *Desk) Waiting() []control.WaitingCall {
	d.mu.Lock()
	defer d.mu.Unlock()
	calls := make([]control.WaitingCall, len(d.waiting))
	for i, w := range d.waiting {
		calls[i] = w.WaitingCall
	}
	return calls
}

// Answer decides a call. To allow a tool for a connection also allows that connection's other waiting calls to it.
func (d *Desk) Answer(answer control.CallAnswer) error {
	decision := answer.Decision
	if decision != control.AllowOnce && decision != control.AllowForConnection && decision != control.RefuseCall {
		return fmt.Errorf("there is no answer called %q; choose once, connection or refuse", decision)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.waiting, func(w *waiter) bool { return w.ID == answer.ID })
	if i < 0 {
		return errors.New("that call waits no longer: it was answered, it expired, or its client gave up")
	}
	answered := d.waiting[i]
	if answered.OnlyOnce && decision == control.AllowForConnection {
		decision = control.AllowOnce
	}
	d.waiting = slices.DeleteFunc(d.waiting, func(w *waiter) bool {
		decided := w == answered || decision == control.AllowForConnection && w.subject == answered.subject
		if decided {
			w.decided <- decision
		}
		return decided
	})
	return nil
}
