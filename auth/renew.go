package auth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"mcptray/auth/advice"
)

// usableGrant returns the grant to send a request with, which may hold no token.
func (s *Session) usableGrant(ctx context.Context) (*grant, error) {
	if err := s.tokens.load(ctx); err != nil {
		return nil, err
	}
	g := s.tokens.grant.Load()
	switch {
	case g.unsaved:
		return s.renew(ctx, g)
	case g.renewable() && passed(g.RenewAt):
		next, err := s.renew(ctx, g)
		if err != nil && !passed(g.Expires) {
			return g, nil
		}
		return next, err
	case g.Access == "" && s.server.config.OAuth.TokenURL != "" && s.server.mayGoUnattended():
		return s.renew(ctx, g)
	}
	return g, nil
}

// renew replaces stale, once for all who wait.
func (s *Session) renew(ctx context.Context, stale *grant) (*grant, error) {
	return s.tokens.share(ctx, "renew "+stale.Access, func(ctx context.Context) (next *grant, err error) {
		err = s.entries.whileLocked(ctx, func() error {
			next, err = s.replace(ctx, stale)
			return err
		})
		return next, err
	})
}

func (s *Session) replace(ctx context.Context, stale *grant) (*grant, error) {
	g := s.tokens.grant.Load()
	switch {
	case g.unsaved:
		return s.tokens.commit(ctx, *g)
	case g != stale && g.Access != "" && !passed(g.Expires):
		return g, nil
	case g.Refresh != "":
		return s.refresh(ctx, g)
	case g.unattended != nil && passed(g.RenewAt):
		return s.signInUnattended(ctx, g.unattended)
	case g.Access != "" && g.unattended == nil:
		// Once the end is recorded, RenewAt is zero and Expires is not.
		if g.Expires.IsZero() || !g.RenewAt.IsZero() {
			ended := *g
			ended.Expires, ended.RenewAt = time.Now().Round(0), time.Time{}
			s.tokens.set(&ended)
		}
		return nil, s.server.signInRequired("the sign-in has expired")
	}
	p, err := s.finder.recentProvider(ctx)
	if err != nil {
		return nil, s.undiscovered(err)
	}
	if s.server.goesUnattended(p) {
		return s.signInUnattended(ctx, p)
	}
	if err := s.server.checkInteractive(p); err != nil {
		return nil, err
	}
	if s.server.hasStaticCredential() {
		return nil, s.server.signInRequired("the server refused the key in its file, and offers a sign-in")
	}
	return nil, s.server.signInRequired("the server asks for a sign-in")
}

// undiscovered explains a 401 from a server whose issuer was not found.
func (s *Session) undiscovered(err error) error {
	c, _ := s.demands.lastChallenge()
	switch {
	case s.server.hasStaticCredential() && s.server.config.OAuth.ID == "" && c.metadataURL == "":
		return fmt.Errorf("%w; %w", ErrRejected, advice.Step{
			Terminal: "see `mcptray show " + s.server.config.Server + "`, and store a valid one with `mcptray secret set`",
			Window:   "enter a valid one on its page",
		})
	case errors.Is(err, errNoMetadata):
		return s.server.signInRequired("the server wants credentials and does not say which: add its API key header to its file, or try a sign-in")
	case s.server.mayGoUnattended():
		return err
	}
	return fmt.Errorf("%w (%w)", s.server.signInRequired("the server asks for a sign-in"), err)
}

func (s *Session) refresh(ctx context.Context, g *grant) (*grant, error) {
	// Another session may have rotated the token. Reading first also keeps it
	// from being spent while the keyring could not take its successor.
	stored, err := s.tokens.readStored(ctx)
	switch {
	case err != nil:
		return nil, err
	case stored.Access == "":
		s.tokens.set(stored)
		return nil, s.server.signInRequired("the sign-in is gone from the keyring")
	case stored.Access != g.Access && (stored.Refresh == "" || !passed(stored.RenewAt)):
		s.tokens.set(stored)
		return stored, nil
	}
	s.secrets.keep(stored.Refresh)
	next, err := s.issuer.obtainToken(ctx, *stored, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {stored.Refresh}})
	if err == nil {
		return s.tokens.commit(ctx, *next)
	}
	code := refusalCode(err)
	switch {
	case code == "" && !refusedBare(err):
		return nil, fmt.Errorf("cannot refresh the token now, and the sign-in is kept: %w", err)
	case code != "" && refusesClient(err) && s.server.config.OAuth.ID != "":
		return nil, s.server.secretNeeded(err.Error())
	}
	s.tokens.set(&grant{Issuer: g.Issuer, Asked: g.Asked, Expires: g.Expires})
	// If these deletions fail, the next start meets the same refusal.
	switch {
	case code != "" && refusesClient(err):
		_ = s.entries.forget(ctx, ClientEntry)
	case code == "invalid_grant":
		_ = s.entries.forget(ctx, TokenEntry)
	}
	return nil, s.server.signInRequired(fmt.Sprintf("the sign-in has expired (%v)", err))
}
