package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
)

const offlineAccess, openID = "offline_access", "openid"

var errNotGranted = errors.New("the sign-in was not granted")

// An authorization is the request that the browser takes to the issuer. If the issuer refuses a part of it that
// mcptray added by itself, the browser is sent back with a plainer one.
type authorization struct {
	provider        *provider
	client          identity
	redirect        string
	state, verifier string

	// scopes are those asked for now, and neededScopes those of them that the server or the user wants.
	scopes, neededScopes []string
	// resources are the names to try for the server, the present one first. The last is none at all.
	resources []string
	// extras are the parameters without which some issuers give no refresh token.
	extras url.Values
}

// browserFlow signs in with an authorization code and PKCE.
func (s *Session) browserFlow(ctx context.Context, p *provider, scopes []string, prompt func(Prompt)) error {
	if err := s.server.checkEndpoint(p.AuthorizationEndpoint); err != nil {
		return err
	}
	if !printable(p.AuthorizationEndpoint) {
		return errUnprintable
	}
	if p.published && s.server.config.OAuth.AuthURL == "" && !slices.Contains(p.CodeChallengeMethodsSupported, "S256") {
		return fmt.Errorf("%.200q does not say that it supports PKCE; if it does, as Microsoft Entra does, state its "+
			"authorization endpoint in the server's file: %.300q", p.Issuer, p.AuthorizationEndpoint)
	}
	callback, err := s.server.listenForCallback(ctx)
	if err != nil {
		return err
	}
	defer callback.close()
	client, err := s.issuer.identify(ctx, p, callback.url, p.withOfflineAccess(scopes))
	if err != nil {
		return err
	}
	a := &authorization{
		provider: p, client: client, redirect: cmp.Or(client.Redirect, callback.url),
		state: callback.state, verifier: oauth2.GenerateVerifier(),
		scopes: p.withOfflineAccess(scopes), neededScopes: scopes,
		resources: union([]string{p.resource, originOfText(p.resource), ""}), extras: p.offlineParameters(),
	}
	// The prompt may itself follow the link, and wait for the page at its end.
	result := make(chan error, 1)
	go func() {
		result <- callback.handle(ctx, func(response url.Values) outcome { return s.judge(ctx, a, response) })
	}()
	prompt(Prompt{URL: a.page()})
	return <-result
}

// withOfflineAccess adds the scope that asks for a refresh token. Alone, it would replace the issuer's default scopes.
func (p *provider) withOfflineAccess(scopes []string) []string {
	if len(scopes) > 0 && slices.Contains(p.ScopesSupported, offlineAccess) {
		return union(scopes, []string{offlineAccess})
	}
	return scopes
}

// offlineParameters ask for a refresh token as Google and OpenID Connect want it. RFC 6749 has other issuers ignore them.
func (p *provider) offlineParameters() url.Values {
	extras := url.Values{"access_type": {"offline"}}
	// Entra needs no such prompt, and where only administrators may consent, it would lock everyone else out.
	if p.CloudInstance == "" && (len(p.PromptValues) == 0 || slices.Contains(p.PromptValues, "consent")) {
		extras.Set("prompt", "consent")
	}
	return extras
}

func (a *authorization) page() string {
	page, _ := url.Parse(a.provider.AuthorizationEndpoint) // it has been checked
	query := page.Query()
	for name, values := range a.extras {
		if !query.Has(name) { // an endpoint that was stated with its own keeps them
			query[name] = values
		}
	}
	for name, value := range map[string]string{
		"response_type": "code", "client_id": a.client.ID, "redirect_uri": a.redirect, "state": a.state,
		"code_challenge": oauth2.S256ChallengeFromVerifier(a.verifier), "code_challenge_method": "S256",
		"scope": strings.Join(a.scopes, " "), "resource": a.resources[0],
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	page.RawQuery = query.Encode()
	return page.String()
}

// simplify takes out what the issuer has refused, and reports whether there was such a thing.
func (a *authorization) simplify(refused *refusal) bool {
	if len(a.resources) > 1 && refusesResource(refused) {
		a.resources = a.resources[1:]
		return true
	}
	if len(a.scopes) > len(a.neededScopes) && refused.code == "invalid_scope" {
		a.scopes = a.neededScopes
		return true
	}
	// OpenID Connect refuses a request without this scope, which gives no access.
	if len(a.scopes) == 0 && refusesScopes(refused) && slices.Contains(a.provider.ScopesSupported, openID) {
		a.neededScopes = []string{openID}
		a.scopes = a.provider.withOfflineAccess(a.neededScopes)
		return true
	}
	if !slices.Contains([]string{"invalid_request", "consent_required", "interaction_required"}, refused.code) {
		return false
	}
	for _, name := range [...]string{"access_type", "prompt"} {
		if a.extras.Has(name) && strings.Contains(refused.description, name) {
			a.extras.Del(name)
			return true
		}
	}
	hadExtras := len(a.extras) > 0
	clear(a.extras)
	return hadExtras
}

// scopeAdvice ends the error for a refusal that other scopes may mend. Some issuers deny a request that has none.
func (a *authorization) scopeAdvice(refused *refusal) string {
	listed := strings.Join(union(a.provider.resourceScopes, a.provider.ScopesSupported), " ")
	if !refusesScopes(refused) && (len(a.scopes) > 0 || listed == "" || refused.code != "access_denied") {
		return ""
	}
	advice := fmt.Sprintf("; it was asked for the scopes %.200q, so try stating other scopes in the descriptor", strings.Join(a.scopes, " "))
	if listed != "" {
		advice += fmt.Sprintf(", from among %.300q", listed)
	}
	return advice
}

// judge exchanges the code of an authorization response for tokens, or answers a refusal.
func (s *Session) judge(ctx context.Context, a *authorization, response url.Values) outcome {
	var refused *refusal
	if response.Has("error") {
		refused = s.secrets.refusal(http.StatusBadRequest, response.Get("error"), response.Get("error_description"))
	}
	// Some issuers leave their name out of a refusal. Asking the same one again is safe whoever answered.
	misnamed := a.provider.checkIssuer(response)
	switch {
	case refused != nil && (misnamed == nil || !response.Has("iss")) && a.simplify(refused):
		return outcome{nextPage: a.page()}
	case misnamed != nil:
		return outcome{err: misnamed}
	case refused != nil:
		return outcome{err: fmt.Errorf("%w: %w%s", errNotGranted, refused, a.scopeAdvice(refused))}
	}
	s.secrets.keep(response.Get("code"))
	g := s.server.newGrant(a.provider, a.client, a.scopes)
	g.Resource = a.resources[0]
	signedIn, err := s.issuer.obtainToken(ctx, g, url.Values{
		"grant_type": {GrantAuthorizationCode}, "code": {response.Get("code")},
		"redirect_uri": {a.redirect}, "code_verifier": {a.verifier},
	})
	if err != nil {
		return outcome{err: err}
	}
	return outcome{err: s.complete(ctx, signedIn)}
}
