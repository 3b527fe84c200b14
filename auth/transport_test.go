package auth

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"mcptray/auth/authtest"
)

func staticSession(url string, headers map[string]string, base http.RoundTripper) *Session {
	vault, keyring := newMemoryVault()
	keyring.intercept(func(string, string) error { return errors.New("the keyring was touched") })
	return NewSession(Config{Server: "api", URL: url, Headers: headers, Vault: vault, Base: base})
}

func TestStaticCredentialsArrive(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch got := fmt.Sprintln(r.Header.Get("X-Api-Key"), r.Header.Get("Content-Type"), r.URL.RawQuery, user, password); {
		case got != "k1 application/json key=k2 me k3\n":
			http.Error(w, got, http.StatusBadRequest)
		case r.URL.Path == "/mcp":
			http.Redirect(w, r, "/mcp/?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		default:
			echo(w, r)
		}
	})
	s := staticSession(strings.Replace(url, "//", "//me:k3@", 1)+"/mcp?key=k2", map[string]string{"x-api-key": "k1\n", "content-type": "text/plain"}, nil)
	equal(t, "endpoint", s.Endpoint(), url+"/mcp")
	must(t, call(s))
}

func TestCredentialsStayOnTheirOrigin(t *testing.T) {
	var seen atomic.Int32
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		seen.Add(1)
		if r.Header.Get("X-Api-Key")+r.Header.Get("Authorization")+r.URL.RawQuery != "" {
			t.Error("a credential reached another origin")
		}
	})
	redirect := serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)
	s := staticSession(redirect+"?key=k2", map[string]string{"X-Api-Key": "k1"}, nil)
	wantText(t, call(s), "redirects to another origin")

	f := newFixture(t, authtest.Options{})
	f.config.OAuth = Client{ID: "desk", Secret: "hunter2", TokenURL: redirect + "/token"}
	f.config.Base = interceptor(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodGet {
			return response(http.StatusNotFound, ""), nil
		}
		return nil, nil
	})
	wantText(t, call(NewSession(f.config)), "redirects to another origin")
	equal(t, "redirects followed", seen.Load(), 0)

	resp, err := s.Client().Get(elsewhere)
	must(t, err)
	must(t, resp.Body.Close())
	equal(t, "direct requests", seen.Load(), 1)
}

func TestNoCredentialOverPlainHTTP(t *testing.T) {
	sent := 0
	network := roundTripper(func(*http.Request) (*http.Response, error) {
		sent++
		return response(http.StatusOK, "ping"), nil
	})
	for _, config := range []Config{
		{URL: "http://api.test", Headers: map[string]string{"X-Acme": "k"}},
		{URL: "http://localhost.test", Headers: map[string]string{"Authorization": "Bearer k"}},
		{URL: "http://api.test?api_key=k"},
		{URL: "http://me:k@api.test"},
		{URL: "http://api.test", OAuth: Client{ID: "desk", Secret: "k", TokenURL: "https://login.test/token"}},
	} {
		config.Base = network
		wantText(t, call(NewSession(config)), "plain HTTP")
	}
	wantText(t, login(t, staticSession("http://api.test", nil, network)), "plain HTTP")
	equal(t, "requests", sent, 0)
	must(t, call(staticSession("http://api.test?transport=sse", map[string]string{"User-Agent": "x"}, network)))
}

func TestRefusedStaticCredential(t *testing.T) {
	key := map[string]string{"Authorization": "Bearer stale"}
	plain := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	wantError(t, call(staticSession(plain, key, nil)), ErrRejected)
	wantText(t, call(staticSession(plain, nil, nil)), "API key header")

	f := newFixture(t, authtest.Options{})
	f.config.Headers = key
	s := NewSession(f.config)
	wantError(t, call(s), ErrSignInRequired)
	must(t, login(t, s))
	must(t, call(s))
}

func TestPlainForbiddenIsPassedOn(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "ping", http.StatusForbidden) })
	wantText(t, call(staticSession(url, nil, nil)), "403 Forbidden")
}

func TestErrorsHoldNoSecret(t *testing.T) {
	const mark = "MARKED"
	for name, answer := range map[string]roundTripper{
		"network": func(*http.Request) (*http.Response, error) { return nil, errors.New("refused") },
		"echo": func(r *http.Request) (*http.Response, error) {
			return response(400, fmt.Sprintf(`{"error":"invalid_request","error_description":"not %s or %s"}`, mark+"-header", r.Header.Get("Authorization"))), nil
		},
		"page": func(*http.Request) (*http.Response, error) { return response(500, mark), nil },
		"401":  func(*http.Request) (*http.Response, error) { return response(401, mark), nil },
		"redirect": func(*http.Request) (*http.Response, error) {
			return response(307, "", "Location", "https://other.test/?q="+mark), nil
		},
		"loop": func(r *http.Request) (*http.Response, error) {
			return response(307, "", "Location", r.URL.String()), nil
		},
	} {
		for _, client := range []Client{{}, {ID: "desk", Secret: mark + "-client", TokenURL: "https://login.test/token?q=" + mark}} {
			vault, _ := newMemoryVault()
			s := NewSession(Config{
				Server: "api", URL: "https://me:" + mark + "-password@api.test/mcp?q=" + mark, Vault: vault, Base: answer,
				Headers: map[string]string{"X-Api-Key": mark + "-header"}, OAuth: client,
			})
			_, callErr := s.Client().Get(s.Endpoint()) //nolint:bodyclose // the bodies are strings
			for _, err := range []error{callErr, login(t, s)} {
				if err != nil && (strings.Contains(err.Error(), mark) || strings.Contains(err.Error(), basicCredentials(client.ID, client.Secret))) {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func TestChallengeWithEmptyValues(t *testing.T) {
	resp := response(http.StatusForbidden, "", "WWW-Authenticate", `Bearer realm="", error="insufficient_scope", scope="a b", resource_metadata=""`)
	defer resp.Body.Close()
	equal(t, "challenge", fmt.Sprint(challengeOf(resp)), "&{true  [a b]}")
}

func FuzzChallenge(f *testing.F) {
	f.Add(`Bearer realm="", error="insufficient_scope", scope="a b a", resource_metadata="https://api.test/m"`)
	f.Add(`Basic realm="x", Bearer scope=a`)
	f.Fuzz(func(t *testing.T, header string) {
		if c := challengeOf(response(http.StatusUnauthorized, "", "WWW-Authenticate", header)); c == nil || len(c.scopes) > maxScopes { //nolint:bodyclose // the body is a string
			t.Errorf("got %+v", c)
		}
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	s := staticSession("https://api.test/mcp", map[string]string{"X-Api-Key": "k"}, roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	}))
	s.tokens.grant.Store(&grant{Access: "token"})
	req, err := http.NewRequest(http.MethodGet, s.Endpoint(), nil)
	must(b, err)
	req.Header.Set("Accept", "application/json")
	carrier := s.newCarrier()
	for b.Loop() {
		resp, err := carrier.RoundTrip(req)
		must(b, err)
		_ = resp.Body.Close()
	}
}
