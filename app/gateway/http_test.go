package gateway_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
)

// open makes a request. Headers are names and values in turn; an empty value removes one.
func (h *host) open(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	req := must(http.NewRequestWithContext(ctx, method, h.url+path, strings.NewReader(body)))
	headers = append([]string{
		"Authorization", "Bearer " + token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			req.Header.Del(headers[i])
		}
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	return http.DefaultClient.Do(req)
}

type answer struct {
	status int
	header http.Header
}

func (h *host) do(method, path, body string, headers ...string) (answer, string) {
	h.t.Helper()
	resp, err := h.open(h.t.Context(), method, path, body, headers...)
	check(h.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	check(h.t, err)
	return answer{resp.StatusCode, resp.Header}, string(text)
}

func request(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

func modernHeaders(method string, more ...string) []string {
	return append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method}, more...)
}

func (h *host) postModern(method, params string, headers ...string) (answer, string) {
	h.t.Helper()
	return h.do(http.MethodPost, "", request(method, modern(params, "")), modernHeaders(method, headers...)...)
}

func (h *host) httpSession(path string) []string {
	a, _ := h.do(http.MethodPost, path, request("initialize", "{}"))
	return []string{"Mcp-Session-Id", a.header.Get("Mcp-Session-Id")}
}

func TestHTTPRefusesStrangersAndBadRequests(t *testing.T) {
	h := start(t)
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Origin", "http://localhost:5173", 200},
		{"Host", "localhost:1", 200},
		{"Expect", "100-continue", 200},
		{"Authorization", "", 401},
		{"Authorization", "Bearer " + token + "x", 401},
		{"Host", "evil.example", 403},
		{"Host", "127.0.0.1.evil.example", 403},
		{"Origin", "https://evil.example", 403},
		{"Origin", "null", 403},
		{"Content-Type", "text/plain", 415},
		{"Mcp-Session-Id", "0made.up", 404},
		{"Mcp-Protocol-Version", "1999-01-01", 400},
		{"Cookie", strings.Repeat("x", 70<<10), 431},
	} {
		if a, body := h.do(http.MethodPost, "", request("ping", "{}"), c.header, c.value); a.status != c.status {
			t.Errorf("%s: %.40s gave %d %s, want %d", c.header, c.value, a.status, body, c.status)
		}
	}
	a, body := h.do(http.MethodPost, "", "{")
	equal(t, a.status, 400)
	contains(t, body, "-32700")
	a, _ = h.do(http.MethodPost, "/nobody", request("ping", "{}"))
	equal(t, a.status, 404)
	a, body = h.postModern("tools/call", toolCall("one", ""), "Mcp-Name", "another")
	equal(t, a.status, 400)
	contains(t, body, "-32020")
}

func TestHTTPStreamsOnlyWhenItMust(t *testing.T) {
	h := start(t)
	h.approve("a", fake())
	session := h.httpSession("/a")
	a, body := h.do(http.MethodPost, "/a", request("tools/call", "{\n\"name\":\"echo\",\"arguments\":{\r\n}}"), session...)
	equal(t, a.header.Get("Content-Type"), "application/json")
	contains(t, body, `"result"`)
	a, body = h.do(http.MethodPost, "/a", request("tools/call", `{"name":"progress","arguments":{"count":2},"_meta":{"progressToken":5}}`), session...)
	equal(t, a.header.Get("Content-Type"), "text/event-stream")
	equal(t, strings.Count(body, "data: "), 3)

	resp, err := h.open(t.Context(), http.MethodGet, "/a", "", session...)
	check(t, err)
	defer resp.Body.Close()
	h.do(http.MethodPost, "/a", request("tools/call", toolCall("redefine", `"text":"new"`)), session...)
	contains(t, must(bufio.NewReader(resp.Body).ReadString('}')), "tools/list_changed")

	a, _ = h.do(http.MethodPost, "", request("ping", "{}"), session...)
	equal(t, a.status, 404) // a session is for one endpoint
	h.do(http.MethodDelete, "/a", "", session...)
	a, _ = h.do(http.MethodPost, "/a", request("ping", "{}"), session...)
	equal(t, a.status, 404)
}

func TestHangingUpCancelsAModernRequest(t *testing.T) {
	h, journal := start(t), newJournal(t)
	h.approve("a", fake("-journal", string(journal)))
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		body := request("tools/call", modern(toolCall("hang", ""), ""))
		if resp, err := h.open(ctx, http.MethodPost, "/a", body, modernHeaders("tools/call", "Mcp-Name", "hang")...); err == nil {
			_ = resp.Body.Close()
		}
	}()
	journal.await(t, "call hang", 1)
	hangUp()
	journal.await(t, "notifications/cancelled", 1)
}

func TestAnHTTPSessionOutlivesTheGateway(t *testing.T) {
	first := start(t)
	session := first.httpSession("")
	first.Close()
	check(t, first.served())
	a, _ := startAt(t, first.socket, "127.0.0.1:0").do(http.MethodPost, "", request("tools/list", "{}"), session...)
	equal(t, a.status, 200)
}
