package registry

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// serve answers each request URI with its text, and any other with 404.
func serve(t *testing.T, answers map[string]string) Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, ok := answers[r.RequestURI]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(answer))
	}))
	t.Cleanup(server.Close)
	return Client{BaseURL: server.URL + "/"}
}

func TestSearchFollowsCursors(t *testing.T) {
	const official = `"_meta": {"io.modelcontextprotocol.registry/official": `
	client := serve(t, map[string]string{
		"/v0.1/servers?limit=100&search=a+b&version=latest": `{"servers": [{"server": {"name": "x.y/a", "title": "A", "version": "1"}},
			{"server": {"name": "x.y/gone"}, ` + official + `{"status": "deleted"}}}, {"server": {"name": "x.y/old"}, ` + official + `{"isLatest": false}}}],
			"metadata": {"nextCursor": "x.y/a:1"}}`,
		"/v0.1/servers?cursor=x.y%2Fa%3A1&limit=100&search=a+b&version=latest": `{"servers": [{"name": "x.y/b", "description": "B"}], "metadata": {"next_cursor": "loop"}}`,
		"/v0.1/servers?cursor=loop&limit=100&search=a+b&version=latest":        `{"servers": [{"name": "x.y/b"}], "metadata": {"nextCursor": "loop"}}`,
		"/v0.1/servers?limit=1&version=latest":                                 `{"servers": [{"name": "x.y/a"}, {"name": "x.y/b"}], "metadata": {"nextCursor": "more"}}`,
		"/v0.1/servers?limit=2&version=latest":                                 `<html>`,
	})
	if got, err := client.Search(t.Context(), "a b", 500); fmt.Sprint(got) != "[{x.y/a A  1 } {x.y/b  B  }]" {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := client.Search(t.Context(), "", 1); len(got) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
	for limit, want := range map[int]string{2: "not that of an MCP registry", 3: "404"} {
		if _, err := client.Search(t.Context(), "", limit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestGet(t *testing.T) {
	client := serve(t, map[string]string{
		"/v0.1/servers/test.tides%2Fmcp/versions/latest": `{"server": {"name": "test.tides/mcp", "packages": [{"registryType": "npm", "identifier": "tides", "version": "1.0.0"}]}}`,
		"/v0.1/servers/x.y%2Fbare/versions/latest":       `{"server": {"name": "x.y/bare"}}`,
		"/v0.1/servers/x.y%2Fother/versions/latest":      `{"server": {"name": "x.y/swapped"}}`,
	})
	server, err := client.Get(t.Context(), "test.tides/mcp")
	if err != nil || server.ID != "tides" || fmt.Sprint(server.Proposals[0].Args) != "[-y tides@1.0.0]" {
		t.Errorf("got %+v, %v", server, err)
	}
	for name, want := range map[string]string{"x.y/bare": "no package or URL", "x.y/none": "no server named", "x.y/other": "not that of", "x.y/..": "names look like"} {
		if _, err := client.Get(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestIsName(t *testing.T) {
	for text, want := range map[string]bool{"io.github.a/b_c": true, "com.a/mcp": true, "a/b": false, "./a": false, "@a/b": false, "https://a.b/c": false, "a.b/c d": false} {
		if IsName(text) != want {
			t.Errorf("IsName(%q) is not %v", text, want)
		}
	}
}

func TestDeprecationIsShown(t *testing.T) {
	const (
		server  = `"name": "x.y/a", "remotes": [{"type": "sse", "url": "https://a.test"}]`
		wrapped = `{"server": {` + server + `}, "_meta": {"io.modelcontextprotocol.registry/official": `
	)
	for listing, want := range map[string]string{
		wrapped + `{"status": "active"}}}`:                                   "",
		wrapped + `{"status": "deprecated"}}}`:                               "deprecated",
		wrapped + `{"status": "deprecated", "statusMessage": "Use x.y/b"}}}`: "deprecated: Use x.y/b",
		`{` + server + `, "status": "deprecated"}`:                           "deprecated",
	} {
		client := serve(t, map[string]string{
			"/v0.1/servers?limit=1&version=latest":  `{"servers": [` + listing + `]}`,
			"/v0.1/servers/x.y%2Fa/versions/latest": listing,
		})
		status, _, _ := strings.Cut(want, ":")
		if found, err := client.Search(t.Context(), "", 1); err != nil || found[0].Status != status {
			t.Errorf("the search for %s gives %+v, %v", listing, found, err)
		}
		if got, err := client.Get(t.Context(), "x.y/a"); err != nil || got.RegistryStatus() != want {
			t.Errorf("%s gives %+v, %v", listing, got, err)
		}
	}
}

func TestARefusalGivesItsCause(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{422, `{"detail": "validation failed", "errors": [{"location": "query.search", "message": "too long"}]}`,
			`"validation failed query.search too long"; it does not accept the request`},
		{401, `{"error": "sign in\u001b[2J"}`, `"sign in\x1b[2J"; it does not let anonymous readers in`},
		{403, `<html>`, "403 Forbidden; it does not let anonymous readers in"},
		{429, `{"message": "slow down", "error": {}}`, `"slow down"; it was asked too often`},
		{405, ``, "check the setting registry-url"},
		{503, ``, "the fault is on its side"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, c.body, c.status)
		}))
		client := Client{BaseURL: server.URL}
		_, searchErr := client.Search(t.Context(), "a", 1)
		_, getErr := client.Get(t.Context(), "x.y/a")
		server.Close()
		for _, err := range []error{searchErr, getErr} {
			if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "network") {
				t.Errorf("%d gives %v", c.status, err)
			}
		}
	}
}
