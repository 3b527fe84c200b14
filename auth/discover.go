package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// discoveryLife keeps a stream of refused calls from repeating a discovery.
const discoveryLife = time.Minute

var errNoMetadata = errors.New("the server publishes no OAuth metadata")

// provider is where and how to get a token for the server.
type provider struct {
	issuerMetadata
	// published is false where the endpoints are the descriptor's or the defaults.
	published      bool
	resource       string
	resourceScopes []string
}

type discovery struct {
	metadataURL string
	expires     time.Time
	provider    *provider
	err         error
}

// issuerFinder finds the service that signs users in to a server.
type issuerFinder struct {
	server  *approvedServer
	secrets *knownSecrets
	demands *demands

	mu         sync.Mutex
	discovered *discovery
}

// recentProvider is discover with a short memory.
func (f *issuerFinder) recentProvider(ctx context.Context) (*provider, error) {
	c, _ := f.demands.lastChallenge()
	f.mu.Lock()
	d := f.discovered
	f.mu.Unlock()
	if d != nil && d.metadataURL == c.metadataURL && !passed(d.expires) {
		return d.provider, d.err
	}
	p, err := f.discover(ctx)
	if err == nil || errors.Is(err, errNoMetadata) {
		f.mu.Lock()
		f.discovered = &discovery{c.metadataURL, time.Now().Add(discoveryLife), p, err}
		f.mu.Unlock()
	}
	return p, err
}

// discover follows the MCP specification from the server to its issuer. The
// descriptor's endpoints win over what it finds, and are enough by themselves.
func (f *issuerFinder) discover(ctx context.Context) (*provider, error) {
	if err := requireEncryption(f.server.url); err != nil {
		return nil, err
	}
	client := f.server.config.OAuth
	c, _ := f.demands.lastChallenge()
	resource, err := f.fetchResourceMetadata(ctx, c.metadataURL)
	if err != nil && client.TokenURL == "" {
		return nil, err
	}
	p := &provider{resource: cmp.Or(resource.Resource, f.server.canonicalURL()), resourceScopes: resource.ScopesSupported}

	p.issuerMetadata, err = f.chooseIssuer(ctx, resource)
	switch {
	case err == nil:
		p.published = true
	case client.TokenURL != "":
		p.Issuer = originOfText(client.TokenURL)
	case errors.Is(err, errNoMetadata) && resource.Resource != "":
		return nil, errors.New("the sign-in service publishes no metadata that fits; state its authorization and token endpoints in the server's file")
	default:
		return nil, err
	}
	if len(p.GrantTypesSupported) > 0 && !slices.Contains(p.GrantTypesSupported, GrantAuthorizationCode) {
		p.AuthorizationEndpoint = ""
	}
	p.TokenEndpoint = cmp.Or(client.TokenURL, p.TokenEndpoint)
	p.AuthorizationEndpoint = cmp.Or(client.AuthURL, p.AuthorizationEndpoint)
	p.DeviceEndpoint = cmp.Or(client.DeviceURL, p.DeviceEndpoint)
	// Anyone can publish metadata that claims the approved token endpoint, so it
	// cannot direct that endpoint's secrets elsewhere.
	if client.TokenURL != "" && !sameOriginText(p.RevocationEndpoint, client.TokenURL) {
		p.RevocationEndpoint = ""
	}
	return p, f.server.checkEndpoint(p.TokenEndpoint)
}

// chooseIssuer returns the first metadata that agrees with the descriptor.
func (f *issuerFinder) chooseIssuer(ctx context.Context, resource oauthex.ProtectedResourceMetadata) (issuerMetadata, error) {
	const maxListed = 5
	client := f.server.config.OAuth
	issuers := resource.AuthorizationServers[:min(maxListed, len(resource.AuthorizationServers))]
	if client.TokenURL != "" {
		issuers = union(issuers, issuersAbove(client.TokenURL))
	} else if resource.Resource == "" {
		issuers = []string{rootOf(f.server.url)} // as in revision 2025-03-26
	}
	var failure error
	for _, issuer := range issuers {
		metadata, err := f.fetchIssuerMetadata(ctx, issuer)
		if err == nil && (client.TokenURL == "" || sameEndpoint(metadata.TokenEndpoint, client.TokenURL)) &&
			(client.AuthURL == "" || sameOriginText(metadata.AuthorizationEndpoint, client.AuthURL)) {
			return metadata, nil
		}
		if failure == nil && !errors.Is(err, errNoMetadata) {
			failure = err
		}
	}
	return issuerMetadata{}, cmp.Or(failure, errNoMetadata)
}

// issuersAbove lists the URLs above an endpoint, as an issuer is usually one of them.
func issuersAbove(endpoint string) []string {
	const maxDepth = 3
	u, err := parseWebURL(endpoint)
	if err != nil {
		return nil
	}
	issuers := []string{rootOf(u)}
	segments := strings.Split(strings.Trim(u.EscapedPath(), "/"), "/")
	for i := range min(len(segments)-1, maxDepth) {
		issuers = append(issuers, issuers[i]+"/"+segments[i])
	}
	return issuers
}

func sameEndpoint(a, b string) bool {
	path := func(text string) string {
		u, _ := url.Parse(text)
		return strings.TrimSuffix(u.Path, "/")
	}
	return sameOriginText(a, b) && path(a) == path(b)
}

// canonicalURL is the resource indicator of a server that names none itself.
func (s *approvedServer) canonicalURL() string {
	if s.url.Path == "/" {
		return strings.ToLower(rootOf(s.url))
	}
	return strings.ToLower(rootOf(s.url)) + s.url.EscapedPath()
}

// defaultProvider has the fixed paths that revision 2025-03-26 gives a server
// with no metadata.
func (s *approvedServer) defaultProvider() *provider {
	p := &provider{resource: s.canonicalURL()}
	p.Issuer = rootOf(s.url)
	p.AuthorizationEndpoint = cmp.Or(s.config.OAuth.AuthURL, p.Issuer+"/authorize")
	p.TokenEndpoint = p.Issuer + "/token"
	p.RegistrationEndpoint = p.Issuer + "/register"
	return p
}

// interactive reports whether a user can sign in at p.
func (p *provider) interactive() bool {
	return p.AuthorizationEndpoint != "" || p.DeviceEndpoint != ""
}

// checkIssuer applies RFC 9207 to the iss of an authorization response.
func (p *provider) checkIssuer(response url.Values) error {
	given := response.Get("iss")
	if !p.published || !response.Has("iss") && !p.AuthorizationResponseIssParameterSupported {
		return nil
	}
	if given != "" && (fitsIssuer(p.Issuer, given) || given == p.askedAs && sameOriginText(given, p.AuthorizationEndpoint)) {
		return nil
	}
	return fmt.Errorf("the sign-in was answered by %.200q instead of %.200q, so it was dropped; tell the server's operator", given, p.Issuer)
}
