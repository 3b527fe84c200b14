package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"mcptray/auth/authtest"
)

// memoryKeyring has Windows's cap on an entry. before runs ahead of each call,
// and can fail or stall it.
type memoryKeyring struct {
	mu      sync.Mutex
	entries map[string]string
	before  func(operation, entry string) error
}

func newMemoryVault() (*Vault, *memoryKeyring) {
	k := &memoryKeyring{entries: map[string]string{}}
	return newVault(rand.Text(), k), k
}

func (k *memoryKeyring) intercept(before func(operation, entry string) error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.before = before
}

func (k *memoryKeyring) do(operation, entry string, change func() error) error {
	k.mu.Lock()
	before := k.before
	k.mu.Unlock()
	if before != nil {
		if err := before(operation, entry); err != nil {
			return err
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return change()
}

func (k *memoryKeyring) snapshot() map[string]string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.entries)
}

func (*memoryKeyring) Present(context.Context) bool { return true }

func (*memoryKeyring) Ready(context.Context) error { return nil }

func (k *memoryKeyring) Get(entry string) (text string, err error) {
	err = k.do("get", entry, func() error {
		var ok bool
		if text, ok = k.entries[entry]; !ok {
			return ErrNotFound
		}
		return nil
	})
	return text, err
}

func (k *memoryKeyring) Set(entry, text string) error {
	return k.do("set", entry, func() error {
		if len(text) > 2560 || len(entry) > 513 {
			return keyring.ErrSetDataTooBig
		}
		k.entries[entry] = text
		return nil
	})
}

func (k *memoryKeyring) Delete(entry string) error {
	return k.do("delete", entry, func() error {
		delete(k.entries, entry)
		return nil
	})
}

// fixture is a protected server that echoes request bodies, with its issuer.
type fixture struct {
	*testing.T
	issuer  *authtest.Issuer
	keyring *memoryKeyring
	config  Config
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newFixture(t *testing.T, options authtest.Options, scopes ...string) *fixture {
	f := &fixture{T: t, issuer: authtest.New(t, options)}
	f.config = Config{Server: "builds", URL: serve(t, f.issuer.Protect(http.HandlerFunc(echo), scopes...).ServeHTTP) + "/mcp"}
	f.config.Vault, f.keyring = newMemoryVault()
	return f
}

// restarted is a new session that knows what earlier ones may have stored.
func (f *fixture) restarted() *Session {
	config := f.config
	config.Stored = []string{TokenEntry, ClientEntry}
	return NewSession(config)
}

// loaded is a new session that has read the stored sign-in.
func (f *fixture) loaded() *Session {
	f.Helper()
	s := f.restarted()
	must(f, s.Load(f.Context()))
	return s
}

func (f *fixture) signedIn() *Session {
	f.Helper()
	s := NewSession(f.config)
	must(f, login(f, s))
	return s
}

// login signs in with a user who opens the page.
func login(t testing.TB, s *Session) error {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var browserErr error
	err := s.Login(ctx, func(p Prompt) {
		if browserErr = authtest.Browse(ctx, p.URL); browserErr != nil {
			time.AfterFunc(time.Second, cancel) // the user gives up
		}
	})
	return errors.Join(err, browserErr)
}

// call posts a body, and fails unless it comes back.
func call(s *Session) error {
	resp, err := s.Client().Post(s.Endpoint(), "application/json", strings.NewReader("ping"))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if body, err := io.ReadAll(resp.Body); err != nil || string(body) != "ping" {
		return errors.Join(err, fmt.Errorf("got %s, %q", resp.Status, body))
	}
	return nil
}

// age moves a sign-in past its expiry, in memory and in the vault.
func age(t testing.TB, s *Session) {
	t.Helper()
	g := *s.tokens.grant.Load()
	g.Expires = time.Now().Add(-time.Second)
	g.RenewAt = g.Expires
	if g.unattended == nil {
		must(t, save(t.Context(), s.entries, TokenEntry, &g))
	}
	s.tokens.grant.Store(&g)
}

// interceptor lets a test answer requests in place of the network.
func interceptor(answer func(*http.Request) (*http.Response, error)) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if resp, err := answer(r); resp != nil || err != nil {
			return resp, err
		}
		return http.DefaultTransport.RoundTrip(r)
	})
}

func response(status int, body string, header ...string) *http.Response {
	resp := &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}
	for i := 0; i < len(header); i += 2 {
		resp.Header.Set(header[i], header[i+1])
	}
	return resp
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantText(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.200v, want %.200v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}
