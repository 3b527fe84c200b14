package auth

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// The values of Client.Grant.
const (
	GrantClientCredentials = "client_credentials"
	GrantAuthorizationCode = "authorization_code"
	GrantDeviceCode        = "device_code"
)

// Client is what a descriptor says about OAuth. Whatever is empty is discovered.
type Client struct {
	ID, Secret                   string
	TokenURL, AuthURL, DeviceURL string
	Scopes                       []string
	Grant                        string
	// RedirectURL is where the browser must return to, if the client was created with a fixed address.
	RedirectURL string
}

// Config describes one approved remote server, with every reference filled in.
type Config struct {
	Server  string
	URL     string
	Headers map[string]string
	OAuth   Client
	// SecretName is the name under which the user stores OAuth.Secret, for errors.
	SecretName string
	// MetadataURL is the address of a client metadata document, if there is one.
	MetadataURL string
	Vault       *Vault
	// Base carries the requests. Nil selects net/http's default.
	Base http.RoundTripper

	// BeforeStore is called before each write to the vault, and its error stops
	// the write. It must not wait for the session or the vault.
	BeforeStore func(name string) error
	// Stored holds the names given to BeforeStore so far. No other is read.
	Stored []string
	// OnChange gets the latest status after a sign-in, refresh, expiry or
	// sign-out. Calls come one at a time on a goroutine that holds no lock.
	OnChange func(Status)
}

// Status describes a sign-in. It holds no secret.
type Status struct {
	SignedIn bool
	Issuer   string
	// Expires is the end of the access token, or zero if the issuer named none.
	Expires     time.Time
	Refreshable bool
	Scopes      []string
}

// Session holds the credentials of one remote server. It is safe for
// concurrent use, and runs nothing between requests.
type Session struct {
	config Config
	url    *url.URL
	header http.Header
	// unusable is why no request can be sent, if that is so.
	unusable error

	// grant is nil until the vault has been read. It is replaced under the
	// server's sign-in lock.
	grant  atomic.Pointer[grant]
	shared singleflight.Group

	mu         sync.Mutex
	stored     []string
	challenge  *challenge // the server's last 401
	stepUp     []string   // scopes that the server missed
	discovered *discovery
	secrets    []string // from issuers, oldest first
	login      *runningLogin
	changed    bool // OnChange is owed a call
	notifying  bool
}

// NewSession touches neither the network nor the keyring. A fault in config is
// reported by each request.
func NewSession(config Config) *Session {
	if config.Base == nil {
		config.Base = http.DefaultTransport
	}
	s := &Session{
		config: config,
		header: http.Header{},
		stored: slices.Clone(config.Stored),
	}
	for name, value := range config.Headers {
		s.header.Set(name, strings.TrimSpace(value))
	}
	if s.url, s.unusable = parseWebURL(config.URL); s.unusable != nil {
		s.url = &url.URL{}
	} else if s.hasStaticCredential() || config.OAuth.ID != "" {
		s.unusable = requireEncryption(s.url)
	}
	if !slices.Contains(s.stored, TokenEntry) {
		s.grant.Store(&grant{})
	}
	return s
}

// Client returns a client that adds the headers and the token to requests for
// the approved origin. It has no timeout, as streams stay open for hours. Each
// client has cookies of its own, so take one for each connection to the server.
func (s *Session) Client() *http.Client {
	return &http.Client{Transport: s.newCarrier()}
}

// Endpoint is the server's URL without its query and password, which Client
// puts back. Send requests there: net/http quotes a request's URL in its errors.
func (s *Session) Endpoint() string { return withoutSecrets(s.url) }

// Load reads a stored sign-in, so that Status can tell of it. Requests do this
// by themselves.
func (s *Session) Load(ctx context.Context) error {
	if s.grant.Load() != nil {
		return nil
	}
	g, err := s.share(ctx, "load", s.readGrant)
	if err != nil {
		return err
	}
	s.keepSecrets(g.Access, g.Refresh, g.Client.Secret)
	s.grant.CompareAndSwap(nil, g)
	return nil
}

// Status describes the sign-in that is in memory.
func (s *Session) Status() Status {
	g := s.grant.Load()
	if g == nil {
		return Status{}
	}
	return Status{
		SignedIn:    g.Access != "" && (g.renewable() || !passed(g.Expires)),
		Issuer:      g.Issuer,
		Expires:     g.Expires,
		Refreshable: g.renewable(),
		Scopes:      slices.Clone(g.Scopes),
	}
}

// setGrant makes g current and tells OnChange.
func (s *Session) setGrant(g *grant) {
	s.keepSecrets(g.Access, g.Refresh, g.Client.Secret)
	s.grant.Store(g)
	if s.config.OnChange == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed = true
	if !s.notifying {
		s.notifying = true
		go s.notify()
	}
}

func (s *Session) notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.changed {
		s.changed = false
		s.mu.Unlock()
		s.config.OnChange(s.Status())
		s.mu.Lock()
	}
	s.notifying = false
}

// passed reports whether t is set and over.
func passed(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }
