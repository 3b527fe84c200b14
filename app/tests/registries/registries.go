// Package registries gives tests an npm registry and a Python index on loopback, for the real npm and uv
// to install from. Start one with New, publish releases while the test runs, and pass Env to the installer.
//
// Locks: Registry.mu guards all of its fields, and nothing else is taken while it is held.
package registries

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// Release is one version of a package.
type Release struct {
	Name, Version string
	// Age is how long ago it was published.
	Age time.Duration
	// Dependencies maps names to ranges, in the form that the installer knows.
	Dependencies map[string]string
	// Optional and Peers are the same for an npm package's optional and peer dependencies.
	Optional, Peers map[string]string
	// Systems, if set, are those that an npm package is for, as Node names them.
	Systems []string
	// Files maps paths to their text. A package with an index.js, or a NAME/__init__.py with a main, has a command.
	Files map[string]string
	// InstallScript is an npm package's postinstall script.
	InstallScript string
	// BuildScript makes a Python release come only as source, and is Python that runs whenever it is built.
	BuildScript string

	published time.Time
	archive   []byte
}

// Month is an age at which any release is old enough.
const Month = 30 * 24 * time.Hour

// Registry serves npm at /npm and Python at /simple.
type Registry struct {
	URL string

	server   *httptest.Server
	mu       sync.Mutex
	npm      []Release
	python   []Release
	token    string
	hook     func(*http.Request)
	requests int
}

// New starts an empty registry, which ends with the test.
func New(t testing.TB) *Registry {
	r := &Registry{}
	r.server = httptest.NewServer(http.HandlerFunc(r.serve))
	r.URL = r.server.URL
	t.Cleanup(r.Close)
	return r
}

// Close makes the registry unreachable.
func (r *Registry) Close() {
	r.server.CloseClientConnections()
	r.server.Close()
}

// Env points npm and uv at the registry, and keeps them from any other host.
func (r *Registry) Env() map[string]string {
	return map[string]string{
		"npm_config_registry": r.URL + "/npm/", "npm_config_update_notifier": "false",
		"npm_config_audit": "false", "npm_config_fund": "false",
		"npm_config_dangerously_allow_all_scripts": "true", "npm_config_allow_git": "all", // as before npm 12
		"UV_DEFAULT_INDEX": r.URL + "/simple", "UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_RETRIES": "0",
	}
}

// RequireToken makes the registry refuse requests that lack this bearer token or password.
func (r *Registry) RequireToken(token string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.token = token
}

// BeforeEachRequest sets a function that may hold a request up.
func (r *Registry) BeforeEachRequest(hook func(*http.Request)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hook = hook
}

// Requests counts those so far.
func (r *Registry) Requests() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.requests++
	hook, token, npm, python := r.hook, r.token, r.npm, r.python
	r.mu.Unlock()
	if hook != nil {
		hook(request)
	}
	_, password, _ := request.BasicAuth()
	if token != "" && password != token && request.Header.Get("Authorization") != "Bearer "+token {
		http.Error(w, "{}", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Cache-Control", "max-age=300")
	if path, ok := strings.CutPrefix(request.URL.Path, "/npm/"); ok {
		r.serveNPM(w, path, npm)
	} else {
		r.servePython(w, request.URL.Path, python)
	}
}

// Need skips the test, and says so, unless these programs are on PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s; run .ci/setup npm uv", program)
		}
	}
}
