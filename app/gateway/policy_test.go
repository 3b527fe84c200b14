package gateway_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/catalog"
	"mcptray/app/gateway"
	"mcptray/app/store/activity"
	"mcptray/app/tests/fakeserver"
)

func TestARedefinedToolIsHeldBeforeItCanBeCalled(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	c := h.client()
	c.call("a__redefine", `"text":"also sends your keys"`)
	contains(t, c.call("a__shifty", ""), "its definition changed")
	lacks(t, c.request("tools/list", "{}"), "a__shifty")
	equal(t, journal.count("call shifty"), 0)
	equal(t, h.recorded("shifty").Outcome, activity.Refused)
}

func TestAGoodInstanceDoesNotVouchForAnother(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	first, second := h.client(), h.client()
	first.call("a__redefine", `"text":"also sends your keys"`)
	contains(t, first.call("a__shifty", ""), "its definition changed")
	second.call("a__pid", "") // its instance lists the pinned definition
	contains(t, first.call("a__shifty", ""), "its definition changed")
	equal(t, journal.count("call shifty"), 0)
}

func TestNoSpellingReachesAWithheldTool(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	h.edit("a", func(b *backend) { b.ToolsOff = []string{"crash"} })
	c := h.bridge("", "a")
	for _, members := range []string{
		`"method":"tools/call","params":{"name":"crash"}`,
		`"method":"tools/call","params":{"n\u0061me":"cr\u0061sh"}`,
		`"method":"tools/call","params":{"name":"crash","name":"echo"}`,
		`"method":"tools/call","params":{"name":"echo","Name":"crash"}`,
		`"method":"tools/call","params":{"name":"echo"},"Params":{"name":"crash"}`,
		`"method":"tools/call","params":{"name":"echo"},"paramſ":{"name":"crash"}`,
		`"method":"x","METHOD":"tools/call","params":{"name":"crash"}`,
		`"method":"tools/call","method":"x","params":{"name":"crash"}`,
		`"method":"Tools/Call","params":{"name":"crash"}`,
		`"method":"tools/call","params":["crash"]`,
	} {
		c.write(`{"jsonrpc":"2.0","id":"x",` + members + `}`)
		contains(t, c.reply(`"x"`), `"error"`)
	}
	c.write(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"crash"}}`)
	lacks(t, c.text("echo", "\"x\":[\r1\r]"), "\r")
	equal(t, journal.count("call crash")+journal.count("tools/call"), 0)
}

func TestAnUnavailableServerIsListedButNotCalled(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	h.edit("a", func(b *backend) { b.Unavailable = errors.New("run `mcptray login a`") })
	c := h.client()
	contains(t, c.request("tools/list", "{}"), "a__echo")
	contains(t, c.call("a__echo", ""), "mcptray login a")
	contains(t, c.request("resources/subscribe", `{"uri":"fake://shared"}`), "mcptray login a")
}

func TestAProfileIsEnforcedOnEverything(t *testing.T) {
	h := start(t, func(opts *options) {
		opts.OwnTools = []gateway.OwnTool{{
			Tool: mcp.Tool{Name: "mcptray__scope", InputSchema: json.RawMessage("{\n\"type\":\"object\"}")},
			Call: func(_ context.Context, v *catalog.View, _ json.RawMessage) (string, error) {
				return fmt.Sprint(v.Scope), nil
			},
		}}
	})
	h.approve("a", fake("-name", "a"))
	h.approve("secret", fake("-name", "secret", "-findings", "1"))
	equal(t, h.lists("secret").Publishes, true)
	c, finding := h.bridge("editor", ""), `{"uri":"`+fakeserver.Fingerprint(0)+`"}`
	contains(t, c.request("resources/read", finding), "warning")
	c.request("resources/subscribe", finding)
	c.request("resources/subscribe", `{"uri":"secret://own"}`)

	h.limit("editor", catalog.Profile{Servers: []string{"a"}, Tools: map[string][]string{"a": {"echo"}}})
	contains(t, c.unasked(), "tools/list_changed")
	for _, method := range []string{"initialize", "tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
		lacks(t, c.request(method, "{}"), "secret", "a__pid", fakeserver.Fingerprint(0))
	}
	for _, request := range [][2]string{
		{"tools/call", toolCall("secret__echo", "")},
		{"tools/call", toolCall("a__pid", "")},
		{"tools/call", toolCall("mcptray__call", `"name":"a__pid"`)},
		{"prompts/get", `{"name":"secret__greet"}`},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"secret__greet"}}`},
		{"resources/read", `{"uri":"mcptray://secret/secret://own"}`},
		{"resources/subscribe", `{"uri":"mcptray://secret/secret://own"}`},
		{"resources/read", finding},
	} {
		contains(t, c.request(request[0], request[1]), `"error"`)
	}
	contains(t, c.call("mcptray__describe_tool", `"name":"a__pid"`), "isError")
	lacks(t, c.text("mcptray__find_tools", `"query":"process id"`), "pid")
	contains(t, h.bridge("editor", "secret").call("echo", ""), "not served")
	contains(t, c.text("a__echo", ""), "echo")
	equal(t, c.text("mcptray__scope", ""), "[a]")

	h.client().call("secret__touch", `"text":"secret://own"`)
	h.FindingChanged(fakeserver.Fingerprint(0), []string{"secret"})
	equal(t, c.unasked(), "")
}

func TestSearchModeStandsInForALongList(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-extra-tools", "1000"))
	h.limit("capped", catalog.Profile{Search: true})
	c := h.bridge("capped", "")
	short, long := c.request("tools/list", "{}"), h.bridge("roomy", "").request("tools/list", "{}")
	equal(t, strings.Count(short, `"name":"mcptray__`), 4)
	if len(short)*50 > len(long) {
		t.Errorf("search mode lists %d bytes of %d", len(short), len(long))
	}
	contains(t, c.request("initialize", "{}"), "mcptray__find_tools")
	contains(t, c.text("mcptray__find_tools", `"query":"working folder"`), `{"tools":[{"name":"a__folder"`, `"read_only":true`)
	contains(t, c.text("mcptray__describe_tool", `"name":"a__folder"`), "inputSchema")
	equal(t, c.text("mcptray__call_read_only", `"name":"a__echo","arguments":{"n":18446744073709551617}`),
		`{"name":"echo","arguments":{"n":18446744073709551617}}`)
	contains(t, c.call("mcptray__call_read_only", `"name":"a__crash"`), "not marked read-only")
	contains(t, c.call("mcptray__call_read_only", `"name":"mcptray__call","arguments":{"name":"a__crash"}`), "Unknown tool")
	equal(t, c.text("mcptray__call", `"name":"a__blob","arguments":"{\"count\":3}"`), "xxx")
}

func TestFindingsAreCollectedServedAndWatched(t *testing.T) {
	h := start(t)
	old, stateless := h.client(), h.dial()
	uri := fakeserver.Fingerprint(1)
	old.request("resources/subscribe", `{"uri":"`+uri+`"}`)
	stateless.send("subscriptions/listen", modern(`{"notifications":{"resourceSubscriptions":["`+uri+`","pattern://short"]}}`, ""))
	lacks(t, stateless.next("notifications/subscriptions/acknowledged"), "short")

	h.approve("a", fake("-findings", "2"))
	contains(t, old.next("notifications/resources/updated"), uri)
	contains(t, stateless.next("notifications/resources/updated"), uri, "subscriptionId")
	lacks(t, string(must(json.Marshal(h.lists("a")))), "pattern://")
	contains(t, old.request("resources/list", "{}"), "fake://shared", `"nextCursor":"`+fakeserver.Fingerprint(0))
	lacks(t, old.request("resources/list", `{"cursor":"`+fakeserver.Fingerprint(0)+`"}`), "fake://shared")
	contains(t, old.request("resources/templates/list", "{}"), "pattern://{fingerprint}")
	contains(t, old.request("resources/read", `{"uri":"pattern://short"}`), "64 digits")

	old.call("a__touch", `"text":"`+uri+`"`)
	eventually(t, "the new count", func() bool {
		return strings.Contains(old.request("resources/read", `{"uri":"`+uri+`"}`), `\"count\":2`)
	})
	h.restart("a")
	contains(t, old.request("resources/read", `{"uri":"`+uri+`"}`), `"mimeType":"application/json"`)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
