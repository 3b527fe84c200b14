// Package origin answers two questions about addresses: whether a host is this machine, and where a URL leads.
// It imports nothing of the project, so that every part can give the same answers.
package origin

import (
	"net/netip"
	"net/url"
	"strings"
)

// IsLoopback reports whether a host, given without a port, can only be this machine.
// A name under .localhost does not count, since some resolvers ask the network for it.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Origin gives the scheme, host and port of a URL in one spelling, or the text itself if it is no URL.
func Origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return address
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), ":")
	switch u.Scheme {
	case "http":
		host = strings.TrimSuffix(host, ":80")
	case "https":
		host = strings.TrimSuffix(host, ":443")
	}
	return u.Scheme + "://" + host
}
