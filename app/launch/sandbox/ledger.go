package sandbox

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// Ledger is a small set of strings that outlasts the gateway. It reads its file at the first use.
// If the file cannot be written, the set still holds until the gateway ends.
type Ledger struct {
	file  string
	limit int

	mu      sync.Mutex
	entries map[string]bool
}

// entryEnd cannot occur in a path.
const entryEnd = "\x00"

// NewLedger returns the set that is kept in file. It takes no more than limit entries.
func NewLedger(file string, limit int) *Ledger { return &Ledger{file: file, limit: limit} }

func (l *Ledger) loadLocked() {
	if l.entries != nil {
		return
	}
	l.entries = map[string]bool{}
	data, _ := os.ReadFile(l.file)
	for entry := range strings.SplitAfterSeq(string(data), entryEnd) {
		if entry, isWhole := strings.CutSuffix(entry, entryEnd); isWhole {
			l.entries[entry] = true
		}
	}
}

// Has reports whether the entry is in the set.
func (l *Ledger) Has(entry string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loadLocked()
	return l.entries[entry]
}

// All returns the entries in order.
func (l *Ledger) All() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loadLocked()
	return slices.Sorted(maps.Keys(l.entries))
}

// Add puts an entry in, if there is room.
func (l *Ledger) Add(entry string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loadLocked()
	if l.entries[entry] || len(l.entries) >= l.limit {
		return
	}
	l.entries[entry] = true
	if file, err := os.OpenFile(l.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(entry + entryEnd)
		_ = file.Close()
	}
}

// Remove takes an entry out.
func (l *Ledger) Remove(entry string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loadLocked()
	if !l.entries[entry] {
		return
	}
	delete(l.entries, entry)
	var text strings.Builder
	for kept := range l.entries {
		text.WriteString(kept + entryEnd)
	}
	// Not synced to the disk, since the server's own system call waits for this.
	if draft := l.file + ".new"; os.WriteFile(draft, []byte(text.String()), 0o600) == nil {
		_ = os.Rename(draft, l.file)
	}
}
