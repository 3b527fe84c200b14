package auth

import (
	"context"
	"net/http"
	"slices"
	"strings"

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

// note keeps what a challenge says for the next sign-in.
func (s *Session) note(c *challenge) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.insufficientScope {
		s.stepUp = union(s.stepUp, c.scopes)
	}
	if !c.insufficientScope || c.metadataURL != "" {
		s.challenge = c
	}
}

func (s *Session) lastChallenge() (c challenge, seen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.challenge == nil {
		return c, false
	}
	return *s.challenge, true
}

// elicitChallenge asks the server without a token, as some name their metadata
// only in a 401. The GET is for the older SSE transport.
func (s *Session) elicitChallenge(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	for _, path := range s.endpointPaths() {
		for _, method := range []string{http.MethodPost, http.MethodGet} {
			if refused, _ := s.newCarrier().probe(ctx, method, rootOf(s.url)+path, "", ""); refused != nil {
				s.note(refused)
				return
			}
		}
	}
}

// scopesFor picks the scopes to ask p for: the descriptor's, or else the
// server's, with those asked for before and those that the server has missed.
func (s *Session) scopesFor(p *provider) []string {
	c, _ := s.lastChallenge()
	scopes := s.config.OAuth.Scopes
	if len(scopes) == 0 {
		scopes = c.scopes
	}
	if len(scopes) == 0 {
		scopes = p.resourceScopes
	}
	if g := s.grant.Load(); g != nil && g.Issuer == p.Issuer {
		scopes = union(scopes, g.Asked)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return union(scopes, s.stepUp)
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
