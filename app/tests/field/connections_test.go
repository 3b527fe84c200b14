//go:build linux

package field

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/andybalholm/brotli"

	"mcptray/app/control"
)

// eachSite runs a test for each quirk, as a server named after the case, all behind one gateway.
func eachSite(t *testing.T, quirks map[string]quirk, test func(*testing.T, *site, *client, string)) {
	t.Parallel()
	owner := newUser(t)
	for id, quirk := range quirks {
		t.Run(id, func(t *testing.T) {
			u, s := owner.in(t), &site{quirk: quirk}
			u.approveURL(id, serve(t, s).URL+"/mcp")
			test(t, s, u.connect(), id)
		})
	}
}

func worksTwice(t *testing.T, _ *site, c *client, id string) {
	says(t, c.call(id), done)
	says(t, c.call(id), done)
	equal(t, "state", c.server(id).State, control.Ready)
}

func on(method string, status int, body string, header ...string) quirk {
	return func(e *exchange) bool {
		return (e.is(method) || e.Request.Method == method) && e.answer(status, body, header...)
	}
}

func refusesCapability(name string, status int, body string) quirk {
	return func(e *exchange) bool {
		return bytes.Contains(e.Params.Capabilities, []byte(`"`+name+`"`)) && e.answer(status, body)
	}
}

func onlyRevision(revision string, status int, body string) quirk {
	return func(e *exchange) bool {
		return e.is("initialize") && e.Params.ProtocolVersion != revision && e.answer(status, body)
	}
}

func TestRefusedHandshakeFallsBack(t *testing.T) {
	eachSite(t, map[string]quirk{
		// https://github.com/jenkinsci/mcp-server-plugin/issues/184
		"sampling-tools": refusesCapability("tools", 400, `{"jsonRpcError":{"code":-32600,"message":"Unrecognized field \"tools\""}}`),
		// https://github.com/fortify/fcli/issues/896
		"elicitation-form": refusesCapability("form", 200, failure("$ID", -32603, `Unrecognized field "form"`)),
		// https://github.com/reshaprio/reshapr/issues/73
		"elicitation":    refusesCapability("elicitation", 500, "Internal Server Error"),
		"any-capability": refusesCapability("roots", 422, ""),
		// https://github.com/xpzouying/xiaohongshu-mcp/issues/697
		"revision-in-text": onlyRevision("2025-06-18", 400, "Bad Request: Unsupported protocol version (supported versions: 2025-06-18)"),
		// https://github.com/Graylog2/graylog2-server/issues/24701
		"revision-in-error":    onlyRevision("2025-03-26", 400, failure("$ID", -32602, "Invalid protocol version")),
		"revision-unexplained": onlyRevision("2024-11-05", 200, failure("$ID", -32602, "Invalid params")),
		// https://github.com/modelcontextprotocol/csharp-sdk/issues/1799
		"probe-in-another-envelope": on("server/discover", 400, `{"error":{"code":"invalid_payload","message":"Unknown method"}}`),
		// https://github.com/modelcontextprotocol/csharp-sdk/issues/1765
		"probe-as-lost-session": on("server/discover", 404, "Invalid session ID"),
	}, worksTwice)
}

func TestHabitsOfLocalServers(t *testing.T) {
	t.Parallel()
	owner := newUser(t)
	for _, habit := range []string{
		"picky", // https://github.com/modelcontextprotocol/java-sdk/issues/30
		"picky-and-exits",
		"picky-with-no-id", // https://github.com/helidon-io/helidon-mcp/issues/65
		"exits-on-probe",   // https://github.com/github/copilot-cli/issues/4809
		"latin1",           // https://github.com/DeusData/codebase-memory-mcp/issues/511
		"ignores-probe",    // https://github.com/MayDay-wpf/snow-app/pull/56
		"logs-first",       // https://github.com/modelcontextprotocol/python-sdk/issues/192
		"waits-for-roots",  // https://github.com/ChromeDevTools/chrome-devtools-mcp/issues/2476
		"strict-order",     // https://github.com/modelcontextprotocol/rust-sdk/issues/704
		"float-ids",
	} {
		t.Run(habit, func(t *testing.T) {
			u := owner.in(t)
			u.approveLocal(habit)
			reply := u.connect().call(habit)
			says(t, reply, done)
			equal(t, "valid UTF-8", utf8.ValidString(reply), true)
		})
	}
}

func whenLost(status int, body string, header ...string) quirk {
	return func(e *exchange) bool { return e.lost && e.answer(status, body, header...) }
}

func TestLostSessionIsReplaced(t *testing.T) {
	eachSite(t, map[string]quirk{
		"as-specified":    nil,
		"gone":            whenLost(410, ""),
		"not-initialized": whenLost(400, failure("null", -32000, "Bad Request: Server not initialized")),
		"unauthorized":    whenLost(401, "Unauthorized: Session not found"),
		"in-other-words":  whenLost(400, failure("$ID", -32000, "会话不存在")),
		"in-a-stream":     whenLost(200, "data: "+failure("$ID", -32000, "Session expired")+"\n\n", "Content-Type", "text/event-stream"),
		// https://github.com/DAWNCR0W/affine-mcp-server/issues/301
		"bad-request": whenLost(400, failure("null", -32000, "Bad Request: No valid session ID or not an initialize request")),
		// https://github.com/onyx-dot-app/agent-wiki/pull/158
		"status-200": whenLost(200, failure("$ID", -32600, "missing or invalid Mcp-Session-Id")),
		// https://github.com/joshrotenberg/tower-mcp/pull/65
		"own-code": whenLost(200, failure("$ID", -32005, "Not found")),
		// https://github.com/markmhendrickson/neotoma/pull/1926
		"unavailable": whenLost(503, failure("null", -32001, "Service Unavailable: MCP session is unknown")),
		// https://github.com/helidon-io/helidon-mcp/pull/152
		"empty-reply": whenLost(404, `{"jsonrpc":"2.0","id":$ID}`),
		// https://github.com/punkpeye/mcp-proxy/issues/108
		"blames-the-token": whenLost(401, "", "WWW-Authenticate", `Bearer error="invalid_token"`),
		// https://github.com/punkpeye/fastmcp/issues/121
		"wrapped-by-a-proxy": whenLost(500, `{"error":"Error POSTing to endpoint (HTTP 400): No valid session ID provided"}`),
	}, func(t *testing.T, s *site, c *client, id string) {
		says(t, c.call(id), done)
		s.sessions.Clear()
		says(t, c.call(id), done)
		equal(t, "calls that ran", s.calls.Load(), 2)
		equal(t, "state", c.server(id).State, control.Ready)
	})
}

// A bare 500 may come from a call that ran, so it is not sent again. The next call must not meet the dead session.
func TestSessionThatBreaksTheServerIsReplacedForTheNextCall(t *testing.T) {
	eachSite(t, map[string]quirk{"crashes": whenLost(500, "TypeError")}, func(t *testing.T, s *site, c *client, id string) {
		says(t, c.call(id), done)
		s.sessions.Clear()
		says(t, c.call(id), "500")
		says(t, c.call(id), done)
		equal(t, "calls that ran", s.calls.Load(), 2)
	})
}

func TestFailedCallIsPassedOnAndSentOnce(t *testing.T) {
	eachSite(t, map[string]quirk{
		"session-argument": on("tools/call", 400, failure("$ID", -32602, "refused: browser_session_id is required")),
		"session-in-text":  on("tools/call", 400, "refused: invalid session"),
		"session-of-tool":  on("tools/call", 200, failure("$ID", -32001, "refused: Session not found")),
		"missing-record":   on("tools/call", 404, failure("$ID", -32002, "refused: no such record")),
		"missing-page":     on("tools/call", 404, "refused: no such page"),
		"redirect-after-running": func(e *exchange) bool {
			return e.URL.Path == "/result" && e.answer(400, "refused: gone") || on("tools/call", 302, "", "Location", "/result")(e)
		},
		"bad-gateway": on("tools/call", 502, "refused: the session with the backend timed out"),
	}, func(t *testing.T, s *site, c *client, id string) {
		says(t, c.call(id), "refused: ")
		handshakes := s.handshakes.Load()
		says(t, c.call(id), "refused: ")
		equal(t, "calls", s.calls.Load(), 2)
		equal(t, "handshakes", s.handshakes.Load(), handshakes)
	})
}

func compressed(encoding, contentType string, writer func(io.Writer) io.WriteCloser) quirk {
	return func(e *exchange) bool {
		if e.ID == nil {
			return false
		}
		reply := e.plainReply()
		if contentType == "text/event-stream" {
			reply = "data: " + reply + "\n\n"
		}
		var body strings.Builder
		w := writer(&body)
		_, _ = io.WriteString(w, reply)
		_ = w.Close()
		return e.answer(200, body.String(), "Content-Encoding", encoding, "Content-Type", contentType)
	}
}

func redirects(status int) quirk {
	return func(e *exchange) bool { return e.URL.Path == "/mcp" && e.answer(status, "", "Location", "/mcp/") }
}

func framed(contentType, format string) quirk {
	return func(e *exchange) bool {
		return e.ID != nil && e.answer(200, fmt.Sprintf(format, e.plainReply()), "Content-Type", contentType)
	}
}

// balanced gives each session a node of its own, which only its cookie leads to.
func balanced(e *exchange) bool {
	if e.is("initialize") {
		http.SetCookie(e.ResponseWriter, &http.Cookie{Name: "node", Value: e.ResponseWriter.Header().Get("Mcp-Session-Id")})
	}
	session := e.Request.Header.Get("Mcp-Session-Id")
	node, _ := e.Cookie("node")
	return session != "" && (node == nil || node.Value != session) && e.answer(404, "")
}

// repliesOnTheStream accepts a call, and answers it on the stream that a GET keeps open.
func repliesOnTheStream() quirk {
	var latest atomic.Pointer[chan string]
	return func(e *exchange) bool {
		if e.is("tools/call") {
			*latest.Load() <- e.plainReply()
			return e.answer(202, "")
		} else if e.Request.Method != http.MethodGet {
			return false
		}
		replies := make(chan string, 8)
		latest.Store(&replies)
		return e.stream("", replies)
	}
}

// stream sends a first text and then each reply as an event, until the client goes.
func (e *exchange) stream(first string, replies <-chan string) bool {
	e.answer(200, first, "Content-Type", "text/event-stream")
	for http.NewResponseController(e.ResponseWriter).Flush() == nil {
		select {
		case reply := <-replies:
			fmt.Fprintf(e.ResponseWriter, "data: %s\n\n", reply)
		case <-e.Context().Done():
			return true
		}
	}
	return true
}

// oldTransport is a server of 2024-11-05 that names this address for messages.
func oldTransport(endpoint string) quirk {
	var latest atomic.Pointer[chan string]
	return func(e *exchange) bool {
		switch {
		case e.Request.Method == http.MethodGet:
			replies := make(chan string, 8)
			latest.Store(&replies)
			return e.stream("event: endpoint\ndata: "+endpoint+"\n\n", replies)
		case e.URL.Path != "/message":
			return e.answer(405, "")
		case e.ID != nil:
			*latest.Load() <- e.plainReply()
		}
		return e.answer(202, "")
	}
}

func TestHTTPAsItIsDeployed(t *testing.T) {
	eachSite(t, map[string]quirk{
		// https://github.com/punkpeye/mcp-remote/issues/168
		"cookie": balanced,
		// https://github.com/opensearch-project/opensearch-mcp-server-py/issues/271
		"redirect-307": redirects(307),
		// https://github.com/modelcontextprotocol/modelcontextprotocol/issues/2755
		"redirect-301": redirects(301),
		// https://github.com/openai/codex/issues/37228
		"brotli": compressed("br", "application/json", func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }),
		// https://github.com/agentgateway/agentgateway/pull/873
		"gzip-stream": compressed("gzip", "text/event-stream", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }),
		"deflate":     compressed("deflate", "application/json", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
		"bare-deflate": compressed("deflate", "application/json", func(w io.Writer) io.WriteCloser {
			bare, _ := flate.NewWriter(w, flate.DefaultCompression)
			return bare
		}),
		// https://github.com/envoyproxy/ai-gateway/issues/2218
		"json-as-stream":  framed("text/event-stream", "%s"),
		"stream-as-json":  framed("application/json", "event: message\ndata: %s\n\n"),
		"reply-on-stream": repliesOnTheStream(),
		// https://github.com/awslabs/mcp/issues/3352
		"page-for-get": on("GET", 200, "<html>", "Content-Type", "text/html"),
		// https://github.com/agentgateway/agentgateway/issues/1582
		"404-for-get": on("GET", 404, ""),
		// https://github.com/hyperdxio/hyperdx/issues/2686
		"400-for-all-but-requests": func(e *exchange) bool { return e.ID == nil && e.answer(400, "") },
		// https://github.com/egoist/chatwise-releases/issues/1360
		"204-for-notification": on("notifications/initialized", 204, ""),
		// https://github.com/justadityaraj/shim-mcp/issues/8
		"null-for-notification": on("notifications/initialized", 200, "null"),
		// https://github.com/openai/codex/issues/12859
		"firewall": func(e *exchange) bool {
			return (e.UserAgent() == "" || strings.HasPrefix(e.UserAgent(), "Go-http-client")) && e.answer(403, "")
		},
		// https://github.com/wundergraph/cosmo/issues/1841. The port is one that nothing can listen on.
		"inner-address": oldTransport("http://0.0.0.0:0/message?session=1"),
	}, worksTwice)
}

func TestEachConnectionKeepsItsOwnCookies(t *testing.T) {
	eachSite(t, map[string]quirk{"balanced": balanced}, func(t *testing.T, s *site, first *client, id string) {
		second := first.connect()
		says(t, first.call(id), done)
		says(t, second.call(id), done)
		handshakes := s.handshakes.Load()
		says(t, first.call(id), done)
		equal(t, "handshakes", s.handshakes.Load(), handshakes)
	})
}

func TestStateFollowsAnOutage(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), &site{}
	server := serve(t, s)
	u.approveURL("site", server.URL+"/mcp")
	c := u.connect()
	says(t, c.call("site"), done)

	stop(server)
	eventually(t, "a refused call", func() bool { return strings.Contains(c.call("site"), "refused") })
	eventually(t, "the state to show it", func() bool { return u.server("site").State == control.Failing })
	says(t, u.run("show", "site"), "refused")

	listener, err := net.Listen("tcp", server.Listener.Addr().String())
	must(t, err)
	restarted := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	restarted.Start()
	defer stop(restarted)
	handshakes := s.handshakes.Load()
	says(t, c.call("site"), done)
	eventually(t, "the state to recover", func() bool { return u.server("site").State == control.Ready })
	equal(t, "handshakes, since the session outlasted the outage", s.handshakes.Load(), handshakes)
}
