// Package gateway is what MCP clients talk to. It answers lists from the catalog, sends calls to the pool,
// and translates between the eras of the protocol.
//
// A transport calls Open for each client, gives the Session every message, and ends it. The table in methods.go
// says how each request is served.
//
// Gateway.mu guards only the set of sessions. Each Session has one lock for itself and its calls, links, questions,
// subscriptions and tasks, so clients never wait for each other. A method whose name ends in Locked needs that lock.
// With it held the pool, the catalog and an Outlet may be called, none of which blocks or calls back.
package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/approval/consent"
	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/store/activity"
	"mcptray/app/system/memory"
	"mcptray/app/transport/wire"
)

// Options is what a gateway is made of.
type Options struct {
	Catalog  *catalog.Catalog
	Pool     *pool.Pool
	Findings Findings
	OwnTools []OwnTool
	// Notes may be nil.
	Notes Notes
	// ProjectOf returns a client's folder if that can be a project, and otherwise "".
	ProjectOf func(folder string) string
	// CheckOwnEntry, if set, says why a client's entry for one server leads nowhere. It must not block.
	CheckOwnEntry func(client, server string) error
	// AskUser waits for the user to allow a call, as consent.Desk.Ask does.
	AskUser func(context.Context, consent.Question) (lasting bool, err error)
	// Called hears of each finished call. It is on the path of the call, and must not block.
	Called func(activity.Call)
}

// Findings is the pattern:// cache. A scope names the servers that a client may learn of, and nil is all.
type Findings interface {
	// List returns one page of MCP resource objects, and the next cursor or "".
	List(ctx context.Context, scope []string, cursor string) (resources []json.RawMessage, next string, err error)
	// Read returns a finding as JSON, or nil if the scope has none at that URI.
	Read(ctx context.Context, scope []string, uri string) ([]byte, error)
	// Canonical returns the one spelling of a URI, or why it is malformed.
	Canonical(uri string) (string, error)
}

// Gateway serves any number of clients.
type Gateway struct {
	Options
	methods map[string]method
	// tag starts the ids and states that this run gives out, so that an earlier run's never match.
	tag    string
	tokens atomic.Uint64
	parked parkedTasks

	mu       sync.Mutex
	closed   bool
	sessions map[*Session]struct{}
	work     sync.WaitGroup // is added to only by sessions that have not ended
}

// New returns a gateway with no clients.
func New(options Options) *Gateway {
	tag := "mcptray-" + rand.Text()[:8] + "-"
	return &Gateway{Options: options, methods: methods(), tag: tag, sessions: map[*Session]struct{}{}}
}

// SessionInfo describes a connected client.
type SessionInfo struct {
	Client string
	Since  time.Time
}

// Sessions lists the connected clients, in no order.
func (g *Gateway) Sessions() (infos []SessionInfo) {
	g.eachSession(func(s *Session) { infos = append(infos, SessionInfo{Client: s.labelLocked(), Since: s.since}) })
	return infos
}

// CatalogChanged tells each client of those of its lists that have changed.
func (g *Gateway) CatalogChanged() {
	g.eachSession(func(s *Session) { s.viewLocked() })
	giveMemoryBack()
}

// Serves reports whether a server is served to any client.
func (g *Gateway) Serves(server string) bool { return g.Catalog.Snapshot().Server(server) != nil }

// Close answers the calls in flight with an error, and ends every session. The transports then close their connections.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	for _, s := range g.currentSessions() {
		s.end(pool.ErrClosed)
	}
	g.parked.releaseAll()
	g.work.Wait()
}

func (g *Gateway) currentSessions() []*Session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.sessions))
}

// eachSession calls visit with each session's lock held.
func (g *Gateway) eachSession(visit func(*Session)) {
	for _, s := range g.currentSessions() {
		s.locked(func() { visit(s) })
	}
}

// newToken returns a string that was never given out before.
func (g *Gateway) newToken() string { return g.tag + string(wire.Number(g.tokens.Add(1))) }

func giveMemoryBack() { memory.ReleaseAfter(time.Second) }
