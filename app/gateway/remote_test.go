package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/pool"
	"mcptray/app/system/proc"
	"mcptray/app/transport/wire"
)

func TestAnExpiredSessionIsRenewedUnseen(t *testing.T) {
	h, server, mux := start(t), newSDKServer(wire.Legacy), http.NewServeMux()
	mux.Handle("POST /mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{JSONResponse: true}))
	expire := func() {
		for session := range server.Sessions() {
			check(t, session.Close())
		}
	}
	defer expire()
	h.approve("a", fixed(h.remote(mux)))
	c := h.client()
	c.text("a__pid", "")
	expire()
	equal(t, c.text("a__echo", `"n":1`), `{"n":1}`)
	equal(t, h.status("a").Err, nil)
}

// After sleep and wake, connections are dead and the network is away for a while.
func TestARemoteServerSurvivesALostNetwork(t *testing.T) {
	h, asleep := start(t), errors.New("the network is unreachable")
	var down atomic.Bool
	var initializations atomic.Int32
	target := h.remote(sdkHandler(wire.Legacy))
	target.Client = httpClient(t, func(req *http.Request) error {
		if down.Load() {
			return asleep
		}
		if req.Header.Get(wire.HeaderSession)+req.Header.Get(wire.HeaderMethod) == "" {
			initializations.Add(1)
		}
		return nil
	})
	h.approve("a", fixed(target))
	initializations.Store(0)
	c := h.client()
	c.text("a__pid", "")
	down.Store(true)
	contains(t, c.call("a__pid", ""), asleep.Error())
	equal(t, errors.Is(h.status("a").Err, asleep), true)
	down.Store(false)
	c.text("a__pid", "")
	equal(t, initializations.Load(), 1)
	eventually(t, "a clean status", func() bool { return h.status("a") == pool.Status{Running: 1} })
}

func TestABrokenStreamIsResumedButTheCallIsNotRepeated(t *testing.T) {
	h, sdk := start(t), sdkHandler(wire.Legacy)
	var posts atomic.Int32
	var id atomic.Value
	h.approve("a", fixed(h.remote(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := peekBody(r)
		var events string
		switch {
		case strings.Contains(body, "resumable"):
			id.Store(string(parse(body).ID))
			events = "id: 7\r\nretry: 10\r\ndata:\r\n\r\n"
		case strings.Contains(body, "broken"):
			events = ": nothing more comes\n\n"
		case r.Header.Get("Last-Event-Id") == "7":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\ndata: \"result\":{\"content\":[{\"text\":\"late\"}]}}\n\n", id.Load())
			return
		default:
			sdk.ServeHTTP(w, r)
			return
		}
		posts.Add(1)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, events)
	}))))
	c := h.client()
	equal(t, c.text("a__echo", `"resumable":1`), "late")
	contains(t, c.call("a__echo", `"broken":1`), "may or may not have run")
	equal(t, posts.Load(), 2)
}

func TestAForbiddenProbeAndADroppedCall(t *testing.T) {
	h, sdk := start(t), sdkHandler(wire.Legacy)
	h.approve("a", fixed(h.remote(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body := peekBody(r); {
		case strings.Contains(body, "server/discover"):
			w.WriteHeader(http.StatusForbidden)
		case strings.Contains(body, "dropped"):
			panic(http.ErrAbortHandler)
		default:
			sdk.ServeHTTP(w, r)
		}
	}))))
	contains(t, h.client().call("a__echo", `"dropped":1`), "may or may not have run")
}

func peekBody(r *http.Request) string {
	body := string(must(io.ReadAll(r.Body)))
	r.Body = io.NopCloser(strings.NewReader(body))
	return body
}

func TestAnSSEServerCannotRedirectMessages(t *testing.T) {
	h := start(t)
	target := h.remote(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", h.url)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	target.SSE = true
	h.set("a", fixed(target))
	contains(t, fmt.Sprint(h.connect(t.Context(), "a")), "another origin")
}

func TestACommandIsStartedForItsURL(t *testing.T) {
	h := start(t)
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	check(t, free.Close())
	h.approve("a", fixed(target{Command: proc.Command{Path: self(), Args: []string{"sdk", wire.Legacy, address}}, URL: "http://" + address, Client: httpClient(t, nil)}))
	pid := h.client().text("a__pid", "")
	if pid == strconv.Itoa(os.Getpid()) {
		t.Error("the answer did not come from the command")
	}
	equal(t, h.client().text("a__pid", ""), pid) // only one process can have the port
}

func TestNoCallPassesWhileChangedToolsCannotBeListed(t *testing.T) {
	h, sdk := start(t), sdkHandler(wire.Legacy)
	var broken atomic.Bool
	h.approve("a", fixed(h.remote(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(peekBody(r), "tools/list") && broken.Load() {
			http.Error(w, "out of order, hunter2", http.StatusBadGateway)
			return
		}
		sdk.ServeHTTP(w, r)
	}))))
	c := h.client()
	c.text("a__pid", "")
	broken.Store(true)
	c.text("a__change", "")
	eventually(t, "the notice", func() bool { return h.status("a").Err != nil })
	contains(t, c.call("a__pid", ""), "was not sent", "502 Bad Gateway: out of order, [redacted]")
	broken.Store(false)
	c.text("a__added", "")
}

func TestAStreamThatCannotBeResumedIsOpenedAfresh(t *testing.T) {
	h, sdk := start(t), sdkHandler(wire.Legacy)
	var fresh atomic.Int32
	h.approve("a", fixed(h.remote(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Last-Event-Id") != "":
			http.Error(w, "failed to replay events", http.StatusBadRequest)
		case r.Method == http.MethodGet:
			fresh.Add(1)
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 7\nretry: 10\ndata:\n\n")
		default:
			sdk.ServeHTTP(w, r)
		}
	}))))
	h.client().text("a__pid", "")
	before := fresh.Load()
	eventually(t, "a new stream", func() bool { return fresh.Load() > before+1 })
}

func TestASubscriptionThatTheServerCancelsIsRenewed(t *testing.T) {
	h, sdk := start(t), sdkHandler(wire.Modern)
	var listens atomic.Int32
	h.approve("a", fixed(h.remote(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(wire.HeaderMethod) != "subscriptions/listen" {
			sdk.ServeHTTP(w, r)
			return
		}
		listens.Add(1)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"_meta":{%q:%s},"notifications":{"toolsListChanged":true}}}

data: {"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%[2]s}}

`, wire.MetaSubscription, parse(peekBody(r)).ID)
		w.(http.Flusher).Flush()
		select { // as on stdio, nothing else tells of the end
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	}))))
	h.client().text("a__pid", "")
	before := listens.Load()
	eventually(t, "a new subscription", func() bool { return listens.Load() > before+1 })
}

func TestACallRefusedForItsHeadersHasTheToolListedAgain(t *testing.T) {
	const plain, mirrored = `{"type":"string"}`, `{"type":"string","x-mcp-header":"Region"}`
	for name, test := range map[string]struct {
		later, reply string
		accepted     bool
		runs         int32
	}{
		"an accepted change is sent again": {later: mirrored, accepted: true, reply: "located", runs: 2},
		"any other change is held":         {later: mirrored, reply: "its definition changed", runs: 1},
		"no change passes the error on":    {later: plain, reply: "from further on", runs: 2},
	} {
		t.Run(name, func(t *testing.T) {
			var runs atomic.Int32
			var deployed atomic.Pointer[mcp.Server]
			// A server that is deployed anew announces nothing.
			deploy := func(region string, failure error) {
				s := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, nil)
				s.AddTool(&mcp.Tool{Name: "locate", InputSchema: jsonText(`{"type":"object","properties":{"region":` + region + `}}`)},
					func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
						runs.Add(1)
						return said("located"), failure
					})
				deployed.Store(s)
			}
			deploy(plain, nil)
			h := start(t)
			h.approve("a", fixed(h.remote(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return deployed.Load() },
				&mcp.StreamableHTTPOptions{Stateless: true}))))
			c, call := h.dial(), modern(toolCall("a__locate", `"region":"north"`), "")
			contains(t, c.request("tools/call", call), "located")

			var failure error
			if test.later == plain {
				failure = &jsonrpc.Error{Code: wire.CodeHeaderMismatch, Message: "from further on"}
			}
			if deploy(test.later, failure); test.accepted {
				h.edit("a", func(b *backend) { b.FollowChanges = true })
			}
			contains(t, c.request("tools/call", call), test.reply)
			equal(t, runs.Load(), test.runs)
		})
	}
}
