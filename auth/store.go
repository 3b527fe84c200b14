package auth

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
)

// The names under which a Session stores values in the vault.
const (
	// TokenEntry holds the tokens of a sign-in.
	TokenEntry = "oauth:token"
	// ClientEntry holds a registration, or the issuer of a descriptor's secret.
	ClientEntry = "oauth:client"
)

// vaultEntries is a session's part of the vault.
type vaultEntries struct {
	server *approvedServer

	mu     sync.Mutex
	stored []string
}

func (e *vaultEntries) isStored(name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(e.stored, name)
}

// load returns the zero value for an entry that is absent or unreadable, which
// a new sign-in mends.
func load[T any](ctx context.Context, e *vaultEntries, name string) (*T, error) {
	if !e.isStored(name) {
		return new(T), nil
	}
	text, err := e.server.config.Vault.Get(ctx, e.server.config.Server, name)
	if ignoreNotFound(err) != nil {
		return nil, err
	}
	value := new(T)
	if json.Unmarshal([]byte(text), value) != nil {
		value = new(T)
	}
	return value, nil
}

func save[T any](ctx context.Context, e *vaultEntries, name string, value *T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	// In one turn at the vault, or a revocation could delete the entry between the two.
	return e.server.config.Vault.operate(ctx, e.server.config.Server, name, func(r record) error {
		if e.server.config.BeforeStore != nil {
			if err := e.server.config.BeforeStore(name); err != nil {
				return err
			}
		}
		e.mu.Lock()
		e.stored = union(e.stored, []string{name})
		e.mu.Unlock()
		return r.write(string(text))
	})
}

func (e *vaultEntries) forget(ctx context.Context, name string) error {
	if !e.isStored(name) {
		return nil
	}
	return e.server.config.Vault.Delete(ctx, e.server.config.Server, name)
}

// whileLocked serialises changes to a server's tokens, also between a session
// and the one that replaces it.
func (e *vaultEntries) whileLocked(ctx context.Context, change func() error) error {
	entry, _ := e.server.config.Vault.signIns.LoadOrStore(e.server.config.Server, make(chan struct{}, 1))
	lock, _ := entry.(chan struct{})
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
		return change()
	case <-ctx.Done():
		return ctx.Err()
	}
}
