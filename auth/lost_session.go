package auth

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
)

// Some servers answer 401 when they have lost the MCP session. Signing in again would not help, so it is told apart.

const (
	sessionHeader = "Mcp-Session-Id"
	pingRequest   = `{"jsonrpc":"2.0","id":0,"method":"ping"}`
)

// isAboutSession recognises the 401 that says so in words. If it is the token after all, the next handshake is
// refused too, and that names no session.
func isAboutSession(req *http.Request, resp *http.Response) bool {
	if req.Header.Get(sessionHeader) == "" || len(challengeHeaders(resp)) > 0 {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 1024))
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
	return bytes.Contains(bytes.ToLower(start), []byte("session"))
}

// refusesOnlyTheSession recognises the 401 that blames the token: the session has worked, and now the same token
// is refused within it and not outside it.
func (s carrier) refusesOnlyTheSession(req *http.Request, token string, refused *challenge) bool {
	session := req.Header.Get(sessionHeader)
	if session == "" || refused.insufficientScope || !s.sessionWorked.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(req.Context(), metadataTimeout)
	defer cancel()
	address := withoutSecrets(req.URL)
	within, _ := s.probe(ctx, http.MethodPost, address, token, session)
	if within == nil {
		return false
	}
	outside, err := s.probe(ctx, http.MethodPost, address, token, "")
	return outside == nil && err == nil
}

// lostSession is the answer that the specification prescribes.
func lostSession(req *http.Request) *http.Response {
	return &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody, Request: req}
}

// probe sends a harmless request, and returns the challenge that it draws, if any.
func (s carrier) probe(ctx context.Context, method, address, token, session string) (*challenge, error) {
	body := ""
	if method == http.MethodPost {
		body = pingRequest
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if session != "" {
		req.Header.Set(sessionHeader, session)
	}
	resp, refused, err := s.send(req, req.Body, token)
	if resp != nil {
		_ = resp.Body.Close()
	}
	return refused, err
}
