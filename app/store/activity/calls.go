// Package activity keeps bounded records of what clients called and what servers printed.
package activity

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"mcptray/app/control"
	"mcptray/app/gateway"
	"mcptray/app/store"
)

const (
	flushDelay = time.Second
	maxName    = 200
)

// Calls is the log of relayed requests. Recording one only appends to a ring in memory,
// which is written out a moment later.
type Calls struct {
	store   *store.Store
	flushed func()

	flushing sync.Mutex
	mu       sync.Mutex
	recent   ring[control.Call]
	totals   map[string]*control.Total
	timer    *time.Timer
}

// NewCalls returns a log that calls flushed each time that it has grown.
func NewCalls(s *store.Store, flushed func()) *Calls { return &Calls{store: s, flushed: flushed} }

// Record does not block.
func (c *Calls) Record(call gateway.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.totals == nil {
		c.totals, c.timer = map[string]*control.Total{}, time.AfterFunc(flushDelay, c.Flush)
	}
	c.recent.add(store.KeptCalls, control.Call{
		Time: call.Start, Client: cut(call.Client, maxName), Server: call.Server, Method: call.Method, Tool: cut(call.Name, maxName),
		Millis: float64(call.Duration.Microseconds()) / 1000, Outcome: string(call.Outcome),
	})
	if call.Server == "" {
		return
	}
	total := c.totals[call.Server]
	if total == nil {
		total = &control.Total{Server: call.Server}
		c.totals[call.Server] = total
	}
	total.Calls++
	if call.Outcome != gateway.OK && call.Outcome != gateway.Cancelled {
		total.Errors++
	}
}

// Flush writes what is waiting.
func (c *Calls) Flush() {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	c.mu.Lock()
	recent, counted, timer := c.recent, c.totals, c.timer
	c.recent, c.totals, c.timer = ring[control.Call]{}, nil, nil
	c.mu.Unlock()
	if timer == nil {
		return
	}
	timer.Stop()
	var totals []control.Total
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
	all, err := c.store.Activity()
	all.Calls = slices.DeleteFunc(all.Calls, func(call control.Call) bool {
		return query.Server != "" && call.Server != query.Server || query.Client != "" && call.Client != query.Client
	})
	if query.Limit > 0 {
		all.Calls = all.Calls[:min(len(all.Calls), query.Limit)]
	}
	return all, err
}
