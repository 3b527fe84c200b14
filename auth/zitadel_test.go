package auth

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
)

// zitadel is the example provider of zitadel/oidc, with a server that has it
// check each token.
type zitadel struct {
	url    string
	store  *storage.Storage
	config Config
}

func startZitadel(t *testing.T) *zitadel {
	provider := httptest.NewUnstartedServer(nil)
	z := &zitadel{url: "http://" + provider.Listener.Addr().String()}
	z.config.Vault, _ = newMemoryVault()
	z.config.Server = "crm"
	z.config.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/.well-known/oauth-protected-resource":
			fmt.Fprintf(w, `{"resource":"http://%s","authorization_servers":[%q],"scopes_supported":["openid"]}`, r.Host, z.url)
		case z.accepts(r.Header.Get("Authorization")):
			echo(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}) + "/mcp"
	z.store = storage.NewStorageWithClients(storage.NewUserStore(z.url), map[string]*storage.Client{
		"native": storage.NativeClient("native", "http://127.0.0.1/callback"),
		"web":    storage.WebClient("web", "hunter2", NewSession(z.config).RedirectURL()),
		"device": storage.DeviceClient("device", "hunter2"),
	})
	provider.Config.Handler = exampleop.SetupServer(z.url, z.store, slog.New(slog.DiscardHandler), false)
	provider.Start()
	t.Cleanup(provider.Close)
	return z
}

func (z *zitadel) accepts(authorization string) bool {
	req, err := http.NewRequest(http.MethodGet, z.url+"/userinfo", nil)
	if err != nil {
		return false
	}
	req.Header.Set("Authorization", authorization)
	resp, err := http.DefaultClient.Do(req)
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}

// typePassword fills in the form that page leads to.
func typePassword(t *testing.T, page string) {
	form, err := http.Get(page)
	must(t, err)
	defer form.Body.Close()
	end, err := http.PostForm(withoutSecrets(form.Request.URL), url.Values{
		"id": {form.Request.URL.Query().Get("authRequestID")}, "username": {"test-user2"}, "password": {"verysecure"},
	})
	must(t, err)
	defer end.Body.Close()
	equal(t, "last page", end.Request.URL.Path, callbackPath)
}

func TestZitadelSignInRotationAndRevocation(t *testing.T) {
	t.Parallel()
	z := startZitadel(t)
	for _, client := range []Client{{ID: "native"}, {ID: "web", Secret: "hunter2"}} {
		config := z.config
		config.OAuth, config.Stored = client, []string{TokenEntry, ClientEntry}
		s := NewSession(config)
		wantError(t, call(s), ErrSignInRequired)
		must(t, s.Login(t.Context(), func(p Prompt) { typePassword(t, p.URL) }))
		must(t, call(s))

		refreshWorks := func(g *grant) bool {
			_, err := s.issuer.requestToken(t.Context(), *g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
			return err == nil
		}
		for range 2 {
			old := s.tokens.grant.Load()
			age(t, s)
			s = NewSession(config)
			must(t, callMany(s))
			equal(t, "the rotated token works", refreshWorks(old), false)
		}

		last := s.tokens.grant.Load()
		equal(t, "the access token works", z.accepts("Bearer "+last.Access), true)
		must(t, s.Logout(t.Context()))
		equal(t, "the revoked access token works", z.accepts("Bearer "+last.Access), false)
		equal(t, "the revoked refresh token works", refreshWorks(last), false)
	}
}

func TestZitadelDeviceFlow(t *testing.T) {
	t.Parallel()
	z := startZitadel(t)
	z.config.OAuth = Client{ID: "device", Secret: "hunter2", Grant: GrantDeviceCode}
	s := NewSession(z.config)
	must(t, s.Login(t.Context(), func(p Prompt) { must(t, z.store.CompleteDeviceAuthorization(t.Context(), p.UserCode, "id2")) }))
	must(t, call(s))
}
