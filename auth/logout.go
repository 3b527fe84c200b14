package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

const revocationTimeout = 5 * time.Second

// ErrNotRevoked says that a sign-out did not reach the issuer.
var ErrNotRevoked = errors.New("the tokens are deleted here but were not revoked, so they work until they expire or you end the sign-in at the service itself")

// Logout deletes the tokens and revokes them at an issuer that offers it. After
// ErrNotRevoked they are gone from here all the same.
func (s *Session) Logout(ctx context.Context) error {
	ctx, finish := s.supersedeLogin(ctx)
	defer finish()
	var ended []*grant
	err := s.entries.whileLocked(ctx, func() error {
		// A sign-in from before a change of the descriptor is revoked too.
		stored, err := load[grant](ctx, s.entries, TokenEntry)
		if err != nil {
			return err
		}
		if err := s.entries.forget(ctx, TokenEntry); err != nil {
			return err
		}
		ended = []*grant{stored}
		if current := s.tokens.grant.Load(); current != nil && current.Access != stored.Access {
			ended = append(ended, current)
		}
		s.demands.forgetScopes()
		s.tokens.set(&grant{})
		return nil
	})
	revocation, cancel := context.WithTimeout(context.WithoutCancel(ctx), revocationTimeout)
	defer cancel()
	for _, g := range ended {
		failure := cmp.Or(s.issuer.revoke(revocation, g, "refresh_token", g.Refresh), s.issuer.revoke(revocation, g, "access_token", g.Access))
		if failure != nil && err == nil {
			err = s.secrets.mask(fmt.Errorf("%w (%w)", ErrNotRevoked, failure))
		}
	}
	return err
}

// revoke follows RFC 7009.
func (ic *issuerCaller) revoke(ctx context.Context, g *grant, kind, token string) error {
	if token == "" || g.RevocationURL == "" {
		return nil
	}
	if err := ic.server.checkEndpoint(g.RevocationURL); err != nil {
		return err
	}
	form := url.Values{"token": {token}, "token_type_hint": {kind}}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if secret := ic.server.clientSecret(g); g.Client.Style == oauth2.AuthStyleInHeader {
		header.Set("Authorization", "Basic "+basicCredentials(g.Client.ID, secret))
	} else {
		form.Set("client_id", g.Client.ID)
		if secret != "" {
			form.Set("client_secret", secret)
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return withoutURL(err)
	}
	req.Header = header
	resp, err := ic.client().Do(req)
	if err != nil {
		return ic.secrets.issuerError(g.RevocationURL, err)
	}
	defer resp.Body.Close()
	// Issuers need not revoke access tokens, and say so with a 400.
	if resp.StatusCode/100 == 2 || resp.StatusCode == http.StatusBadRequest && token != g.Refresh && g.Refresh != "" {
		return nil
	}
	return &refusal{status: resp.StatusCode}
}
