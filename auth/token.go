package auth

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	issuerTimeout = 30 * time.Second
	// A token is renewed in the last tenth of its life, and at most this early.
	maxRenewalLead = time.Minute
)

// grant is a sign-in: its tokens, and all that it takes to renew and revoke
// them. The zero grant is no sign-in. A grant in use is never changed.
type grant struct {
	// Binding is a digest of the approved settings that the tokens belong to.
	Binding       string   `json:"binding"`
	Issuer        string   `json:"issuer"`
	TokenURL      string   `json:"token_url"`
	RevocationURL string   `json:"revocation_url,omitempty"`
	Resource      string   `json:"resource,omitempty"`
	Client        identity `json:"client"`
	Asked         []string `json:"asked_scopes,omitempty"`

	Access  string    `json:"access_token"`
	Refresh string    `json:"refresh_token,omitempty"`
	Scopes  []string  `json:"scopes,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	RenewAt time.Time `json:"renew_at,omitzero"`

	// unattended is set for client credentials, whose tokens are not stored.
	unattended *provider
	// unsaved marks tokens that the keyring has yet to take.
	unsaved bool
}

// identity is how mcptray presents itself to an issuer.
type identity struct {
	ID string `json:"id"`
	// Secret is that of a registration. A descriptor's is not copied here.
	Secret string           `json:"secret,omitempty"`
	Style  oauth2.AuthStyle `json:"style"`
	// Public marks a client that was registered to need no secret. Some issuers give it one, and demand it.
	Public bool `json:"public,omitempty"`
	// Withheld says that such a client goes without its secret.
	Withheld bool `json:"withheld,omitempty"`
	// Redirect is the address that was registered, if the issuer refused the usual one.
	Redirect string `json:"redirect,omitempty"`
}

func (g *grant) renewable() bool { return g.Refresh != "" || g.unattended != nil }

func (s *approvedServer) newGrant(p *provider, client identity, scopes []string) grant {
	return grant{
		Binding: s.binding(), Issuer: p.Issuer, TokenURL: p.TokenEndpoint, RevocationURL: p.RevocationEndpoint,
		Resource: p.resource, Client: client, Asked: scopes, Scopes: scopes,
	}
}

// withToken returns g with the tokens of a response.
func (g grant) withToken(token *oauth2.Token) *grant {
	g.Access, g.Refresh = token.AccessToken, token.RefreshToken
	// The wall clock, unlike the monotonic one, runs on while the machine sleeps.
	g.Expires, g.RenewAt = token.Expiry.Round(0), time.Time{}
	if !g.Expires.IsZero() {
		g.RenewAt = g.Expires.Add(-min(time.Until(g.Expires)/10, maxRenewalLead))
	}
	if scope, _ := token.Extra("scope").(string); scope != "" {
		g.Scopes = union(strings.Fields(strings.ReplaceAll(scope, ",", " "))) // GitHub and Slack use commas
	}
	return &g
}

// clientSecret gives the descriptor's secret only to a grant that was made
// under the settings now approved.
func (s *approvedServer) clientSecret(g *grant) string {
	if g.Binding == s.binding() && g.Client.ID == s.config.OAuth.ID {
		return s.config.OAuth.Secret
	}
	if g.Client.Withheld {
		return ""
	}
	return g.Client.Secret
}

// authStyle is the way to try first: in the header unless p has only the other.
func authStyle(p *provider, secret string) oauth2.AuthStyle {
	methods := p.TokenEndpointAuthMethodsSupported
	if secret == "" || slices.Contains(methods, "client_secret_post") && !slices.Contains(methods, "client_secret_basic") {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleInHeader
}

// requestToken makes one request to g's token endpoint. It uses
// clientcredentials for every grant type, as oauth2.Config cannot add the
// resource indicator to a refresh.
func (ic *issuerCaller) requestToken(ctx context.Context, g grant, params url.Values) (*grant, error) {
	params = maps.Clone(params)
	if g.Resource != "" {
		params.Set("resource", g.Resource)
	}
	request := clientcredentials.Config{
		ClientID: g.Client.ID, ClientSecret: ic.server.clientSecret(&g), AuthStyle: g.Client.Style,
		TokenURL: g.TokenURL, EndpointParams: params,
	}
	token, err := request.Token(ic.withClient(ctx))
	if err != nil {
		return nil, ic.secrets.issuerError(g.TokenURL, err)
	}
	return g.withToken(token), nil
}

// obtainToken is requestToken in each of the forms that the issuer's refusals call for. The grant that it returns
// records the form that worked.
func (ic *issuerCaller) obtainToken(ctx context.Context, g grant, params url.Values) (*grant, error) {
	params = maps.Clone(params)
	otherWays := ic.otherWaysToIdentify(&g)
	// A refresh uses a way that has worked, and its token may not survive a refusal for another cause.
	settled := params.Has("refresh_token")
	var refusedResource error
	for {
		next, err := ic.requestToken(ctx, g, params)
		switch {
		case err == nil:
			return next, nil
		case g.Resource != "" && refusesResource(err):
			g.Resource, refusedResource = "", err // the issuer does not know the server by its URL
		case refusesParameter(err, "scope") && !params.Has("scope") && len(g.Asked) > 0:
			params.Set("scope", strings.Join(g.Asked, " ")) // Entra wants it repeated
		case len(otherWays) > 0 && (refusesClient(err) || !settled && mayBeWrongStyle(err)):
			g.Client, otherWays = otherWays[0], otherWays[1:]
		case refusedResource != nil && !settled:
			return nil, refusedResource
		default:
			return nil, err
		}
	}
}

// otherWaysToIdentify lists the ways of presenting a client's secret, but for the one that g has.
func (ic *issuerCaller) otherWaysToIdentify(g *grant) []identity {
	if ic.server.clientSecret(g) == "" && !g.Client.Withheld {
		return nil
	}
	inParams := g.Client
	inParams.Style, inParams.Withheld = oauth2.AuthStyleInParams, false
	inHeader, withheld := inParams, inParams
	inHeader.Style, withheld.Withheld = oauth2.AuthStyleInHeader, true
	return slices.DeleteFunc([]identity{inParams, inHeader, withheld}, func(way identity) bool {
		return way == g.Client || way.Withheld && !way.Public
	})
}

func mayBeWrongStyle(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status < http.StatusInternalServerError && r.status != http.StatusTooManyRequests &&
		!slices.Contains([]string{"invalid_grant", "invalid_scope", "invalid_target", "unsupported_grant_type"}, r.code)
}

// checkAudience guards a token that was had without naming the server as its resource. A server that sends the user
// to an issuer which does not know it must not get a token that is for another site. A client that the user
// created at the issuer shows that the two belong together, and a token that is no JWT tells nothing.
func (s *approvedServer) checkAudience(g *grant) error {
	parts := strings.Split(g.Access, ".")
	if g.Resource != "" || s.config.OAuth.ID != "" || len(parts) != 3 {
		return nil
	}
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	var one struct{ Aud string }
	var several struct{ Aud []string }
	if json.Unmarshal(payload, &several) != nil && json.Unmarshal(payload, &one) == nil {
		several.Aud = []string{one.Aud}
	}
	sites := slices.DeleteFunc(several.Aud, func(audience string) bool { return originOfText(audience) == "" })
	if len(sites) == 0 || slices.ContainsFunc(sites, func(site string) bool { return sameOriginText(site, s.config.URL) }) {
		return nil
	}
	return fmt.Errorf("%.200q does not know this server and gave a token for %.200q, so it was dropped; "+
		"if they belong together, create a client there and add its client id to the server's file", g.Issuer, sites[0])
}
