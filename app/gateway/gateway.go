package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/app/system/memory"
	"mcptray/app/system/proc"
	"mcptray/app/transport/wire"
)

const (
	defaultIdle = 10 * time.Minute
	// settledAfter is how long after the last coming or going of a client or server the gateway frees memory.
	settledAfter = time.Second
)

var (
	errClosed    = errors.New("the mcptray gateway is shutting down")
	errWithdrawn = errors.New("it is no longer served")
	errRestarted = errors.New("it was restarted")
)

// Options is what a gateway is made of. Findings and Builtins may be nil.
type Options struct {
	Version  string
	Host     Host
	Findings Findings
	Builtins []Builtin
	Spawner  *proc.Spawner
	// IdleAfter is how long an instance runs on once no connected client has used it.
	IdleAfter time.Duration
}

// Gateway routes between any number of clients and servers.
type Gateway struct {
	Options
	identity []byte
	// tag starts the ids and states that this run gives out, so that an earlier run's never match.
	tag   string
	tasks sync.WaitGroup
	index atomic.Pointer[toolIndex]

	// mu guards the fields below, and those of sessions, backends, instances and calls.
	// Nothing blocks while it is held.
	mu        sync.Mutex
	closed    bool
	backends  map[string]*backend
	listings  []*listing // sorted by id, and replaced whole
	views     map[audience]*view
	profiles  uint64        // counts changes of profiles
	changed   chan struct{} // closed and replaced when backends or profiles change
	sessions  map[*session]struct{}
	instances map[*instance]struct{} // until their processes are gone
	closers   map[io.Closer]struct{}
	serial    uint64
}

// SessionInfo describes a connected client.
type SessionInfo struct {
	Client, Transport string
	Since             time.Time
}

// New returns a gateway with no backends.
func New(opts Options) *Gateway {
	opts.IdleAfter = cmp.Or(opts.IdleAfter, defaultIdle)
	return &Gateway{
		Options:  opts,
		identity: wire.With("name", wire.Quote("mcptray")).And("version", wire.Quote(opts.Version)).JSON(),
		tag:      "mcptray-" + rand.Text()[:8] + "-",
		backends: map[string]*backend{}, views: map[audience]*view{}, changed: make(chan struct{}),
		sessions: map[*session]struct{}{}, instances: map[*instance]struct{}{}, closers: map[io.Closer]struct{}{},
	}
}

// Set adds or replaces backends. Clients hear of it only if one of their lists has changed.
func (g *Gateway) Set(backends ...Backend) {
	g.mu.Lock()
	before := g.listings
	g.mu.Unlock()
	listings := make([]*listing, len(backends))
	for i, b := range backends {
		if listings[i] = findListing(before, b.ID); !listings[i].shows(b) {
			listings[i] = newListing(b)
		}
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	relist := false
	for i, next := range backends {
		b := g.backends[next.ID]
		relist = relist || b == nil || b.listing != listings[i]
		if b == nil || b.Generation != next.Generation {
			b = g.succeed(b, next)
		}
		b.update(next, listings[i])
	}
	if relist {
		g.relist()
	}
	g.announceChange()
}

// Remove withdraws a backend. Its instances end in the background.
func (g *Gateway) Remove(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b := g.backends[id]; b != nil {
		delete(g.backends, id)
		b.stopAll(errWithdrawn)
		g.relist()
		g.announceChange()
	}
}

// Restart stops a backend's instances and forgets its failures. The next call starts it again.
func (g *Gateway) Restart(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b := g.backends[id]; b != nil {
		b.stopAll(errRestarted)
		b.status.Err, b.status.Failures, b.retryAt = nil, 0, time.Time{}
		b.reportStatus()
		g.announceChange()
	}
}

// Connect starts a backend unless it runs, and returns once the host
// has heard of its lists, findings and status.
func (g *Gateway) Connect(ctx context.Context, id string) error {
	var b *backend
	var wasRunning bool
	in, err := g.await(ctx, func() (*instance, error) {
		if b = g.backends[id]; b == nil {
			return nil, errWithdrawn
		}
		in := b.anyInstance()
		wasRunning = in.ready
		return in, nil
	})
	if err == nil {
		defer in.unpin()
		if wasRunning {
			err = in.listNow(ctx, allKinds)
		}
	}
	if err == nil {
		err = in.awaitFindings(ctx)
	}
	if b != nil {
		b.events.flush(ctx)
	}
	return err
}

// ProfilesChanged has the profile of every connected client read again.
func (g *Gateway) ProfilesChanged() {
	g.withProfiles(func() (clients []string) {
		g.profiles++
		for s := range g.sessions {
			clients = append(clients, s.client)
		}
		return clients
	}, func(profiles map[string]Profile) {
		for s := range g.sessions {
			if profile, ok := profiles[s.client]; ok {
				s.profile = profile
			}
		}
		g.showViews()
		g.announceChange()
	})
}

// withProfiles asks the host about some clients without the lock, and calls both functions with it.
func (g *Gateway) withProfiles(name func() []string, use func(map[string]Profile)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	clients := slices.Compact(slices.Sorted(slices.Values(name())))
	for {
		version, profiles := g.profiles, map[string]Profile{}
		g.mu.Unlock()
		for _, client := range clients {
			profiles[client] = g.Host.Profile(client)
		}
		if g.mu.Lock(); version == g.profiles {
			use(profiles)
			return
		}
	}
}

// Sessions lists the connected clients, oldest first.
func (g *Gateway) Sessions() []SessionInfo {
	g.mu.Lock()
	defer g.mu.Unlock()
	var infos []SessionInfo
	for s := range g.sessions {
		infos = append(infos, SessionInfo{Client: s.label(), Transport: s.transport, Since: s.since})
	}
	slices.SortFunc(infos, func(a, b SessionInfo) int { return a.Since.Compare(b.Since) })
	return infos
}

// Close answers the calls in flight with an error, and returns when every process has ended.
// Callbacks to the host that are under way must be able to finish.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.closed = true
	var calls []*call
	for s := range g.sessions {
		for c := range s.calls {
			// A bridge hands a subscription to the next gateway.
			if c.method != "subscriptions/listen" && c.suspension == nil && c.conclude() {
				calls = append(calls, c)
			}
		}
	}
	for in := range g.instances {
		in.stop(errClosed)
	}
	closers := slices.Collect(maps.Keys(g.closers))
	g.mu.Unlock()

	for _, c := range calls {
		answer(c.out, wire.NewFailure(c.id, fmt.Errorf("%w; the call may or may not have run", errClosed)))
	}
	for _, closer := range closers {
		_ = closer.Close() // it may have been closed by its owner
	}
	g.tasks.Wait()
}

// track has Close close something, and wait until untrack is called. It fails once Close has begun.
func (g *Gateway) track(closer io.Closer) (untrack func(), ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, false
	}
	g.closers[closer] = struct{}{}
	g.tasks.Add(1)
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.closers, closer)
		g.tasks.Done()
	}, true
}

func (g *Gateway) relist() {
	g.listings = make([]*listing, 0, len(g.backends))
	for _, b := range g.backends {
		g.listings = append(g.listings, b.listing)
	}
	slices.SortFunc(g.listings, func(a, b *listing) int { return cmp.Compare(a.id, b.id) })
	g.showViews()
	g.settle()
}

func (*Gateway) settle() { memory.ReleaseAfter(settledAfter) }

func (g *Gateway) showViews() {
	clear(g.views)
	for s := range g.sessions {
		s.show(g.viewFor(s))
	}
}

func (g *Gateway) announceChange() {
	close(g.changed)
	g.changed = make(chan struct{})
}

// newToken returns a string that was never given out before.
func (g *Gateway) newToken() string {
	g.serial++
	return g.tag + string(wire.Number(g.serial))
}

// later runs f with the lock after a time, unless the gateway has closed.
func (g *Gateway) later(d time.Duration, f func()) *time.Timer {
	return time.AfterFunc(d, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if !g.closed {
			f()
		}
	})
}
