// Package memory gives the free heap back to the system once a process has gone quiet.
// Call [ReleaseAfter] at the end of work that took much of it. Its one lock guards its timer.
package memory

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

var pending struct {
	sync.Mutex
	timer *time.Timer
}

// ReleaseAfter returns the free heap to the system after a time, unless it is called again before.
// An idle collector would take minutes.
func ReleaseAfter(quiet time.Duration) {
	pending.Lock()
	defer pending.Unlock()
	if pending.timer != nil {
		pending.timer.Reset(quiet)
		return
	}
	pending.timer = time.AfterFunc(quiet, func() {
		runtime.GC() // what is in a sync.Pool outlives one collection
		debug.FreeOSMemory()
	})
}
