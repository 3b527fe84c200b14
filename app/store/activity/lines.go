package activity

import (
	"sync"
	"time"

	"mcptray/app/control"
)

const (
	keptLines = 300
	maxLine   = 2000
)

// Lines is the tail of one server's stderr. It stays in memory, because a server
// may print secrets in a form that masking does not know. The zero value is ready.
type Lines struct {
	mu     sync.Mutex
	recent ring[control.LogLine]
	count  uint64
}

// Add appends a line.
func (l *Lines) Add(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	l.recent.add(keptLines, control.LogLine{Number: l.count, Time: time.Now(), Text: cut(text, maxLine)})
}

// All returns the kept lines, oldest first.
func (l *Lines) All() []control.LogLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recent.items()
}
