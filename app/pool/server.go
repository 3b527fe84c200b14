package pool

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/store/activity"
	"mcptray/app/transport/upstream"
)

// SlowStart is the time after which a start counts as slow.
const SlowStart = 10 * time.Second

// A server is one approved server with all its instances.
type server struct {
	pool  *Pool
	id    string
	lines activity.Lines
	// spec is replaced under the lock, and read by calls without it.
	spec atomic.Pointer[Spec]
	// unproven is set from a restart or a failure until a call is answered, so that later replies need not take the lock.
	unproven atomic.Bool

	mu  sync.Mutex
	run *generation
	// instances holds those of every generation, until their processes are gone.
	instances map[*Instance]struct{}
	status    Status
}

// A generation is what is forgotten when a server is restarted. Its server's lock guards it.
type generation struct {
	ctx  context.Context
	stop context.CancelCauseFunc
	host upstream.Host
	// seats has the instance that takes the calls of each client, or group of clients.
	seats    map[seat]*Instance
	setbacks map[setbackKey]setback
	survey   *survey
	mending  bool
	// casualty is the lease whose instance failed last.
	casualty *Lease
	// diedRunning is set if the last failure came after a good start. Another good start then proves nothing.
	diedRunning atomic.Bool
}

func newServer(p *Pool, id string) *server {
	s := &server{pool: p, id: id, instances: map[*Instance]struct{}{}}
	s.spec.Store(&Spec{ID: id, Unavailable: errWithdrawn})
	s.run = s.newGeneration()
	return s
}

func (s *server) newGeneration() *generation {
	run := &generation{seats: map[seat]*Instance{}, setbacks: map[setbackKey]setback{}}
	run.ctx, run.stop = context.WithCancelCause(s.pool.ctx)
	return run
}

func (s *server) set(spec Spec) {
	known := s.pool.Catalog.Summary(s.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.spec.Swap(&spec)
	if spec.Generation != before.Generation || spec.Sharing != before.Sharing ||
		(spec.Unavailable == nil) != (before.Unavailable == nil) {
		cause := errRestarted
		if spec.Launch == nil {
			cause = errWithdrawn
		}
		s.run.stop(cause)
		s.run, s.status = s.newGeneration(), Status{}
		s.unproven.Store(true)
		if run := s.run; spec.Unavailable == nil && spec.Health != nil {
			s.goLocked(func() { s.checkHealth(run, *spec.Health) })
		}
	}
	if spec.Unavailable == nil && !spec.WaitsForUser && (known.Lists == nil || known.Incomplete) && s.status.Err == nil {
		s.mendLocked()
	}
}

// goLocked runs work that Close waits for, and reports false if the pool has closed.
func (s *server) goLocked(work func()) bool {
	open := s.pool.ctx.Err() == nil
	if open {
		s.pool.work.Go(work)
	}
	return open
}

func (s *server) currentStatus() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	for in := range s.instances {
		switch {
		case in.ctx.Err() != nil:
		case in.ready.Load():
			status.Running++
		case status.StartingSince.IsZero() || in.began.Before(status.StartingSince):
			status.StartingSince, status.Progress = in.began, *in.progress.Load()
		}
	}
	return status
}

func (s *server) log(line string) {
	s.lines.Add(line)
	s.pool.Observer.Logged(s.id)
}

func (s *server) changed() { s.pool.Observer.Changed(s.id) }

// failed shows a failure of one of the generation's instances, and sets about mending it.
func (s *server) failed(run *generation, casualty *Lease, err error) {
	s.mu.Lock()
	current := run == s.run
	if current {
		s.status.Err, run.casualty = err, casualty
		s.status.Failures++
		s.unproven.Store(true)
		s.mendLocked()
	}
	failures := s.status.Failures
	s.mu.Unlock()
	if !current {
		return
	}
	if !onlyUserCanMend(err) && !keyringAway(err) {
		slog.Warn("a server failed", "server", s.id, "failures", failures)
		s.pool.Observer.Failed(s.id, err, failures)
	}
	s.changed()
}

// recovered ends the show of a failure. Only an answered call, which is proof, also ends the count of failures.
func (s *server) recovered(run *generation, proof bool) {
	if !s.unproven.Load() {
		return
	}
	s.mu.Lock()
	current := run == s.run
	if current {
		if s.status.Err = nil; proof {
			s.status.Failures = 0
			s.unproven.Store(false)
		}
	}
	s.mu.Unlock()
	if current && (proof || !run.diedRunning.Load()) {
		s.pool.Observer.Worked(s.id)
	}
	s.changed()
}

func (s *server) cancelStarts() (cancelled bool) {
	unknown := s.pool.Catalog.Summary(s.id).Lists == nil
	s.mu.Lock()
	if survey := s.run.survey; survey != nil {
		survey.cancel(ErrCancelled)
		s.run.survey, cancelled = nil, true
	}
	for in := range s.instances {
		if !in.ready.Load() && in.ctx.Err() == nil {
			in.stop(ErrCancelled)
			cancelled = true
		}
	}
	if cancelled && unknown {
		s.status.Err = ErrCancelled
		s.unproven.Store(true)
	}
	s.mu.Unlock()
	s.changed()
	return cancelled
}

// remove forgets an instance whose processes are gone.
func (s *server) remove(in *Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.instances, in)
	if in.run.seats[in.seat] == in {
		delete(in.run.seats, in.seat)
	}
}

// stoppedByUs reports whether an instance ended through no fault of its own, so that a waiting call can try another.
func stoppedByUs(cause error) bool {
	return errors.Is(cause, errRestarted) || errors.Is(cause, errUnused) || errors.Is(cause, upstream.ErrExpired)
}
