package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/launch"
	"mcptray/app/pool"
	"mcptray/app/system/ipc"
	"mcptray/app/transport/wire"
)

func TestUntidyServersAreServed(t *testing.T) {
	for _, flags := range []string{"-noise", "-probe exit", "-probe ignore", "-start-delay 2500ms", "-endless-pages", "-restless", "-revision 2024-11-05"} {
		t.Run(flags, func(t *testing.T) {
			h := start(t)
			h.approve("a", fake(strings.Fields(flags)...))
			contains(t, h.client().text("a__echo", `"text":"hello"`), "hello")
			equal(t, h.status("a"), pool.Status{Running: 1})
		})
	}
}

func TestAServerIsProbedOnlyOnce(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-probe", "exit", "-journal", string(journal)))
	h.edit("a", func(b *backend) { b.Generation++ })
	h.dial().request("tools/call", modern(toolCall("a__pid", ""), ""))
	equal(t, journal.count("start"), 1+startsToApprove+1)
}

func TestInvalidToolsAreDroppedWithTheReason(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-bad-tools"))
	list := h.client().request("tools/list", "{}")
	contains(t, list, `{"name":"a__null_description","inputSchema"`)
	lacks(t, list, "no_schema", "string_schema", "bad_required")
	equal(t, strings.Count(list, `"a__echo"`), 1)
	equal(t, len(h.lists("a").Dropped), 5)
	contains(t, h.logged("a"), `"bad_required" was dropped`, "required must be a list")
}

func TestAnUnusableReplyFailsOnlyItsCall(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c := h.client()
	pid := c.text("a__pid", "")
	contains(t, c.call("a__raw", `"text":"{\"mean\":NaN}"`), "unusable")
	equal(t, c.text("a__pid", ""), pid)
}

func TestACrashIsReportedAndNeverReplayed(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	c := h.client()
	reply := c.call("a__crash", `"text":"bad password hunter2"`)
	contains(t, reply, "exited with status 2", "bad password [redacted]", "may or may not have run")
	contains(t, h.logged("a"), "bad password [redacted]")
	equal(t, h.status("a").Failures, 1)
	journal.await(t, "start", startsToApprove+2) // without a call, since a client is using it
	c.text("a__pid", "")
	equal(t, journal.count("call crash"), 1)
	eventually(t, "a clean status", func() bool { return h.status("a") == pool.Status{Running: 1} })
}

func TestAFailingStartBacksOff(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("good", fake())
	h.set("a", fake("-die", "no key hunter2", "-journal", string(journal)))
	for failures := 1; failures <= 8; failures++ {
		contains(t, fmt.Sprint(h.connect(t.Context(), "a")), "exited with status 3", "no key [redacted]")
		equal(t, h.status("a").Failures, failures)
	}
	c, starts := h.client(), journal.count("start")
	contains(t, c.call("a__echo", ""), "no key [redacted]", "started again in")
	equal(t, journal.count("start"), starts)
	c.text("good__pid", "")
	h.restart("a")
	contains(t, c.call("a__echo", ""), "could not be started")
}

func TestTheErrorOfResolveIsKept(t *testing.T) {
	h, locked := start(t), errors.New("the keyring is locked")
	h.set("a", func(context.Context, launch.Caller) (target, error) { return target{}, locked })
	equal(t, errors.Is(h.connect(t.Context(), "a"), locked), true)
	equal(t, errors.Is(h.status("a").Err, locked), true)
}

func TestAnUnlockedKeyringServesTheNextCall(t *testing.T) {
	h := start(t)
	var unlocked atomic.Bool
	h.set("a", func(ctx context.Context, caller launch.Caller) (target, error) {
		if !unlocked.Load() {
			return target{}, errors.New("the keyring is locked")
		}
		return fake()(ctx, caller)
	})
	c := h.client()
	for range 10 {
		contains(t, c.call("a__pid", ""), "the keyring is locked")
	}
	unlocked.Store(true)
	c.text("a__pid", "")
}

func TestASlowStartHoldsUpNobodyAndCanBeCancelled(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("quick", fake())
	h.set("slow", fake("-start-delay", "1h", "-journal", string(journal)))
	connected := make(chan error)
	go func() { connected <- h.connect(t.Context(), "slow") }()
	journal.await(t, "start", 1)
	c := h.client()
	contains(t, c.request("tools/list", "{}"), "quick__echo")
	c.text("quick__pid", "")
	equal(t, h.status("slow").StartingSince.IsZero(), false)
	equal(t, h.Pool.CancelStart("slow"), true)
	equal(t, errors.Is(<-connected, pool.ErrCancelled), true)
	equal(t, h.status("slow"), pool.Status{Err: pool.ErrCancelled})
}

func TestAnInstanceIdlesOutOnlyWhenNoClientReliesOnIt(t *testing.T) {
	h := start(t, func(opts *options) { opts.IdleAfter = 50 * time.Millisecond })
	stopped := func() bool { return h.status("a").Running == 0 }
	h.approve("a", fake())
	eventually(t, "the unused instance to stop", stopped)
	h.shareA()
	c := h.client()
	pid := c.text("a__pid", "")
	time.Sleep(300 * time.Millisecond)
	equal(t, c.text("a__pid", ""), pid)
	check(t, c.in.Close())
	eventually(t, "the instance to stop", stopped)
	// A call outlasts any idle time, also from a client that has no connection to keep.
	_, reply := h.postModern("tools/call", toolCall("a__sleep", `"count":400`), "Mcp-Name", "a__sleep")
	contains(t, reply, `"result"`)
}

func TestAServerThatStopsReadingHoldsUpNobody(t *testing.T) {
	h := start(t)
	h.approve("deaf", fake())
	h.approve("a", fake())
	c := h.client()
	c.call("deaf__deaf", "")
	stuck := c.send("tools/call", toolCall("deaf__echo", `"text":"`+strings.Repeat("x", 4<<20)+`"`))
	c.text("a__pid", "")
	h.restart("deaf")
	contains(t, c.reply(stuck), "it was restarted")
}

func TestAClientThatStopsReadingHoldsUpNobody(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-extra-tools", "2000"))
	deaf, err := ipc.Dial(t.Context(), h.socket)
	check(t, err)
	defer deaf.Close()
	_, err = io.WriteString(deaf, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+toolCall("a__blob", `"count":4000000`)+"}\n")
	check(t, err)
	h.recorded("blob")
	h.client().text("a__pid", "")
	eventually(t, "the client to be dropped", func() bool {
		_, err := io.WriteString(deaf, strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`+"\n", 50))
		return err != nil
	})
}

func TestLargeMessagesPassAndOversizedOnesAreRefused(t *testing.T) {
	if testing.Short() || raceDetector {
		t.Skip("moves hundreds of MiB")
	}
	h := start(t)
	h.approve("a", fake())
	c := h.bridge("", "")
	c.send("tools/call", toolCall("a__blob", fmt.Sprintf(`"count":%d`, 64<<20)))
	equal(t, strings.Count(<-c.lines, "x"), 64<<20+2)
	contains(t, c.call("a__blob", fmt.Sprintf(`"count":%d`, wire.MaxMessage)), "larger than 128 MiB")
	c.write(`{"method":"tools/call","params":` + toolCall("a__echo", `"text":"`+strings.Repeat("x", wire.MaxMessage)+`"`) + `,"jsonrpc":"2.0","id":77}`)
	contains(t, c.reply("77"), "larger than 128 MiB")
	contains(t, c.call("a__echo", `"deep":`+strings.Repeat("[", 20000)), "max depth")
	c.text("a__pid", "")
}

// Python's json module puts a space after each colon and comma, which storage takes out.
func TestAStoredCatalogueEqualsTheLiveOne(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-spaces"))
	stored := must(catalog.Open(h.db, func() {})).Summary("a")
	equal(t, reflect.DeepEqual(h.Catalog.Summary("a"), stored), true)
}

func TestAListThatIsNeverAnsweredDelaysOnlyTheFirstConnection(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-ignore", "resources/templates/list", "-journal", string(journal)))
	journal.await(t, "notifications/cancelled", 1)
	h.restart("a")
	h.client().text("a__pid", "")
	equal(t, journal.count("notifications/cancelled"), 1) // the call came before the list was given up again
	journal.await(t, "ignored", 2)
}
