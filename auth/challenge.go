package auth

import (
	"bytes"
	"context"
	"io"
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

// isAboutSession recognises the 401 with which some servers say that they have lost the MCP session. If it is the
// token after all, the next handshake is refused too, and that names no session.
func isAboutSession(req *http.Request, resp *http.Response) bool {
	if req.Header.Get("Mcp-Session-Id") == "" || len(challengeHeaders(resp)) > 0 {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 1024))
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
	return bytes.Contains(bytes.ToLower(start), []byte("session"))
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
		if s.probe(ctx, http.MethodPost, path, `{"jsonrpc":"2.0","id":0,"method":"ping"}`) || s.probe(ctx, http.MethodGet, path, "") {
			return
		}
	}
}

// probe reports whether it drew a challenge.
func (s *Session) probe(ctx context.Context, method, path, body string) bool {
	req, err := http.NewRequestWithContext(ctx, method, rootOf(s.url)+path, strings.NewReader(body))
	if err != nil {
		return false
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, refused, _ := s.newCarrier().send(req, req.Body, "")
	if resp != nil {
		_ = resp.Body.Close()
	} else if refused != nil {
		s.note(refused)
	}
	return refused != nil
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
