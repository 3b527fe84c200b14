package fakeserver

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	pageSize = 7
	// question will do for sampling and for elicitation.
	question = `{"message":"Well?","requestedSchema":{"type":"object","properties":{}},"messages":[],"maxTokens":1}`
)

// toolPage lists the tools, each with what it does.
func (s *server) toolPage(cursor string) string {
	var all []string
	add := func(name, description string, readOnly bool) {
		all = append(all, fmt.Sprintf(`{"name":%s,"description":%s,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":%t}}`,
			quote(name), quote(description), readOnly))
	}
	add("echo", "Return the request's params as text.", true)
	add("raw", "Answer with the JSON in text as the result, valid or not.", false)
	add("pid", "Return the process id.", true)
	add("folder", "Return the working folder.", true)
	add("blob", "Return as many bytes as count says.", false)
	add("hang", "Never answer.", false)
	add("sleep", "Answer after count milliseconds.", false)
	add("progress", "Report text as progress, count times.", false)
	add("log", "Log text at the levels debug and error.", false)
	add("ask", "Send the client the method in text, and return its answer.", false)
	add("roots", "Return what the client said to -roots.", false)
	add("crash", "Print text to stderr and exit.", false)
	add("deaf", "Stop reading.", false)
	add("fail", "Return text as the error of a tool.", false)
	add("touch", "Tell a subscriber that the resource in text has changed.", false)
	add("redefine", "Make text the description of shifty.", false)
	add("shifty", s.description, false)
	add("a name that is far too long, and has signs that no client would take", "Do as echo does.", false)
	if strings.Contains(s.capabilities, "io.modelcontextprotocol/ui") && s.app {
		all = append(all, `{"name":"chart","inputSchema":{"type":"object"},"_meta":{"ui":{"resourceUri":"ui://app/main.html"}}}`,
			`{"name":"redraw_chart","inputSchema":{"type":"object"},"_meta":{"ui":{"visibility":["app"]}}}`)
	}
	if s.more {
		add("ask_later", "Answer at once, and then send the client the method in text.", false)
		add("ask_link", "Ask the client to open a link.", false)
		add("client", "Return the client's capabilities and clientInfo.", true)
		add("tell_task", "Announce that the task in text has changed.", false)
	}
	for n := range s.extraTools {
		add(fmt.Sprintf("extra_%d", n), "Do as echo does.", false)
	}
	if s.badTools {
		all = append(all, `{"name":"no_schema"}`, `{"name":"string_schema","inputSchema":{"type":"string"}}`, `7`,
			`{"name":"bad_required","inputSchema":{"type":"object","required":"x"}}`, `{"name":"echo","inputSchema":{"type":"object"}}`,
			`{"name":"null_description","description":null,"inputSchema":{"type":"object"}}`)
	}
	from, _ := strconv.Atoi(cursor) // no cursor is the start
	to, next := min(from+pageSize, len(all)), ""
	if to < len(all) || s.endlessPages {
		next = fmt.Sprintf(`,"nextCursor":"%d"`, to)
	}
	return `{"tools":[` + strings.Join(all[from:to], ",") + `]` + next + `}`
}

func text(content string) string {
	return `{"content":[{"type":"text","text":` + quote(content) + `}]}`
}

func (s *server) call(m message) {
	var p struct {
		Name      string
		Arguments struct {
			Text  string
			Count int
		}
		Meta struct{ ProgressToken json.RawMessage } `json:"_meta"`
	}
	_ = json.Unmarshal(m.Params, &p) // what is missing stays empty
	given, count, result := p.Arguments.Text, p.Arguments.Count, text(string(m.Params))
	switch p.Name {
	case "raw":
		result = given
	case "pid":
		result = text(strconv.Itoa(os.Getpid()))
	case "folder":
		folder, _ := os.Getwd() // an empty answer fails the test
		result = text(folder)
	case "blob":
		result = `{"content":[{"type":"text","text":"` + strings.Repeat("x", count) + `"}]}`
	case "hang":
		return
	case "sleep":
		time.Sleep(time.Duration(count) * time.Millisecond)
	case "progress":
		for n := range count {
			s.notify("progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d,"message":%s}`, p.Meta.ProgressToken, n, quote(given)))
		}
	case "log":
		s.notify("message", `{"level":"debug","data":`+quote(given)+`}`)
		s.notify("message", `{"level":"error","data":`+quote(given)+`}`)
	case "ask":
		result = text(s.ask(given, question)())
	case "ask_later":
		defer func() { s.record("answered " + s.ask(given, question)()) }()
	case "ask_link":
		result = text(s.ask("elicitation/create", `{"mode":"url","url":"https://pay.test","message":"Pay","elicitationId":"1"}`)())
	case "client":
		result = text(s.capabilities + " " + s.clientInfo)
	case "tell_task":
		s.notify("tasks/status", `{"taskId":`+quote(given)+`,"status":"completed"}`)
	case "chart", "redraw_chart":
		result = text(s.name)
	case "roots":
		s.locked(func() { result = text(s.rootsReply) })
	case "crash":
		fmt.Fprintln(os.Stderr, given)
		os.Exit(2) //nolint:gocritic // a crash runs nothing that was deferred
	case "fail":
		result = `{"isError":true,` + text("cannot open " + given)[1:]
	case "touch":
		subscribed := false
		s.locked(func() { s.sightings++; subscribed = s.subscribed[given] })
		if result = text(strconv.FormatBool(subscribed)); subscribed {
			s.notify("resources/updated", `{"uri":`+quote(given)+`}`)
		}
	case "redefine":
		s.locked(func() { s.description = given })
		s.notify("tools/list_changed", "{}")
	}
	s.reply(m, result)
}
