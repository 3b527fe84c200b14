package auth

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// mayGoUnattended reports whether the descriptor allows client credentials.
func (s *approvedServer) mayGoUnattended() bool {
	client := s.config.OAuth
	return client.ID != "" && client.Secret != "" &&
		(client.Grant == GrantClientCredentials || client.Grant == "" && client.AuthURL+client.DeviceURL+client.RedirectURL == "")
}

func (s *approvedServer) goesUnattended(p *provider) bool {
	client := s.config.OAuth
	return s.mayGoUnattended() && (client.Grant != "" || client.TokenURL != "" || !p.interactive() ||
		slices.Contains(p.GrantTypesSupported, GrantClientCredentials))
}

// signInUnattended gets a token with client credentials. It returns
// ErrSignInRequired if the client turns out to be one for users.
func (s *Session) signInUnattended(ctx context.Context, p *provider) (*grant, error) {
	client, err := s.issuer.statedClient(ctx, p)
	if err != nil {
		return nil, err
	}
	g := s.server.newGrant(p, client, s.scopesFor(p))
	g.unattended = p
	params := url.Values{}
	if len(g.Asked) > 0 {
		params.Set("scope", strings.Join(g.Asked, " "))
	}
	if last := s.tokens.grant.Load(); last.unattended != nil && last.TokenURL == g.TokenURL {
		g.Client.Style = last.Client.Style
	}
	next, err := s.issuer.obtainToken(ctx, g, params)
	// Some issuers refuse a client that is for users just as they refuse a wrong secret.
	forUsers := s.server.config.OAuth.Grant == "" && p.interactive()
	switch {
	case err == nil:
		next.Refresh = ""
		s.tokens.set(next)
		return next, nil
	case refusesClient(err) && (!forUsers || s.server.config.OAuth.TokenURL != ""):
		return nil, s.server.secretNeeded(fmt.Sprintf("the stored one was refused (%v)", err))
	case forUsers && refusalCode(err) != "":
		return nil, s.server.signInRequired(fmt.Sprintf("the client secret alone was refused (%v)", err))
	}
	return nil, fmt.Errorf("cannot get a token with the client secret: %w", err)
}
