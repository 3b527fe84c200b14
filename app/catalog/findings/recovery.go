package findings

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/control"
	"mcptray/app/store/activity"
	"mcptray/app/transport/wire"
	"mcptray/pattern"
)

const (
	// leastStreak is how often in a row a tool must succeed before its errors count as over.
	leastStreak = 3
	// maxErrorsPerTool bounds the different errors of one tool that are followed.
	maxErrorsPerTool = 64
)

type toolKey struct{ server, tool string }

// A record is how a tool has done since it first failed.
type record struct {
	// open has its errors that have not been seen to end.
	open []pattern.URI
	// streak counts its successes since the last error, and longest is the most that an error has followed.
	streak, longest int
}

// failingTools follows the tools that have failed, to tell when they work again.
type failingTools struct {
	// ailing counts the records with open errors, so that a good call need not take the lock.
	ailing  atomic.Int64
	mu      sync.Mutex
	records map[toolKey]*record
}

func (t *failingTools) failed(key toolKey, uri pattern.URI) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.records == nil {
		t.records = map[toolKey]*record{}
	}
	r := t.records[key]
	if r == nil {
		r = &record{}
		t.records[key] = r
	}
	if r.longest, r.streak = max(r.longest, r.streak), 0; r.open == nil {
		t.ailing.Add(1)
	}
	if !slices.Contains(r.open, uri) && len(r.open) < maxErrorsPerTool {
		r.open = append(r.open, uri)
	}
}

// succeeded returns the errors that are now over. One that comes and goes must stay away twice as long as it ever has.
func (t *failingTools) succeeded(key toolKey) (over []pattern.URI) {
	if t.ailing.Load() == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.records[key]
	if r == nil || r.open == nil {
		return nil
	}
	if r.streak++; r.streak < max(leastStreak, 2*r.longest) {
		return nil
	}
	over, r.open = r.open, nil
	t.ailing.Add(-1)
	// Another tool of the server may still have the same error.
	for other, r := range t.records {
		if other.server == key.server {
			over = slices.DeleteFunc(over, func(uri pattern.URI) bool { return slices.Contains(r.open, uri) })
		}
	}
	return over
}

// Recall learns from the activity log, newest call first, which tools were failing when the gateway last ran.
func (f *Findings) Recall(log func() []control.Call) {
	if f.none() {
		return
	}
	for _, call := range slices.Backward(log()) {
		key := toolKey{call.Server, call.Tool}
		if event, failed := eventOfLogged(call); failed && event.Kind == pattern.ToolError && !event.IsOrdinaryMistake() {
			f.tools.failed(key, event.URI())
		} else if call.Outcome == string(activity.OK) && call.Method == wire.CallTool {
			f.tools.succeeded(key) // what that ends was resolved at the time
		}
	}
}

func (f *Findings) toolWorked(call activity.Call) {
	if over := f.tools.succeeded(toolKey{call.Server, call.Name}); len(over) > 0 {
		f.resolve(pattern.Recovery{Server: call.Server, URIs: over})
	}
}

// Recovered resolves what mcptray has noticed of a server, of these kinds. It does not block.
func (f *Findings) Recovered(server string, kinds ...pattern.EventKind) {
	if slices.Contains(kinds, pattern.NoAnswer) {
		f.notes.causes.Delete(server)
	}
	f.resolve(pattern.Recovery{Server: server, Kinds: kinds})
}

func (f *Findings) resolve(recovery pattern.Recovery) {
	recovery.At = time.Now()
	f.Background(func() {
		if f.none() {
			return
		}
		if cache, err := f.Cache(); err == nil { // `doctor` and `findings` report a failure
			if err := cache.Recovered(context.Background(), recovery); err != nil {
				slog.Warn("findings were not resolved", "server", recovery.Server, "error", err)
			}
		}
	})
}
