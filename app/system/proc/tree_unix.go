//go:build unix

package proc

import (
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	terminateGrace = 2 * time.Second
	killGrace      = 5 * time.Second
)

// record is what the ledger keeps of a tree: enough to find it with nothing else known.
type record struct {
	Mark   string
	Boot   string
	Leader identity
	// Outputs names the pipes given to the leader as stdout and stderr.
	Outputs []string
}

func (r record) hasSign(sign string) bool { return sign == r.Mark || slices.Contains(r.Outputs, sign) }

// tree is a leader, in a session of its own, and its descendants. No one sign finds them all, as a
// process can leave its session, lose its parent, or empty its environment; so several are used.
type tree struct {
	record
	ledger *ledger

	mu    sync.Mutex
	known map[identity]bool
}

func newTree(r record, l *ledger) *tree {
	return &tree{record: r, ledger: l, known: map[identity]bool{r.Leader: true}}
}

// leaderExited notes the leader's session while its number cannot yet be another's.
func (t *tree) leaderExited() { t.members(t.Leader.Pid) }

// members returns the live processes of the tree, and remembers them.
func (t *tree) members(sessions ...int) []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	self := os.Getpid()
	others := slices.DeleteFunc(slices.Clone(t.ledger.table.fresh()), func(p processInfo) bool {
		return p.Pid == self || p.Start < t.Leader.Start
	})
	var found []int
	claim := func(belongs func(processInfo) bool) bool {
		before := len(found)
		others = slices.DeleteFunc(others, func(p processInfo) bool {
			if !belongs(p) {
				return false
			}
			t.known[p.identity] = true
			found = append(found, p.Pid)
			if p.session == p.Pid || p.session == t.Leader.Pid {
				sessions = append(sessions, p.session)
			}
			return true
		})
		return len(found) > before
	}
	claim(func(p processInfo) bool { return t.known[p.identity] || slices.ContainsFunc(p.signs(), t.hasSign) })
	for grew := true; grew; {
		grew = claim(func(p processInfo) bool {
			return slices.Contains(found, p.parent) || slices.Contains(sessions, p.session)
		})
	}
	return found
}

// end calls askToExit, then terminates and at last kills whatever is left.
func (t *tree) end(askToExit func()) {
	t.members() // while parents are alive, and still lead to their children
	askToExit()
	gone := t.signal(syscall.SIGTERM) ||
		poll(terminateGrace, func() bool { return len(t.members()) == 0 }) ||
		poll(killGrace, func() bool { return t.signal(syscall.SIGKILL) })
	if gone {
		t.ledger.forget(t.Mark)
	}
}

// signal reports whether there was no one left to signal.
func (t *tree) signal(signal syscall.Signal) (gone bool) {
	members := t.members()
	for _, pid := range members {
		_ = syscall.Kill(pid, signal)
	}
	return len(members) == 0
}
