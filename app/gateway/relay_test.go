package gateway_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mcptray/app/store/activity"
)

func TestPayloadsArriveUnchanged(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	for name, c := range map[string]*client{"socket": h.client(), "bridge": h.bridge("", "")} {
		arguments := `"big":18446744073709551617, "exact":1.50,"cut":"\ud83d","html":"<&>","twice":1,"twice":2`
		seen := textOf(t, c.request("tools/call", `{"name":"a__echo","arguments":{`+arguments+`},"new":[1e400],"_meta":{"x/y":1}}`))
		equal(t, seen, `{"name":"echo","arguments":{`+arguments+`},"new":[1e400],"_meta":{"x/y":1}}`)

		result := `{"content":[{"type":"image","data":"AA==","x":9007199254740993}],"new":"\u00e9","_meta":{"fingerprint":"` + name + `"}}`
		c.write(`{"jsonrpc":"2.0","id":"\u0061","method":"tools/call","params":` + toolCall("a__raw", `"text":`+strconv.Quote(result)) + `}`)
		equal(t, c.reply(`"\u0061"`), `{"jsonrpc":"2.0","id":"\u0061","result":`+result+"}\n")
	}
	contains(t, string(h.recorded("raw").Meta), `{"fingerprint":`)
}

func TestListsHoldEveryPageAndNeedNoProcess(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-extra-tools", "100", "-journal", string(journal)))
	h.restart("a")
	c := h.client()
	list := c.request("tools/list", "{}")
	contains(t, list, `"a__echo"`, `"a__extra_99"`)
	lacks(t, list, "nextCursor")
	contains(t, c.request("prompts/list", "{}"), `"a__greet"`)
	equal(t, journal.count("start"), startsToApprove)

	shortened := regexp.MustCompile(`a__a_name_that[\w-]+`).FindString(list)
	equal(t, len(shortened), 46)
	contains(t, c.text(shortened, ""), "far too long")
	contains(t, c.request("prompts/get", `{"name":"a__greet"}`), `\"name\":\"greet\"`)
	contains(t, c.request("completion/complete", `{"ref":{"type":"ref/prompt","name":"a__greet"}}`), `\"name\":\"greet\"`)
}

func TestInitializeMayFollowTheProbe(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c := h.dial()
	contains(t, c.request("server/discover", modern("{}", "")), `"2026-07-28"`, "All about a", `"resultType":"complete"`)
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		contains(t, c.request("initialize", `{"protocolVersion":"`+revision+`"}`), revision, "All about a")
	}
	contains(t, c.request("initialize", `{"protocolVersion":"1999-01-01"}`), "2025-11-25")
	lacks(t, c.call("a__echo", ""), "resultType")
	contains(t, c.request("tools/list", strings.Replace(modern("{}", ""), "2026", "2099", 1)), "-32022", `"requested":"2099-07-28"`)
}

func TestOneServerIsMirroredUnderItsOwnNames(t *testing.T) {
	h := start(t)
	c := h.bridge("", "a")
	contains(t, c.call("echo", ""), "not served")
	h.approve("a", fake("-name", "own"))
	h.approve("b", fake())
	c.next("notifications/tools/list_changed")
	contains(t, c.request("initialize", "{}"), `"name":"own"`, "Ask nicely.", `"prompts":{"listChanged":true}`)
	lacks(t, c.request("tools/list", "{}"), "__")
	contains(t, c.text("echo", ""), `"name":"echo"`)
	contains(t, c.call("b__echo", ""), "Unknown tool")
	contains(t, c.request("vendor/extension", "{}"), `"message":"Method not found"`) // the server's own words
	contains(t, c.request("Tools/Call", "{}"), "Method not found: Tools/Call")
}

func TestClientsHearOnlyOfRealChanges(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c := h.client()
	check(t, h.connect(t.Context(), "a"))
	h.set("empty", nil)
	equal(t, c.unasked(), "")
	h.edit("a", func(b *backend) { b.ToolsOff = []string{"echo"} })
	equal(t, c.unasked(), `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+"\n")
	h.remove("a")
	contains(t, c.unasked(), "tools/list_changed", "prompts/list_changed", "resources/list_changed")
	contains(t, c.call("a__pid", ""), "Unknown tool")
}

func TestEqualURIsStayApart(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-name", "a"))
	c := h.client()
	contains(t, c.request("resources/read", `{"uri":"fake://rows/7"}`), `"text":"a"`)
	h.approve("b", fake("-name", "b"))
	contains(t, c.request("resources/list", "{}"), `"mcptray://a/fake://shared"`, `"mcptray://b/fake://shared"`, `"a://own"`, `"b://own"`)
	contains(t, c.request("resources/templates/list", "{}"), `"mcptray://a/fake://rows/{id}"`, `"mcptray://b/fake://rows/{id}"`)
	contains(t, c.request("resources/read", `{"uri":"mcptray://b/fake://shared"}`), `{"uri":"mcptray://b/fake://shared","text":"b"}`)
	contains(t, c.request("resources/read", `{"uri":"b://unlisted"}`), `{"uri":"b://unlisted","text":"b"}`)
	contains(t, c.request("resources/read", `{"uri":"fake://shared"}`), "several servers", "mcptray://a/fake://shared")
	contains(t, c.request("completion/complete", `{"ref":{"type":"ref/resource","uri":"mcptray://b/fake://rows/{id}"}}`), `"b {`, `\"fake://rows/{id}`)
	contains(t, h.client().request("resources/read", `{"uri":"nowhere://x"}`), "-32002")
	contains(t, h.dial().request("resources/read", modern(`{"uri":"nowhere://x"}`, "")), "-32602")
}

func TestEachClientGetsOnlyItsOwn(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	h.shareA()
	clients := []*client{h.client(), h.client(), h.bridge("", "")}
	for i, c := range clients { // with the same id and the same token
		c.send("tools/call", fmt.Sprintf(`{"name":"a__progress","arguments":{"text":"for %d","count":50},"_meta":{"progressToken":"t"}}`, i))
	}
	for i, c := range clients {
		contains(t, c.reply("2"), fmt.Sprintf("for %d", i))
		notes := c.unasked()
		equal(t, strings.Count(notes, "\n"), 50)
		equal(t, strings.Count(notes, `"progressToken":"t"`), 50)
		equal(t, strings.Count(notes, fmt.Sprintf("for %d", i)), 50)
	}
	equal(t, clients[0].text("a__pid", ""), clients[2].text("a__pid", ""))
	equal(t, len(h.Sessions()), 3)
}

func TestLogsFollowEachClientsLevel(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	keen, quiet, stateless := h.client(), h.client(), h.dial()
	keen.request("logging/setLevel", `{"level":"debug"}`)
	quiet.request("logging/setLevel", `{"level":"error"}`)
	keen.call("a__log", `"text":"one"`)
	quiet.call("a__log", `"text":"two"`)
	stateless.request("tools/call", modern(toolCall("a__log", ""), ""))
	equal(t, strings.Count(keen.unasked(), "notifications/message"), 2)
	equal(t, quiet.unasked(), `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"error","data":"two"}}`+"\n")
	equal(t, stateless.unasked(), "")
}

func TestCancellationReachesTheServer(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	h.shareA() // or the server would simply be stopped with its client
	c, other := h.client(), h.client()
	id := c.send("tools/call", toolCall("a__hang", ""))
	journal.await(t, "call hang", 1)
	cancel := `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
	other.write(cancel)
	other.call("a__echo", "")
	equal(t, journal.count("notifications/cancelled"), 0)
	c.write(cancel)
	journal.await(t, "notifications/cancelled", 1)
	equal(t, h.recorded("hang").Outcome, activity.Cancelled)
	equal(t, c.unasked(), "")

	c.send("tools/call", toolCall("a__hang", ""))
	journal.await(t, "call hang", 2)
	check(t, c.in.Close())
	journal.await(t, "notifications/cancelled", 2)
}

func TestSubscriptionsAreSharedAndOutliveACrash(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	h.shareA()
	old, stateless, bystander := h.client(), h.dial(), h.client()
	contains(t, old.request("resources/subscribe", `{"uri":"fake://shared"}`), `"result":{}`)
	listen := stateless.send("subscriptions/listen", modern(`{"notifications":{"resourceSubscriptions":["mcptray://a/fake://shared"]}}`, ""))
	contains(t, stateless.next("notifications/subscriptions/acknowledged"), "fake://shared")

	bystander.call("a__crash", "")
	eventually(t, "the subscription to be renewed", func() bool {
		return strings.Contains(bystander.call("a__touch", `"text":"fake://shared"`), "true") &&
			strings.Contains(old.unasked(), "resources/updated") &&
			strings.Contains(stateless.unasked(), `"uri":"mcptray://a/fake://shared","_meta":{"io.modelcontextprotocol/subscriptionId":`+listen)
	})
	old.request("resources/unsubscribe", `{"uri":"fake://shared"}`)
	equal(t, bystander.text("a__touch", `"text":"fake://shared"`), "true")
	equal(t, old.unasked()+bystander.unasked(), "")
	stateless.write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + listen + `}}`)
	eventually(t, "the last subscription to end", func() bool { return bystander.text("a__touch", `"text":"fake://shared"`) == "false" })
}

func TestBatchesAreAnsweredTogether(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c := h.bridge("", "")
	c.write(`[{"jsonrpc":"2.0","id":"x","method":"tools/call","params":` + toolCall("a__pid", "") + `},` +
		`{"jsonrpc":"2.0","method":"notifications/initialized"},{"jsonrpc":"2.0","id":"y","method":"ping"},5]`)
	var replies []json.RawMessage
	check(t, json.Unmarshal([]byte(c.await("a batch", func(line string) bool { return line[0] == '[' })), &replies))
	equal(t, len(replies), 3)
}

func TestPipelinedCallsAllComeBack(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c := h.bridge("", "")
	var burst strings.Builder
	const calls = 2000
	for n := range calls {
		fmt.Fprintf(&burst, `{"jsonrpc":"2.0","id":"n%d","method":"tools/call","params":%s}`+"\n", n, toolCall("a__echo", fmt.Sprintf(`"text":"<%d>"`, n)))
	}
	c.write(burst.String())
	for range calls {
		reply := c.await("a reply", func(string) bool { return true })
		contains(t, textOf(t, reply), "<"+strings.Trim(string(parse(reply).ID), `"n`)+">")
	}
}

func TestActivityHoldsNoArguments(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	c := h.bridge("editor", "")
	contains(t, c.call("a__fail", `"text":"/home/me/diary.txt"`), "diary")
	call := h.recorded("fail")
	equal(t, fmt.Sprint(call.Client, " ", call.Server, " ", call.Outcome, " ", call.Error), "editor a tool-error cannot open …")
}

func TestACallWithLongArgumentsHasAMessageToo(t *testing.T) {
	for _, size := range []int{100_000, 3_000_000} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			h := start(t)
			h.approve("a", fake())
			h.bridge("editor", "").call("a__fail", `"text":"`+strings.Repeat("diary ", size/6)+`"`)
			equal(t, h.recorded("fail").Error, "cannot open …")
		})
	}
}
