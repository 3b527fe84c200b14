// Package network carries mcptray's own HTTP requests as the user's other programs do: through the proxy that the
// login shell or the system names, and trusting the private certificate authorities that the shell names.
//
// Make one [Transport] and give it to every HTTP client. It reads no setting until a request needs one. Its one lock
// guards the settings in use, and is held while they are read.
package network

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"mcptray/auth/origin"
)

// settingsLife is how long settings that work are trusted. A failure has them read again at the next request.
const settingsLife = 5 * time.Minute

// Lookup gives the value of one of the user's variables. It may take as long as a login shell does to start.
type Lookup func(name string) (value string, set bool)

// Transport is an http.RoundTripper. It limits only the time to connect.
type Transport struct {
	lookup    Lookup
	userAgent string
	// systemProxies is a field so that tests need not read this machine's.
	systemProxies func(Lookup) proxies
	// local takes plain HTTP to this machine, which no setting concerns.
	local *http.Transport

	outdated atomic.Bool

	mu      sync.Mutex
	current *route
	expires time.Time
}

// A route is one reading of the settings, with the connections that were made under it.
type route struct {
	proxies     proxies
	authorities authorities
	transport   *http.Transport
}

// NewTransport returns a transport that introduces itself as userAgent, since firewalls refuse Go's default name.
func NewTransport(lookup Lookup, userAgent string) *Transport {
	local := newHTTPTransport()
	local.IdleConnTimeout = 4 * time.Second // Node and uvicorn close theirs after 5, which a call could run into
	return &Transport{lookup: lookup, userAgent: userAgent, systemProxies: systemProxies, local: local}
}

func newHTTPTransport() *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64, // one for each of many parallel calls
		IdleConnTimeout:     90 * time.Second,
		// A connection that died while the machine slept is found by a ping.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
}

func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("User-Agent") == "" {
		req = req.Clone(req.Context())
		req.Header.Set("User-Agent", t.userAgent)
	}
	if req.URL.Scheme == "http" && origin.IsLoopback(req.URL.Hostname()) {
		return t.local.RoundTrip(req)
	}
	r := t.route()
	resp, err := r.transport.RoundTrip(req)
	if err != nil && req.Context().Err() == nil {
		t.Forget()
		return nil, r.explain(req.URL, err)
	}
	return resp, err
}

// Forget has the settings read again for the next request. It does not wait for a reading that is under way.
func (t *Transport) Forget() { t.outdated.Store(true) }

func (t *Transport) route() *route {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.outdated.Swap(false) && time.Now().Before(t.expires) {
		return t.current
	}
	next := &route{proxies: shellProxies(t.lookup), authorities: findAuthorities(t.lookup)}
	if !next.proxies.any() {
		exceptions := next.proxies.exceptions
		next.proxies = t.systemProxies(t.lookup)
		next.proxies.exceptions += "," + exceptions
	}
	t.expires = time.Now().Add(settingsLife).Round(0) // by the wall clock, which runs on while the machine sleeps
	if old := t.current; old != nil && old.proxies == next.proxies && old.authorities == next.authorities {
		return old
	} else if old != nil {
		old.transport.CloseIdleConnections()
	}
	next.transport = newHTTPTransport()
	next.transport.TLSClientConfig = &tls.Config{RootCAs: next.authorities.pool()}
	next.transport.Proxy = func(req *http.Request) (*url.URL, error) { return next.proxies.choose(req.URL) }
	next.transport.OnProxyConnectResponse = checkTunnel
	t.current = next
	return next
}

// checkTunnel words a proxy's refusal as net/http words the other failures to reach one.
func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	refusal := fmt.Sprintf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if resp.StatusCode == http.StatusProxyAuthRequired {
		refusal += ", so set HTTPS_PROXY to http://USER:PASSWORD@HOST:PORT"
	}
	return &net.OpError{Op: "proxyconnect", Net: "tcp", Err: errors.New(refusal)}
}

// explain adds to a failure the setting that may be behind it.
func (r *route) explain(address *url.URL, err error) error {
	const next = "in your shell's profile, and restart the server"
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w%s; if a private authority signed it, name that one's PEM file as NODE_EXTRA_CA_CERTS %s",
			err, r.authorities.unusable, next)
	}
	failure, ok := errors.AsType[*net.OpError](err)
	switch proxy, _ := r.proxies.choose(address); {
	case ok && failure.Op == "proxyconnect" && proxy != nil:
		return fmt.Errorf("the proxy %s, which is named in %s, did not connect: %w", proxy.Host, r.proxies.source, err)
	case ok && failure.Op == "dial" && r.proxies.scripted:
		return fmt.Errorf("%w; the system finds its proxy by a script, which mcptray does not run, so set HTTPS_PROXY %s", err, next)
	}
	return err
}
