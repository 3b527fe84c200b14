//go:build linux

package field

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"mcptray/app/control"
)

// rewritten answers each request with what change makes of the plain reply.
func rewritten(contentType string, change func(e *exchange, reply string) string) quirk {
	return func(e *exchange) bool {
		return e.ID != nil && e.answer(200, change(e, e.plainReply()), "Content-Type", contentType)
	}
}

func withID(spelling string) quirk {
	return rewritten("application/json", func(e *exchange, reply string) string {
		return strings.Replace(reply, `"id":`+string(e.ID), `"id":`+spelling, 1)
	})
}

func TestRepliesAsTheyAreWritten(t *testing.T) {
	const stream = "text/event-stream"
	eachSite(t, map[string]quirk{
		// https://github.com/yurineko73/Godot-MCP-Native/pull/16
		"id-as-float": withID("$ID.0"),
		// https://github.com/cognizant-ai-lab/neuro-san/pull/526
		"id-as-string": withID(`"$ID"`),
		// https://github.com/envoyproxy/ai-gateway/issues/2219
		"empty-first-event": framed(stream, "id: 0\ndata:\n\nid: 1\ndata: %s\n\n"),
		// https://github.com/envoyproxy/ai-gateway/issues/1398
		"crlf": framed(stream, "event: message\r\ndata: %s\r\n\r\n"),
		// https://github.com/stacklok/toolhive/issues/5655
		"nameless-event": framed(stream, "data: %s\n\n"),
		// https://github.com/profullstack/sh1pt/issues/705
		"several-lines": rewritten(stream, func(_ *exchange, reply string) string {
			return "data: " + strings.Replace(reply, ",", ",\ndata: ", 1) + "\n\n"
		}),
		"no-blank-line":   framed(stream, "event: message\ndata: %s\n"),
		"no-line-end":     framed(stream, "data: %s"),
		"byte-order-mark": framed("application/json", "\ufeff%s"),
	}, worksTwice)
}

func TestAReplyThatIsCutShortOrMisaddressedFailsItsCall(t *testing.T) {
	complaints := map[string]string{"cut-short": "may or may not have run", "other-id": "another request's id"}
	eachSite(t, map[string]quirk{
		"cut-short": on("tools/call", 200, `data: {"jsonrpc":"2.0","id":$ID,"result":{"content":[`, "Content-Type", "text/event-stream"),
		// https://github.com/Neural-Harmonics/vcv-rack-plugin-mcp-server/pull/21
		"other-id": on("tools/call", 200, `{"jsonrpc":"2.0","id":4711,"result":{"content":[]}}`),
	}, func(t *testing.T, s *site, c *client, id string) {
		says(t, c.call(id), complaints[id])
		equal(t, "calls", s.calls.Load(), 1)
	})
}

// sessionless is a site that keeps no sessions.
func sessionless(rest quirk) quirk {
	return func(e *exchange) bool {
		e.ResponseWriter.Header().Del("Mcp-Session-Id")
		return rest(e)
	}
}

// oneAtATime lets an open stream hold up every other request.
func oneAtATime() quirk {
	turn := make(chan struct{}, 1)
	return sessionless(func(e *exchange) bool {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-e.Context().Done():
			return true
		}
		return e.Request.Method == http.MethodGet && e.stream("", nil)
	})
}

// streamsWhateverTheMethod is the older transport, with a POST taken for a GET.
func streamsWhateverTheMethod() quirk {
	older := oldTransport("/message")
	return func(e *exchange) bool {
		if e.Request.Method == http.MethodPost && e.URL.Path == "/mcp" {
			return e.stream("event: endpoint\ndata: /message\n\n", nil)
		}
		return older(e)
	}
}

// namesItsSessionLate gives the session's id in its answer to the first notification, and then demands it.
func namesItsSessionLate(e *exchange) bool {
	e.ResponseWriter.Header().Del("Mcp-Session-Id")
	switch {
	case e.is("notifications/initialized"):
		return e.answer(202, "", "Mcp-Session-Id", "late")
	case e.ID == nil || e.is("initialize"):
		return false
	case e.Request.Header.Get("Mcp-Session-Id") != "late":
		return e.answer(400, "no session")
	}
	return e.answer(200, e.plainReply())
}

func TestTransportsAsTheyAreBuilt(t *testing.T) {
	eachSite(t, map[string]quirk{
		// https://github.com/aplaceforallmystuff/mcp-arr/pull/22 and https://github.com/modelcontextprotocol/inspector/issues/2187
		"one-at-a-time": oneAtATime(),
		// https://github.com/quarkiverse/quarkus-mcp-server/issues/317
		"stream-for-post": streamsWhateverTheMethod(),
		// https://github.com/SidPad03/unified-mcp-gateway/issues/12
		"older-transport": oldTransport("/message?session_id=1"),
		// https://github.com/labring/FastGPT/issues/7047
		"post-only": sessionless(on("GET", 405, "")),
		// https://github.com/punkpeye/mcp-remote/issues/223
		"strict-about-accept": func(e *exchange) bool {
			return e.Request.Header.Get("Accept") != "application/json, text/event-stream" && e.answer(406, "")
		},
		"refuses-the-revision-it-chose": func(e *exchange) bool {
			return e.Request.Header.Get("Mcp-Protocol-Version") >= "2025-11-25" && e.answer(400, "Unsupported protocol version")
		},
		"late-session": namesItsSessionLate,
	}, worksTwice)
}

// https://github.com/sparfenyuk/mcp-proxy/issues/69
func TestAServerThatHasLeftTheOlderTransport(t *testing.T) {
	t.Parallel()
	owner := newUser(t)
	for id, quirk := range map[string]quirk{
		"no-stream":     nil,
		"silent-stream": func(e *exchange) bool { return e.Request.Method == http.MethodGet && e.stream("", nil) },
	} {
		t.Run(id, func(t *testing.T) {
			u, s := owner.in(t), &site{quirk: quirk}
			u.describe(id, "- **URL**: "+serve(t, s).URL+"/mcp\n- **Transport**: sse")
			u.run("approve", id, "--yes")
			worksTwice(t, s, u.connect(), id)
		})
	}
}

// dropsConnections hangs up on the first request with each method, of those that follow another on a connection.
func dropsConnections() quirk {
	var used, dropped sync.Map
	return func(e *exchange) bool {
		if _, reused := used.LoadOrStore(e.RemoteAddr, true); !reused || e.ID == nil {
			return false
		}
		if _, again := dropped.LoadOrStore(e.message.Method, true); again {
			return false
		}
		panic(http.ErrAbortHandler)
	}
}

func TestAConnectionThatClosesAsItIsUsedRepeatsNoCall(t *testing.T) {
	eachSite(t, map[string]quirk{"drops": dropsConnections()}, func(t *testing.T, s *site, c *client, id string) {
		equal(t, "state", c.server(id).State, control.Ready)
		var calls int32
		eventually(t, "a call on a connection that was used before", func() bool {
			calls++
			return strings.Contains(c.call(id), "may or may not have run")
		})
		equal(t, "calls", s.calls.Load(), calls)
		says(t, c.call(id), done)
	})
}
