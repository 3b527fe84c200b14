package auth

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"mcptray/auth/authtest"
)

func callMany(sessions ...*Session) error {
	var calls errgroup.Group
	for i := range 50 {
		calls.Go(func() error { return call(sessions[i%len(sessions)]) })
	}
	return calls.Wait()
}

func TestFiftyCallsAtExpiryRenewOnce(t *testing.T) {
	for kind, client := range map[string]Client{"refresh_token": {}, "client_credentials": {ID: "desk", Secret: "hunter2"}} {
		f := newFixture(t, authtest.Options{ClientID: "desk", ClientSecret: "hunter2"})
		f.config.OAuth = client
		s := f.signedIn()
		before := f.issuer.Count(kind)
		age(t, s)
		must(t, callMany(s))
		equal(t, kind+" at the stated expiry", f.issuer.Count(kind)-before, 1)
		f.issuer.ExpireAccessTokens()
		must(t, callMany(s))
		equal(t, kind+" after a 401", f.issuer.Count(kind)-before, 2)
	}
}

func TestOldAndNewSessionShareOneRefresh(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	old, next := f.signedIn(), f.restarted()
	must(t, call(next))
	f.issuer.ExpireAccessTokens()
	must(t, callMany(old, next))
	equal(t, "refreshes", f.issuer.Count("refresh_token"), 1)

	must(t, next.Logout(t.Context()))
	wantError(t, call(old), ErrSignInRequired)
	wantError(t, call(f.restarted()), ErrSignInRequired)
}

func TestRotatedTokenIsSavedBeforeUse(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	s := f.signedIn()
	f.issuer.ExpireAccessTokens()

	f.keyring.intercept(func(string, string) error { return ErrLocked })
	wantError(t, call(s), ErrLocked)
	equal(t, "refreshes with a locked keyring", f.issuer.Count("refresh_token"), 0)

	f.keyring.intercept(func(operation, _ string) error {
		if operation == "set" {
			return ErrLocked
		}
		return nil
	})
	wantError(t, call(s), ErrLocked)
	wantError(t, call(s), ErrLocked)
	f.keyring.intercept(nil)
	must(t, call(s))
	equal(t, "refreshes", f.issuer.Count("refresh_token"), 1)

	f.issuer.ExpireAccessTokens()
	must(t, call(f.restarted()))
}

func TestOutageKeepsTheSignIn(t *testing.T) {
	for name, outage := range map[string]struct {
		status int
		body   string
	}{
		"network":        {},
		"503":            {503, `{"error":"invalid_grant"}`},
		"429":            {429, `{"error":"slow_down"}`},
		"captive portal": {200, "<html>"},
		"proxy's 401":    {401, "<html>"},
		"firewall":       {403, "<html>"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, authtest.Options{})
			var down atomic.Bool
			f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
				switch {
				case !down.Load() || r.URL.Path != "/token":
					return nil, nil
				case outage.status == 0:
					return nil, errors.New("network is unreachable")
				}
				return response(outage.status, outage.body), nil
			})
			s := f.signedIn()
			age(t, s)
			down.Store(true)
			wantText(t, call(s), "the sign-in is kept")
			down.Store(false)
			must(t, call(s))
		})
	}
}

func TestRefusalWithoutACodeAsksForASignIn(t *testing.T) {
	for status, body := range map[int]string{400: "bad refresh token", 401: `{"message":"expired"}`} {
		f := newFixture(t, authtest.Options{})
		f.signedIn()
		f.issuer.ExpireAccessTokens()
		f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path != "/token" {
				return nil, nil
			}
			return response(status, body), nil
		})
		wantError(t, call(f.restarted()), ErrSignInRequired)
		f.config.Base = nil
		must(t, call(f.restarted())) // nothing was erased
	}
}

func TestCancelledCallLosesNoToken(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	s := f.signedIn()
	age(t, s)
	ctx, cancel := context.WithCancel(t.Context())
	f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(r)
		cancel()
		return resp, err
	})
	s = f.restarted()
	_, err := s.usableGrant(ctx)
	if err != nil {
		wantError(t, err, context.Canceled)
	}
	must(t, call(f.restarted()))
	equal(t, "refreshes", f.issuer.Count("refresh_token"), 1)
}

func TestEndedSignInIsReportedOnce(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	f.signedIn()
	var s *Session
	changes := make(chan error, 100)
	f.config.OnChange = func(status Status) {
		if status.SignedIn {
			t.Error("still signed in")
		}
		changes <- call(s) // calling back must not deadlock
	}
	s = f.restarted()
	f.issuer.EndSignIns()
	wantError(t, callMany(s), ErrSignInRequired)
	wantError(t, <-changes, ErrSignInRequired)
	equal(t, "further changes", len(changes), 0)
	equal(t, "refreshes", f.issuer.Count("refresh_token"), 1)
}

func TestOneRenewalAndOneRetry(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	f.signedIn()
	var attempts atomic.Int32
	f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path != "/mcp" {
			return nil, nil
		}
		attempts.Add(1)
		return response(http.StatusUnauthorized, ""), nil
	})
	wantError(t, call(f.restarted()), ErrSignInRequired)
	equal(t, "attempts", attempts.Load(), 2)
	equal(t, "refreshes", f.issuer.Count("refresh_token"), 1)
}

func TestClientCredentialsAtABareEndpoint(t *testing.T) {
	for _, method := range []string{"client_secret_basic", "client_secret_post"} {
		f := newFixture(t, authtest.Options{Bare: true, ClientID: "desk_42", ClientSecret: "s3 cr+t/=", AuthMethod: method})
		f.keyring.intercept(func(string, string) error {
			t.Error("the keyring was touched")
			return ErrNoKeyring
		})
		f.config.OAuth = Client{ID: "desk_42", TokenURL: f.issuer.TokenURL}
		wantError(t, call(NewSession(f.config)), ErrClientSecretNeeded)
		wantError(t, login(t, NewSession(f.config)), ErrClientSecretNeeded)
		f.config.OAuth.Secret = "mistyped"
		wantError(t, call(NewSession(f.config)), ErrClientSecretNeeded)

		f.config.OAuth.Secret = "s3 cr+t/="
		s := NewSession(f.config)
		must(t, callMany(s))
		equal(t, "tokens", f.issuer.Count("client_credentials"), 1)
		must(t, s.Logout(t.Context()))
	}
}

func TestClientIDAndTokenEndpointDiscoverTheRest(t *testing.T) {
	f := newFixture(t, authtest.Options{ClientID: "desk_42"})
	guarded := f.issuer.Protect(http.HandlerFunc(echo))
	f.config.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/.well-known/") {
			http.NotFound(w, r)
			return
		}
		guarded.ServeHTTP(w, r)
	})
	f.config.OAuth = Client{ID: "desk_42", TokenURL: f.issuer.TokenURL}
	wantError(t, call(NewSession(f.config)), ErrSignInRequired)
	must(t, call(f.signedIn()))
	equal(t, "registrations", f.issuer.Count("register"), 0)
}

func TestClientCredentialsWidenOnlyUnstatedScopes(t *testing.T) {
	f := newFixture(t, authtest.Options{ClientID: "desk", ClientSecret: "hunter2"}, "write")
	f.config.OAuth = Client{ID: "desk", Secret: "hunter2", TokenURL: f.issuer.TokenURL}
	must(t, call(NewSession(f.config)))

	f.config.OAuth.Scopes = []string{"read"}
	s := NewSession(f.config)
	wantError(t, call(s), ErrSignInRequired)
	must(t, login(t, s))
	must(t, call(s))
}

func TestChangedSettingsInheritNothing(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	f.signedIn()
	other := authtest.New(t, authtest.Options{})
	original := f.config
	for name, change := range map[string]func(*Config){
		"path":           func(c *Config) { c.URL += "/other" },
		"query":          func(c *Config) { c.URL += "?account=2" },
		"server":         func(c *Config) { c.Server = "second-account" },
		"client":         func(c *Config) { c.OAuth.ID = "desk" },
		"token endpoint": func(c *Config) { c.OAuth.TokenURL = other.TokenURL },
		"scopes":         func(c *Config) { c.OAuth.Scopes = []string{"read"} },
		"home":           func(c *Config) { c.Vault = newVault("other", f.keyring) },
	} {
		t.Run(name, func(t *testing.T) {
			f.config = original
			change(&f.config)
			wantError(t, call(f.restarted()), ErrSignInRequired)
		})
	}
	f.config = original
	must(t, call(f.restarted()))
}

func TestSecretStaysWithItsIssuer(t *testing.T) {
	options := authtest.Options{ClientID: "desk", ClientSecret: "hunter2"}
	f, usurper := newFixture(t, options), authtest.New(t, options)
	var current atomic.Pointer[authtest.Issuer]
	current.Store(f.issuer)
	f.config.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		current.Load().Protect(http.HandlerFunc(echo)).ServeHTTP(w, r)
	})
	f.config.OAuth = Client{ID: "desk", Secret: "hunter2"}
	must(t, call(NewSession(f.config)))

	current.Store(usurper)
	wantText(t, call(f.restarted()), "belongs to")
	wantError(t, login(t, f.restarted()), ErrClientSecretNeeded)
	f.config.OAuth.TokenURL = f.issuer.TokenURL
	wantError(t, call(f.restarted()), ErrRejected)
	equal(t, "secrets sent to the new issuer", usurper.Count("client_credentials"), 0)
}

func TestNewIssuerGetsANewRegistration(t *testing.T) {
	f, successor := newFixture(t, authtest.Options{}), authtest.New(t, authtest.Options{})
	var current atomic.Pointer[authtest.Issuer]
	current.Store(f.issuer)
	f.config.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		current.Load().Protect(http.HandlerFunc(echo)).ServeHTTP(w, r)
	})
	s := f.signedIn()
	current.Store(successor)
	wantError(t, call(s), ErrSignInRequired)
	must(t, login(t, s))
	must(t, call(s))
	equal(t, "registrations", successor.Count("register"), 1)
	equal(t, "refreshes at the new issuer", successor.Count("refresh_token"), 0)
}
