package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/pool/health"
	"mcptray/app/store"
	"mcptray/auth"
	"mcptray/pattern"
)

const (
	firstRetry = 2 * time.Second
	lastRetry  = 10 * time.Minute
	// unlockRetry is short because a server should come back soon after the keyring does.
	unlockRetry = 20 * time.Second
)

var errCancelled = errors.New("the connection was cancelled; run `mcptray restart` on it to try again")

// connect starts a server and returns its state once that has succeeded or failed.
func (r *roster) connect(ctx context.Context, id string) (control.Server, error) {
	var generation uint64
	var possible bool
	s, err := read(r, id, func(s *server) (*server, error) {
		generation, possible = s.generation, s.served && r.unavailable(s) == ""
		s.connecting++
		return s, nil
	})
	if err != nil {
		return control.Server{}, err
	}
	if possible {
		control.Report(ctx, control.Progress{Text: "Connecting to " + id})
		err = r.narrate(ctx, s, func() error { return r.gateway.Connect(ctx, id) })
	}
	r.mu.Lock()
	s.connecting--
	s.firstConnection = false
	if r.current(id, generation) == s && err != nil {
		if ctx.Err() == nil {
			s.status.Err = err
		} else if s.listing == nil {
			s.status.Err = errCancelled
		}
	}
	r.tend(s)
	row := r.row(s)
	r.mu.Unlock()
	r.announce()
	return row, ctx.Err()
}

// narrate passes on the server's latest line while a start takes long, as a first download does.
func (r *roster) narrate(ctx context.Context, s *server, work func() error) error {
	finished := make(chan error, 1)
	go func() { finished <- work() }()
	for since := time.Now(); ; {
		select {
		case err := <-finished:
			return err
		case <-time.After(time.Second):
		}
		if lines := s.log.All(); len(lines) > 0 && lines[len(lines)-1].Time.After(since) {
			since = lines[len(lines)-1].Time
			control.Report(ctx, control.Progress{Text: s.id + ": " + plain.Short(lines[len(lines)-1].Text, 200)})
		}
	}
}

// reconnect is the user's restart.
func (r *roster) reconnect(ctx context.Context, id string) (control.Server, error) {
	r.rescan()
	err := r.edit(id, func(s *server, record *store.Server) error {
		if !s.served {
			return fmt.Errorf("%s cannot be started: %s", id, r.row(s).Reason)
		}
		record.Want = ""
		r.restart(s)
		return nil
	})
	if err != nil {
		return control.Server{}, err
	}
	return r.connect(ctx, id)
}

// tend starts the little that a served server needs done unasked: its health check, and
// another try while it is failing or has no tools listed, as no client may cause one.
func (r *roster) tend(s *server) {
	if !s.served || r.unavailable(s) != "" {
		return
	}
	if s.stopHealth == nil && s.record.Approval.Launch.Health != nil {
		r.checkHealth(s)
	}
	delay, due := s.nextTry()
	if !due || s.retry != nil {
		return
	}
	generation := s.generation
	s.retry = time.AfterFunc(delay, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.current(s.id, generation) != s {
			return
		}
		s.retry = nil
		if _, due := s.nextTry(); due {
			s.tries++
			r.background("connect to "+s.id, func(ctx context.Context) error {
				_, err := r.connect(ctx, s.id)
				return err
			})
		}
	})
}

func (s *server) nextTry() (delay time.Duration, due bool) {
	want, waiting := s.wanted()
	switch {
	case s.connecting > 0 || s.firstConnection || errors.Is(s.status.Err, errCancelled):
		return 0, false
	case errors.Is(s.status.Err, auth.ErrLocked):
		return min(firstRetry<<min(s.tries, 10), unlockRetry), true
	case waiting && want.attention != control.Unlock, !waiting && s.listing != nil && !s.listing.Partial && s.status.Err == nil:
		return 0, false
	case s.status.Err == nil && s.tries == 0:
		return 0, true
	}
	return min(firstRetry<<min(s.tries, 10), lastRetry), true
}

func (s *server) stopTending() {
	if s.retry != nil {
		s.retry.Stop()
	}
	if s.stopHealth != nil {
		s.stopHealth()
	}
	s.retry, s.tries, s.stopHealth, s.health = nil, 0, nil, nil
}

func (r *roster) checkHealth(s *server) {
	ctx, stop := context.WithCancel(r.ctx)
	s.stopHealth = stop
	launch, access := s.record.Approval.Launch, r.accessOf(s)
	report := func(result control.Health) {
		r.mu.Lock()
		flipped := ctx.Err() == nil && (s.health == nil || s.health.Healthy != result.Healthy)
		if ctx.Err() == nil {
			s.health = &result
		}
		r.mu.Unlock()
		if flipped && !result.Healthy {
			r.findings.observe(s.id, pattern.HealthFailed, result.Detail)
		}
		if flipped {
			r.announce()
		}
	}
	r.background("check the health of "+s.id, func(context.Context) error {
		address, err := access.healthAddress()
		if err != nil {
			report(control.Health{Healthy: true, Detail: "not checked: " + err.Error()})
			return nil //nolint:nilerr // reported above
		}
		probe := func(ctx context.Context) error {
			if row, _ := r.rowOf(s.id); launch.Command != "" && !row.Running {
				return nil // a server that we start has nothing listening between uses
			}
			return health.Probe(ctx, address)
		}
		health.Poll(ctx, launch.Health.Interval, probe, func(err error) {
			result := control.Health{Healthy: err == nil, Checked: time.Now()}
			if err != nil {
				result.Detail = err.Error()
			}
			report(result)
		})
		return nil
	})
}
