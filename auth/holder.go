package auth

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
)

// tokenHolder has the sign-in that is in force, keeps it in the vault, and tells of its changes.
type tokenHolder struct {
	server  *approvedServer
	secrets *knownSecrets
	entries *vaultEntries

	// grant is nil until the vault has been read. It is replaced under the
	// server's sign-in lock.
	grant  atomic.Pointer[grant]
	shared singleflight.Group

	mu        sync.Mutex
	changed   bool // OnChange is owed a call
	notifying bool
}

func (h *tokenHolder) load(ctx context.Context) error {
	if h.grant.Load() != nil {
		return nil
	}
	g, err := h.share(ctx, "load", h.readStored)
	if err != nil {
		return err
	}
	h.secrets.keep(g.Access, g.Refresh, g.Client.Secret)
	h.grant.CompareAndSwap(nil, g)
	return nil
}

func (h *tokenHolder) status() Status {
	g := h.grant.Load()
	if g == nil {
		return Status{}
	}
	return Status{
		SignedIn:    g.Access != "" && (g.renewable() || !passed(g.Expires)),
		Issuer:      g.Issuer,
		Expires:     g.Expires,
		Refreshable: g.renewable(),
		Scopes:      slices.Clone(g.Scopes),
	}
}

// set makes g current and tells OnChange.
func (h *tokenHolder) set(g *grant) {
	h.secrets.keep(g.Access, g.Refresh, g.Client.Secret)
	h.grant.Store(g)
	if h.server.config.OnChange == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.changed = true
	if !h.notifying {
		h.notifying = true
		go h.notify()
	}
}

func (h *tokenHolder) notify() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.changed {
		h.changed = false
		h.mu.Unlock()
		h.server.config.OnChange(h.status())
		h.mu.Lock()
	}
	h.notifying = false
}

// readStored returns the stored sign-in, if it was made under today's settings.
func (h *tokenHolder) readStored(ctx context.Context) (*grant, error) {
	g, err := load[grant](ctx, h.entries, TokenEntry)
	if err == nil && g.Binding != h.server.binding() {
		g = &grant{}
	}
	return g, err
}

// commit stores g and then makes it current. If the keyring fails, g is held
// back in memory, as it may hold the only refresh token that still works.
func (h *tokenHolder) commit(ctx context.Context, g grant) (*grant, error) {
	if err := save(ctx, h.entries, TokenEntry, &g); err != nil {
		g.unsaved = true
		h.secrets.keep(g.Access, g.Refresh)
		h.grant.Store(&g)
		return nil, fmt.Errorf("cannot store the new token: %w", err)
	}
	g.unsaved = false
	h.set(&g)
	return &g, nil
}

// share runs work once for all who ask with one key. It outlives a caller that
// gives up: a refresh that is cut off may lose a rotated token.
func (h *tokenHolder) share(ctx context.Context, key string, work func(context.Context) (*grant, error)) (*grant, error) {
	select {
	case result := <-h.shared.DoChan(key, func() (any, error) { return work(context.WithoutCancel(ctx)) }):
		g, _ := result.Val.(*grant)
		return g, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
