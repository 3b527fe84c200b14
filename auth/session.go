package auth

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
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
//
// It signs in, renews and signs out by way of its parts. Each part has its own lock, and calls no other while it holds it.
type Session struct {
	server  *approvedServer
	secrets *knownSecrets
	entries *vaultEntries
	tokens  *tokenHolder
	demands *demands
	finder  *issuerFinder
	issuer  *issuerCaller

	mu    sync.Mutex
	login *runningLogin
}

// NewSession touches neither the network nor the keyring. A fault in config is
// reported by each request.
func NewSession(config Config) *Session {
	s := &Session{server: newApprovedServer(config), demands: &demands{}}
	s.secrets = &knownSecrets{server: s.server}
	s.entries = &vaultEntries{server: s.server, stored: slices.Clone(config.Stored)}
	s.tokens = &tokenHolder{server: s.server, secrets: s.secrets, entries: s.entries}
	s.finder = &issuerFinder{server: s.server, secrets: s.secrets, demands: s.demands}
	s.issuer = &issuerCaller{server: s.server, secrets: s.secrets, entries: s.entries}
	if !slices.Contains(config.Stored, TokenEntry) {
		s.tokens.grant.Store(&grant{})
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
func (s *Session) Endpoint() string { return withoutSecrets(s.server.url) }

// RedirectURL is where a browser returns to after a sign-in.
func (s *Session) RedirectURL() string { return s.server.redirectURL() }

// Load reads a stored sign-in, so that Status can tell of it. Requests do this
// by themselves.
func (s *Session) Load(ctx context.Context) error { return s.tokens.load(ctx) }

// Status describes the sign-in that is in memory.
func (s *Session) Status() Status { return s.tokens.status() }

// Secrets returns the secret values now in memory, for masking logs.
func (s *Session) Secrets() []string { return s.secrets.all() }

// passed reports whether t is set and over.
func passed(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }
