package gateway_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcptray/app/approval/consent"
	"mcptray/app/catalog"
	"mcptray/app/control"
)

// A guardedHost has one server, "a", whose tools that write wait for the user.
type guardedHost struct {
	*host
	desk    *consent.Desk
	journal journal
}

func startGuarded(t *testing.T, wait time.Duration) guardedHost {
	desk := &consent.Desk{Patience: wait, Attended: func() bool { return true }, Changed: func() {}}
	g := guardedHost{start(t, func(opts *options) { opts.AskUser = desk.Ask }), desk, newJournal(t)}
	g.approve("a", fake("-journal", string(g.journal)))
	g.edit("a", func(b *backend) { b.Ask = []string{control.AskWrites} })
	return g
}

func (g guardedHost) awaitWaiting(count int) (waiting []control.WaitingCall) {
	eventually(g.t, fmt.Sprint(count, " waiting calls"), func() bool {
		waiting = g.desk.Waiting()
		return len(waiting) == count
	})
	return waiting
}

func (g guardedHost) decide(decision control.Decision) control.WaitingCall {
	waiting := g.awaitWaiting(1)[0]
	check(g.t, g.desk.Answer(control.CallAnswer{ID: waiting.ID, Decision: decision}))
	return waiting
}

// waysToSleep calls the tool "sleep" of "a" as the client "editor" by each way that there is, and returns the reply.
func waysToSleep(h *host) map[string]func() string {
	merged, own := h.bridge("editor", ""), h.bridge("editor", "a")
	session := h.httpSession("?client=editor")
	return map[string]func() string{
		"merged":     func() string { return merged.call("a__sleep", `"count":1`) },
		"own server": func() string { return own.call("sleep", `"count":1`) },
		"search":     func() string { return merged.call("mcptray__call", `"name":"a__sleep","arguments":{"count":1}`) },
		"task": func() string {
			return merged.request("tools/call", `{"name":"a__sleep","arguments":{"count":1},"task":{"ttl":1000}}`)
		},
		"HTTP": func() string {
			_, body := h.do("POST", "?client=editor", request("tools/call", toolCall("a__sleep", `"count":1`)), session...)
			return body
		},
		"modern HTTP": func() string {
			body := request("tools/call", modern(toolCall("a__sleep", `"count":1`), ""))
			_, body = h.do("POST", "?client=editor", body, modernHeaders("tools/call", "Mcp-Name", "a__sleep")...)
			return body
		},
	}
}

func TestEveryWayToAGuardedToolAsksTheUser(t *testing.T) {
	g, ran := startGuarded(t, patience), 0
	for way, call := range waysToSleep(g.host) {
		t.Log(way)
		for decision, want := range map[control.Decision]string{control.RefuseCall: "the user refused", control.AllowOnce: `"result"`} {
			reply := make(chan string)
			go func() { reply <- call() }()
			g.awaitWaiting(1)
			equal(t, g.journal.count("call sleep"), ran)
			equal(t, g.InFlight()[0].Stage, control.AwaitsUser)
			shown := g.decide(decision)
			equal(t, shown.Client+" "+shown.Server+" "+shown.Tool+" "+shown.Arguments, "editor a sleep {\n  \"count\": 1\n}")
			if contains(t, <-reply, want); decision == control.AllowOnce {
				ran++
			}
			equal(t, g.journal.count("call sleep"), ran)
		}
	}
	own := g.bridge("editor", "a")
	contains(t, own.request("x/run", "{}"), "Method not found")
	contains(t, own.request("tools/call", `{"name":"sleep","arguments":{},"Arguments":{"count":9}}`), `"error"`)
	contains(t, own.call("sleep", `"text":"`+strings.Repeat("x", consent.MaxArguments)+`"`), "too long to show")
	equal(t, g.journal.count("call sleep"), ran)
}

func TestNoWayLeadsAReadOnlyClientToAToolThatWrites(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	for _, profile := range []catalog.Profile{{ReadOnly: true}, {Tools: map[string][]string{"a": {"!s*p"}}}} {
		h.limit("editor", profile)
		for _, call := range waysToSleep(h) {
			contains(t, call(), "Unknown tool")
		}
		contains(t, h.bridge("editor", "a").request("x/run", "{}"), "Method not found")
		contains(t, h.bridge("editor", "").text("a__echo", `"text":"hi"`), "hi")
	}
	equal(t, journal.count("call sleep")+journal.count("x/run"), 0)

	h.limit("editor", catalog.Profile{ReadOnly: true, Search: true})
	c := h.bridge("editor", "")
	lacks(t, c.request("tools/list", "{}"), `"name":"mcptray__call"`)
	found := c.text("mcptray__find_tools", `"query":"","server":"a"`)
	contains(t, found, "a__echo")
	lacks(t, found, "a__sleep")
}

func TestAnEntryReplacedInPlaceIsGuardedToo(t *testing.T) {
	g := startGuarded(t, patience)
	g.edit("a", func(b *backend) { b.OwnEntries = []string{"editor"} })
	c := g.bridge("editor", "a")
	id := c.send("tools/call", toolCall("sleep", ""))
	g.decide(control.RefuseCall)
	contains(t, c.reply(id), "the user refused")
	g.limit("editor", catalog.Profile{ReadOnly: true})
	contains(t, c.call("sleep", ""), "Unknown tool")
	equal(t, g.journal.count("call sleep"), 0)
}

func TestConsentForAConnectionCoversOneToolOfOneClient(t *testing.T) {
	g := startGuarded(t, patience)
	c, other := g.bridge("editor", ""), g.bridge("editor", "")
	first, second := c.send("tools/call", toolCall("a__sleep", "")), c.send("tools/call", toolCall("a__sleep", ""))
	check(t, g.desk.Answer(control.CallAnswer{ID: g.awaitWaiting(2)[0].ID, Decision: control.AllowForConnection}))
	contains(t, c.reply(first), `"result"`)
	contains(t, c.reply(second), `"result"`)
	contains(t, c.call("a__sleep", ""), `"result"`)

	refused := func(c *client, tool string) {
		id := c.send("tools/call", toolCall(tool, ""))
		g.decide(control.RefuseCall)
		contains(t, c.reply(id), "the user refused")
	}
	refused(c, "a__blob")
	refused(other, "a__sleep")
	g.remove("a")
	g.approve("a", fake())
	g.edit("a", func(b *backend) { b.Ask = []string{"sl*"} })
	refused(c, "a__sleep")
}

func TestClientsWithoutASessionAreAskedAboutEachTime(t *testing.T) {
	g := startGuarded(t, patience)
	call := waysToSleep(g.host)["modern HTTP"]
	for range 2 {
		reply := make(chan string)
		go func() { reply <- call() }()
		equal(t, g.decide(control.AllowForConnection).OnlyOnce, true)
		contains(t, <-reply, `"result"`)
	}
}

func TestAWaitingCallDoesNotOutliveItsClientOrItsPolicy(t *testing.T) {
	g := startGuarded(t, patience)
	c := g.client()
	id := c.send("tools/call", toolCall("a__sleep", ""))
	cancelled := g.awaitWaiting(1)[0]
	contains(t, c.text("a__echo", `"text":"meanwhile"`), "meanwhile")
	c.write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	g.awaitWaiting(0)
	contains(t, fmt.Sprint(g.desk.Answer(control.CallAnswer{ID: cancelled.ID, Decision: control.AllowOnce})), "waits no longer")

	id = c.send("tools/call", toolCall("a__sleep", ""))
	g.awaitWaiting(1)
	g.edit("a", func(b *backend) { b.ToolsOff = []string{"sleep"} })
	g.decide(control.AllowOnce)
	contains(t, c.reply(id), "switched it off")
	equal(t, g.journal.count("call sleep"), 0)
}

func TestACallThatNobodyAnswersIsRefused(t *testing.T) {
	g := startGuarded(t, 20*time.Millisecond)
	contains(t, g.client().call("a__sleep", ""), "did not allow this call within")
	equal(t, len(g.desk.Waiting())+g.journal.count("call sleep"), 0)
}

func TestOneClientCannotTakeAllRoomForQuestions(t *testing.T) {
	g := startGuarded(t, patience)
	c := g.client()
	for range 16 {
		c.send("tools/call", toolCall("a__sleep", ""))
	}
	g.awaitWaiting(16)
	contains(t, c.call("a__sleep", ""), "too many calls wait")
	g.client().send("tools/call", toolCall("a__sleep", ""))
	g.awaitWaiting(17)
}
