package sandbox

import (
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	maxDenials = 20
	maxHosts   = 100
	maxMade    = 10_000
)

// Log is what the sandbox has seen of a server, or of one of its processes.
type Log struct {
	// Hosts holds those that it has connected to, and Made the files that it added among others' files.
	Hosts, Made *Ledger

	changed func(Denial)
	mu      sync.Mutex
	// denials holds each one once, the latest last.
	denials []sighting
	// settled is the policy in force, once Settle has told it.
	settled *Policy
}

type sighting struct {
	Denial
	latest time.Time
	// isDismissed is set once the user has chosen to leave it refused.
	isDismissed bool
}

// NewLog keeps its ledgers in the server's Plan.Folder. It calls changed for each denial that it did not hold.
func NewLog(folder string, changed func(Denial)) *Log {
	return &Log{
		Hosts:   NewLedger(filepath.Join(folder, "hosts"), maxHosts),
		Made:    NewLedger(filepath.Join(folder, "made"), maxMade),
		changed: changed,
	}
}

// ForProcess returns a log with the same ledgers and denials of its own, so that one client never hears of another's.
func (l *Log) ForProcess(changed func(Denial)) *Log {
	return &Log{Hosts: l.Hosts, Made: l.Made, changed: changed}
}

// Deny notes a denial.
func (l *Log) Deny(denial Denial) { l.DenyUnder(Policy{}, denial) }

// DenyUnder notes a denial of a process that started under that policy, unless the user has granted it since.
// Such a process is about to be stopped, but may still try again.
func (l *Log) DenyUnder(started Policy, denial Denial) {
	l.mu.Lock()
	if l.settled != nil && denial.isGrantedBy(*l.settled) && !denial.isGrantedBy(started) {
		l.mu.Unlock()
		return
	}
	seen := sighting{Denial: denial, latest: time.Now()}
	i := slices.IndexFunc(l.denials, func(earlier sighting) bool { return earlier.Denial == denial })
	if i >= 0 {
		seen.isDismissed = l.denials[i].isDismissed
		l.denials = slices.Delete(l.denials, i, i+1)
	}
	l.denials = append(l.denials[max(len(l.denials)-maxDenials+1, 0):], seen)
	l.mu.Unlock()
	if i < 0 {
		l.changed(denial)
	}
}

// Between returns the denials that last happened in that time, the latest last.
func (l *Log) Between(from, to time.Time) []Denial {
	return l.those(func(seen sighting) bool { return !seen.latest.Before(from) && !seen.latest.After(to) })
}

// Open returns the denials that the user has not dismissed, the latest last.
func (l *Log) Open() []Denial {
	return l.those(func(seen sighting) bool { return !seen.isDismissed })
}

func (l *Log) those(isWanted func(sighting) bool) []Denial {
	l.mu.Lock()
	defer l.mu.Unlock()
	var denials []Denial
	for _, seen := range l.denials {
		if isWanted(seen) {
			denials = append(denials, seen.Denial)
		}
	}
	return denials
}

// Dismiss takes the denials so far out of Open, also if they happen again.
func (l *Log) Dismiss() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.denials {
		l.denials[i].isDismissed = true
	}
}

// Settle drops the denials that a new policy has granted.
func (l *Log) Settle(policy Policy) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settled = &policy
	l.denials = slices.DeleteFunc(l.denials, func(seen sighting) bool { return seen.isGrantedBy(policy) })
}
