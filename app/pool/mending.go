package pool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcptray/app/launch"
	"mcptray/app/system/retry"
	"mcptray/auth"
	"mcptray/discovery"
)

const (
	// backoffPatience is how much of a back-off a call sits out. With more to go it fails at once.
	backoffPatience = 2 * time.Second
	// steadyAfter is how long an instance must live for its crash to start a new count.
	steadyAfter = time.Minute
	maxSetbacks = 256

	firstMending, lastMending = 2 * time.Second, 10 * time.Minute
	// lastMendingWhileLocked is short because a server should come back soon after the keyring does.
	lastMendingWhileLocked = 20 * time.Second
)

// ErrBackingOff marks a call that failed at once, because its server has only just failed.
var ErrBackingOff = errors.New("it will be started again")

// A setback is the failures in a row of a server as started for one kind of caller.
// A start may fail for its project or its variables alone, which must not hold up other clients.
type setback struct {
	count   int
	err     error
	retryAt time.Time
}

type setbackKey [sha256.Size]byte

func keyOf(caller launch.Caller) setbackKey {
	return sha256.Sum256([]byte(caller.Project + "\x00" + strings.Join(caller.Env, "\x00")))
}

// delayFor returns how long a start must wait, or an error if that is too long for a call.
func (run *generation) delayFor(caller launch.Caller) (time.Duration, error) {
	last := run.setbacks[keyOf(caller)]
	wait := max(0, time.Until(last.retryAt))
	if wait > backoffPatience {
		return 0, fmt.Errorf("%w; %w in %.0f s", last.err, ErrBackingOff, wait.Seconds())
	}
	return wait, nil
}

// setBack makes the next start for the same kind of caller wait.
func (in *Instance) setBack(err error) {
	in.server.mu.Lock()
	defer in.server.mu.Unlock()
	key, setbacks := keyOf(in.client.Caller), in.run.setbacks
	count := setbacks[key].count
	if time.Since(in.began) > steadyAfter && in.ready.Load() || in.answered.Load() {
		count = 0
	}
	if len(setbacks) >= maxSetbacks {
		clear(setbacks)
	}
	backoff := retry.Backoff{First: 250 * time.Millisecond, Last: time.Minute}
	setbacks[key] = setback{count + 1, err, time.Now().Add(backoff.Pause(count))}
}

// clearSetback lets the next start for the same kind of caller go ahead at once.
func (in *Instance) clearSetback() {
	in.server.mu.Lock()
	defer in.server.mu.Unlock()
	key := keyOf(in.client.Caller)
	if last, failed := in.run.setbacks[key]; failed {
		in.run.setbacks[key] = setback{count: last.count}
	}
}

func keyringAway(err error) bool {
	return errors.Is(err, auth.ErrLocked) || errors.Is(err, auth.ErrNoKeyring)
}

func onlyUserCanMend(err error) bool {
	_, missing := errors.AsType[*discovery.MissingError](err)
	return missing || errors.Is(err, ErrCancelled) ||
		errors.Is(err, auth.ErrSignInRequired) || errors.Is(err, auth.ErrRejected) || errors.Is(err, auth.ErrClientSecretNeeded)
}

// mendLocked keeps trying a server that is failing or has listed nothing, since no client may cause a try.
func (s *server) mendLocked() {
	run, failed := s.run, s.status.Failures
	if run.mending {
		return
	}
	run.mending = s.goLocked(func() {
		backoff := retry.Backoff{First: firstMending, Last: lastMending}
		backoff.First = backoff.Pause(max(0, failed-1)) // one that crashes after each good start is tried ever less often
		waitFirst := failed > 0
		backoff.Loop(run.ctx, func() (done bool) {
			if waitFirst {
				waitFirst = false
				return false
			}
			mend := s.remedy(run)
			if mend == nil {
				return true
			}
			if backoff.Last = lastMending; errors.Is(mend(run.ctx), auth.ErrLocked) {
				backoff.Last = lastMendingWhileLocked
			}
			return s.remedy(run) == nil
		})
	})
}

// remedy returns what to try next. It returns nil, and ends the mending, if nothing is left to try.
func (s *server) remedy(run *generation) func(context.Context) error {
	known := s.pool.Catalog.Summary(s.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	listed := known.Lists != nil && !known.Incomplete
	if err := s.status.Err; run != s.run || err == nil && listed || onlyUserCanMend(err) {
		run.mending = false
		return nil
	}
	lease := run.casualty
	if lease == nil || lease.released {
		lease = nil
		for _, in := range run.seats { // a server that can run only once would fail beside its own instance
			if users := in.users(); in.ready.Load() && in.ctx.Err() == nil && len(users) > 0 {
				lease = users[0]
			}
		}
	}
	if lease == nil || !listed {
		return func(ctx context.Context) error { return s.connect(ctx, launch.Caller{}) }
	}
	return lease.revive
}

// revive starts a client's instance again, or sees whether the one that it has answers.
func (l *Lease) revive(ctx context.Context) error {
	l.server.mu.Lock()
	running := l.Current() != nil
	in, err := l.instanceLocked(true)
	l.server.mu.Unlock()
	if err != nil {
		return err
	}
	if running {
		err = in.ListAgain(ctx)
	} else {
		_, err = in.Await(ctx)
	}
	if err == nil {
		l.server.recovered(in.run, false)
	}
	return err
}
