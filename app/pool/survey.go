package pool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/launch"
)

// surveyTurn is how long a survey keeps others waiting. One that hangs must hold up nobody.
const surveyTurn = 3 * time.Second

// A survey starts a server for no client, to learn what it lists to each kind of client.
type survey struct {
	cancel context.CancelCauseFunc
	// done is closed once err is set.
	done chan struct{}
	err  error
	// latest is what the survey's last good start listed.
	latest atomic.Pointer[catalog.Lists]
	// caller has at most the variables of the command that asked for the survey.
	caller launch.Caller
}

// connect joins the survey that is under way, or begins one.
func (s *server) connect(ctx context.Context, caller launch.Caller) error {
	s.mu.Lock()
	if err := s.spec.Load().Unavailable; err != nil {
		s.mu.Unlock()
		return err
	}
	run, current := s.run, s.run.survey
	if current == nil || caller.Env != nil && current.caller.Env == nil {
		if current != nil {
			current.cancel(errRestarted) // it may lack a variable that this caller has
		}
		life, cancel := context.WithCancelCause(run.ctx)
		current = &survey{cancel: cancel, done: make(chan struct{}), caller: caller}
		if !s.goLocked(func() { s.conduct(life, run, current) }) {
			s.mu.Unlock()
			cancel(ErrClosed)
			return ErrClosed
		}
		run.survey = current
	}
	s.mu.Unlock()
	select {
	case <-current.done:
		return current.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *server) conduct(ctx context.Context, run *generation, current *survey) {
	defer close(current.done)
	defer current.cancel(errUnused)
	defer s.pool.takeSurveySlot(ctx)()
	var source catalog.Source
	variants, err := catalog.Survey(func(can catalog.Abilities) (*catalog.Lists, error) {
		in := s.launchForSurvey(ctx, current, can)
		if in == nil {
			return nil, ErrClosed
		}
		defer in.stop(errUnused)
		lists, err := in.Await(ctx)
		if start, failed := errors.AsType[*StartError](err); failed {
			return nil, start.Cause
		} else if err != nil {
			return nil, err
		}
		in.collector.await(ctx)
		source = in.source()
		current.latest.Store(lists)
		return lists, nil
	})
	if source.Stopped = func() bool { return ctx.Err() != nil }; err == nil {
		s.pool.Catalog.Surveyed(source, variants)
	}
	s.mu.Lock()
	if run.survey == current {
		run.survey = nil
	}
	s.mu.Unlock()
	switch current.err = err; {
	case ctx.Err() != nil:
		current.err = context.Cause(ctx)
	case err != nil:
		s.failed(run, nil, err)
	default:
		s.recovered(run, false)
	}
}

func (s *server) launchForSurvey(ctx context.Context, current *survey, can catalog.Abilities) *Instance {
	client := s.pool.standIn(can)
	client.Caller = current.caller
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.launchLocked(ctx, seat{}, client, 0, current)
}

// takeSurveySlot waits for one of the few turns, and returns the function that gives it back.
func (p *Pool) takeSurveySlot(ctx context.Context) (giveBack func()) {
	select {
	case p.surveySlots <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	free := sync.OnceFunc(func() { <-p.surveySlots })
	timer := time.AfterFunc(surveyTurn, free)
	return func() {
		timer.Stop()
		free()
	}
}

// repeatsSurvey reports whether an earlier start of the same survey has already logged notes and collected findings.
func (in *Instance) repeatsSurvey() bool { return in.survey != nil && in.survey.latest.Load() != nil }
