package pattern

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// After an alert, the next of its kind waits. The pause doubles for as long as alerts keep coming.
const shortestPause, longestPause = 10 * time.Second, 30 * time.Minute

// alerter sends alerts, no faster than a person can read them.
type alerter struct {
	cache         *Cache
	shortestPause time.Duration

	mu     sync.Mutex
	gates  map[AlertKind]*gate
	closed bool
}

// gate holds back the alerts of one kind. Its timer runs only while some wait.
type gate struct {
	waiting map[int64]bool
	opens   time.Time
	pause   time.Duration
	timer   *time.Timer
}

// raise takes the kind of alert that each finding calls for.
func (a *alerter) raise(alerts map[int64]AlertKind) {
	if len(alerts) == 0 || a.cache.options.Alert == nil {
		return
	}
	a.mu.Lock()
	for id, kind := range alerts {
		if a.gates[kind] == nil {
			a.gates[kind] = &gate{waiting: map[int64]bool{}}
		}
		a.gates[kind].waiting[id] = true
	}
	a.mu.Unlock()
	for _, kind := range [...]AlertKind{NewCritical, Regression, Watched} {
		a.send(kind, a.release(kind, false))
	}
}

// release returns the findings that may be told of now. Due means that the gate's timer has run out.
func (a *alerter) release(kind AlertKind, due bool) []int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	g, now := a.gates[kind], a.cache.options.Now()
	if a.closed || g == nil || len(g.waiting) == 0 {
		return nil
	}
	if !due && now.Before(g.opens) {
		if g.timer == nil {
			wait := min(g.opens.Sub(now), g.pause) // The clock may have gone back.
			g.timer = time.AfterFunc(wait, func() { a.send(kind, a.release(kind, true)) })
		}
		return nil
	}
	if g.timer != nil {
		g.timer.Stop()
	}
	pause := a.shortestPause
	if now.Before(g.opens.Add(g.pause)) {
		pause = min(2*g.pause, longestPause)
	}
	ids := slices.Sorted(maps.Keys(g.waiting))
	*g = gate{waiting: map[int64]bool{}, opens: now.Add(pause), pause: pause}
	return ids
}

// send tells of the first finding that still calls for it, and counts the rest.
func (a *alerter) send(kind AlertKind, ids []int64) {
	c := a.cache
	for i, id := range ids {
		records, err := loadRecords(context.Background(), c.db, nil, []int64{id})
		if err != nil {
			slog.Error("cannot read a finding for its notification", "error", err)
			return
		}
		if records[id] == nil {
			continue
		}
		f, ok := records[id].finding(c.home, c.now())
		stillApplies := (kind != Watched || f.Watched) && (kind != NewCritical || f.Severity == Critical)
		if ok && f.Status == Unresolved && stillApplies {
			c.options.Alert(Alert{Kind: kind, Finding: f, More: len(ids) - i - 1})
			return
		}
	}
}

func (a *alerter) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	for _, g := range a.gates {
		if g.timer != nil {
			g.timer.Stop()
		}
	}
}
