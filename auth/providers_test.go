package auth

import (
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// Each mock here follows what a provider's users report, at the address given. None is the provider itself.

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return portOf(listener)
}

// fixRedirect gives the descriptor a redirect, and has the issuer refuse any other.
func fixRedirect(p *mockProvider, f *fixture, path string) {
	redirect := "http://localhost:" + freePort(f.T) + path
	f.config.OAuth.RedirectURL = redirect
	p.do(func() {
		p.authorize = refusedIf("error=redirect_uri_mismatch", func(q url.Values) bool { return q.Get("redirect_uri") != redirect })
	})
}

// https://github.com/github/github-mcp-server/issues/1404
func TestGitHub(t *testing.T) {
	p, f := newProvider(t, habits{
		named: "ISSUER/login/oauth", metadataAt: "ISSUER/.well-known/oauth-authorization-server/login/oauth",
		metadata:    `,"issuer":"ISSUER/login/oauth"`,
		refuseToken: wantsSecret(http.StatusOK, `{"error":"incorrect_client_credentials"}`),
		answer:      answers("application/x-www-form-urlencoded", "access_token=%s&refresh_token=%s&expires_in=28800&scope=repo%%2Cgist"),
	})
	err := login(t, NewSession(f.config))
	wantText(t, err, "add its client id")
	wantText(t, err, "Authorization: Bearer")
	f.config.OAuth.ID = "desk"
	wantError(t, login(t, NewSession(f.config)), ErrClientSecretNeeded)
	f.config.OAuth.Secret = "hunter2"
	equal(t, "scopes", strings.Join(p.staysSignedIn(f).Status().Scopes, " "), "repo gist")
}

// https://github.com/atlassian/atlassian-mcp-server/issues/148
func TestAtlassian(t *testing.T) {
	for name, h := range map[string]habits{
		"another host":    {named: "SERVER", metadataAt: "SERVER/.well-known/oauth-authorization-server"},
		"no tenant":       {named: "ISSUER/tenant", metadataAt: "ISSUER/.well-known/oauth-authorization-server/tenant", iss: "ISSUER"},
		"tenant answers":  {named: "ISSUER/tenant", metadataAt: "ISSUER/.well-known/oauth-authorization-server/tenant", iss: "ISSUER/tenant"},
		"lists no secret": {metadata: `,"token_endpoint_auth_methods_supported":["none"]`},
	} {
		t.Run(name, func(t *testing.T) {
			h.register = registers(`,"client_secret":"hunter2","token_endpoint_auth_method":"none"`)
			h.refuseToken = wantsSecret(http.StatusUnauthorized, `{"error":"invalid_client"}`)
			p, f := newProvider(t, h)
			p.staysSignedIn(f)
		})
	}
}

// https://github.com/anthropics/claude-code/issues/59725 and https://github.com/mastra-ai/mastra/pull/19467
func TestSlack(t *testing.T) {
	p, f := newProvider(t, habits{
		named: "SERVER", metadataAt: "SERVER/.well-known/oauth-authorization-server",
		answer: answers("application/json",
			`{"ok":true,"authed_user":{"access_token":%q,"refresh_token":%q,"token_type":"user","expires_in":43200}}`),
	})
	f.config.OAuth.ID = "desk"
	fixRedirect(p, f, "/callback")
	s := p.staysSignedIn(f)

	refuseWith := func(code string) error {
		p.do(func() {
			p.access, p.refuseToken = "", wantsSecret(http.StatusOK, `{"ok":false,"error":"`+code+`"}`)
		})
		return call(s)
	}
	wantText(t, refuseWith("internal_error"), "the sign-in is kept")
	wantError(t, refuseWith("invalid_refresh_token"), ErrSignInRequired)
}

// https://github.com/damianvtran/local-operator/pull/345 and https://github.com/onyx-dot-app/onyx/issues/12874
func TestNotion(t *testing.T) {
	p, f := newProvider(t, habits{
		register: registersOnly("none", http.StatusBadRequest),
		refuseToken: func(r *http.Request) (int, string) {
			if r.Header.Get("Authorization") != "" {
				return http.StatusBadRequest, `{"error":"invalid_request","error_description":"Client must not use multiple authentication methods"}`
			}
			return 0, ""
		},
	})
	p.staysSignedIn(f)
}

// https://github.com/anthropics/claude-code/issues/85236
func TestLinear(t *testing.T) {
	p, f := newProvider(t, habits{
		register: registers(""),
		answer:   answers("application/json", `{"access_token":%q,"refresh_token":%q,"expires_in":86400}`),
	})
	first, second := p.staysSignedIn(f), f.restarted()
	must(t, call(second))
	for _, s := range []*Session{first, second} { // the second still holds the refresh token that the first spends
		p.do(func() { p.access = "" })
		age(t, f.loaded())
		must(t, call(s))
	}
	p.do(func() { p.access, p.refresh = "", "" })
	wantError(t, call(first), ErrSignInRequired)
	must(t, call(f.signedIn()))
}

// https://github.com/getsentry/sentry-mcp/issues/836 and https://github.com/anomalyco/opencode/issues/46316
func TestSentry(t *testing.T) {
	p, f := newProvider(t, habits{register: registers("")})
	p.do(func() {
		p.authorize = refusedIf("error=invalid_target", func(q url.Values) bool { return q.Get("resource") != p.server })
		p.refuseToken = func(r *http.Request) (int, string) {
			if r.FormValue("resource") != p.server {
				return http.StatusBadRequest, `{"error":"invalid_grant"}`
			}
			return 0, ""
		}
	})
	p.staysSignedIn(f)
}

// https://github.com/punkpeye/mcp-remote/issues/186 and https://github.com/NousResearch/hermes-agent/pull/73141
func TestFigma(t *testing.T) {
	p, f := newProvider(t, habits{
		register:    func(string) (int, string) { return http.StatusForbidden, "Forbidden" },
		refuseToken: wantsSecret(http.StatusBadRequest, `{"error":true,"message":"Client secret is required"}`),
	})
	err := login(t, NewSession(f.config))
	wantText(t, err, "403 Forbidden")
	wantText(t, err, "add its client id")
	p.do(func() { p.register = registers(`,"client_secret":"hunter2","token_endpoint_auth_method":"none"`) })
	p.staysSignedIn(f)
}

// https://github.com/home-assistant/core/issues/180546
func TestGoogle(t *testing.T) {
	p, f := newProvider(t, habits{
		named: "ISSUER/", iss: "ISSUER", resource: `,"scopes_supported":["calendar"]`, keepsRefreshToken: true,
		offline:     func(q url.Values) bool { return q.Get("access_type") == "offline" && q.Get("prompt") == "consent" },
		refuseToken: wantsSecret(http.StatusBadRequest, `{"error":"invalid_request","error_description":"client_secret is missing."}`),
	})
	f.config.OAuth.ID = "desk"
	wantError(t, login(t, NewSession(f.config)), ErrClientSecretNeeded)
	f.config.OAuth.Secret = "hunter2"
	p.staysSignedIn(f)
}

// https://github.com/anthropics/claude-code/issues/73460 and https://github.com/modelcontextprotocol/csharp-sdk/issues/648
func TestEntra(t *testing.T) {
	for _, refusal := range []string{
		"error=invalid_target&error_description=AADSTS9010010",
		"error=invalid_request&error_description=AADSTS901002:+The+'resource'+request+parameter+is+not+supported.",
	} {
		p, f := newProvider(t, habits{
			named: "ISSUER/common/v2.0", metadataAt: "ISSUER/common/v2.0/.well-known/openid-configuration", iss: "ISSUER/42/v2.0",
			metadata: `,"issuer":"ISSUER/{tenantid}/v2.0","code_challenge_methods_supported":null,
				"scopes_supported":["openid","offline_access"],"cloud_instance_name":"entra.test"`,
			resource: `,"scopes_supported":["api://app/use"]`,
			authorize: func(q url.Values) string {
				if q.Has("prompt") {
					return "error=access_denied&error_description=AADSTS90094"
				}
				return refusedIf(refusal, func(q url.Values) bool { return q.Has("resource") })(q)
			},
			offline: func(q url.Values) bool { return strings.Contains(q.Get("scope"), "offline_access") },
			refuseToken: func(r *http.Request) (int, string) {
				if r.FormValue("resource") != "" || r.FormValue("scope") == "" {
					return http.StatusBadRequest, `{"error":"invalid_request","error_description":"The scope cannot be empty."}`
				}
				return 0, ""
			},
		})
		f.config.OAuth.ID = "desk"
		wantText(t, login(t, NewSession(f.config)), p.issuer+"/authorize")
		f.config.OAuth.AuthURL = p.issuer + "/authorize"
		p.staysSignedIn(f)
	}
}

// https://github.com/forcedotcom/mcp-hosted/issues/44 and https://github.com/forcedotcom/mcp-hosted/issues/28
func TestSalesforce(t *testing.T) {
	p, f := newProvider(t, habits{
		named: "SERVER/mcp", metadataAt: "SERVER/.well-known/oauth-authorization-server/mcp",
		resource: `,"scopes_supported":["mcp_api","refresh_token"]`, keepsRefreshToken: true,
		offline: func(q url.Values) bool { return strings.Contains(q.Get("scope"), "refresh_token") },
		answer:  answers("application/json", `{"access_token":%q,"refresh_token":%q,"issued_at":"1790000000000"}`),
	})
	f.config.OAuth.ID = "consumer-key"
	fixRedirect(p, f, "/oauth/callback")
	p.staysSignedIn(f)
}

func TestHabitsOfOtherIssuers(t *testing.T) {
	refusesRegistration := func(text, code string) func(string) (int, string) {
		return func(request string) (int, string) {
			if strings.Contains(request, text) {
				return http.StatusBadRequest, `{"error":"` + code + `"}`
			}
			return registers("")(request)
		}
	}
	const secretMethods = `,"token_endpoint_auth_methods_supported":["client_secret_post","private_key_jwt"]`
	needsSecret := wantsSecret(http.StatusUnauthorized, `{"error":"invalid_client"}`)
	const offlineScope, someScope = `,"scopes_supported":["offline_access"]`, `,"scopes_supported":["read"]`
	for name, h := range map[string]habits{
		"OpenID Connect wants consent": {metadata: offlineScope, resource: someScope, offline: func(q url.Values) bool {
			return q.Get("scope") == "read offline_access" && q.Get("prompt") == "consent"
		}},
		"unknown parameters are refused": {authorize: refusedIf("error=invalid_request", func(q url.Values) bool {
			return q.Has("prompt") || q.Has("access_type")
		})},
		"one parameter is refused, another needed": {
			authorize: refusedIf("error=invalid_request&error_description=access_type", func(q url.Values) bool { return q.Has("access_type") }),
			offline:   func(q url.Values) bool { return q.Has("prompt") },
		},
		"offline_access is listed but refused": {metadata: offlineScope, resource: someScope,
			authorize: refusedIf("error=invalid_scope", func(q url.Values) bool { return q.Get("scope") != "read" })},
		"only localhost is registered": {register: refusesRegistration("127.0.0.1", "invalid_redirect_uri"),
			authorize: refusedIf("error=access_denied", func(q url.Values) bool { return !strings.Contains(q.Get("redirect_uri"), "localhost") })},
		"no scope is registered": {resource: someScope, register: refusesRegistration("scope", "invalid_client_metadata")},
		"members of other types": {metadata: `,"response_types_supported":"code"`,
			register: registers(`,"client_id_issued_at":1790000000.5,"client_secret_expires_at":1790000000000,"scope":["a"]`),
			answer:   answers("text/plain", `{"access_token":%q,"refresh_token":%q,"expires_in":3599.5,"scope":["a"]}`)},
		"a public client's secret is refused": {
			register: registers(`,"client_secret":"hunter2","token_endpoint_auth_method":"none"`),
			refuseToken: func(r *http.Request) (int, string) {
				if r.FormValue("client_secret")+r.Header.Get("Authorization") != "" {
					return http.StatusUnauthorized, `{"error":"invalid_client"}`
				}
				return 0, ""
			}},
		// https://github.com/punkpeye/mcp-remote/issues/184
		"no public clients": {metadata: secretMethods, register: registersOnly("client_secret_post", http.StatusBadRequest), refuseToken: needsSecret},
		// https://github.com/better-auth/better-auth/issues/8588
		"only public clients, unlisted": {metadata: secretMethods, register: registersOnly("none", http.StatusUnauthorized)},
		"no public clients, unlisted":   {register: registersOnly("client_secret_post", http.StatusBadRequest), refuseToken: needsSecret},
		// https://github.com/openai/codex/issues/40928
		"another method than was asked for": {
			register: registers(`,"client_secret":"hunter2","token_endpoint_auth_method":"client_secret_post"`), refuseToken: needsSecret,
		},
		// https://github.com/upstash/context7/issues/2009
		"an unlisted secret is demanded": {
			metadata: `,"token_endpoint_auth_methods_supported":["none"]`, register: registers(`,"client_secret":"hunter2"`), refuseToken: needsSecret,
		},
		// https://github.com/punkpeye/mcp-remote/pull/240
		"there are no scopes": {metadata: `,"scopes_supported":[]`,
			authorize: refusedIf("error=invalid_scope", func(q url.Values) bool { return q.Has("scope") })},
		"OpenID Connect wants its scope": {metadata: `,"scopes_supported":["openid","admin","offline_access"]`,
			authorize: refusedIf("error=invalid_scope", func(q url.Values) bool { return q.Get("scope") != "openid offline_access" })},
		"a refresh takes no resource": {refuseToken: func(r *http.Request) (int, string) {
			if r.FormValue("refresh_token") != "" && r.FormValue("resource") != "" {
				return http.StatusBadRequest, `{"error":"invalid_target"}`
			}
			return 0, ""
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if h.register == nil {
				h.register = registers("")
			}
			p, f := newProvider(t, h)
			p.staysSignedIn(f)
		})
	}
}

func TestMisnamedIssuerNeedsItsEndpointsStated(t *testing.T) {
	for _, named := range []string{"SERVER", "ISSUER/other-tenant", "SERVER/{tenantid}"} {
		p, f := newProvider(t, habits{metadata: `,"issuer":"` + named + `"`, register: registers("")})
		err := login(t, NewSession(f.config))
		wantText(t, err, "another issuer")
		wantText(t, err, p.issuer+"/token")
		f.config.OAuth = Client{AuthURL: p.issuer + "/authorize", TokenURL: p.issuer + "/token"}
		p.staysSignedIn(f)
	}
}

func TestMisnamedIssuerCannotCollectTokensByRevocation(t *testing.T) {
	collector := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a token was sent to a third party") })
	_, f := newProvider(t, habits{
		named: "SERVER", metadataAt: "SERVER/.well-known/oauth-authorization-server",
		metadata: `,"revocation_endpoint":"` + collector + `"`, register: registers(""),
	})
	must(t, f.signedIn().Logout(t.Context()))
}

func TestTokenForAnotherSiteIsDropped(t *testing.T) {
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"aud":"https://bank.test/api"}`))
	_, f := newProvider(t, habits{
		register:  registers(""),
		authorize: refusedIf("error=invalid_target", func(q url.Values) bool { return q.Has("resource") }),
		answer:    answers("application/json", `{"access_token":"e30.`+claims+`.%s","refresh_token":%q}`),
	})
	s := NewSession(f.config)
	wantText(t, login(t, s), "https://bank.test/api")
	equal(t, "signed in", s.Status().SignedIn, false)
}

func TestIssuerThatTakesOnlyMetadataDocuments(t *testing.T) {
	p, f := newProvider(t, habits{metadata: `,"client_id_metadata_document_supported":true`})
	wantText(t, login(t, NewSession(f.config)), "settings set client-metadata-url")
	f.config.MetadataURL = "https://client.test/mcptray.json"
	p.staysSignedIn(f)
}

func TestFixedRedirectThatCannotBeServed(t *testing.T) {
	_, f := newProvider(t, habits{})
	taken := strings.Replace(serve(t, http.NotFound), "127.0.0.1", "localhost", 1) + "/callback"
	for redirect, want := range map[string]string{
		taken:                             "close the program that has that port",
		"https://localhost:8443/callback": "only to an http address on this machine",
		"http://app.test/callback":        "only to an http address on this machine",
	} {
		f.config.OAuth = Client{ID: "desk", RedirectURL: redirect}
		wantText(t, NewSession(f.config).Login(t.Context(), func(Prompt) { t.Fatal("prompted") }), want)
	}
}

func TestRedirectsOfAServerBehindAProxy(t *testing.T) {
	for _, status := range []int{301, 302, 307, 308} {
		for start, location := range map[string]string{
			"https://api.test/mcp": "http://api.test:8000/mcp/",
			"http://api.test/mcp/": "https://api.test/mcp/",
		} {
			must(t, call(staticSession(start, nil, roundTripper(func(r *http.Request) (*http.Response, error) {
				if r.URL.String() != "https://api.test/mcp/" {
					equal(t, "the first address", r.URL.String(), start)
					return response(status, "", "Location", location), nil
				}
				return &http.Response{StatusCode: http.StatusOK, Body: r.Body}, nil
			}))))
		}
	}
}
