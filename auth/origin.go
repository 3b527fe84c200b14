package auth

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"

	"mcptray/auth/origin"
)

// parseWebURL accepts only absolute http(s) URLs. Its error does not quote the
// text, which may hold a secret.
func parseWebURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("the address is not a valid http or https URL")
	}
	return u, nil
}

func sameOrigin(a, b *url.URL) bool { return origin.Origin(rootOf(a)) == origin.Origin(rootOf(b)) }

func sameOriginText(a, b string) bool {
	first, firstErr := parseWebURL(a)
	second, secondErr := parseWebURL(b)
	return firstErr == nil && secondErr == nil && sameOrigin(first, second)
}

// rootOf gives the scheme and host as they are spelt, which is how an issuer is named.
func rootOf(u *url.URL) string { return u.Scheme + "://" + u.Host }

func originOfText(text string) string {
	u, err := parseWebURL(text)
	if err != nil {
		return ""
	}
	return rootOf(u)
}

func withoutSecrets(u *url.URL) string { return rootOf(u) + u.EscapedPath() }

// isInternal reports whether u names this machine or a private address.
func isInternal(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return origin.IsLoopback(u.Hostname()) || err == nil && (address.IsPrivate() || !address.IsGlobalUnicast())
}

func requireEncryption(u *url.URL) error {
	if u.Scheme == "https" || origin.IsLoopback(u.Hostname()) {
		return nil
	}
	return fmt.Errorf("credentials are not sent to %s over plain HTTP; use https, or a tunnel to 127.0.0.1", rootOf(u))
}

// checkEndpoint vets an address that takes part in a sign-in. A public server
// cannot steer us to this machine or its network.
func (s *approvedServer) checkEndpoint(text string) error {
	u, err := parseWebURL(text)
	if err != nil {
		return fmt.Errorf("cannot sign in through an endpoint: %w", err)
	}
	client := s.config.OAuth
	stated := sameOriginText(text, client.TokenURL) || sameOriginText(text, client.AuthURL) || sameOriginText(text, client.DeviceURL)
	if isInternal(u) && !isInternal(s.url) && !stated {
		return fmt.Errorf("the server names the internal address %s for signing in; if that is right, state it as the token endpoint in the server's file", rootOf(u))
	}
	return requireEncryption(u)
}
