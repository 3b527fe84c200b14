package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/transport/wire"
)

const watched = "sdk://watched"

func said(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// newSDKServer speaks one revision, or all if that is empty.
func newSDKServer(revision string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{
		SupportedProtocolVersions: strings.Fields(revision), PageSize: 2,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	add := func(name, schema string, handle func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult) {
		s.AddTool(&mcp.Tool{Name: name, InputSchema: jsonText(`{"type":"object"` + schema + `}`)},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return handle(ctx, req), nil
			})
	}
	pid := func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		return said(strconv.Itoa(os.Getpid()))
	}
	add("pid", "", pid)
	add("echo", `,"properties":{"region":{"type":"string","x-mcp-header":"Region"}}`, func(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		if token := req.Params.GetProgressToken(); token != nil {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: 1})
		}
		return said(string(req.Params.Arguments))
	})
	add("confirm", "", func(_ context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		if answer, ok := req.Params.InputResponses["sure"].(*mcp.ElicitResult); ok {
			return said(answer.Action + " " + req.Params.RequestState)
		}
		question := &mcp.ElicitParams{Message: "Sure?", RequestedSchema: &jsonschema.Schema{Type: "object"}}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"sure": question}, RequestState: "asked"}
	})
	add("change", "", func(ctx context.Context, _ *mcp.CallToolRequest) *mcp.CallToolResult {
		add("added", "", pid)
		_ = s.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: watched})
		return said("changed")
	})
	s.AddResource(&mcp.Resource{Name: "watched", URI: watched}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: watched, Text: "content"}}}, nil
	})
	return s
}

type jsonText string

func (t jsonText) MarshalJSON() ([]byte, error) { return []byte(t), nil }

func sdkHandler(revision string) http.Handler {
	s := newSDKServer(revision)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: revision == wire.Modern})
}

func serveSDK(revision, address string) error {
	if address != "" {
		return http.ListenAndServe(address, sdkHandler(revision))
	}
	return newSDKServer(revision).Run(context.Background(), &mcp.StdioTransport{})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// httpClient has connections of its own, which end with the test.
func httpClient(t *testing.T, before func(*http.Request) error) *http.Client {
	transport := &http.Transport{DisableKeepAlives: true}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		if req = req.Clone(req.Context()); before != nil {
			if err := before(req); err != nil {
				return nil, err
			}
		}
		return transport.RoundTrip(req)
	})}
}

func (h *host) remote(handler http.Handler) target {
	server := httptest.NewServer(handler)
	h.t.Cleanup(func() {
		h.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return target{URL: server.URL, Client: httpClient(h.t, nil)}
}

func TestEveryPairingOfRevisionsAndTransports(t *testing.T) {
	servers := map[string]func(*host) resolver{
		"stdio of all revisions": func(*host) resolver { return command("sdk", "") },
		"sse": func(h *host) resolver {
			s := newSDKServer("")
			return fixed(h.remote(mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return s }, nil)))
		},
	}
	for _, revision := range wire.Revisions() {
		servers["stdio "+revision] = func(*host) resolver { return command("sdk", revision) }
		servers["http "+revision] = func(h *host) resolver { return fixed(h.remote(sdkHandler(revision))) }
	}
	for name, server := range servers {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			h.approve("a", server(h))
			for _, revision := range wire.Revisions() {
				t.Run("bridge "+revision, func(t *testing.T) {
					bridge := exec.Command(self(), "bridge", h.socket, "", "")
					bridge.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
					exercise(t, revision, "a__", &mcp.CommandTransport{Command: bridge})
				})
			}
			for _, revision := range []string{wire.Modern, wire.Legacy} {
				t.Run("http "+revision, func(t *testing.T) {
					signed := httpClient(t, func(req *http.Request) error { req.Header.Set("Authorization", "Bearer "+token); return nil })
					exercise(t, revision, "", &mcp.StreamableClientTransport{Endpoint: h.url + "/a", HTTPClient: signed})
				})
			}
			contains(t, h.client().request("tools/list", "{}"), "a__confirm")
		})
	}
}

func exercise(t *testing.T, revision, prefix string, transport mcp.Transport) {
	var progress, updates atomic.Int32
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cs, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { progress.Add(1) },
		ResourceUpdatedHandler:      func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { updates.Add(1) },
	}).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	check(t, err)
	defer cs.Close()
	equal(t, cs.InitializeResult().ProtocolVersion, revision)
	call := func(name, arguments string) string {
		params := &mcp.CallToolParams{Name: prefix + name, Arguments: jsonText(arguments)}
		params.SetProgressToken("p")
		result, err := cs.CallTool(ctx, params)
		check(t, err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	listed := func(name string) bool {
		list, err := cs.ListTools(ctx, nil)
		check(t, err)
		return slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == prefix+name })
	}
	equal(t, listed("pid"), true)
	equal(t, call("echo", `{"region":"Zürich"}`), `{"region":"Zürich"}`)
	eventually(t, "progress", func() bool { return progress.Load() == 1 })
	large := `{"text":"` + strings.Repeat("x", 40_000) + `"}`
	equal(t, call("echo", large), large)
	equal(t, call("confirm", "{}"), "decline asked")
	read, err := cs.ReadResource(ctx, &mcp.ReadResourceParams{URI: watched})
	check(t, err)
	equal(t, read.Contents[0].Text, "content")
	check(t, cs.Subscribe(ctx, &mcp.SubscribeParams{URI: watched}))
	eventually(t, "an update", func() bool { return call("change", "{}") == "changed" && updates.Load() > 0 })
	eventually(t, "the new tool", func() bool { return listed("added") })
}

func TestAServerOfBothErasIsSpokenToInItsClients(t *testing.T) {
	h := start(t)
	h.approve("a", command("sdk", ""))
	lacks(t, h.client().call("a__pid", ""), "serverInfo")
	contains(t, h.dial().request("tools/call", modern(toolCall("a__pid", ""), "")), `serverInfo":{"name":"sdk"`)
}

func TestASharedProcessServesBothEras(t *testing.T) {
	h := start(t)
	h.approve("a", command("sdk", ""))
	h.shareA()
	pid := h.client().text("a__pid", "")
	equal(t, textOf(t, h.dial().request("tools/call", modern(toolCall("a__pid", ""), ""))), pid)
	equal(t, textOf(t, h.dial().request("tools/call", modern(toolCall("a__pid", ""), `"sampling":{}`))), pid)
	equal(t, h.client("sampling").text("a__pid", ""), pid)
	equal(t, h.status("a").Err, nil)
}
