//go:build linux

package survival

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcptray/app/control"
)

// stubbornTree starts a stubborn server, and returns its pid and its child's.
func (w *world) stubbornTree() []int {
	w.Helper()
	w.describe(descriptor{id: stubborn, launch: stubborn})
	w.run("approve", stubborn, "--yes")
	server := w.mustReach(stubborn)
	tree := []int{server.pid}
	// The approval's own starts have children too, which may note themselves later than this one.
	eventually(w, "the server's child", func() bool {
		for _, child := range w.startsOf(stubbornChild) {
			if child.parent == server.pid {
				tree = append(tree, child.pid)
			}
		}
		return len(tree) > 1
	})
	for _, pid := range tree {
		process, err := os.FindProcess(pid) // a handle, which a reused pid cannot match
		must(w, err)
		w.Cleanup(func() { _ = process.Kill() })
	}
	return tree
}

func (w *world) wantRunning(when string, pids []int, want bool) {
	w.Helper()
	for _, pid := range pids {
		equal(w, "running "+when, running(pid), want)
	}
}

func TestOrphansAreEndedAtTheNextStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	orphans := w.stubbornTree()
	w.crash()
	w.wantRunning("after the crash", orphans, true)
	w.run("list")
	w.wantRunning("after the next start", orphans, false)

	tree := w.stubbornTree()
	w.run("quit")
	w.wantRunning("after quitting", tree, false)
}

func TestTwentyBridgesRaceToStartTheGateway(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	race := func() []*client {
		clients := make([]*client, 20)
		for i := range clients {
			clients[i] = w.launchBridge()
		}
		for _, c := range clients {
			c.initialize()
		}
		return clients
	}

	// The first race also creates the state. In the second, clients that were connected call at once.
	clients := race()
	w.approve("plain")
	w.run("configure", "plain", "--sharing", "shared")
	equal(t, "clients of the one gateway", report[control.Status](w, "status").Clients, len(clients))
	w.crash()
	for _, c := range clients {
		c.sendCall("plain__pid")
	}
	clients = append(clients, race()...)
	for _, c := range clients[20:] {
		c.sendCall("plain__pid")
	}
	answered := map[string]int{}
	for _, c := range clients {
		pid, err := c.awaitText(c.lastID)
		must(t, err)
		answered[pid]++
	}
	equal(t, "server processes that answered", len(answered), 1)
	w.run("quit")
	equal(t, "gateways that ever served", strings.Count(w.read(filepath.Join(w.state, "gateway.log")), "msg=started"), 2)
}

func TestDeletingTheStateFolderStopsTheGateway(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.approve("plain")
	gateway, server := w.pid(), w.mustReach("plain")
	must(t, os.RemoveAll(w.state))
	eventually(t, "the end of the gateway and its server", func() bool { return !running(gateway) && !running(server.pid) })
	equal(t, "the state in a new home", w.server("plain").State, control.Pending)
}

func TestClientStaysConnectedAcrossARestart(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world){"crash": (*world).crash, "quit": func(w *world) { w.run("quit") }} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			calls := filepath.Join(t.TempDir(), "calls")
			w.describe(descriptor{id: "plain", launch: "plain", flags: []string{"-journal", calls}})
			w.run("approve", "plain", "--yes")
			c := w.bridgeClient()
			for round := 1; round <= 3; round++ {
				gateway, inFlight := w.pid(), c.sendCall("plain__hang")
				hangs := func() int { return strings.Count(w.read(calls), "call hang") }
				eventually(t, "the call's arrival", func() bool { return hangs() >= round })
				end(w)
				_, err := c.awaitText(inFlight)
				refused(t, err)

				_, err = c.reach("plain")
				must(t, err)
				equal(t, "calls that ran, of which none may be replayed", hangs(), round)
				equal(t, "the same gateway", w.pid() == gateway, false)
			}
		})
	}
}
