// Package activity keeps bounded records of what clients called and what servers printed.
package activity

import (
	"encoding/json"
	"log/slog"
	"maps"
	"sync"
	"time"

	"mcptray/app/control"
	"mcptray/app/store"
)

const (
	flushDelay = time.Second
	maxName    = 200
)

// Outcome is how a call ended.
type Outcome string

// The outcomes of a call.
const (
	OK        Outcome = "ok"
	ToolError Outcome = "tool-error"
	Failed    Outcome = "error"
	Refused   Outcome = "refused"
	Cancelled Outcome = "cancelled"
)

// Call is a finished request. It holds no part of the gateway's buffers.
type Call struct {
	Client, Server, Method string
	// Name is the tool or prompt under the server's own name.
	Name     string
	Start    time.Time
	Duration time.Duration
	Outcome  Outcome
	// Error is the start of the error's text, with the call's argument values taken out.
	Error string
	// Unanswered says that the error is ours, since the server was down, lost or not signed in.
	Unanswered bool
	// Meta is the result's _meta, if it mentions a fingerprint.
	Meta json.RawMessage
}

// Calls is the log of relayed requests. Recording one only appends to a ring in memory,
// which is written out a moment later.
type Calls struct {
	store   *store.Store
	flushed func()

	flushing sync.Mutex
	mu       sync.Mutex
	recent   ring[store.Call]
	totals   map[string]*store.Total
	timer    *time.Timer
}

// NewCalls returns a log that calls flushed each time that it has grown.
func NewCalls(s *store.Store, flushed func()) *Calls { return &Calls{store: s, flushed: flushed} }

// Record does not block.
func (c *Calls) Record(call Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.totals == nil {
		c.totals, c.timer = map[string]*store.Total{}, time.AfterFunc(flushDelay, c.Flush)
	}
	c.recent.add(store.KeptCalls, store.Call{
		Time: call.Start, Client: cut(call.Client, maxName), Server: call.Server, Method: call.Method, Tool: cut(call.Name, maxName),
		Millis: float64(call.Duration.Microseconds()) / 1000, Outcome: string(call.Outcome), Message: call.Error,
		Unanswered: call.Unanswered,
	})
	if call.Server == "" {
		return
	}
	total := c.totals[call.Server]
	if total == nil {
		total = &store.Total{Server: call.Server}
		c.totals[call.Server] = total
	}
	total.Calls++
	if call.Outcome != OK && call.Outcome != Cancelled {
		total.Errors++
	}
}

// Flush writes what is waiting.
func (c *Calls) Flush() {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	c.mu.Lock()
	recent, counted, timer := c.recent, c.totals, c.timer
	c.recent, c.totals, c.timer = ring[store.Call]{}, nil, nil
	c.mu.Unlock()
	if timer == nil {
		return
	}
	timer.Stop()
	var totals []store.Total
	for total := range maps.Values(counted) {
		totals = append(totals, *total)
	}
	if err := c.store.Apply(store.AppendCalls(recent.items(), totals)); err != nil {
		slog.Warn("activity was not recorded", "error", err)
	}
	c.flushed()
}

// Query returns the calls that match, newest first.
func (c *Calls) Query(query control.ActivityQuery) (control.Activity, error) {
	c.Flush()
	calls, totals, err := c.store.Activity()
	found := control.Activity{Calls: []control.Call{}}
	for _, call := range calls {
		matches := (query.Server == "" || call.Server == query.Server) && (query.Client == "" || call.Client == query.Client)
		if matches && (query.Limit <= 0 || len(found.Calls) < query.Limit) {
			found.Calls = append(found.Calls, control.Call(call))
		}
	}
	for _, total := range totals {
		if query.Client == "" && (query.Server == "" || total.Server == query.Server) { // none are kept by client
			found.Totals = append(found.Totals, control.Total(total))
		}
	}
	return found, err
}
