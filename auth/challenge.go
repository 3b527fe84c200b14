package auth

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const maxScopes = 200

// challenge is a server's demand for a token, or for one with more scopes.
type challenge struct {
	insufficientScope bool
	metadataURL       string
	scopes            []string
}

// challengeOf returns nil for a response that other credentials would not change.
func challengeOf(resp *http.Response) *challenge {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return nil
	}
	var c challenge
	var invalidToken bool
	for _, header := range challengeHeaders(resp) {
		// The parser refuses a whole header for an empty value, such as realm="".
		offers, _ := oauthex.ParseWWWAuthenticate([]string{strings.ReplaceAll(header, `=""`, `=" "`)})
		for _, offer := range offers {
			if offer.Scheme == "bearer" {
				c.insufficientScope = offer.Params["error"] == "insufficient_scope"
				invalidToken = offer.Params["error"] == "invalid_token"
				c.metadataURL = strings.TrimSpace(offer.Params["resource_metadata"])
				c.scopes = union(strings.Fields(offer.Params["scope"]))
			}
		}
	}
	if resp.StatusCode == http.StatusForbidden && !c.insufficientScope && !invalidToken {
		return nil
	}
	return &c
}

// challengeHeaders also knows the name that Amazon's API Gateway gives to the header.
func challengeHeaders(resp *http.Response) []string {
	return slices.Concat(resp.Header.Values("WWW-Authenticate"), resp.Header.Values("X-Amzn-Remapped-WWW-Authenticate"))
}

// demands remembers what the server has asked for.
type demands struct {
	mu        sync.Mutex
	challenge *challenge // the server's last 401
	stepUp    []string   // scopes that the server missed
}

// note keeps what a challenge says for the next sign-in.
func (d *demands) note(c *challenge) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if c.insufficientScope {
		d.stepUp = union(d.stepUp, c.scopes)
	}
	if !c.insufficientScope || c.metadataURL != "" {
		d.challenge = c
	}
}

func (d *demands) lastChallenge() (c challenge, seen bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.challenge == nil {
		return c, false
	}
	return *d.challenge, true
}

func (d *demands) missedScopes() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stepUp
}

func (d *demands) forgetScopes() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stepUp = nil
}

// elicitChallenge asks the server without a token, as some name their metadata
// only in a 401. The GET is for the older SSE transport.
func (s *Session) elicitChallenge(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	for _, path := range s.server.endpointPaths() {
		for _, method := range []string{http.MethodPost, http.MethodGet} {
			if refused, _ := s.newCarrier().probe(ctx, method, rootOf(s.server.url)+path, "", ""); refused != nil {
				s.demands.note(refused)
				return
			}
		}
	}
}

// scopesFor picks the scopes to ask p for: the descriptor's, or else the
// server's, with those asked for before and those that the server has missed.
func (s *Session) scopesFor(p *provider) []string {
	c, _ := s.demands.lastChallenge()
	scopes := s.server.config.OAuth.Scopes
	if len(scopes) == 0 {
		scopes = c.scopes
	}
	if len(scopes) == 0 {
		scopes = p.resourceScopes
	}
	if g := s.tokens.grant.Load(); g != nil && g.Issuer == p.Issuer {
		scopes = union(scopes, g.Asked)
	}
	return union(scopes, s.demands.missedScopes())
}

func union(lists ...[]string) []string {
	var all []string
	for _, scope := range slices.Concat(lists...) {
		if len(all) < maxScopes && !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}
