package auth

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// These tests put something in front of a mock provider, or take something from it, as the reports that they cite have it.

// oneOrigin has the mock's issuer answer at the server's origin too, after front has had its say.
func (p *mockProvider) oneOrigin(f *fixture, front func(*http.Request) *http.Response) {
	issuer := strings.TrimPrefix(p.issuer, "http://")
	p.do(func() {
		p.named, p.metadataAt = "SERVER", "SERVER/.well-known/oauth-authorization-server"
		p.metadata = `,"issuer":"SERVER","token_endpoint":"SERVER/token","registration_endpoint":"SERVER/register"`
	})
	f.config.Base = roundTripper(func(r *http.Request) (*http.Response, error) {
		if resp := front(r); resp != nil {
			return resp, nil
		}
		if r.URL.Path == "/token" || r.URL.Path == "/register" {
			r = r.Clone(r.Context())
			r.URL.Host = issuer
		}
		return http.DefaultTransport.RoundTrip(r)
	})
}

// https://github.com/nicobailon/pi-mcp-adapter/issues/530
func TestSignInBehindAGateThatWantsAHeader(t *testing.T) {
	p, f := newProvider(t, habits{register: registers("")})
	f.config.Headers = map[string]string{"Gate-Secret": "sesame"}
	p.oneOrigin(f, func(r *http.Request) *http.Response {
		if r.Header.Get("Gate-Secret") != "sesame" {
			return response(http.StatusForbidden, "<!DOCTYPE html>")
		}
		return nil
	})
	p.staysSignedIn(f)
}

func TestAnIssuerElsewhereGetsNoHeader(t *testing.T) {
	p, f := newProvider(t, habits{register: registers("")})
	f.config.Headers = map[string]string{"Gate-Secret": "sesame"}
	f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
		if isServer := rootOf(r.URL) == p.server; isServer != (r.Header.Get("Gate-Secret") != "") {
			t.Errorf("%s was sent %v", r.URL, r.Header)
		} else if isServer && r.URL.Path != "/mcp" && !r.URL.Query().Has("back") {
			return response(http.StatusFound, "", "Location", p.issuer+"/away?"+url.Values{"to": {r.URL.Path}}.Encode()), nil
		} else if r.URL.Path == "/away" {
			return response(http.StatusFound, "", "Location", p.server+r.URL.Query().Get("to")+"?back"), nil
		}
		return nil, nil
	})
	p.staysSignedIn(f)
}

// https://github.com/cloudflare/workers-oauth-provider/issues/137
func TestServerWithOnlyItsIssuersMetadata(t *testing.T) {
	p, f := newProvider(t, habits{register: registers("")})
	p.oneOrigin(f, func(r *http.Request) *http.Response {
		if strings.Contains(r.URL.Path, "oauth-protected-resource") {
			return response(http.StatusNotFound, "")
		}
		return nil
	})
	p.staysSignedIn(f)
}

// https://github.com/freee/freee-mcp/issues/394
func TestServerThatBreaksOnAnExpiredToken(t *testing.T) {
	p, f := newProvider(t, habits{register: registers("")})
	s := f.signedIn()
	expired := "Bearer " + s.tokens.grant.Load().Access
	age(t, s)
	f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
		if r.Header.Get("Authorization") == expired {
			return response(http.StatusInternalServerError, `{"error":"server_error"}`), nil
		}
		return nil, nil
	})
	must(t, call(f.restarted()))
	p.do(func() { equal(t, "refreshes", p.refreshes, 1) })
}

// https://github.com/DollhouseMCP/mcp-server/issues/2793 and https://github.com/yyjeqhc/webcodex/pull/80
func TestARefusalOfScopesSaysWhichToState(t *testing.T) {
	for refusal, resource := range map[string]string{"access_denied": "", "invalid_scope": `,"scopes_supported":["mcp","admin"]`} {
		p, f := newProvider(t, habits{
			register: registers(""), metadata: `,"scopes_supported":["mcp","admin"]`, resource: resource,
			authorize: refusedIf("error="+refusal, func(q url.Values) bool { return q.Get("scope") != "mcp" }),
		})
		err := login(t, NewSession(f.config))
		wantText(t, err, "scopes in the descriptor")
		wantText(t, err, "mcp admin")
		f.config.OAuth.Scopes = []string{"mcp"}
		p.staysSignedIn(f)
	}
}

// https://github.com/punkpeye/mcp-proxy/issues/108
func TestALostSessionThatIsBlamedOnTheToken(t *testing.T) {
	p, f := newProvider(t, habits{register: registers("")})
	var lost atomic.Bool
	f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
		if lost.Load() && r.Header.Get("Mcp-Session-Id") == "old" {
			return response(http.StatusUnauthorized, "", "WWW-Authenticate", `Bearer error="invalid_token"`), nil
		}
		return nil, nil
	})
	s := f.signedIn()
	client := s.Client()
	post := func() (int, error) {
		req, _ := http.NewRequest(http.MethodPost, s.Endpoint(), strings.NewReader("ping"))
		req.Header.Set("Mcp-Session-Id", "old")
		resp, err := client.Do(req)
		if err != nil {
			return 0, err
		}
		return resp.StatusCode, resp.Body.Close()
	}
	for _, want := range []int{http.StatusOK, http.StatusNotFound} {
		status, err := post()
		must(t, err)
		equal(t, "status", status, want)
		lost.Store(true)
	}
	must(t, call(s))

	p.do(func() { p.access, p.refresh = "", "" })
	_, err := post()
	wantError(t, err, ErrSignInRequired)
}
