// Package auth keeps credentials in the OS keyring and signs in to remote
// MCP servers.
//
// A Vault holds one home's values. For each remote server, make a Session with NewSession, and send its requests with
// Session.Client, which adds and renews the token. Both are safe for concurrent use; each type states its own lock.
package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"sync"
	"time"

	"mcptray/auth/advice"
)

// Errors of the keyring. Each names the next step.
var (
	ErrNotFound = fmt.Errorf("the keyring holds no such value; %w", advice.Step{
		Terminal: "store it with `mcptray secret set`",
		Window:   "enter it under Credentials",
	})
	ErrLocked    = errors.New("the keyring is locked or does not answer; unlock it and try again")
	ErrNoKeyring = errors.New("no OS keyring is available; start one, or write ${env:NAME} in the server's file to take the value from the environment")
)

const (
	keyringTimeout = 5 * time.Second
	maxValueSize   = 256 << 10
	maxEntryName   = 200
)

// backend is a store of short texts. A missing entry is ErrNotFound.
type backend interface {
	// Ready waits for a locked store until ctx ends. The other methods cannot
	// be cancelled.
	Ready(ctx context.Context) error
	// Present reports whether the store is known to be there, locked or not. It never asks the user.
	Present(ctx context.Context) bool
	Get(entry string) (string, error)
	Set(entry, text string) error
	Delete(entry string) error
}

// Vault holds values of any real size in the OS keyring, by server and name.
// It is safe for concurrent use.
type Vault struct {
	namespace string
	backend   backend
	timeout   time.Duration

	turn chan struct{} // held for a whole operation; guards last
	last *backendCall

	signIns sync.Map // a lock for each server; see Session.whileLocked
}

type backendCall struct {
	done     chan struct{}
	deadline time.Time
	text     string
	err      error
}

// NewVault returns the vault of one home. Vaults with different namespaces
// share no entries. The keyring is not touched until the vault is used.
func NewVault(namespace string) *Vault {
	return newVault(namespace, &systemKeyring{})
}

func newVault(namespace string, b backend) *Vault {
	return &Vault{namespace: namespace, backend: b, timeout: keyringTimeout, turn: make(chan struct{}, 1)}
}

// Get returns a value, or ErrNotFound.
func (v *Vault) Get(ctx context.Context, server, name string) (value string, err error) {
	err = v.operate(ctx, server, name, func(r record) error {
		value, err = r.read()
		return err
	})
	return value, err
}

// Set stores a value. After a crash or an error, the old or the new value is
// there whole.
func (v *Vault) Set(ctx context.Context, server, name, value string) error {
	return v.operate(ctx, server, name, func(r record) error { return r.write(value) })
}

// Delete removes a value, and whatever an interrupted Set left of one. A value
// that is absent is no error.
func (v *Vault) Delete(ctx context.Context, server, name string) error {
	return v.operate(ctx, server, name, record.remove)
}

// Check reports whether the keyring can be used now. It stores nothing.
func (v *Vault) Check(ctx context.Context) error {
	_, err := v.Get(ctx, "", "check")
	return ignoreNotFound(err)
}

func (v *Vault) operate(ctx context.Context, server, name string, operation func(record) error) error {
	// Waiting for an unlock comes before the turn, so that waits overlap.
	unlock, cancel := context.WithTimeout(ctx, v.timeout)
	err := v.backend.Ready(unlock)
	cancel()
	if err != nil {
		return err
	}
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return operation(record{
		head: entryName(v.namespace, server, name),
		call: func(f func(backend) (string, error)) (string, error) { return v.call(ctx, f) },
	})
}

// call runs f with a time limit. No call starts while an earlier one still
// runs: goroutines and prompts cannot pile up, and a write that was given up
// on cannot land over a newer one.
func (v *Vault) call(ctx context.Context, f func(backend) (string, error)) (string, error) {
	if v.last != nil {
		if err := v.last.wait(ctx); err != nil {
			return "", err
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	c := &backendCall{done: make(chan struct{}), deadline: time.Now().Add(v.timeout)}
	v.last = c
	go func() {
		defer close(c.done)
		c.text, c.err = f(v.backend)
	}()
	if err := c.wait(ctx); err != nil {
		return "", err
	}
	v.last = nil
	return c.text, c.err
}

func (c *backendCall) wait(ctx context.Context) error {
	select {
	case <-c.done:
		return nil
	default:
	}
	limit := time.NewTimer(time.Until(c.deadline))
	defer limit.Stop()
	select {
	case <-c.done:
		return nil
	case <-limit.C:
		return ErrLocked
	case <-ctx.Done():
		return ctx.Err()
	}
}

// entryName is the keyring's user name for a value. A digest keeps apart names
// that are cut short and, as Windows ignores case, all names there.
func entryName(namespace, server, name string) string {
	entry := url.PathEscape(namespace) + "/" + url.PathEscape(server) + "/" + url.PathEscape(name)
	if len(entry) > maxEntryName || runtime.GOOS == "windows" {
		sum := sha256.Sum256([]byte(entry))
		return fmt.Sprintf("%.*s/%x", maxEntryName, entry, sum[:12])
	}
	return entry
}

func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
