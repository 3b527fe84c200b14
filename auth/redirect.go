package auth

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 10

// stayOnOrigin refuses a redirect to another origin, other than the same host's https. Dropping the headers would
// not do: a body can hold a token or a call's arguments.
func stayOnOrigin(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if !sameOrigin(next.URL, first) && (first.Port() != "" || !sameOrigin(next.URL, withHTTPS(first))) {
		return fmt.Errorf("%s redirects to another origin, %s; if that is right, put the new address in the server's file",
			rootOf(first), rootOf(next.URL))
	}
	if len(via) >= maxRedirects {
		return fmt.Errorf("%s redirects in a loop", rootOf(next.URL))
	}
	return nil
}

func withHTTPS(u *url.URL) *url.URL {
	secure := *u
	secure.Scheme = "https"
	return &secure
}

// mendRedirects corrects the redirects of a server behind a reverse proxy, before net/http follows them.
func mendRedirects(base http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		resp, err := base.RoundTrip(req)
		if err != nil || resp.StatusCode/100 != 3 {
			return resp, err
		}
		next, _ := req.URL.Parse(resp.Header.Get("Location"))
		if next == nil {
			return resp, nil // net/http says what is wrong with it
		}
		// These two would turn a POST into a GET with no body. A 302 to another page may follow a call that ran.
		isSamePage := strings.TrimSuffix(next.Path, "/") == strings.TrimSuffix(req.URL.Path, "/")
		if resp.StatusCode == http.StatusMovedPermanently || resp.StatusCode == http.StatusFound && isSamePage {
			resp.StatusCode = http.StatusTemporaryRedirect
		}
		// The server does not know that TLS ends before it, and names itself with http.
		if next.Scheme == "http" && req.URL.Scheme == "https" && strings.EqualFold(next.Hostname(), req.URL.Hostname()) {
			next.Scheme, next.Host = req.URL.Scheme, req.URL.Host
			resp.Header.Set("Location", next.String())
		}
		return resp, nil
	})
}
