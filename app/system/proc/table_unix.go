//go:build unix

package proc

import (
	"bytes"
	"sync"
	"time"
)

// markVar is inherited by all that a server starts, and holds its tree's random mark.
const markVar = "MCPTRAY_TREE"

// identity names one process for good: a reused pid has a later start.
type identity struct {
	Pid   int
	Start uint64
}

// processInfo is one row of the process table.
type processInfo struct {
	identity
	parent, session int
	// signs returns the process's mark and the names of its outputs, which cost more to read.
	signs func() []string
}

// tableReader lets trees that stop together share one reading of the process table.
// With a reading each, a quit would take time in the square of the number of servers.
type tableReader struct {
	mu   sync.Mutex
	read time.Time
	rows []processInfo
}

// fresh returns rows, not to be changed, that were read after the call began.
func (r *tableReader) fresh() []processInfo {
	asked := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.read.After(asked) {
		r.read, r.rows = time.Now(), processTable()
		for i := range r.rows {
			pid := r.rows[i].Pid
			r.rows[i].signs = sync.OnceValue(func() []string { return readSigns(pid) })
		}
	}
	return r.rows
}

// marksIn finds the mark among entries that each end with a NUL.
func marksIn(environment []byte) []string {
	var marks []string
	for entry := range bytes.SplitSeq(environment, []byte{0}) {
		if mark, ok := bytes.CutPrefix(entry, []byte(markVar+"=")); ok && len(mark) > 0 {
			marks = append(marks, string(mark))
		}
	}
	return marks
}
