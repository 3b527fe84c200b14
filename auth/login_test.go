package auth

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"mcptray/auth/authtest"
)

// startLogin returns the page of a sign-in that waits, and its outcome.
func startLogin(ctx context.Context, t *testing.T, s *Session) (*url.URL, <-chan error) {
	t.Helper()
	pages, outcome := make(chan string), make(chan error, 1)
	go func() { outcome <- s.Login(ctx, func(p Prompt) { pages <- p.URL }) }()
	select {
	case err := <-outcome:
		t.Fatal("no prompt:", err)
		return nil, nil
	case text := <-pages:
		page, err := url.Parse(text)
		must(t, err)
		return page, outcome
	}
}

func TestSignInLastsAcrossRestarts(t *testing.T) {
	f := newFixture(t, authtest.Options{TokenSize: 10 << 10})
	f.config.BeforeStore = func(name string) error {
		f.config.Stored = append(f.config.Stored, name)
		return nil
	}
	s := NewSession(f.config)
	err := call(s)
	wantError(t, err, ErrSignInRequired)
	wantText(t, err, "mcptray login builds")
	must(t, login(t, s))
	must(t, call(s))

	s = NewSession(f.config)
	must(t, call(s))
	if status := s.Status(); !status.SignedIn || !status.Refreshable || status.Issuer != f.issuer.URL || passed(status.Expires) {
		t.Errorf("status after a restart: %+v", status)
	}
	equal(t, "refreshes", f.issuer.Count("refresh_token"), 0)
	for _, token := range f.issuer.Tokens() {
		equal(t, "token among the secrets", slices.Contains(s.Secrets(), token), true)
	}
}

// Whoever deletes the names that BeforeStore has heard of must not be overtaken by the write.
func TestDeletionAfterBeforeStoreLeavesNoToken(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	deleted := make(chan error, 1)
	f.config.BeforeStore = func(name string) error {
		if name == TokenEntry {
			go func() { deleted <- f.config.Vault.Delete(t.Context(), f.config.Server, name) }()
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	}
	must(t, login(t, NewSession(f.config)))
	must(t, <-deleted)
	_, err := f.config.Vault.Get(t.Context(), f.config.Server, TokenEntry)
	wantError(t, err, ErrNotFound)
}

func TestLogoutRevokesAndKeepsTheRegistration(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	f.signedIn()
	s := f.restarted()
	must(t, s.Logout(t.Context()))
	equal(t, "revocations", f.issuer.Count("revoke"), 2)
	equal(t, "signed in", s.Status().SignedIn, false)
	_, err := f.config.Vault.Get(t.Context(), "builds", TokenEntry)
	wantError(t, err, ErrNotFound)
	wantError(t, call(s), ErrSignInRequired)

	must(t, login(t, f.restarted()))
	equal(t, "registrations", f.issuer.Count("register"), 1)
}

func TestDeviceFlow(t *testing.T) {
	for name, options := range map[string]authtest.Options{
		"registered":   {},
		"confidential": {ClientID: "desk", ClientSecret: "hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, options)
			f.config.OAuth = Client{ID: options.ClientID, Secret: options.ClientSecret}
			s := NewSession(f.config)
			must(t, s.Login(t.Context(), func(p Prompt) {
				equal(t, "length of the code", len(p.UserCode), 8)
				must(t, authtest.Browse(t.Context(), p.URL))
			}, LoginOptions{Device: true}))
			f.issuer.ExpireAccessTokens()
			must(t, call(s))
			equal(t, "refreshes", f.issuer.Count("refresh_token"), 1)
		})
	}
}

func TestStrayRequestsDoNotEndTheSignIn(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	s := NewSession(f.config)
	page, outcome := startLogin(t.Context(), t, s)
	callback := page.Query().Get("redirect_uri")
	for _, stray := range []string{"", "/favicon.ico", "?code=x&state=wrong", "?error=access_denied", "?state=" + page.Query().Get("state")} {
		wantText(t, authtest.Browse(t.Context(), callback+stray), "400")
	}
	must(t, authtest.Browse(t.Context(), page.String()))
	must(t, <-outcome)
	must(t, call(s))
}

func TestAuthorizationResponseIsChecked(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	s := f.signedIn()
	for query, want := range map[string]string{
		"code=x":                           "answered by",
		"code=x&iss=" + f.issuer.URL + "/": "answered by",
		"error=access_denied&iss=https://other.test": "answered by",
		"error=access_denied&iss=" + f.issuer.URL:    "access_denied",
	} {
		page, outcome := startLogin(t.Context(), t, s)
		wantText(t, authtest.Browse(t.Context(), page.Query().Get("redirect_uri")+"?state="+page.Query().Get("state")+"&"+query), "400")
		wantText(t, <-outcome, want)
	}
	equal(t, "codes redeemed", f.issuer.Count("authorization_code"), 1)
	must(t, call(s)) // the earlier sign-in stands
}

func TestWaitingSignInCanBeEnded(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	s := NewSession(f.config)
	ctx, cancel := context.WithCancel(t.Context())
	first, outcome := startLogin(ctx, t, s)
	cancel()
	wantError(t, <-outcome, context.Canceled)

	_, outcome = startLogin(t.Context(), t, s)
	last, lastOutcome := startLogin(t.Context(), t, s)
	wantText(t, <-outcome, "later sign-in")
	equal(t, "callback", last.Query().Get("redirect_uri"), first.Query().Get("redirect_uri"))
	if last.Query().Get("client_id") == first.Query().Get("client_id") {
		t.Error("a client that the issuer may have forgotten was used again")
	}
	must(t, s.Logout(t.Context()))
	wantError(t, <-lastOutcome, context.Canceled)
}

func TestTakenCallbackPort(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	s := NewSession(f.config)
	if taken, err := net.Listen("tcp", s.server.callbackAddress()); err == nil {
		defer taken.Close()
	}
	must(t, login(t, s))
	must(t, call(s))
}

func TestStepUpAddsScopes(t *testing.T) {
	f := newFixture(t, authtest.Options{}, "write")
	f.config.OAuth.Scopes = []string{"read"}
	s := f.signedIn()
	err := call(s)
	wantError(t, err, ErrSignInRequired)
	wantText(t, err, "write")
	must(t, login(t, s))
	must(t, call(s))
	equal(t, "scopes", strings.Join(s.Status().Scopes, " "), "read write")

	s = f.restarted()
	must(t, login(t, s))
	equal(t, "scopes of the next sign-in", strings.Join(s.Status().Scopes, " "), "read write")
}

func TestNoPromptWithoutKeyring(t *testing.T) {
	f := newFixture(t, authtest.Options{})
	f.keyring.intercept(func(string, string) error { return ErrNoKeyring })
	wantError(t, NewSession(f.config).Login(t.Context(), func(Prompt) { t.Error("prompted") }), ErrNoKeyring)
}

func TestClientIsChosenInOrder(t *testing.T) {
	const document = "https://client.test/mcptray.json"
	for want, client := range map[string]Client{"desk": {ID: "desk"}, document: {}} {
		config := fakeServer(`"client_id_metadata_document_supported":true,"registration_endpoint":"https://login.test/register"`)
		config.OAuth, config.MetadataURL = client, document
		page, _ := startLogin(t.Context(), t, NewSession(config))
		equal(t, "client", page.Query().Get("client_id"), want)
		equal(t, "resource", page.Query().Get("resource"), "https://api.test/mcp")
	}
}

func TestResourceIsFoundAsPeopleWriteIt(t *testing.T) {
	for _, address := range []string{"https://api.test", "https://api.test/", "https://api.test:443/mcp/", "https://API.test/mcp?key=k"} {
		config := fakeServer(`"registration_endpoint":""`)
		config.URL, config.OAuth.ID = address, "desk"
		s := NewSession(config)
		s.demands.note(&challenge{metadataURL: "http://api.test/inner"})
		page, _ := startLogin(t.Context(), t, s)
		equal(t, "resource of "+address, page.Query().Get("resource"), "https://api.test/mcp")
	}
}

func TestUnsafeMetadataIsRefused(t *testing.T) {
	for override, want := range map[string]string{
		`"authorization_endpoint":"file:///tmp/page"`:           "http or https",
		`"authorization_endpoint":"https://login.test/\u202ea"`: "cannot be shown",
		`"authorization_endpoint":"http://login.test/a"`:        "plain HTTP",
		`"token_endpoint":"http://login.test/token"`:            "plain HTTP",
		`"token_endpoint":"https://localhost/token"`:            "internal address",
		`"issuer":"https://other.test"`:                         "another issuer",
		`"code_challenge_methods_supported":["plain"]`:          "PKCE",
	} {
		config := fakeServer(override)
		config.OAuth.ID = "desk"
		wantText(t, NewSession(config).Login(t.Context(), func(p Prompt) { t.Fatal("prompted for", p.URL) }), want)
	}
}

// fakeServer is a public server and issuer that exist only in Base, so nothing
// is dialled. override replaces fields of the issuer's metadata.
func fakeServer(override string) Config {
	vault, _ := newMemoryVault()
	return Config{Server: "api", URL: "https://api.test/mcp", Vault: vault, Base: roundTripper(func(r *http.Request) (*http.Response, error) {
		switch r.URL.Scheme + "://" + strings.ToLower(r.URL.Hostname()) + r.URL.Path {
		case "https://api.test/.well-known/oauth-protected-resource/mcp":
			return response(http.StatusOK, `{"resource":"https://api.test/mcp","authorization_servers":["https://login.test"]}`), nil
		case "https://login.test/.well-known/oauth-authorization-server":
			return response(http.StatusOK, `{"issuer":"https://login.test","token_endpoint":"https://login.test/token",
				"authorization_endpoint":"https://login.test/authorize","code_challenge_methods_supported":["S256"],`+override+`}`), nil
		}
		return response(http.StatusUnauthorized, ""), nil
	})}
}

func TestMetadataOfAPathThatEndsInASlash(t *testing.T) {
	config := fakeServer(`"registration_endpoint":""`)
	config.URL, config.OAuth.ID = "https://api.test/v1/", "desk"
	others := config.Base
	config.Base = roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/.well-known/oauth-protected-resource/v1/" {
			return response(http.StatusOK, `{"resource":"https://api.test/v1/","authorization_servers":["https://login.test"]}`), nil
		}
		return others.RoundTrip(r)
	})
	page, _ := startLogin(t.Context(), t, NewSession(config))
	equal(t, "issuer", page.Host, "login.test")
}

func TestAnswerOfNullFailsOnlyTheSignIn(t *testing.T) {
	for _, path := range []string{"/register", "/device"} {
		f := newFixture(t, authtest.Options{})
		f.config.Base = interceptor(func(r *http.Request) (resp *http.Response, _ error) {
			if r.URL.Path == path {
				resp = response(http.StatusOK, "null")
			}
			return resp, nil
		})
		wantText(t, NewSession(f.config).Login(t.Context(), func(Prompt) {}, LoginOptions{Device: true}), "cannot be read")
	}
}
