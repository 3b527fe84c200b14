package gateway_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"testing"
)

const (
	showsApps = `"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}`
	hasTasks  = `"extensions":{"io.modelcontextprotocol/tasks":{}}`
)

func (h *host) appHost() *client {
	c := h.dial()
	c.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{`+showsApps+`}}`)
	return c
}

func TestAnAppIsListedOnlyToAClientThatCanShowIt(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-app", "-name", "a", "-journal", string(journal)))
	starts, c := journal.count("start"), h.appHost()
	contains(t, c.request("tools/list", "{}"), "a__chart", "a__redraw_chart", `"ui://app/main.html"`)
	lacks(t, h.client("sampling").request("tools/list", "{}"), "chart")
	equal(t, journal.count("start"), starts)

	contains(t, c.request("resources/read", `{"uri":"ui://app/main.html"}`), `"text":"a"`)
	contains(t, c.request("resources/read", `{"uri":"ui://app/unlisted.css"}`), `"text":"a"`)
	equal(t, c.text("redraw_chart", ""), "a")
	contains(t, h.client().call("redraw_chart", ""), "Unknown tool")

	found := c.text("mcptray__find_tools", `"query":"chart"`)
	contains(t, found, "a__chart")
	lacks(t, found, "redraw")
	contains(t, c.call("mcptray__describe_tool", `"name":"a__redraw_chart"`), "isError")
	contains(t, c.call("mcptray__call", `"name":"a__redraw_chart"`), "Unknown tool")
	equal(t, len(h.Catalog.Summary("a").Held), 0)
}

func TestTwoAppsAtOneURIStayApart(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-app", "-name", "a"))
	h.approve("b", fake("-app", "-name", "b"))
	c := h.appHost()
	contains(t, c.request("tools/list", "{}"), `"ui://mcptray/a/app/main.html"`, `"ui://mcptray/b/app/main.html"`)
	contains(t, c.request("resources/read", `{"uri":"ui://mcptray/b/app/main.html"}`), `{"uri":"ui://mcptray/b/app/main.html","text":"b"}`)
	equal(t, c.text("redraw_chart", ""), "b")
	c.call("a__chart", "")
	contains(t, c.request("resources/read", `{"uri":"ui://app/main.html"}`), `"text":"a"`)
	contains(t, c.call("redraw_chart", ""), "a__redraw_chart, b__redraw_chart")
}

// startTask has a fake server begin the task t1, and returns the id that the client is given.
func (c *client) startTask(server string) string {
	var result struct{ Task struct{ TaskID string } }
	check(c.t, json.Unmarshal(parse(c.call(server+"__raw", `"text":"{\"task\":{\"taskId\":\"t1\"}}"`)).Result, &result))
	return strconv.Quote(result.Task.TaskID)
}

func TestTwoServersMayGiveOneTaskID(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-name", "a", "-tasks"))
	h.approve("b", fake("-name", "b", "-tasks", "-more"))
	c := h.client()
	first, second := c.startTask("a"), c.startTask("b")
	contains(t, c.request("tasks/get", `{"taskId":`+first+`}`), `"taskId":`+first, `"statusMessage":"a `)
	contains(t, c.request("tasks/get", `{"taskId":`+second+`}`), `"taskId":`+second, `"statusMessage":"b `)
	c.call("b__tell_task", `"text":"t1"`)
	contains(t, c.next("notifications/tasks/status"), `"taskId":`+second)
	contains(t, h.client().request("tasks/get", `{"taskId":`+first+`}`), "Unknown task")
}

func TestATaskOutlastsAReconnect(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-name", "a", "-tasks"))
	c := h.client()
	task, pid := c.startTask("a"), c.text("a__pid", "")
	check(t, c.in.Close())
	eventually(t, "the client to be gone", func() bool { return len(h.Sessions()) == 0 })
	lacks(t, h.bridge("another", "").request("tasks/get", `{"taskId":`+task+`}`), "a "+pid)
	back := h.client()
	contains(t, back.request("tasks/get", `{"taskId":`+task+`}`), `"a `+pid+`"`)
	equal(t, back.text("a__pid", ""), pid)
}

func TestAModernClientListensForItsTasks(t *testing.T) {
	h := start(t)
	h.approve("a", fake("-tasks", "-more"))
	c := h.dial()
	contains(t, c.request("server/discover", modern("{}", hasTasks)), `"io.modelcontextprotocol/tasks":{}`)
	c.request("tools/call", modern(toolCall("a__raw", `"text":"{\"resultType\":\"task\",\"taskId\":\"t1\"}"`), hasTasks))
	const filter = `{"notifications":{"taskIds":["t1"]}}`
	contains(t, c.request("subscriptions/listen", modern(filter, "")), "-32021")
	listen := c.send("subscriptions/listen", modern(filter, hasTasks))
	contains(t, c.next("notifications/subscriptions/acknowledged"), `"taskIds":["t1"]`)
	c.request("tools/call", modern(toolCall("a__tell_task", `"text":"t1"`), hasTasks))
	contains(t, c.next("notifications/tasks"), `"taskId":"t1"`, fmt.Sprintf(`subscriptionId":%s`, listen))
}
