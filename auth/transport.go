package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"sync/atomic"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// A carrier takes the requests of one connection to the server, with the session's credentials.
type carrier struct {
	*Session
	// direct adds no credential. It follows redirects within the origin, and returns the cookies that it was given
	// there, by which a load balancer finds the machine that has the MCP session.
	direct *http.Client
	// sessionWorked is set once a request within an MCP session has been answered.
	sessionWorked *atomic.Bool
}

func (s *Session) newCarrier() carrier {
	cookies, _ := cookiejar.New(nil) // it cannot fail, and sees only one origin
	direct := &http.Client{Transport: mendRedirects(s.server.config.Base), CheckRedirect: stayOnOrigin, Jar: cookies}
	return carrier{s, direct, new(atomic.Bool)}
}

// signInTransport carries the requests of a sign-in. Those for the approved origin get its headers, which a gate
// in front of the server may want of every request. Each hop of a redirect is judged by itself.
func (s *approvedServer) signInTransport() http.RoundTripper {
	return mendRedirects(roundTripper(func(req *http.Request) (*http.Response, error) {
		if sameOrigin(req.URL, s.url) {
			req = req.Clone(req.Context())
			for name, values := range s.header {
				// A token endpoint would take Authorization for the client's.
				if req.Header[name] == nil && name != "Authorization" && name != "Accept-Encoding" {
					req.Header[name] = values
				}
			}
		}
		return s.config.Base.RoundTrip(req)
	}))
}

func (s carrier) RoundTrip(req *http.Request) (*http.Response, error) {
	g, err := s.grantFor(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, s.secrets.mask(err)
	}
	if g == nil {
		return s.server.config.Base.RoundTrip(req)
	}
	resp, err := s.sendAndRetry(req, g)
	return resp, s.secrets.mask(err)
}

// grantFor returns nil for a request to another origin.
func (s *Session) grantFor(req *http.Request) (*grant, error) {
	if s.server.unusable != nil || !sameOrigin(req.URL, s.server.url) {
		return nil, s.server.unusable
	}
	return s.usableGrant(req.Context())
}

func (s carrier) sendAndRetry(req *http.Request, g *grant) (*http.Response, error) {
	resp, refused, err := s.send(req, req.Body, g.Access)
	if refused == nil {
		return resp, err
	}
	if !g.renewable() && s.refusesOnlyTheSession(req, g.Access, refused) {
		return lostSession(req), nil
	}
	if g, err = s.answer(req.Context(), g, refused); err != nil {
		return nil, err
	}
	body := req.Body
	if body != nil && body != http.NoBody {
		if req.GetBody == nil {
			return nil, errors.New("the token was renewed after the request was sent; send it again")
		}
		if body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if resp, refused, err = s.send(req, body, g.Access); refused == nil {
		return resp, err
	}
	if s.refusesOnlyTheSession(req, g.Access, refused) {
		return lostSession(req), nil
	}
	s.demands.note(refused)
	switch {
	case refused.insufficientScope:
		return nil, s.server.scopeRequired(refused)
	case g.unattended != nil:
		return nil, fmt.Errorf("%w: it does not accept the tokens of %s; check the client id, scopes and token endpoint in the server's file", ErrRejected, g.Issuer)
	}
	return nil, s.server.signInRequired("the server refused the renewed token")
}

// send returns a response, or else the server's demand for other credentials.
func (s carrier) send(req *http.Request, body io.ReadCloser, token string) (*http.Response, *challenge, error) {
	out := req.Clone(req.Context())
	out.Body = body
	for name, values := range s.server.header {
		if out.Header[name] == nil { // a descriptor cannot change the protocol's headers
			out.Header[name] = values
		}
	}
	out.Header.Del("Accept-Encoding") // or ask for an encoding that we cannot read
	if token != "" {
		out.Header.Set("Authorization", "Bearer "+token)
	}
	out.URL.User = s.server.url.User
	out.URL.RawQuery = cmp.Or(out.URL.RawQuery, s.server.url.RawQuery)
	resp, err := s.direct.Do(out)
	if err != nil {
		return nil, nil, withoutURL(err)
	}
	if refused := challengeOf(resp); refused != nil && !isAboutSession(req, resp) {
		return nil, refused, resp.Body.Close()
	}
	if resp.StatusCode == http.StatusOK && req.Method == http.MethodPost && req.Header.Get(sessionHeader) != "" {
		s.sessionWorked.Store(true)
	}
	return resp, nil, nil
}

// answer finds a grant for the one retry after g was refused.
func (s *Session) answer(ctx context.Context, g *grant, refused *challenge) (*grant, error) {
	s.demands.note(refused)
	// Scopes that the user approved are widened only at the user's command.
	if refused.insufficientScope && (g.unattended == nil || len(s.server.config.OAuth.Scopes) > 0) {
		return nil, s.server.scopeRequired(refused)
	}
	return s.renew(ctx, g)
}

func (s *approvedServer) scopeRequired(refused *challenge) error {
	if len(refused.scopes) == 0 {
		return s.signInRequired("the server wants more access")
	}
	return s.signInRequired(fmt.Sprintf("the server wants more access, %.80q", refused.scopes))
}
