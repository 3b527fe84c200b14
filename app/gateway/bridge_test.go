package gateway_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcptray/app/system/ipc"
	"mcptray/app/system/proc"
	"mcptray/app/transport/bridge"
)

// A mortal is a gateway in a process of its own.
type mortal struct {
	t              *testing.T
	socket, folder string
	process        atomic.Pointer[exec.Cmd]
	starts         atomic.Int32
}

func newMortal(t *testing.T) *mortal {
	t.Parallel()
	m := &mortal{t: t, socket: socketAddress(t), folder: t.TempDir()}
	t.Cleanup(func() {
		m.kill()
		proc.NewSpawner(m.folder).EndOrphans() // or one may write its journal while the folder is deleted
	})
	return m
}

func (m *mortal) start(context.Context) error {
	cmd := exec.Command(self(), "gateway", m.socket, m.folder)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	_, err = bufio.NewReader(out).ReadString('\n')
	m.process.Store(cmd)
	m.starts.Add(1)
	return err
}

func (m *mortal) kill() {
	if cmd := m.process.Swap(nil); cmd != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
}

// join runs a bridge.
func (m *mortal) join() *client {
	in, toBridge, err := os.Pipe()
	check(m.t, err)
	fromBridge, out, err := os.Pipe()
	check(m.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- bridge.Run(ctx, bridge.Options{Socket: m.socket, Start: m.start, In: in, Out: out})
		_, _ = in.Close(), out.Close()
	}()
	c := newClient(m.t, toBridge, fromBridge)
	m.t.Cleanup(func() {
		cancel()
		check(m.t, <-ended)
	})
	return c.initialize()
}

func TestAClientKeepsItsSessionWhenTheGatewayIsKilled(t *testing.T) {
	m := newMortal(t)
	c := m.join()
	journal := journal(filepath.Join(m.folder, "journal"))
	c.request("logging/setLevel", `{"level":"error"}`)
	c.request("resources/subscribe", `{"uri":"fake://shared"}`)
	c.send("subscriptions/listen", modern(`{"notifications":{"promptsListChanged":true}}`, ""))
	c.next("notifications/subscriptions/acknowledged")
	inFlight := c.send("tools/call", toolCall("a__hang", ""))
	journal.await(t, "call hang", 1)

	m.kill()
	contains(t, c.reply(inFlight), "may or may not have run")
	equal(t, c.unasked(), "")
	equal(t, m.starts.Load(), 1) // neither its death nor a ping starts another

	c.call("a__log", "")
	c.next("notifications/subscriptions/acknowledged")
	restored := c.unasked()
	contains(t, restored, "tools/list_changed", `"level":"error"`)
	lacks(t, restored, "debug", `"id"`)
	eventually(t, "the subscription", func() bool { return c.text("a__touch", `"text":"fake://shared"`) == "true" })
	c.next("notifications/resources/updated")
	equal(t, journal.count("call hang"), 1)

	m.kill()
	check(t, m.start(t.Context()))
	c.next("notifications/tools/list_changed") // it finds a gateway that something else has started
}

func TestEveryRequestGetsOneWholeReplyWheneverTheGatewayDies(t *testing.T) {
	m := newMortal(t)
	c := m.join()
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 8 {
		c.text("a__pid", "")
		var burst strings.Builder
		open := map[string]bool{}
		for n := range 40 {
			id, size := fmt.Sprintf(`"%d-%d"`, round, n), 1<<random.IntN(19)
			params := toolCall("a__blob", fmt.Sprintf(`"count":%d,"text":"%s"`, size, strings.Repeat("y", 1<<random.IntN(17))))
			fmt.Fprintf(&burst, `{"method":"tools/call","params":%s,"jsonrpc":"2.0","id":%s}`+"\n", params, id)
			open[id] = true
		}
		written := make(chan error, 1)
		go func() { _, err := c.in.Write([]byte(burst.String())); written <- err }()
		for killAt := 40 - random.IntN(30); len(open) > 0; {
			if len(open) == killAt {
				time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
				m.kill()
			}
			id := string(parse(c.await("a reply", func(line string) bool { return parse(line).ID != nil })).ID)
			if !open[id] {
				t.Fatalf("a second reply to %s", id)
			}
			delete(open, id)
		}
		check(t, <-written)
		lacks(t, c.unasked(), `"id"`)
	}
}

func TestRepliesStillComeAfterTheInputEnds(t *testing.T) {
	m := newMortal(t)
	c := m.join()
	id := c.send("tools/call", toolCall("a__sleep", `"count":100`))
	check(t, c.in.Close())
	contains(t, c.reply(id), `"result"`)
	_, open := <-c.lines
	equal(t, open, false)
}

func TestAGatewayThatClosesAnswersFirst(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	clients := []*client{h.client(), h.bridge("", "")}
	for _, c := range clients {
		c.send("tools/call", toolCall("a__hang", ""))
	}
	journal.await(t, "call hang", 2)
	h.Close()
	for _, c := range clients {
		contains(t, c.reply("2"), "shutting down")
	}
	contains(t, clients[1].call("a__pid", ""), "cannot be reached")
	startAt(t, h.socket, "127.0.0.1:0").approve("a", fake())
	clients[1].text("a__pid", "")
}

func TestAnOlderBridgesOfferOfItsStdioIsDeclined(t *testing.T) {
	conn, err := ipc.Dial(t.Context(), start(t).socket)
	check(t, err)
	c := newClient(t, conn, conn)
	c.write(`{"jsonrpc":"2.0","method":"mcptray/bridge","params":{"lends":true}}` + "\n")
	c.next("mcptray/declined")
}
