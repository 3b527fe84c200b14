// Package credentials looks after each server's secrets and sign-in. Get a server's Account from the Keeper.
//
// The keyring and the database cannot share a transaction. So an entry's name is saved before the entry is written,
// and dropped after it is deleted, and a crash leaves no entry unknown. Sweep deletes those that no approval uses.
//
// Whoever changes a server's entries holds its turn (TakeTurn), which may last as long as the keyring is locked.
// Account.mu guards the record and the sessions, and is never held while the keyring or the Observer is called.
package credentials

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"mcptray/app/approval"
	"mcptray/app/credentials/mask"
	"mcptray/app/store"
	"mcptray/auth"
	"mcptray/auth/redact"
	"mcptray/discovery"
)

// Observer hears what happens to accounts.
type Observer interface {
	// AccountChanged says that a server's sign-in has, or what it wants.
	AccountChanged(server string)
	// Refused says that a server has begun to want something that only the user can give.
	Refused(server string, want approval.Want, message string)
}

// Options is what a keeper is made of.
type Options struct {
	Store    *store.Store
	Vault    *auth.Vault
	Observer Observer
	// MetadataURL gives the client metadata document of the settings.
	MetadataURL func() string
	// Network carries the requests to servers and their issuers.
	Network http.RoundTripper
}

// Keeper holds the accounts of all servers.
type Keeper struct {
	Options

	mu       sync.Mutex
	accounts map[string]*Account
}

// Open reads what is known of the accounts. It does not touch the keyring.
func Open(options Options) (*Keeper, error) {
	records, err := store.Accounts.Load(options.Store)
	k := &Keeper{Options: options, accounts: map[string]*Account{}}
	for id, record := range records {
		k.Account(id).record = record
		k.Account(id).refused.Store(record.Want != "")
	}
	return k, err
}

// Account returns a server's account, which is empty at first.
func (k *Keeper) Account(server string) *Account {
	k.mu.Lock()
	defer k.mu.Unlock()
	a := k.accounts[server]
	if a == nil {
		a = &Account{keeper: k, server: server, turn: make(chan struct{}, 1), sessions: map[sessionKey]*auth.Session{}}
		a.Masker.Tokens = a.tokens
		k.accounts[server] = a
	}
	return a
}

// WithEntries names the servers that may have something in the keyring.
func (k *Keeper) WithEntries() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k.accounts)), func(id string) bool { return k.accounts[id].Strays(nil) == nil })
}

// Account is one server's credentials.
type Account struct {
	// Masker learns every secret that is read or written through the account.
	Masker mask.Masker

	keeper *Keeper
	server string
	turn   chan struct{}
	// refused is set while a good answer from the server would be news.
	refused atomic.Bool

	mu     sync.Mutex
	record store.Account
	// sessions has one entry, unless the URL or a header depends on the caller.
	sessions map[sessionKey]*auth.Session
	// signOuts counts the times that the sign-in was withdrawn. A session from before may store nothing.
	signOuts int
}

// TakeTurn waits until nobody else is changing the server's keyring entries.
func (a *Account) TakeTurn(ctx context.Context) (done func(), err error) {
	select {
	case a.turn <- struct{}{}:
		return func() { <-a.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *Account) current() store.Account {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.record
}

// amend saves a change to the record, if it makes one. Change runs with the lock held.
func (a *Account) amend(change func(*store.Account) error) error {
	a.mu.Lock()
	record := a.record
	err := change(&record)
	differs := err == nil && !reflect.DeepEqual(record, a.record)
	if differs {
		err = a.keeper.Store.Apply(store.Accounts.Put(a.server, record))
		if err != nil { // an entry may be written only once it is known, but all else is true whether saved or not
			record.Keyring = a.record.Keyring
		}
		a.record = record
	}
	a.mu.Unlock()
	if differs {
		a.keeper.Observer.AccountChanged(a.server)
	}
	return err
}

// Read returns a secret of an approval. Found is false if there is none, or if the approval does not cover it.
func (a *Account) Read(ctx context.Context, approved *approval.Approval, name string) (value string, found bool, err error) {
	if !slices.Contains(approved.Secrets, name) {
		return "", false, nil
	}
	value, err = a.keeper.Vault.Get(ctx, a.server, name)
	if errors.Is(err, auth.ErrNotFound) {
		return "", false, nil
	} else if err == nil && name != approval.ClientIDName {
		a.Learn(approved.Launch, discovery.Reference{Kind: discovery.KeyringReference, Name: name}, value)
	}
	return value, err == nil, err
}

// Learn has the value of a reference masked, if it is secret or holds a secret.
// It is known to be a credential if its own name says so, or that of a place where it is used.
func (a *Account) Learn(launch discovery.Launch, reference discovery.Reference, value string) {
	credential := redact.SecretName(reference.Name) || slices.ContainsFunc(launch.References(), func(use discovery.Use) bool {
		return use.Reference == reference && (redact.SecretName(use.Where) || isKeyHeader(use))
	})
	if credential || reference.Kind == discovery.KeyringReference {
		a.Masker.Learn(value, credential)
	}
	for _, part := range redact.Find(value) { // such as the password in a connection string
		inner := value[part.Start:part.End]
		a.Masker.Learn(inner, true)
		if decoded, err := url.PathUnescape(inner); err == nil {
			a.Masker.Learn(decoded, true)
		}
	}
}

// isKeyHeader reports whether a secret is sent in a header that does not name an id. A key can go by any name there.
func isKeyHeader(use discovery.Use) bool {
	words := redact.Words(use.Where)
	return use.Kind == discovery.KeyringReference && words[0] == "header" && words[len(words)-1] != "id"
}

// Write puts secrets into the keyring. First, which may be nil, runs once it is known that they
// can be written, and before any is. The caller has the turn, and saves the approval afterwards.
func (a *Account) Write(ctx context.Context, secrets map[string]string, first func() error) error {
	if len(secrets) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(secrets))
	err := a.keeper.Vault.Check(ctx)
	if err == nil {
		err = a.amend(func(record *store.Account) error {
			record.Keyring = approval.With(record.Keyring, names...)
			return nil
		})
	}
	if err == nil && first != nil {
		err = first()
	}
	for i := 0; err == nil && i < len(names); i++ {
		err = a.keeper.Vault.Set(ctx, a.server, names[i], secrets[names[i]])
	}
	return err
}

// Strays names the entries that an approval, which may be nil, does not use.
func (a *Account) Strays(approved *approval.Approval) []string {
	names := a.current().Keyring
	if approved != nil {
		names = approval.Without(names, append(signInEntries(), approved.Secrets...)...)
	}
	if len(names) == 0 {
		return nil
	}
	return names
}

// Sweep deletes the strays. The caller has the turn.
func (a *Account) Sweep(ctx context.Context, approved *approval.Approval) error {
	if approved == nil {
		a.ForgetSignIn()
	}
	return a.delete(ctx, a.Strays(approved))
}

// delete goes on if a name cannot be dropped, since a full disk must not keep a secret in the keyring.
func (a *Account) delete(ctx context.Context, names []string) (unsaved error) {
	for _, name := range names {
		if !slices.Contains(a.current().Keyring, name) {
			continue
		}
		if err := a.keeper.Vault.Delete(ctx, a.server, name); err != nil {
			return err
		}
		if err := a.amend(func(record *store.Account) error {
			record.Keyring = approval.Without(record.Keyring, name)
			return nil
		}); err != nil {
			unsaved = fmt.Errorf("%s is deleted, but %w", name, err)
		}
	}
	return unsaved
}
