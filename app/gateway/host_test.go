package gateway_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcptray/app/gateway"
	"mcptray/app/system/ipc"
	"mcptray/app/system/proc"
	"mcptray/app/transport/upstream"
)

const (
	token    = "let-me-in"
	patience = 60 * time.Second
)

// A host stands in for the application. It pins tools as they are first listed.
type host struct {
	*gateway.Gateway
	t           *testing.T
	socket, url string

	mu       sync.Mutex
	backends map[string]gateway.Backend
	pins     map[string][]byte
	statuses map[string]gateway.Status
	profiles map[string]gateway.Profile
	findings map[string]map[string][]byte // by URI and server
	calls    []gateway.Call
	log      []string
}

func newHost(folder string, adjust ...func(*gateway.Options)) *host {
	h := &host{
		backends: map[string]gateway.Backend{}, pins: map[string][]byte{}, statuses: map[string]gateway.Status{},
		profiles: map[string]gateway.Profile{}, findings: map[string]map[string][]byte{},
	}
	opts := gateway.Options{Version: "1", Host: h, Findings: h, Spawner: proc.NewSpawner(folder)}
	for _, f := range adjust {
		f(&opts)
	}
	h.Gateway = gateway.New(opts)
	return h
}

func socketAddress(t *testing.T) string {
	folder, err := os.MkdirTemp("", "gw") // the test's own folder may be too long for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	if runtime.GOOS == "windows" {
		return `\\.\pipe\` + filepath.Base(folder)
	}
	return filepath.Join(folder, "s")
}

func start(t *testing.T, adjust ...func(*gateway.Options)) *host {
	t.Parallel()
	return startAt(t, socketAddress(t), "127.0.0.1:0", adjust...)
}

func startAt(t *testing.T, socket, address string, adjust ...func(*gateway.Options)) *host {
	h := newHost(t.TempDir(), adjust...)
	local, err := ipc.Listen(socket)
	check(t, err)
	tcp, err := net.Listen("tcp", address)
	check(t, err)
	h.t, h.socket, h.url = t, socket, "http://"+tcp.Addr().String()+"/mcp"
	served := make(chan error)
	go func() { served <- h.ServeSocket(local) }()
	go func() { served <- h.ServeLoopback(tcp, token) }()
	t.Cleanup(func() {
		h.Close()
		check(t, errors.Join(<-served, <-served))
	})
	return h
}

type resolver = func(context.Context, string) (upstream.Target, error)

func fixed(target upstream.Target) resolver {
	return func(_ context.Context, workspace string) (upstream.Target, error) {
		target := target
		target.Dir, target.Mask = workspace, strings.NewReplacer("hunter2", "***").Replace
		return target, nil
	}
}

func self() string {
	path, _ := os.Executable() // without it every test fails
	return path
}

func command(args ...string) resolver {
	return fixed(upstream.Target{Command: self(), Args: args, Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}})
}

func fake(flags ...string) resolver { return command(append([]string{"fake"}, flags...)...) }

// approve serves a backend and makes its first connection.
func (h *host) approve(id string, resolve resolver) {
	h.t.Helper()
	h.set(gateway.Backend{ID: id, Description: "All about " + id, Resolve: resolve})
	check(h.t, h.Connect(h.t.Context(), id))
}

func (h *host) set(b gateway.Backend) { h.edit(b.ID, func(old *gateway.Backend) { *old = b }) }

func (h *host) edit(id string, change func(*gateway.Backend)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	b := h.backends[id]
	change(&b)
	h.backends[id] = b
	h.Set(b)
}

func (h *host) limit(client string, profile gateway.Profile) {
	locked(h, func() any { h.profiles[client] = profile; return nil })
	h.ProfilesChanged()
}

func locked[T any](h *host, read func() T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return read()
}

func (h *host) backend(id string) gateway.Backend {
	return locked(h, func() gateway.Backend { return h.backends[id] })
}

func (h *host) status(id string) gateway.Status {
	return locked(h, func() gateway.Status { return h.statuses[id] })
}

func (h *host) logged() string { return locked(h, func() string { return strings.Join(h.log, "\n") }) }

// recorded waits for the activity of a tool's call.
func (h *host) recorded(tool string) (call gateway.Call) {
	eventually(h.t, "a record of "+tool, func() bool {
		calls := locked(h, func() []gateway.Call { return h.calls })
		i := slices.IndexFunc(calls, func(c gateway.Call) bool { return c.Name == tool })
		if i >= 0 {
			call = calls[i]
		}
		return i >= 0
	})
	return call
}

func (h *host) Listed(server string, _ uint64, live gateway.Catalogue) {
	h.edit(server, func(b *gateway.Backend) {
		b.Catalogue, b.Withheld = &live, maps.Clone(b.Withheld)
		for _, tool := range live.Tools {
			if pinned := h.pins[server+"/"+tool.Key]; pinned == nil {
				h.pins[server+"/"+tool.Key] = tool.JSON
			} else if !bytes.Equal(pinned, tool.JSON) {
				b.Withheld = map[string]string{tool.Key: "its definition has changed"}
			} else if b.Withheld[tool.Key] == "its definition has changed" {
				delete(b.Withheld, tool.Key)
			}
		}
	})
}

func (h *host) StatusChanged(server string, _ uint64, status gateway.Status) {
	locked(h, func() any { h.statuses[server] = status; return nil })
}

func (h *host) Isolate(server string, sharing gateway.Sharing, _ string) {
	h.edit(server, func(b *gateway.Backend) { b.Sharing = sharing })
}

func (h *host) Called(call gateway.Call) {
	locked(h, func() any { h.calls = append(h.calls, call); return nil })
}

func (h *host) Logged(_, line string) {
	locked(h, func() any { h.log = append(h.log, line); return nil })
}

func (h *host) Profile(client string) gateway.Profile {
	return locked(h, func() gateway.Profile { return h.profiles[client] })
}

// List gives one finding a page.
func (h *host) List(ctx context.Context, scope gateway.Scope, cursor string) ([]json.RawMessage, string, error) {
	for _, uri := range locked(h, func() []string { return slices.Sorted(maps.Keys(h.findings)) }) {
		if text, _ := h.Read(ctx, scope, uri); text != nil && uri > cursor {
			return []json.RawMessage{json.RawMessage("{\n\"name\":\"finding\",\"uri\":\"" + uri + `"}`)}, uri, nil
		}
	}
	return nil, "", nil
}

func (h *host) Read(_ context.Context, scope gateway.Scope, uri string) ([]byte, error) {
	return locked(h, func() []byte {
		for server, text := range h.findings[uri] {
			if scope == nil || slices.Contains(scope, server) {
				return text
			}
		}
		return nil
	}), nil
}

func (*host) Canonical(uri string) (string, error) {
	if len(uri) != len("pattern://")+64 {
		return "", errors.New("a fingerprint has 64 digits")
	}
	return strings.ToLower(uri), nil
}

func (h *host) Collect(server string, resources []gateway.Published) {
	for _, r := range resources {
		locked(h, func() any { h.findings[r.URI] = map[string][]byte{server: r.Text}; return nil })
		h.FindingChanged(r.URI, []string{server})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("no %s in %.2000s", part, got)
		}
	}
}

func lacks(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Fatalf("%s should not be in %.2000s", part, got)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// A journal is the file in which a fake server notes what reaches it.
type journal string

func newJournal(t *testing.T) journal { return journal(filepath.Join(t.TempDir(), "journal")) }

func (j journal) count(event string) int {
	text, _ := os.ReadFile(string(j)) // none yet is no events
	return strings.Count(string(text), event+"\n")
}

func (j journal) await(t *testing.T, event string, times int) {
	t.Helper()
	eventually(t, event, func() bool { return j.count(event) >= times })
}
