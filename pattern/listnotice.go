package pattern

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// listPause gathers changes, since a client that hears of one reads its whole list again.
const listPause = 500 * time.Millisecond

// listNotifier tells which servers' lists of open findings have changed. Its timer runs only while some wait.
type listNotifier struct {
	mu      sync.Mutex
	servers map[string]bool
	timer   *time.Timer
}

func (n *listNotifier) add(servers map[string]bool, changed func(URI, []string)) {
	if len(servers) == 0 || changed == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.servers == nil {
		n.servers = map[string]bool{}
		n.timer = time.AfterFunc(listPause, func() { changed(anyFinding, n.take()) })
	}
	maps.Copy(n.servers, servers)
}

func (n *listNotifier) take() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	servers := slices.Sorted(maps.Keys(n.servers))
	n.servers = nil
	return servers
}

func (n *listNotifier) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.timer != nil {
		n.timer.Stop()
	}
}
