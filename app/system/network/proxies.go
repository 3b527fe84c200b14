package network

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"mcptray/auth/origin"
)

// proxies are the user's proxy settings. An address may lack its scheme.
type proxies struct {
	http, https string
	// all is for the requests that have no proxy of their own.
	all string
	// exceptions lists the hosts that are reached directly.
	exceptions string
	// source says where the settings are, for errors.
	source string
	// scripted says that the system runs a script to choose a proxy.
	scripted bool
}

func (p proxies) any() bool { return p.http+p.https+p.all != "" }

func shellProxies(lookup Lookup) proxies {
	either := func(name string) string {
		lower, _ := lookup(strings.ToLower(name))
		upper, _ := lookup(name)
		return strings.TrimSpace(cmp.Or(lower, upper))
	}
	return proxies{
		http: either("HTTP_PROXY"), https: either("HTTPS_PROXY"), all: either("ALL_PROXY"),
		exceptions: either("NO_PROXY"), source: "your shell's variables",
	}
}

// choose returns nil for an address that is reached directly.
func (p proxies) choose(address *url.URL) (*url.URL, error) {
	named, port := cmp.Or(p.http, p.all), cmp.Or(address.Port(), "80")
	if address.Scheme == "https" {
		named, port = cmp.Or(p.https, p.all, p.http), cmp.Or(address.Port(), "443") // Node's clients fall back so
	}
	host := strings.ToLower(address.Hostname())
	exceptions := strings.FieldsFunc(p.exceptions, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
	isExcepted := slices.ContainsFunc(exceptions, func(exception string) bool { return excepts(exception, host, port) })
	if named == "" || origin.IsLoopback(host) || isExcepted {
		return nil, nil
	}
	if !strings.Contains(named, "://") {
		named = "http://" + named
	}
	proxy, err := url.Parse(strings.Replace(named, "socks://", "socks5://", 1))
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		// The text is not quoted, since it may hold a password.
		return nil, fmt.Errorf("the proxy in %s is no http, https or socks5 URL; correct it, and write any / # or ? in "+
			"a password as %%2F %%23 or %%3F", p.source)
	}
	return proxy, nil
}

// excepts reads an exception in the form of NO_PROXY or of any system: a domain, a pattern with *, an address or a
// range of them, each perhaps with a port, or Windows's <local> for the names with no dot.
func excepts(exception, host, port string) bool {
	exception = strings.ToLower(exception)
	if exception == "<local>" {
		return !strings.ContainsAny(host, ".:")
	}
	if first, bits, isRange := strings.Cut(exception, "/"); isRange {
		if !strings.Contains(first, ":") { // macOS writes 169.254/16
			first += strings.Repeat(".0", max(0, 3-strings.Count(first, ".")))
		}
		prefix, _ := netip.ParsePrefix(first + "/" + bits)
		address, _ := netip.ParseAddr(host)
		return prefix.Contains(address)
	}
	if name, onlyPort, err := net.SplitHostPort(exception); err == nil {
		return onlyPort == port && excepts(name, host, port)
	}
	domain := strings.Trim(exception, ".[]")
	matches, _ := path.Match(domain, host)
	return matches || strings.HasSuffix(host, "."+domain)
}
