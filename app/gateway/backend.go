package gateway

import (
	"context"
	"sync"
	"time"

	"mcptray/app/transport/upstream"
)

const (
	firstBackoff, lastBackoff = 250 * time.Millisecond, time.Minute
	// steadyAfter is how long an instance must live for its crash to start a new count.
	steadyAfter = time.Minute
)

// A backend is one generation of an approved server.
type backend struct {
	Backend
	g       *Gateway
	listing *listing
	events  *eventQueue
	// current holds the instances that take new calls.
	current []*instance

	eras upstream.Eras
	// judged is what the host was last told, and judging what it is being told now, or the same.
	judged, judging *lists
	status          Status
	retryAt         time.Time

	// isolated is set from our asking for PerClient until the host changes Sharing.
	isolated bool
	// usesRoots is set once the server has asked for roots.
	usesRoots bool
	// confused is set once a request of the server's could not be traced to a client.
	confused bool
}

// succeed puts a new generation in the place of old, which may be nil.
func (g *Gateway) succeed(old *backend, next Backend) *backend {
	b := &backend{Backend: next, g: g, events: &eventQueue{tasks: &g.tasks}}
	if next.Catalogue != nil {
		b.eras = next.Catalogue.Eras
	}
	if g.backends[next.ID] = b; old != nil {
		b.events = old.events
		old.stopAll(errRestarted)
	}
	return b
}

func (b *backend) update(next Backend, listing *listing) {
	before := b.sharing()
	b.isolated = b.isolated && next.Sharing == b.Sharing
	b.Backend, b.listing = next, listing
	if b.sharing() != before {
		b.regroup()
	}
}

func (b *backend) stopAll(cause error) {
	for in := range b.g.instances {
		if in.backend == b {
			in.stop(cause)
		}
	}
}

func (b *backend) noteFailure(err error, lived time.Duration) {
	if lived > steadyAfter {
		b.status.Failures = 0
	}
	b.retryAt = time.Now().Add(min(firstBackoff<<min(b.status.Failures, 16), lastBackoff))
	b.status.Failures++
	b.status.Err = err
	b.reportStatus()
}

// noteSuccess follows a reply, which shows that the server works.
func (b *backend) noteSuccess() {
	if b.status.Err != nil || b.status.Failures > 0 {
		b.status.Err, b.status.Failures = nil, 0
		b.reportStatus()
	}
}

func (b *backend) reportStatus() {
	id, generation, status := b.ID, b.Generation, b.status
	b.tell(func(host Host) { host.StatusChanged(id, generation, status) })
}

// tell calls the host without the lock, in order with all else that it is told of this server.
func (b *backend) tell(f func(Host)) {
	if !b.g.closed {
		b.events.add(func() { f(b.g.Host) })
	}
}

// An eventQueue runs functions one after another, in a goroutine that lives only while there are any.
type eventQueue struct {
	tasks *sync.WaitGroup

	mu      sync.Mutex
	pending []func() // the first one is running
}

func (q *eventQueue) add(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.pending = append(q.pending, f); len(q.pending) == 1 {
		q.tasks.Go(q.run)
	}
}

func (q *eventQueue) run() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.pending) > 0 {
		next := q.pending[0]
		q.mu.Unlock()
		next()
		q.mu.Lock()
		q.pending = q.pending[1:]
	}
	q.pending = nil
}

// flush waits for all that has been added so far.
func (q *eventQueue) flush(ctx context.Context) {
	done := make(chan struct{})
	q.mu.Lock()
	if len(q.pending) == 0 {
		close(done)
	} else {
		q.pending = append(q.pending, func() { close(done) })
	}
	q.mu.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
