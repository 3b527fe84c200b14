package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcptray/app/transport/upstream"
)

const (
	// startTimeout allows for a first run of npx or uvx, which downloads the server.
	startTimeout = 15 * time.Minute
	// unusedIdle is how long an instance runs on that no client has called.
	unusedIdle = 3 * time.Second
	// maxRevivals bounds the restarts in a row that no call has asked for.
	maxRevivals = 5
)

var (
	errIdle      = errors.New("it was idle")
	errSlowStart = errors.New("the server did not start within 15 minutes")
)

// An instance is one running process of a server, or one session with a remote one.
type instance struct {
	g       *Gateway
	backend *backend
	id      string
	tenancy tenancy

	ctx    context.Context // ends when the instance is to stop
	cancel context.CancelCauseFunc
	hurry  context.CancelFunc // cuts the back-off short
	// started is closed when the start has ended either way. The three fields after it then stay as they are.
	started  chan struct{}
	startErr error
	conn     *upstream.Conn
	greeting *upstream.Greeting
	left     chan struct{} // closed when it is retired
	gone     chan struct{} // closed when its processes are

	modern   bool // the era that is wanted, then the one that was agreed on
	bothEras bool // it must serve both, since the server does not run in the other
	ready    bool
	retired  bool // it takes no new calls, and stops when it has none
	readyAt  time.Time
	died     error // why it ended by itself before it was ready

	// Who uses it.
	users       map[*session]struct{}
	first       *session
	mixed       bool // a client other than the first has used it
	interactive bool // a client that can be asked for input has
	pins        int
	lastUsed    time.Time
	idle        *time.Timer

	calls         map[uint64]*call
	abandoned     map[uint64]abandonedCall
	asks          map[string]*ask // by the key of the server's id
	subscriptions map[*subscription]struct{}

	gate
	lister
	collector
}

// launch starts an instance after a delay. With probe, what is known of the server's eras is checked again.
func (b *backend) launch(t tenancy, modern bool, delay time.Duration, probe bool) *instance {
	in := &instance{
		g: b.g, backend: b, id: b.ID, tenancy: t, modern: modern,
		started: make(chan struct{}), left: make(chan struct{}), gone: make(chan struct{}),
		users: map[*session]struct{}{}, calls: map[uint64]*call{}, abandoned: map[uint64]abandonedCall{},
		asks: map[string]*ask{}, subscriptions: map[*subscription]struct{}{},
	}
	in.unchecked = true
	in.ctx, in.cancel = context.WithCancelCause(context.Background())
	var backoff context.Context
	backoff, in.hurry = context.WithTimeout(in.ctx, delay)
	// A server may hold a port or a lock, so the one that this replaces must be gone first.
	waits := []<-chan struct{}{backoff.Done()}
	for old := range b.g.instances {
		if old.id == b.ID && old.ctx.Err() != nil && (old.backend != b || old.tenancy == t || old.tenancy.owner == nil) {
			waits = append(waits, old.gone)
		}
	}
	eras, resolve := b.eras, b.Resolve
	if probe {
		eras = upstream.Eras{}
	} else if b.Catalogue != nil {
		in.postponed = b.Catalogue.Unanswered
	}
	b.g.instances[in] = struct{}{}
	b.current = append(b.current, in)
	b.g.tasks.Go(func() {
		for _, done := range waits {
			<-done
		}
		in.settleStart(in.start(resolve, t.workspace, eras, modern))
		<-in.ctx.Done()
		in.wrapUp()
	})
	return in
}

func (in *instance) start(
	resolve func(context.Context, string) (upstream.Target, error), workspace string, eras upstream.Eras, modern bool,
) error {
	g := in.g
	ctx, cancel := context.WithTimeoutCause(in.ctx, startTimeout, errSlowStart)
	defer cancel()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	target, err := resolve(ctx, workspace)
	if err != nil {
		return err
	}
	conn := upstream.New(target, g.Spawner, g.Version, in)
	g.mu.Lock()
	in.conn = conn
	g.mu.Unlock()
	greeting, err := conn.Open(ctx, eras, modern)
	if err != nil {
		return err
	}
	g.mu.Lock()
	in.greeting, in.modern, in.bothEras = greeting, greeting.Modern(), greeting.Modern() != modern
	in.backend.eras = greeting.Eras
	g.mu.Unlock()
	return in.listNow(ctx, allKinds&^in.postponed)
}

func (in *instance) settleStart(err error) {
	in.g.mu.Lock()
	defer in.g.mu.Unlock()
	defer close(in.started)
	b, err := in.backend, cmp.Or(err, in.died)
	switch sibling := in.sibling(); {
	case in.ctx.Err() != nil:
		in.startErr = context.Cause(in.ctx)
	case err != nil && sibling != nil: // it may be a server that can run only once
		sibling.bothEras, in.startErr = true, errRestarted
		in.stop(errRestarted)
	case err != nil:
		in.startErr = err
		if b.noteFailure(err, 0); in.conn == nil {
			b.retryAt = time.Time{} // the server was not tried, and the keyring may be unlocked at any moment
		}
		in.stop(err)
	default:
		in.ready, in.readyAt = true, time.Now()
		b.status.Running++
		b.status.Err, b.retryAt = nil, time.Time{}
		b.reportStatus()
		in.scheduleRefresh()
		if in.postponed != 0 {
			in.relist(in.postponed, false)
		}
		in.release()
		in.review()
	}
}

// sibling returns the running instance of the other era for the same clients.
func (in *instance) sibling() *instance {
	for _, other := range in.backend.current {
		if other.ready && other.tenancy == in.tenancy && other.modern != in.modern {
			return other
		}
	}
	return nil
}

// retire takes the instance out of use. The calls that it has been sent may finish.
func (in *instance) retire() {
	if in.retired {
		return
	}
	in.retired = true
	close(in.left)
	in.backend.current = slices.DeleteFunc(in.backend.current, func(other *instance) bool { return other == in })
	in.release()
	in.review()
}

// stop ends the instance. Its goroutine does what takes time.
func (in *instance) stop(cause error) {
	if in.ctx.Err() != nil {
		return
	}
	in.cancel(cause)
	in.retire()
	if in.ready {
		in.backend.status.Running--
		in.backend.reportStatus()
	}
}

func (in *instance) busy() bool { return len(in.calls)+len(in.waiting)+in.pins > 0 || in.releasing }

// review stops the instance, or sets the time to, if nothing needs it.
func (in *instance) review() {
	switch {
	case in.busy():
	case in.retired:
		in.stop(errRestarted)
	case len(in.users) == 0 && in.ready:
		if in.lastUsed = time.Now(); in.idle == nil {
			in.idle = in.g.later(in.idleLimit(), in.expire)
		}
	}
}

func (in *instance) idleLimit() time.Duration {
	if in.first == nil {
		return min(unusedIdle, in.g.IdleAfter)
	}
	return in.g.IdleAfter
}

func (in *instance) expire() {
	switch left := in.idleLimit() - time.Since(in.lastUsed); {
	case in.busy() || len(in.users) > 0:
		in.idle = nil
	case left > 0:
		in.idle.Reset(left)
	default:
		in.stop(errIdle)
	}
}

// Closed is called when the server has gone by itself.
func (in *instance) Closed(err error) {
	in.g.mu.Lock()
	defer in.g.mu.Unlock()
	if in.ctx.Err() != nil || !in.ready {
		in.died = err
		return
	}
	b, wanted := in.backend, !in.retired && len(in.users) > 0 && in.backend.Unavailable == ""
	in.stop(err)
	if errors.Is(err, upstream.ErrExpired) {
		return
	}
	b.noteFailure(err, time.Since(in.readyAt))
	if wanted && b.status.Failures <= maxRevivals {
		next := b.launch(in.tenancy, in.modern, time.Until(b.retryAt), false)
		for s := range in.users {
			next.join(s, s.legacy)
		}
	}
}

// wrapUp answers for all that the instance leaves behind, and ends its processes.
func (in *instance) wrapUp() {
	g, cause := in.g, context.Cause(in.ctx)
	g.mu.Lock()
	for _, timer := range []*time.Timer{in.idle, in.refresh} {
		if timer != nil {
			timer.Stop()
		}
	}
	in.withdrawAsks()
	for s := range g.sessions {
		maps.DeleteFunc(s.uses, func(_ string, used *instance) bool { return used == in })
		maps.DeleteFunc(s.tasks, func(_ string, owner *instance) bool { return owner == in })
	}
	sent, waiting := slices.Collect(maps.Values(in.calls)), in.takeWaiting()
	g.mu.Unlock()

	in.backend.events.flush(context.Background()) // so that whoever gets an error finds its reason on show
	for _, c := range sent {
		c.fail(fmt.Errorf("%s did not answer: %w; the call may or may not have run (see `mcptray logs %[1]s`)", in.id, cause))
	}
	for _, c := range waiting {
		if in.startErr == nil || errors.Is(in.startErr, errRestarted) {
			c.retry(nil)
		} else {
			c.fail(fmt.Errorf("%s could not be started: %w (see `mcptray logs %[1]s`)", in.id, in.startErr))
		}
	}
	if in.conn != nil {
		in.conn.Close()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.instances, in)
	close(in.gone)
	g.settle()
}

// Log is called with a line of the server's output.
func (in *instance) Log(line string) { in.g.Host.Logged(in.id, line) }

// remark logs something about the server, from under the lock.
func (in *instance) remark(format string, args ...any) {
	line := in.conn.Mask(fmt.Sprintf(format, args...))
	in.backend.tell(func(host Host) { host.Logged(in.id, line) })
}
