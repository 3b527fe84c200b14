package pool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/system/retry"
)

const (
	// refreshEvery is how often a running server's lists are read, for those that never announce a change.
	refreshEvery = 5 * time.Minute
	// A server that announces change after change is listed at a slower pace, and its calls go on between.
	eagerRounds, restlessPause = 3, time.Second
)

// A lister reads an instance's lists, and holds calls back while its tools may have changed unseen.
type lister struct {
	in   *Instance
	wake chan struct{}
	// notes belongs to the instance's goroutine. It says what was dropped from each list.
	notes [catalog.Kinds][]string

	mu    sync.Mutex
	lists *catalog.Lists
	// unchecked is set while the catalog has not seen the tools that the server may have now.
	unchecked bool
	// stale is what is yet to be read, and announced the part of it that the server says has changed.
	stale, announced catalog.KindSet
	// next is the pass that will cover all that is stale now.
	next *pass
}

// A pass is the reading of whatever is stale.
type pass struct {
	// done is closed once err is set.
	done chan struct{}
	err  error
	// failedBefore is set if the pass before this one failed. Nothing is read again until a call needs it.
	failedBefore bool
}

func (l *lister) init(in *Instance) {
	l.in, l.wake, l.unchecked, l.next = in, make(chan struct{}, 1), true, &pass{done: make(chan struct{})}
}

func (l *lister) current() (*catalog.Lists, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lists, !l.unchecked
}

func (l *lister) pending(k catalog.Kind) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.announced.Has(k) {
		return l.next.done
	}
	return nil
}

// announce takes the server's word that lists have changed.
func (l *lister) announce(which catalog.KindSet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.announced |= which
	l.unchecked = l.unchecked || which.Has(catalog.Tools)
	l.requestLocked(which)
}

func (l *lister) requestLocked(which catalog.KindSet) *pass {
	l.stale |= which
	select {
	case l.wake <- struct{}{}:
	default: // it has been woken already
	}
	return l.next
}

func (l *lister) await(ctx context.Context) (*catalog.Lists, error) {
	for {
		l.mu.Lock()
		lists, checked, next := l.lists, !l.unchecked, l.next
		if !checked && next.failedBefore {
			l.requestLocked(1 << catalog.Tools)
		}
		l.mu.Unlock()
		if checked && l.in.ctx.Err() == nil {
			return lists, nil
		}
		if err := l.waitFor(ctx, next); err != nil {
			return nil, err
		}
	}
}

func (l *lister) listAgain(ctx context.Context) error {
	l.mu.Lock()
	next := l.requestLocked(1 << catalog.Tools)
	l.mu.Unlock()
	return l.waitFor(ctx, next)
}

func (l *lister) waitFor(ctx context.Context, p *pass) error {
	select {
	case <-p.done:
	case <-l.in.ctx.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	switch {
	case l.in.ctx.Err() != nil:
		return l.in.ended()
	case p.err != nil && l.in.retired.Load():
		return ErrNotSent
	case p.err != nil:
		return fmt.Errorf("the call was not sent to %s: %w", l.in.server.id, p.err)
	}
	return nil
}

// listFirst reads the lists as the instance starts. It does not wait for one that timed out the last time.
func (l *lister) listFirst(ctx context.Context, known *catalog.Lists) error {
	before := catalog.Lists{}
	if known != nil {
		before.Unanswered = known.Unanswered
	}
	l.mu.Lock()
	l.stale, l.announced = 0, 0 // the server may have announced what is about to be read
	l.mu.Unlock()
	if err := l.read(ctx, catalog.AllKinds&^before.Unanswered, before); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.in.survey == nil {
		l.stale |= before.Unanswered
	}
	return nil
}

// keepFresh reads what becomes stale, until the instance stops.
func (l *lister) keepFresh() {
	ctx := l.in.ctx
	var refresh <-chan time.Time
	if l.in.conn.Remote() || l.in.greeting.Can("resources") {
		ticker := time.NewTicker(refreshEvery)
		defer ticker.Stop()
		refresh = ticker.C
	}
	for round, starting := 1, true; ctx.Err() == nil; round++ {
		var err error
		if !starting || l.toolsStale() {
			err = l.readStale(ctx)
		}
		if !l.finishPass(err, round >= eagerRounds) {
			continue
		}
		starting = false
		if l.anyStale() && err == nil {
			if round >= eagerRounds {
				retry.Sleep(ctx, restlessPause)
			}
			continue
		}
		round = 0
		select {
		case <-ctx.Done():
		case <-l.wake:
		case <-refresh:
			l.mu.Lock()
			l.stale = catalog.AllKinds
			l.mu.Unlock()
		}
	}
}

func (l *lister) toolsStale() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stale.Has(catalog.Tools)
}

func (l *lister) anyStale() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stale != 0
}

func (l *lister) readStale(ctx context.Context) error {
	l.mu.Lock()
	which, before := l.stale, *l.lists
	l.stale = 0
	l.mu.Unlock()
	if which == 0 {
		return nil
	}
	err := l.read(ctx, which, before)
	if err != nil {
		l.mu.Lock()
		l.stale |= which
		l.mu.Unlock()
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		l.in.noteTransportError(l.in.seat.owner, err)
	case l.in.conn.Remote():
		l.in.server.recovered(l.in.run, true)
	}
	return err
}

// finishPass lets the waiting calls go on. It reports false if the tools have changed again, and are to be read first.
func (l *lister) finishPass(err error, restless bool) bool {
	l.mu.Lock()
	if err == nil && l.stale.Has(catalog.Tools) && !restless {
		l.mu.Unlock()
		return false
	}
	finished, announced := l.next, l.announced
	l.next = &pass{done: make(chan struct{}), failedBefore: err != nil}
	if !restless {
		announced &^= l.stale
	}
	l.unchecked, l.announced = l.unchecked && err != nil, l.announced&^announced
	l.mu.Unlock()
	for _, lease := range l.in.users() {
		lease.hearer().Listed(l.in, announced)
	}
	finished.err = err
	close(finished.done)
	return true
}

// read fetches lists side by side, and has the catalog compare them with the pins.
// Only the tools are needed for the server to be of use.
func (l *lister) read(ctx context.Context, which catalog.KindSet, lists catalog.Lists) error {
	in := l.in
	var fetches [catalog.Kinds]fetch
	var all sync.WaitGroup
	for k := range catalog.Kinds {
		if which.Has(k) {
			fetches[k] = fetch{kind: k, conn: in.conn, greeting: in.greeting}
			all.Go(func() { fetches[k].run(ctx) })
		}
	}
	all.Wait()
	if err := fetches[catalog.Tools].err; err != nil {
		return fmt.Errorf("its tools could not be listed: %w", err)
	}
	for k := range catalog.Kinds {
		if which.Has(k) {
			l.take(&fetches[k], &lists)
		}
	}
	g := in.greeting
	lists.Protocol, lists.Eras, lists.Instructions, lists.Folder = g.Revision, g.Eras, g.Instructions, in.target.Folder
	lists.ServerInfo, lists.Capabilities = catalog.Compact(g.ServerInfo), catalog.Compact(g.Capabilities)
	lists.Dropped = slices.Concat(l.notes[:]...)
	shown := &lists
	if in.survey == nil {
		shown = in.server.pool.Catalog.Listed(in.source(), catalog.Report{
			Lists: shown, Abilities: in.client.Abilities, Personal: in.target.Personal,
			Typical: in.Shared() || !in.called.Load(),
		})
	}
	l.mu.Lock()
	l.lists = shown
	l.mu.Unlock()
	if !in.repeatsSurvey() {
		in.collector.collect(fetches[catalog.Resources].findings)
	}
	return nil
}

// take puts one fetched list into lists. One that could not be read stays as it was.
func (l *lister) take(f *fetch, lists *catalog.Lists) {
	notes := f.notes
	if lists.Unanswered &^= 1 << f.kind; errors.Is(f.err, errSlowList) {
		lists.Unanswered |= 1 << f.kind
	}
	switch {
	case f.err != nil:
		notes = []string{fmt.Sprintf("%s failed: %.200v", f.kind.Method(), f.err)}
	case f.kind == catalog.Tools:
		lists.DroppedTools = f.dropped
	case f.kind == catalog.Resources:
		lists.Publishes = len(f.findings) > 0
	}
	if f.err == nil {
		lists.Items[f.kind] = f.items
	}
	if !slices.Equal(notes, l.notes[f.kind]) && !l.in.repeatsSurvey() {
		for _, note := range notes {
			l.in.Log(note)
		}
	}
	l.notes[f.kind] = notes
	if l.in.survey != nil && !l.in.repeatsSurvey() { // not again at each client's start
		for _, note := range f.mended {
			l.in.Log(note)
		}
	}
}
