//go:build linux

package field

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	serverRole = "as-server"
	// done is in the result of the one tool, "work".
	done     = `"text":"done`
	workTool = `{"name":"work","inputSchema":{"type":"object"}}`
)

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion string
		Capabilities    json.RawMessage
		Cursor          *string
	}
}

func parse(text []byte) (m message) {
	_ = json.Unmarshal(text, &m) // a GET has no message
	return m
}

func (m message) result(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result)
}

// fill puts the request's id in the place of $ID.
func (m message) fill(text string) string {
	return strings.ReplaceAll(text, "$ID", cmp.Or(string(m.ID), "null"))
}

func failure(id string, code int, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, text)
}

// plainReply is what a sound server of the legacy era answers to a request.
func (m message) plainReply() string {
	switch m.Method {
	case "initialize":
		return m.result(`{"protocolVersion":"` + m.Params.ProtocolVersion + `","capabilities":{"tools":{}},"serverInfo":{"name":"mock","version":"1"}}`)
	case "ping":
		return m.result(`{}`)
	case "tools/list":
		return m.result(`{"tools":[` + workTool + `]}`)
	case "tools/call":
		return m.result(`{"content":[{"type":"text",` + done + `"}]}`)
	}
	return failure(string(m.ID), -32601, "Method not found")
}

// An exchange is one HTTP request to a site.
type exchange struct {
	http.ResponseWriter
	*http.Request
	message
	// lost says that the request names a session that the site does not have.
	lost bool
}

func (e *exchange) is(method string) bool { return e.message.Method == method }

// answer always returns true, so that a quirk can end with it.
func (e *exchange) answer(status int, body string, header ...string) bool {
	e.ResponseWriter.Header().Set("Content-Type", "application/json")
	for pair := range slices.Chunk(header, 2) {
		e.ResponseWriter.Header().Set(pair[0], pair[1])
	}
	e.WriteHeader(status)
	_, _ = io.WriteString(e.ResponseWriter, e.fill(body))
	return true
}

// A quirk is how a site differs from a sound one. It reports whether it has answered.
type quirk func(*exchange) bool

// A site is a server on Streamable HTTP, with sessions.
type site struct {
	quirk    quirk
	sessions sync.Map
	// calls counts the tool calls that came on a live session, and handshakes the sessions that were made.
	calls, handshakes atomic.Int32
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { stop(server) })
	return server
}

func stop(server *httptest.Server) {
	_ = server.Listener.Close() // first, or a stream that is cut comes straight back
	server.CloseClientConnections()
	server.Close()
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	e := &exchange{ResponseWriter: w, Request: r, message: parse(body)}
	session := r.Header.Get("Mcp-Session-Id")
	_, live := s.sessions.Load(session)
	e.lost = session != "" && !live
	if e.is("initialize") {
		session = rand.Text()
		s.sessions.Store(session, true)
		s.handshakes.Add(1)
		w.Header().Set("Mcp-Session-Id", session)
	} else if e.is("tools/call") && live {
		s.calls.Add(1)
	}
	switch {
	case s.quirk != nil && s.quirk(e):
	case e.lost:
		e.answer(http.StatusNotFound, "")
	case r.Method != http.MethodPost:
		e.answer(http.StatusMethodNotAllowed, "")
	case e.ID == nil:
		e.answer(http.StatusAccepted, "")
	default:
		e.answer(http.StatusOK, e.plainReply())
	}
}

// approveLocal approves this test program as a server, with one of the habits of serveStdio.
func (u user) approveLocal(habit string) {
	u.Helper()
	program, err := os.Executable()
	must(u, err)
	u.describe(habit, fmt.Sprintf("- **Command**: `%s %s %s`", program, serverRole, habit))
	u.run("approve", habit, "--yes")
}

func serveStdio(habit string) {
	var previous string
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m := parse(lines.Bytes())
		isOutOfOrder := previous == "initialize" && m.Method != "notifications/initialized"
		previous = m.Method
		reply := m.plainReply()
		isPicky := m.Method == "initialize" && bytes.Contains(m.Params.Capabilities, []byte(`"tools"`))
		switch {
		case habit == "strict-order" && isOutOfOrder:
			return
		case m.ID == nil, habit == "ignores-probe" && m.Method == "server/discover":
			continue
		case habit == "logs-first":
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"busy"}}`)
		case habit == "waits-for-roots" && strings.HasPrefix(m.Method, "tools/"):
			fmt.Println(`{"jsonrpc":"2.0","id":"roots","method":"roots/list"}`)
			for answered := false; !answered && lines.Scan(); {
				answered = string(parse(lines.Bytes()).ID) == `"roots"`
			}
		case habit == "float-ids":
			reply = strings.Replace(reply, `"id":`+string(m.ID), `"id":`+string(m.ID)+".0", 1)
		case habit == "exits-on-probe" && m.Method == "server/discover":
			return
		case habit == "picky" && isPicky:
			reply = failure(string(m.ID), -32603, `Unrecognized field "tools"`)
		case habit == "picky-with-no-id" && isPicky:
			reply = failure("null", -32600, `Unrecognized field "tools"`)
		case habit == "picky-and-exits" && isPicky:
			fmt.Println(failure(string(m.ID), -32603, `Unrecognized field "tools"`))
			return
		case habit == "latin1":
			reply = strings.Replace(reply, done, done+" caf\xe9", 1)
		}
		fmt.Println(reply)
	}
}
