package activity

import (
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/control"
	"mcptray/app/credentials/mask"
	"mcptray/app/transport/wire"
)

const keptMessages, maxTracedMessage = 500, 8 << 10

// Traces has a Trace for each server. The zero value is ready.
type Traces struct{ byServer sync.Map }

// Of returns a server's trace, which is off at first.
func (ts *Traces) Of(server string) *Trace {
	stored, _ := ts.byServer.LoadOrStore(server, new(Trace))
	trace, _ := stored.(*Trace)
	return trace
}

// Trace keeps the latest messages to and from one server while it is on. Nothing of it is ever stored.
type Trace struct {
	on atomic.Bool

	mu       sync.Mutex
	messages ring[control.TraceMessage]
}

// Switch turns the trace on, or turns it off and forgets its messages.
func (t *Trace) Switch(on bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.on.Store(on); !on {
		t.messages = ring[control.TraceMessage]{}
	}
}

// Add records a message, and reports whether the trace is on.
func (t *Trace) Add(m *wire.Message, sent bool, masker *mask.Masker) bool {
	if !t.on.Load() {
		return false
	}
	text := m.JSON()
	if masked := masker.Error(text); masked != nil {
		text = masked
	}
	// What merely looks like a secret is sought only near the part that is kept, and before the cut could split it.
	shown := cut(masker.Text(string(text[:min(len(text), 2*maxTracedMessage)])), maxTracedMessage)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.on.Load() {
		t.messages.add(keptMessages, control.TraceMessage{Time: time.Now(), Sent: sent, Text: shown})
	}
	return true
}

// Show returns what is kept.
func (t *Trace) Show() control.Trace {
	t.mu.Lock()
	defer t.mu.Unlock()
	return control.Trace{On: t.on.Load(), Messages: t.messages.items()}
}
