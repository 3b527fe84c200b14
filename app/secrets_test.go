package app_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zalando/go-keyring"

	"mcptray/app/control"
	"mcptray/auth/authtest"
	"mcptray/pattern"
)

const plantedKey = "planted-9f3kQ7zLm2"

func (w *world) remote(guard func(http.Handler) http.Handler) string {
	server := httptest.NewServer(guard(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer() }, nil)))
	w.Cleanup(func() {
		w.app.Close()
		server.Close()
	})
	return server.URL
}

func needsKey(key string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Api-Key") != key {
				http.Error(w, "no access for "+r.Header.Get("X-Api-Key")+r.URL.RawQuery, http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func TestPlantedSecretsSurfaceNowhere(t *testing.T) {
	w := newWorld(t)
	w.dropLocal("local", map[string]string{"API_KEY": plantedKey + "e"}, "--token", plantedKey+"a", "postgres://me:"+plantedKey+"p@db/x")
	w.write(w.folder("broken", "crash"), "")
	w.dropLocal("broken", map[string]string{"API_KEY": plantedKey + "b"})
	w.drop("web", "", `{"url": "`+w.remote(needsKey("other"))+`/mcp?api_key=`+plantedKey+`u", "headers": {"X-Api-Key": "`+plantedKey+`h"}}`)
	w.drop("down", "", `{"url": "http://127.0.0.1:1/mcp?api_key=`+plantedKey+`d"}`)
	states := map[string]control.State{"local": control.Ready, "broken": control.Failing, "web": control.NeedsAuth, "down": control.Failing}
	var said []any
	for id, state := range states {
		said = append(said, call(w, control.ShowServer, id))
		w.approve(id, state)
	}
	for range 4 {
		w.use("local__fail", "private-argument")
	}
	findings := call(w, control.SearchFindings, pattern.Query{Text: "disk full"})
	equal(w, "findings of the recurring error", findings.Total, 1)
	report := call(w, control.ExportFindings, pattern.Query{All: true})
	said = append(said, string(report), call(w, control.GetActivity, control.ActivityQuery{}), call(w, control.Doctor, false),
		call(w, control.ListSecrets, control.None{}))
	for id := range states {
		servers, _ := w.use("mcptray__servers", "")
		said = append(said, servers, call(w, control.ShowServer, id), call(w, control.GetLog, id))
	}
	w.write(w.folder("local", "crash"), "")
	call(w, control.Restart, "local")
	refusal, _ := w.use("local__env", "")
	text, err := json.Marshal(append(said, refusal))
	w.must(err)
	for _, private := range []string{plantedKey, "private-argument"} {
		if i := strings.Index(string(text), private); i >= 0 {
			t.Errorf("said: %s", text[max(0, i-200):i+len(private)+1])
		}
		w.expectNowhereUnder(w.home.State, private)
	}
}

func TestRelayedErrorsHoldNoSecret(t *testing.T) {
	w := newWorld(t)
	w.dropLocal("notes", map[string]string{"API_KEY": plantedKey})
	w.approve("notes", control.Ready)
	w.expectRefusal("notes__fail", " with [redacted] for ")
	got, _ := w.use("notes__fail", "password=unrelated-7Hq2")
	equal(w, "the rest of a tool's error", strings.HasSuffix(got, "for password=unrelated-7Hq2"), true)
	got, _ = w.use("notes__refuse", "")
	equal(w, "the protocol error "+got, strings.Contains(got, "bad key [redacted]"), true)
}

func TestListsThatRepeatASecretAreFetchedAgain(t *testing.T) {
	w := newWorld(t)
	w.dropLocal("notes", map[string]string{"API_KEY": plantedKey})
	w.approve("notes", control.Ready)
	w.restart()
	w.await("the resource is back", func() bool { return call(w, control.ShowServer, "notes").Resources == 1 })
	w.expectNowhereUnder(w.home.State, plantedKey)
}

func TestSecretsComeFromTheKeyring(t *testing.T) {
	w := newWorld(t)
	w.dropLocal("notes", map[string]string{"API_KEY": plantedKey})
	w.approve("notes", control.Ready)
	call(w, control.SetSecret, control.SecretRequest{ID: "notes", Name: "api_key", Value: "rotated-by-hand"})
	w.approve("notes", control.Ready)
	w.expectAnswer("notes__env", "API_KEY", "rotated-by-hand")

	w.dropLocal("notes", map[string]string{"API_KEY": plantedKey + "2"})
	w.expect("notes", control.Changed)
	w.approve("notes", control.Ready)
	before, err := os.ReadFile(w.descriptor("notes.md"))
	w.must(err)
	call(w, control.ScrubFile, "notes")
	after, err := os.ReadFile(w.descriptor("notes.md"))
	w.must(err)
	equal(w, "scrubbed file", string(after), strings.Replace(string(before), plantedKey+"2", "${keyring:API_KEY}", 1))
	w.restart()
	w.expectAnswer("notes__env", "API_KEY", plantedKey+"2")

	call(w, control.Revoke, "notes")
	w.approve("notes", control.NeedsAuth)
	equal(w, "needs", fmt.Sprint(w.server("notes").Needs), "[API_KEY]")
}

func TestMissingValuesAreAskedFor(t *testing.T) {
	w := newWorld(t)
	w.dropLocal("notes", map[string]string{"API_KEY": "<your key>", "NOTES_DIR": "/path/to/notes"})
	refused(w, control.SetSecret, control.SecretRequest{ID: "notes", Name: "API_KEY", Value: "early"}, "not approved")
	request := w.request("notes")
	request.Values = map[string]string{"NOTES_DIR": "/srv/notes"}
	equal(w, "state", call(w, control.Approve, request).State, control.NeedsAuth)
	equal(w, "starts", w.starts("notes"), 0)
	refused(w, control.SetSecret, control.SecretRequest{ID: "notes", Name: "OTHER", Value: "x"}, "API_KEY, NOTES_DIR")
	equal(w, "state", call(w, control.SetSecret, control.SecretRequest{ID: "notes", Name: "API_KEY", Value: plantedKey}).State, control.Ready)
	w.expectAnswer("notes__env", "NOTES_DIR", "/srv/notes")
	call(w, control.DeleteSecret, control.SecretRequest{ID: "notes", Name: "API_KEY"})
	w.expectRefusal("notes__env", "mcptray secret set notes API_KEY")
}

func TestWithoutAKeyring(t *testing.T) {
	w := newWorld(t)
	keyring.MockInitWithError(errors.Join(keyring.ErrUnsupportedPlatform))
	t.Setenv("NOTES_KEY", plantedKey)
	w.dropLocal("notes", map[string]string{"API_KEY": plantedKey})
	refused(w, control.Approve, w.request("notes"), "${env:NAME}")
	w.expect("notes", control.Pending)
	w.dropLocal("notes", map[string]string{"API_KEY": "${env:NOTES_KEY}"})
	w.approve("notes", control.Ready)
	w.expectAnswer("notes__env", "API_KEY", plantedKey)
	w.expectAnswer("notes__env", "NOTES_KEY", "")
	call(w, control.Revoke, "notes")
	w.expectNowhereUnder(w.home.State, plantedKey)
}

func TestAnotherOriginInheritsNoSecretUnasked(t *testing.T) {
	w := newWorld(t)
	point := func() {
		w.drop("web", "", `{"url": "`+w.remote(needsKey(plantedKey))+`", "headers": {"X-Api-Key": "${keyring:KEY}"}}`)
	}
	point()
	w.approve("web", control.NeedsAuth)
	call(w, control.SetSecret, control.SecretRequest{ID: "web", Name: "KEY", Value: plantedKey})
	point()
	equal(w, "moved", fmt.Sprint(call(w, control.GetReview, control.Choice{ID: "web"}).Moved), "[KEY]")
	request := w.request("web")
	request.KeepSecrets = true
	equal(w, "state with the user's say", call(w, control.Approve, request).State, control.Ready)
	point()
	w.approve("web", control.NeedsAuth)
}

func oauthDescriptor(url, tokenURL, more string) string {
	return "# MCP Server: Builds\n\n## Basic Information\n- **URL**: " + url +
		"\n\n## Authentication\n- **Type**: oauth2\n- **Client ID**: desk\n- **Token Endpoint**: " + tokenURL + "\n" + more
}

func TestClientCredentials(t *testing.T) {
	w := newWorld(t)
	issuer := authtest.New(t, authtest.Options{ClientID: "desk", ClientSecret: plantedKey, Bare: true})
	url := w.remote(func(next http.Handler) http.Handler { return issuer.Protect(next) })
	w.write(w.descriptor("given.md"), oauthDescriptor(url, issuer.TokenURL, "- **Client Secret**: "+plantedKey+"\n"))
	w.write(w.descriptor("asked.md"), oauthDescriptor(url, issuer.TokenURL, ""))
	w.approve("given", control.Ready)
	w.approve("asked", control.NeedsAuth)
	equal(w, "needs", fmt.Sprint(w.server("asked").Needs), "[CLIENT_SECRET]")
	for value, state := range map[string]control.State{"wrong-secret": control.NeedsAuth, plantedKey: control.Ready} {
		equal(w, "state with "+value, call(w, control.SetSecret, control.SecretRequest{ID: "asked", Name: "CLIENT_SECRET", Value: value}).State, state)
		equal(w, "called refused", strings.Contains(w.server("asked").Reason, "refused CLIENT_SECRET"), value != plantedKey)
	}
	for _, secret := range append(issuer.Tokens(), plantedKey) {
		w.expectNowhereUnder(w.home.State, secret)
	}
}

func TestSignInLastsAndExpires(t *testing.T) {
	w := newWorld(t)
	issuer := authtest.New(t, authtest.Options{})
	w.drop("web", "", `{"url": "`+w.remote(func(next http.Handler) http.Handler { return issuer.Protect(next) })+`/mcp"}`)
	w.approve("web", control.NeedsAuth)
	login := func() {
		signedIn, err := control.Login.Follow(t.Context(), w.control, control.LoginRequest{ID: "web"}, func(p control.Progress) {
			if p.URL != "" {
				w.must(authtest.Browse(t.Context(), p.URL))
			}
		})
		w.must(err)
		equal(w, "state after signing in", signedIn.State, control.Ready)
	}
	login()
	w.restart()
	issuer.ExpireAccessTokens()
	w.expectAnswer("web__env", "HOME", w.home.User)
	equal(w, "issuer", call(w, control.ListSecrets, control.None{}).Secrets[0].Issuer, issuer.URL)

	issuer.EndSignIns()
	w.expectRefusal("web__env", "mcptray login web")
	w.restart()
	equal(w, "attention", w.server("web").Attention, control.SignIn)
	login()
	call(w, control.Logout, "web")
	w.expect("web", control.NeedsAuth)
	login()
	revoked := issuer.Count("revoke")
	call(w, control.Revoke, "web")
	if revoked == 0 || issuer.Count("revoke") == revoked {
		t.Error("the issuer was not told")
	}
	w.approve("web", control.NeedsAuth)
}

func TestAFixedRedirectReachesTheIssuer(t *testing.T) {
	w := newWorld(t)
	issuer := authtest.New(t, authtest.Options{ClientID: "desk"})
	address := w.remote(func(next http.Handler) http.Handler { return issuer.Protect(next) }) + "/mcp"
	spare := httptest.NewServer(nil)
	spare.Close()
	_, port, _ := strings.Cut(spare.Listener.Addr().String(), ":")
	entry := func(more string) string {
		return `{"url": "` + address + `", "oauth": {"clientId": "desk", ` + more + `}}`
	}
	w.drop("port", "", entry(`"callbackPort": `+port))
	w.drop("uri", "", entry(`"redirectUri": "http://127.0.0.1:`+port+`/oauth/back"`))
	w.write(w.descriptor("bullet.md"), oauthDescriptor(address, issuer.TokenURL, "- **Redirect URI**: http://localhost:"+port+"/done\n"))
	for id, want := range map[string]string{
		"port": "http://localhost:" + port + "/callback", "uri": "http://127.0.0.1:" + port + "/oauth/back",
		"bullet": "http://localhost:" + port + "/done",
	} {
		w.approve(id, control.NeedsAuth)
		equal(w, "the redirect shown for "+id, call(w, control.ShowServer, id).CallbackURL, want)
		signedIn, err := control.Login.Follow(t.Context(), w.control, control.LoginRequest{ID: id}, func(p control.Progress) {
			if page, err := url.Parse(p.URL); err == nil && p.URL != "" {
				equal(w, "the redirect sent for "+id, page.Query().Get("redirect_uri"), want)
				w.must(authtest.Browse(t.Context(), p.URL))
			}
		})
		w.must(err)
		equal(w, "the state of "+id, signedIn.State, control.Ready)
	}
}

func TestAFailingServerMendsWithoutACall(t *testing.T) {
	w := newWorld(t)
	var down atomic.Bool
	w.drop("web", "", `{"url": "`+w.remote(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if down.Load() {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, r)
		})
	})+`/mcp"}`)
	w.approve("web", control.Ready)
	down.Store(true)
	w.expectRefusal("web__env", "502")
	w.expect("web", control.Failing)
	down.Store(false)
	w.await("it is ready", func() bool { return w.server("web").State == control.Ready })
}

func TestHealthCheckDrivesTheState(t *testing.T) {
	w := newWorld(t)
	var status, probes atomic.Int32
	status.Store(http.StatusServiceUnavailable)
	url := w.remote(func(next http.Handler) http.Handler {
		mux := http.NewServeMux()
		mux.Handle("/", next)
		mux.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) {
			probes.Add(1)
			w.WriteHeader(int(status.Load()))
		})
		return mux
	})
	w.write(w.descriptor("web.md"), "# Web\n\n- **URL**: "+url+"\n\n## Health Check\n- **Endpoint**: /health\n- **Interval**: 1 second\n")
	w.expect("web", control.Pending)
	equal(w, "probes before approval", probes.Load(), 0)
	call(w, control.Approve, w.request("web"))
	w.await("it fails", func() bool { return w.server("web").State == control.Failing })
	status.Store(http.StatusOK)
	w.await("it recovers", func() bool { return w.server("web").State == control.Ready })
	found := call(w, control.SearchFindings, pattern.Query{Server: "web", All: true})
	equal(w, "findings", found.Total, 1)
	w.awaitStatus(found.Findings[0], pattern.Resolved)
}
