package auth

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// habits are the ways in which a hosted server and its issuer differ from the plainest ones. In their texts, ISSUER
// stands for the issuer's origin and SERVER for the server's.
type habits struct {
	// named is the issuer that the server names, and metadataAt is where its metadata is.
	named, metadataAt string
	// metadata and resource replace or add members of the issuer's and the server's metadata.
	metadata, resource string
	// register answers a registration. Without it, there is none.
	register func(request string) (status int, body string)
	// authorize returns the query of a refusal, or "".
	authorize func(query url.Values) string
	// iss is the name under which the issuer answers, if it gives one.
	iss string
	// refuseToken returns the answer to a token request that is refused, or 0.
	refuseToken func(r *http.Request) (status int, body string)
	// offline says whether an authorization earns a refresh token. By default all do.
	offline func(query url.Values) bool
	// answer writes a pair of tokens in the provider's form.
	answer func(w http.ResponseWriter, access, refresh string)
	// keepsRefreshToken is set where a refresh gives no new one.
	keepsRefreshToken bool
}

// A mockProvider checks PKCE and the redirect, spends a code at the first attempt, and ends the sign-in if a
// refresh token is used twice.
type mockProvider struct {
	habits
	issuer, server string

	mu              sync.Mutex
	authorization   url.Values
	code            string
	access, refresh string
	refreshes       int
}

func newProvider(t *testing.T, h habits) (*mockProvider, *fixture) {
	p := &mockProvider{habits: h}
	locked := func(handle http.HandlerFunc) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			handle(w, r)
		})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.issuer, p.server = locked(p.serveIssuer), locked(p.serveResource)
	f := &fixture{T: t, config: Config{Server: "hosted", URL: p.server + "/mcp"}}
	f.config.Vault, f.keyring = newMemoryVault()
	return p, f
}

func (p *mockProvider) fill(text string) string {
	return strings.NewReplacer("ISSUER", p.issuer, "SERVER", p.server).Replace(text)
}

func (p *mockProvider) write(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, p.fill(body))
}

func (p *mockProvider) serveResource(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/.well-known/oauth-protected-resource/mcp":
		p.write(w, 200, `{"resource":"SERVER/mcp","authorization_servers":["`+cmp.Or(p.named, "ISSUER")+`"]`+p.resource+`}`)
	case p.fill("SERVER"+r.URL.Path) == p.fill(p.metadataAt):
		p.serveMetadata(w)
	case p.access != "" && r.Header.Get("Authorization") == "Bearer "+p.access:
		echo(w, r)
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func (p *mockProvider) serveMetadata(w http.ResponseWriter) {
	members := `"issuer":"ISSUER","authorization_endpoint":"ISSUER/authorize","token_endpoint":"ISSUER/token",
		"code_challenge_methods_supported":["S256"]`
	if p.register != nil {
		members += `,"registration_endpoint":"ISSUER/register"`
	}
	p.write(w, http.StatusOK, "{"+members+p.metadata+"}")
}

func (p *mockProvider) serveIssuer(w http.ResponseWriter, r *http.Request) {
	switch "ISSUER" + r.URL.Path {
	case cmp.Or(p.metadataAt, "ISSUER/.well-known/oauth-authorization-server"):
		p.serveMetadata(w)
	case "ISSUER/register":
		request, _ := io.ReadAll(r.Body)
		status, body := p.register(string(request))
		p.write(w, status, body)
	case "ISSUER/authorize":
		p.serveAuthorization(w, r)
	case "ISSUER/token":
		p.serveToken(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (p *mockProvider) serveAuthorization(w http.ResponseWriter, r *http.Request) {
	p.authorization, p.code = r.URL.Query(), rand.Text()
	response := "code=" + p.code
	if p.authorize != nil {
		response = cmp.Or(p.authorize(p.authorization), response)
	}
	if p.iss != "" {
		response += "&iss=" + url.QueryEscape(p.fill(p.iss))
	}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?state="+r.FormValue("state")+"&"+response, http.StatusFound)
}

func (p *mockProvider) serveToken(w http.ResponseWriter, r *http.Request) {
	if p.refuseToken != nil {
		if status, body := p.refuseToken(r); status != 0 {
			p.write(w, status, body)
			return
		}
	}
	refreshing := r.FormValue("grant_type") == "refresh_token"
	valid := p.code != "" && r.FormValue("code") == p.code && r.FormValue("redirect_uri") == p.authorization.Get("redirect_uri") &&
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == p.authorization.Get("code_challenge")
	if refreshing {
		valid = p.refresh != "" && r.FormValue("refresh_token") == p.refresh
		p.refreshes++
	}
	if p.code = ""; !valid {
		p.access, p.refresh = "", ""
		p.write(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
		return
	}
	var refresh string
	if (p.offline == nil || p.offline(p.authorization)) && (!refreshing || !p.keepsRefreshToken) {
		refresh = rand.Text()
		p.refresh = refresh
	}
	if p.access = rand.Text(); p.answer != nil {
		p.answer(w, p.access, refresh)
		return
	}
	body, _ := json.Marshal(oauth2.Token{AccessToken: p.access, RefreshToken: refresh, TokenType: "Bearer", ExpiresIn: 3600})
	p.write(w, http.StatusOK, string(body))
}

func (p *mockProvider) do(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// staysSignedIn signs in, and then calls across an expiry that the server announces, one that the clock does, and a restart.
func (p *mockProvider) staysSignedIn(f *fixture) *Session {
	f.Helper()
	s := f.signedIn()
	must(f, call(s))
	p.do(func() { p.access = "" })
	must(f, callMany(s))
	age(f, s)
	must(f, call(s))
	p.do(func() { p.access = "" })
	s = f.restarted()
	must(f, call(s))
	p.do(func() { equal(f, "refreshes", p.refreshes, 3) })
	return s
}

func registers(members string) func(string) (int, string) {
	return func(string) (int, string) { return http.StatusCreated, `{"client_id":"made"` + members + `}` }
}

// registersOnly refuses the clients that would identify themselves in another way.
func registersOnly(method string, status int) func(string) (int, string) {
	return func(request string) (int, string) {
		switch {
		case !strings.Contains(request, `"token_endpoint_auth_method":"`+method+`"`):
			return status, `{"error":"invalid_client_metadata"}`
		case method == "none":
			return registers("")(request)
		}
		return registers(`,"client_secret":"hunter2"`)(request)
	}
}

// wantsSecret refuses a token request that lacks the secret in its body.
func wantsSecret(status int, body string) func(*http.Request) (int, string) {
	return func(r *http.Request) (int, string) {
		if r.FormValue("client_secret") != "hunter2" {
			return status, body
		}
		return 0, ""
	}
}

func answers(contentType, format string) func(http.ResponseWriter, string, string) {
	return func(w http.ResponseWriter, access, refresh string) {
		w.Header().Set("Content-Type", contentType)
		_, _ = fmt.Fprintf(w, format, access, refresh)
	}
}

func refusedIf(refusal string, refuses func(url.Values) bool) func(url.Values) string {
	return func(query url.Values) string {
		if refuses(query) {
			return refusal
		}
		return ""
	}
}
