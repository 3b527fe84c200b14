package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const loginTimeout = 15 * time.Minute

var errLoginTimeout = errors.New("the sign-in was not finished in time; start it again")

// Prompt is what the user must do to sign in.
type Prompt struct {
	// URL is the page to open. It is always http or https.
	URL string
	// UserCode is the code to enter or confirm there, in the device flow.
	UserCode string
}

// LoginOptions changes how Login works.
type LoginOptions struct {
	// Device picks the device flow, whose page can be opened on another machine.
	Device bool
}

type runningLogin struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
}

// Login signs in and stores the tokens. It calls prompt at most once, and not at
// all with client credentials; opening a browser is the caller's job. A sign-in
// that fails leaves the earlier one as it was. A later Login or Logout ends one
// that still waits.
func (s *Session) Login(ctx context.Context, prompt func(Prompt), options ...LoginOptions) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, errLoginTimeout)
	defer cancel()
	ctx, finish := s.supersedeLogin(ctx)
	defer finish()
	device := s.server.config.OAuth.Grant == GrantDeviceCode || slices.Contains(options, LoginOptions{Device: true})
	err := s.signIn(ctx, prompt, device)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.secrets.mask(err)
}

// supersedeLogin ends the sign-in that is under way and takes its place.
func (s *Session) supersedeLogin(ctx context.Context) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	login := &runningLogin{cancel, make(chan struct{})}
	s.mu.Lock()
	earlier := s.login
	s.login = login
	s.mu.Unlock()
	if earlier != nil {
		earlier.cancel(&reworded{"the sign-in was ended by a later sign-in or sign-out", context.Canceled})
		select {
		case <-earlier.done:
		case <-ctx.Done():
		}
	}
	return ctx, func() {
		cancel(nil)
		close(login.done)
	}
}

func (s *Session) signIn(ctx context.Context, prompt func(Prompt), device bool) error {
	if err := cmp.Or(s.server.unusable, requireEncryption(s.server.url)); err != nil {
		return err
	}
	if err := s.tokens.load(ctx); err != nil {
		return err
	}
	if _, seen := s.demands.lastChallenge(); !seen {
		s.elicitChallenge(ctx)
	}
	p, err := s.finder.discover(ctx)
	if errors.Is(err, errNoMetadata) {
		p = s.server.defaultProvider()
	} else if err != nil {
		return err
	}
	if !device && s.server.goesUnattended(p) {
		err := s.entries.whileLocked(ctx, func() error {
			_, err := s.signInUnattended(ctx, p)
			return err
		})
		if !errors.Is(err, ErrSignInRequired) {
			return err
		}
	}
	if err := s.server.checkInteractive(p); err != nil {
		return err
	}
	// Better to fail now than after the user has typed a password.
	if err := s.server.config.Vault.Check(ctx); err != nil {
		return fmt.Errorf("a sign-in cannot be stored: %w", err)
	}
	return s.signInUser(ctx, p, prompt, device)
}

func (s *Session) signInUser(ctx context.Context, p *provider, prompt func(Prompt), device bool) error {
	scopes := s.scopesFor(p)
	flow := s.browserFlow
	if stated := s.server.config.OAuth; device || p.AuthorizationEndpoint == "" || stated.DeviceURL != "" && stated.AuthURL == "" && stated.Grant == "" {
		flow = s.deviceFlow
	}
	prompted := false
	err := flow(ctx, p, scopes, func(step Prompt) {
		prompted = true
		prompt(step)
	})
	stated := s.server.config.OAuth.ID != ""
	switch code := refusalCode(err); {
	case stated && refusesClient(err) && !errors.Is(err, errNotGranted):
		return s.server.secretNeeded(err.Error())
	case !stated && err != nil && (prompted || code != ""):
		// An issuer that has forgotten a client says so only in the browser, so
		// the next attempt registers anew.
		_ = s.entries.forget(context.WithoutCancel(ctx), ClientEntry)
	}
	return err
}

// complete stores the tokens of a new sign-in.
func (s *Session) complete(ctx context.Context, g *grant) error {
	if err := s.server.checkAudience(g); err != nil {
		return err
	}
	return s.entries.whileLocked(ctx, func() error {
		_, err := s.tokens.commit(context.WithoutCancel(ctx), *g)
		return err
	})
}

// checkInteractive says why no user can sign in at p, if that is so.
func (s *approvedServer) checkInteractive(p *provider) error {
	client := s.config.OAuth
	switch {
	case p.interactive() && client.Grant != GrantClientCredentials:
		return nil
	case client.ID == "":
		return errors.New("the service offers no sign-in for users; add a client id and secret to the server's file")
	case client.Secret == "":
		return s.secretNeeded(fmt.Sprintf("%.200q gives tokens only for a client id and secret", p.Issuer))
	}
	return errors.New("the sign-in service names no authorization endpoint; state one in the server's file")
}
