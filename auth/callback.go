package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcptray/auth/origin"
)

const (
	callbackPath = "/callback"
	// The callback's ports lie below those that systems hand out by themselves.
	firstCallbackPort, callbackPorts = 20000, 10000
)

// redirectURL is where the browser returns after a sign-in. Unless the descriptor fixes it, it is the same each
// time for one server in one home, so it can be entered at an issuer.
func (s *approvedServer) redirectURL() string {
	return cmp.Or(s.config.OAuth.RedirectURL, "http://"+s.callbackAddress()+callbackPath)
}

func (s *approvedServer) callbackAddress() string {
	sum := crc32.ChecksumIEEE([]byte(s.config.Vault.namespace + "/" + s.config.Server))
	return fmt.Sprint("127.0.0.1:", firstCallbackPort+sum%callbackPorts)
}

// callback is the loopback page that the browser returns to.
type callback struct {
	url, path, state string
	server           *http.Server
	responses        chan url.Values
	outcomes         chan outcome
}

// An outcome is what came of an authorization response. The zero value is a sign-in.
type outcome struct {
	// nextPage is where the browser goes for another attempt.
	nextPage string
	err      error
}

func (s *approvedServer) listenForCallback(ctx context.Context) (*callback, error) {
	address, err := parseWebURL(s.redirectURL())
	if err != nil || address.Scheme != "http" || !origin.IsLoopback(address.Hostname()) {
		return nil, fmt.Errorf("the browser can return only to an http address on this machine, such as http://localhost:8080/callback; "+
			"enter one at the sign-in service, and put it in the server's file in place of %.200q", s.redirectURL())
	}
	c := &callback{
		url: s.redirectURL(), path: cmp.Or(address.Path, "/"), state: rand.Text(),
		responses: make(chan url.Values), outcomes: make(chan outcome, 1),
	}
	listeners, err := listenAt(ctx, address.Hostname(), cmp.Or(address.Port(), "0"))
	if err != nil && s.config.OAuth.RedirectURL == "" {
		listeners, err = listenAt(ctx, address.Hostname(), "0") // RFC 8252 has issuers accept any port on loopback
	}
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser at %s: %w; close the program that has that port, and sign in again", c.url, err)
	}
	if port := portOf(listeners[0]); port != address.Port() {
		address.Host = net.JoinHostPort(address.Hostname(), port)
		c.url = address.String()
	}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	c.server.SetKeepAlivesEnabled(false)
	for _, listener := range listeners {
		go func() { _ = c.server.Serve(listener) }()
	}
	return c, nil
}

// listenAt takes both addresses of localhost, so that no other program gets the code from a browser that prefers one.
func listenAt(ctx context.Context, host, port string) ([]net.Listener, error) {
	var network net.ListenConfig
	listen := func(host, port string) (net.Listener, error) {
		return network.Listen(ctx, "tcp", net.JoinHostPort(host, port))
	}
	if !strings.EqualFold(host, "localhost") {
		listener, err := listen(host, port)
		return []net.Listener{listener}, err
	}
	first, err := listen("127.0.0.1", port)
	if err != nil {
		return nil, err
	}
	second, err := listen("::1", portOf(first))
	if err == nil {
		return []net.Listener{first, second}, nil
	}
	if spare, _ := listen("::1", "0"); spare != nil { // so the port is taken, and it is not that IPv6 is off
		return nil, errors.Join(err, spare.Close(), first.Close())
	}
	return []net.Listener{first}, nil
}

func portOf(listener net.Listener) string {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// handle passes the issuer's responses to judge until one is final, and shows the browser how each went.
func (c *callback) handle(ctx context.Context, judge func(url.Values) outcome) error {
	for {
		select {
		case response := <-c.responses:
			result := judge(response)
			if c.outcomes <- result; result.nextPage == "" {
				return result.err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	response := r.URL.Query()
	if r.Method != http.MethodGet || r.URL.Path != c.path || !response.Has("code") && !response.Has("error") ||
		subtle.ConstantTimeCompare([]byte(response.Get("state")), []byte(c.state)) != 1 {
		writePage(w, http.StatusBadRequest, "This is not the sign-in that mcptray is waiting for", "Use the latest link that it gave you.")
		return
	}
	select {
	case c.responses <- response:
	case <-r.Context().Done():
		return
	}
	switch result := <-c.outcomes; {
	case result.nextPage != "":
		http.Redirect(w, r, result.nextPage, http.StatusFound)
	case result.err != nil:
		writePage(w, http.StatusBadRequest, "The sign-in failed", "mcptray shows the reason.")
	default:
		writePage(w, http.StatusOK, "You are signed in", "You can close this tab.")
	}
}

// close lets the last page reach the browser. The limit is for the spare
// connections that browsers open.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.server.Shutdown(ctx)
	_ = c.server.Close()
}

// writePage shows fixed text only: nothing from the request reaches the page.
func writePage(w http.ResponseWriter, status int, title, text string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><meta name="color-scheme" content="light dark"><title>mcptray</title>
<body style="font-family: system-ui, sans-serif; text-align: center; margin-top: 25vh"><h1>%s</h1><p>%s</p>`, title, text)
}
