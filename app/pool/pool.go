// Package pool runs the approved servers: it starts instances, keeps their lists fresh, checks their health,
// and makes every retry.
//
// The application says what may run (Set, Remove) and reads the outcome (Status, Logs). The gateway takes a Lease
// for each client and server, and sends calls to the lease's Instance. What instances list goes to the catalog.
//
// Locks are taken in this order: Pool.mu, server.mu, Instance.mu. None is held while the catalog,
// a Listener, a Call or an Observer is called, so those may call back into the pool.
package pool

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/approval"
	"mcptray/app/catalog"
	"mcptray/app/control"
	"mcptray/app/launch"
)

const (
	defaultIdle = 10 * time.Minute
	// surveysAtOnce bounds the first connections that start together, each of which may be a download.
	surveysAtOnce = 4
)

// The reasons for which an instance is stopped.
var (
	ErrClosed    = errors.New("the mcptray gateway is shutting down")
	ErrCancelled = errors.New("its start was cancelled")
	errWithdrawn = errors.New("it is no longer served")
	errRestarted = errors.New("it was restarted")
	errUnused    = errors.New("no client uses it")
)

// Spec says how a server runs.
type Spec struct {
	ID string
	// Generation changes when running instances must stop, as after a new launch or secret.
	Generation uint64
	// Launch is called at each start. It may report what it is busy with.
	Launch  func(ctx context.Context, caller launch.Caller, progress func(string)) (launch.Target, error)
	Sharing approval.Sharing
	// UsesProject says that the caller's project makes a difference to the launch.
	UsesProject bool
	// Unavailable, if set, is the error that every call gets.
	Unavailable error
	// WaitsForUser says that there is no point in starting the server unless a client calls it.
	WaitsForUser bool
	Health       *HealthCheck
}

// Status is how a server is doing.
type Status struct {
	Running int
	// Err is why the latest start failed or the latest instance died. It wraps the errors of Launch.
	Err error
	// Failures counts failed starts and crashes in a row.
	Failures int
	// StartingSince is when the oldest start that is still under way began, and Progress what it is busy with.
	StartingSince time.Time
	Progress      string
	// Health is nil unless the server has a health check that has run.
	Health *control.Health
}

// Observer hears what happens to servers. Its methods must not block for long.
type Observer interface {
	// Changed says that a server's status has.
	Changed(server string)
	// Logged says that a server's log has grown.
	Logged(server string)
	// Failed reports a failure that the user cannot mend by supplying something, and how many came in a row.
	Failed(server string, err error, failures int)
	// Worked says that a server works, for the first time since it failed or was restarted. It may be said again.
	Worked(server string)
	FellIll(server, detail string)
	// FoundWell says that a health check has passed, as the first or after one that failed.
	FoundWell(server string)
	// Published takes the findings that a server publishes.
	Published(server string, findings []Finding)
}

// Options is what a pool is made of.
type Options struct {
	Catalog  *catalog.Catalog
	Observer Observer
	// Info is how mcptray introduces itself where it speaks for no single client.
	Info []byte
	// IdleAfter is how long a shared instance runs on once its last client has gone.
	IdleAfter time.Duration
}

// Pool holds every server that has been served since the gateway started.
type Pool struct {
	Options
	ctx         context.Context
	close       context.CancelCauseFunc
	work        sync.WaitGroup
	instances   atomic.Uint64 // numbers them
	surveySlots chan struct{}

	mu      sync.Mutex
	servers map[string]*server
}

// New returns a pool that serves nothing yet.
func New(options Options) *Pool {
	options.IdleAfter = cmp.Or(options.IdleAfter, defaultIdle)
	p := &Pool{Options: options, servers: map[string]*server{}, surveySlots: make(chan struct{}, surveysAtOnce)}
	p.ctx, p.close = context.WithCancelCause(context.Background())
	return p
}

// server finds a server, or makes one that is not served.
func (p *Pool) server(id string) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers[id] == nil {
		p.servers[id] = newServer(p, id)
	}
	return p.servers[id]
}

// Set serves a server. A new generation, or another sharing, stops its instances and forgets their failures.
func (p *Pool) Set(spec Spec) { p.server(spec.ID).set(spec) }

// Remove stops serving a server. Its instances end in the background.
func (p *Pool) Remove(id string) { p.server(id).set(Spec{ID: id, Unavailable: errWithdrawn}) }

// Connect finds out afresh what a server lists, and returns when that has succeeded or failed.
// The work goes on if ctx ends first; see CancelStart.
func (p *Pool) Connect(ctx context.Context, id string, caller launch.Caller) error {
	return p.server(id).connect(ctx, caller)
}

// CancelStart stops the starts of a server that are under way, and reports whether there were any.
func (p *Pool) CancelStart(id string) bool { return p.server(id).cancelStarts() }

// Status says how a server is doing.
func (p *Pool) Status(id string) Status { return p.server(id).currentStatus() }

// Logs returns the end of what a server has printed, and what mcptray has noted about it.
func (p *Pool) Logs(id string) []control.LogLine { return p.server(id).lines.All() }

// Log adds a line, which must hold no secret, to a server's log.
func (p *Pool) Log(id, line string) { p.server(id).log(line) }

// Close returns when every process has ended.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close(ErrClosed)
	for _, s := range p.servers {
		s.mu.Lock()   // whoever was about to start something has done so, and nobody else will
		s.mu.Unlock() //nolint:staticcheck // the wait is the point
	}
	p.mu.Unlock()
	p.work.Wait()
}
