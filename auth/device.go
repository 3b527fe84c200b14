package auth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"unicode"

	"golang.org/x/oauth2"
)

var errUnprintable = errors.New("the sign-in service's page or code holds characters that cannot be shown; tell its operator")

// deviceFlow signs in with a code that the user confirms anywhere (RFC 8628).
func (s *Session) deviceFlow(ctx context.Context, p *provider, scopes []string, prompt func(Prompt)) error {
	if p.DeviceEndpoint == "" {
		return errors.New("the service offers no sign-in with a code; use the browser, or state its device endpoint in the server's file")
	}
	if err := s.server.checkEndpoint(p.DeviceEndpoint); err != nil {
		return err
	}
	scopes = p.withOfflineAccess(scopes)
	client, err := s.issuer.identify(ctx, p, "", scopes)
	if err != nil {
		return err
	}
	g := s.server.newGrant(p, client, scopes)
	config := oauth2.Config{ClientID: client.ID, ClientSecret: s.server.clientSecret(&g), Scopes: scopes, Endpoint: oauth2.Endpoint{
		DeviceAuthURL: p.DeviceEndpoint, TokenURL: p.TokenEndpoint, AuthStyle: client.Style,
	}}
	code, err := s.issuer.requestDeviceCode(ctx, config, g.Resource)
	if err != nil && refusesResource(s.secrets.issuerError(p.DeviceEndpoint, err)) {
		g.Resource = ""
		code, err = s.issuer.requestDeviceCode(ctx, config, g.Resource)
	}
	if err != nil {
		return s.secrets.issuerError(p.DeviceEndpoint, err)
	}
	s.secrets.keep(code.DeviceCode)
	page := cmp.Or(code.VerificationURIComplete, code.VerificationURI)
	if err := s.server.checkEndpoint(page); err != nil {
		return err
	}
	if !printable(page) || !printable(code.UserCode) {
		return errUnprintable
	}
	prompt(Prompt{URL: page, UserCode: code.UserCode})
	token, err := config.DeviceAccessToken(s.issuer.withClient(ctx), code, resourceOption(g.Resource)...)
	if err != nil && passed(code.Expiry) {
		return errLoginTimeout
	} else if err != nil {
		return s.secrets.issuerError(p.TokenEndpoint, err)
	}
	return s.complete(ctx, g.withToken(token))
}

// requestDeviceCode adds the client's secret, which RFC 8628 asks for and
// x/oauth2 leaves out.
func (ic *issuerCaller) requestDeviceCode(ctx context.Context, config oauth2.Config, resource string) (*oauth2.DeviceAuthResponse, error) {
	params := resourceOption(resource)
	var authorization string
	switch {
	case config.ClientSecret == "" || !sameOriginText(config.Endpoint.DeviceAuthURL, config.Endpoint.TokenURL):
	case config.Endpoint.AuthStyle == oauth2.AuthStyleInParams:
		params = append(params, oauth2.SetAuthURLParam("client_secret", config.ClientSecret))
	default:
		authorization = "Basic " + basicCredentials(config.ClientID, config.ClientSecret)
	}
	ctx, cancel := context.WithTimeout(ctx, issuerTimeout)
	defer cancel()
	client := ic.client()
	base := client.Transport
	client.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(ctx) // DeviceAuth does not pass its context on
		if authorization != "" {
			req.Header.Set("Authorization", authorization)
		}
		return base.RoundTrip(req)
	})
	return survivingNull(func() (*oauth2.DeviceAuthResponse, error) {
		return config.DeviceAuth(context.WithValue(ctx, oauth2.HTTPClient, client), params...)
	})
}

func resourceOption(resource string) []oauth2.AuthCodeOption {
	if resource == "" {
		return nil
	}
	return []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("resource", resource)}
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}
