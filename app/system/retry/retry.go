// Package retry is the one way in which mcptray tries something again: after a pause that doubles.
package retry

import (
	"context"
	"time"
)

// steady is how long a try must last for the pauses to start from the shortest again.
const steady = 10 * time.Second

// Backoff gives the shortest and the longest pause.
type Backoff struct {
	First, Last time.Duration
}

// Pause returns how long to wait after that many earlier pauses.
func (b *Backoff) Pause(earlier int) time.Duration { return min(b.First<<min(earlier, 16), b.Last) }

// Loop calls try until it reports that it is done, or ctx ends. Try may change b.
func (b *Backoff) Loop(ctx context.Context, try func() (done bool)) {
	for pauses := 0; ctx.Err() == nil; pauses++ {
		began := time.Now()
		if try() {
			return
		}
		if time.Since(began) > steady {
			pauses = 0
		}
		Sleep(ctx, b.Pause(pauses))
	}
}

// Sleep waits, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
