package gateway_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcptray/app/approval"
	"mcptray/app/approval/pins"
	"mcptray/app/catalog"
	"mcptray/app/credentials/mask"
	"mcptray/app/gateway"
	"mcptray/app/launch"
	"mcptray/app/pool"
	"mcptray/app/store"
	"mcptray/app/store/activity"
	"mcptray/app/system/ipc"
	"mcptray/app/system/proc"
	"mcptray/app/transport/socket"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/web"
)

const (
	token    = "let-me-in"
	patience = 60 * time.Second
	// startsToApprove is how often a first connection starts a server that lists the same to every client.
	startsToApprove = 2
)

// A host stands in for the application, around a real catalog and pool. It accepts each tool as it is first listed.
type host struct {
	*gateway.Gateway
	t           *testing.T
	socket, url string
	db          *store.Store
	spawner     *proc.Spawner
	serving     context.Context
	stopServing func()
	// served waits for both endpoints to close.
	served func() error

	editing  sync.Mutex
	backends map[string]backend
	profiles map[string]catalog.Profile

	mu       sync.Mutex
	findings map[string]map[string][]byte // by URI and server
	calls    []activity.Call
}

// A backend is an approved server.
type backend struct {
	catalog.Policy
	Resolve     resolver
	Generation  uint64
	Sharing     approval.Sharing
	Unavailable error
}

type options struct {
	gateway.Options
	IdleAfter time.Duration
}

func newHost(folder string, adjust ...func(*options)) *host {
	h := &host{
		db: must(store.Open(filepath.Join(folder, "state.db"))), spawner: proc.NewSpawner(filepath.Join(folder, "processes")),
		backends: map[string]backend{}, profiles: map[string]catalog.Profile{}, findings: map[string]map[string][]byte{},
	}
	h.serving, h.stopServing = context.WithCancel(context.Background())
	opts := options{Options: gateway.Options{
		Findings: h, Called: h.called, Catalog: must(catalog.Open(h.db, h.catalogChanged)),
		ProjectOf: func(folder string) string { return launch.Project(folder, must(os.UserHomeDir())) },
	}}
	for _, f := range adjust {
		f(&opts)
	}
	opts.Pool = pool.New(pool.Options{Catalog: opts.Catalog, Observer: h, Info: []byte(`{"name":"mcptray","version":"1"}`), IdleAfter: opts.IdleAfter})
	h.Gateway = gateway.New(opts.Options)
	return h
}

func (h *host) Close() {
	h.Gateway.Close()
	h.stopServing()
	h.Pool.Close()
}

func (h *host) catalogChanged() {
	for _, id := range h.Catalog.Snapshot().IDs() {
		added := slices.DeleteFunc(slices.Clone(h.Catalog.Summary(id).Held), func(change pins.Change) bool { return !change.New })
		_ = h.Catalog.Accept(id, added) // a failure leaves them held, which the test then sees
	}
	h.CatalogChanged()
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

func start(t *testing.T, adjust ...func(*options)) *host {
	t.Parallel()
	return startAt(t, socketAddress(t), "127.0.0.1:0", adjust...)
}

func startAt(t *testing.T, path, address string, adjust ...func(*options)) *host {
	h := newHost(t.TempDir(), adjust...)
	local, err := ipc.Listen(path)
	check(t, err)
	tcp, err := net.Listen("tcp", address)
	check(t, err)
	h.t, h.socket, h.url = t, path, "http://"+tcp.Addr().String()+"/mcp"
	served := make(chan error)
	go func() { served <- socket.Serve(h.serving, local, h.Gateway) }()
	go func() { served <- web.Serve(h.serving, tcp, h.Gateway, token) }()
	h.served = sync.OnceValue(func() error { return errors.Join(<-served, <-served) })
	t.Cleanup(func() {
		h.Close()
		check(t, errors.Join(h.served(), h.db.Close()))
	})
	return h
}

// A target is a launch with nothing left to fill in.
type target struct {
	proc.Command
	URL          string
	SSE          bool
	Client       *http.Client
	NamedFolders []string
}

type resolver = func(context.Context, launch.Caller) (target, error)

func fixed(fixed target) resolver {
	return func(context.Context, launch.Caller) (target, error) { return fixed, nil }
}

func (h *host) launcher(resolve resolver) func(context.Context, launch.Caller, func(string)) (launch.Target, error) {
	masker := new(mask.Masker)
	masker.Learn("hunter2", true)
	return func(ctx context.Context, caller launch.Caller, _ func(string)) (launch.Target, error) {
		t, err := resolve(ctx, caller)
		made := launch.Target{
			Target: upstream.Target{URL: t.URL, SSE: t.SSE, Client: t.Client, Masker: masker},
			Folder: caller.Project, Personal: caller.Project != "", NamedFolders: t.NamedFolders,
		}
		if t.Dir = caller.Project; t.Path != "" {
			made.Start = func(ctx context.Context) (*proc.Process, error) { return h.spawner.Start(ctx, t.Command) }
		}
		return made, err
	}
}

func self() string {
	path, _ := os.Executable() // without it every test fails
	return path
}

func command(args ...string) resolver {
	return fixed(target{Command: proc.Command{Path: self(), Args: args, Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}}})
}

func fake(flags ...string) resolver { return command(append([]string{"fake"}, flags...)...) }

// approve serves a backend and makes its first connection.
func (h *host) approve(id string, resolve resolver) {
	h.t.Helper()
	h.set(id, resolve)
	check(h.t, h.connect(h.t.Context(), id))
}

func (h *host) connect(ctx context.Context, id string) error {
	return h.Pool.Connect(ctx, id, launch.Caller{})
}

// set serves a backend, and starts nothing.
func (h *host) set(id string, resolve resolver) {
	h.edit(id, func(b *backend) {
		*b = backend{Policy: catalog.Policy{ID: id, Description: "All about " + id}, Resolve: resolve}
	})
}

func (h *host) edit(id string, change func(*backend)) {
	h.editing.Lock()
	defer h.editing.Unlock()
	b := h.backends[id]
	change(&b)
	h.backends[id], b.Shared = b, b.Sharing == approval.Shared || b.Sharing == approval.PerProject
	h.Catalog.Serve(b.Policy)
	h.Pool.Set(pool.Spec{
		ID: id, Generation: b.Generation, Launch: h.launcher(b.Resolve), Sharing: b.Sharing, Unavailable: b.Unavailable,
		UsesProject: true, WaitsForUser: true,
	})
}

func (h *host) shareA() { h.edit("a", func(b *backend) { b.Sharing = approval.Shared }) }

func (h *host) restart(id string) { h.edit(id, func(b *backend) { b.Generation++ }) }

func (h *host) remove(id string) {
	h.Catalog.Withdraw(id)
	h.Pool.Remove(id)
}

func (h *host) limit(client string, profile catalog.Profile) {
	h.editing.Lock()
	defer h.editing.Unlock()
	h.profiles[client] = profile
	h.Catalog.SetProfiles(maps.Clone(h.profiles))
}

func locked[T any](h *host, read func() T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return read()
}

func (h *host) lists(id string) *catalog.Lists { return h.Catalog.Summary(id).Lists }

func (h *host) status(id string) pool.Status { return h.Pool.Status(id) }

func (h *host) logged(id string) (text string) {
	for _, line := range h.Pool.Logs(id) {
		text += line.Text + "\n"
	}
	return text
}

// recorded waits for the activity of a tool's call.
func (h *host) recorded(tool string) (call activity.Call) {
	eventually(h.t, "a record of "+tool, func() bool {
		calls := locked(h, func() []activity.Call { return h.calls })
		i := slices.IndexFunc(calls, func(c activity.Call) bool { return c.Name == tool })
		if i >= 0 {
			call = calls[i]
		}
		return i >= 0
	})
	return call
}

func (*host) Changed(string)            {}
func (*host) Logged(string)             {}
func (*host) Failed(string, error, int) {}
func (*host) Worked(string)             {}
func (*host) FoundWell(string)          {}
func (*host) FellIll(string, string)    {}

func (h *host) called(call activity.Call) {
	locked(h, func() any { h.calls = append(h.calls, call); return nil })
}

// List gives one finding a page.
func (h *host) List(ctx context.Context, scope []string, cursor string) ([]json.RawMessage, string, error) {
	for _, uri := range locked(h, func() []string { return slices.Sorted(maps.Keys(h.findings)) }) {
		if text, _ := h.Read(ctx, scope, uri); text != nil && uri > cursor {
			return []json.RawMessage{json.RawMessage("{\n\"name\":\"finding\",\"uri\":\"" + uri + `"}`)}, uri, nil
		}
	}
	return nil, "", nil
}

func (h *host) Read(_ context.Context, scope []string, uri string) ([]byte, error) {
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

func (h *host) Published(server string, resources []pool.Finding) {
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
