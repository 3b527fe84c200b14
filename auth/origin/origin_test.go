package origin

import "testing"

func TestIsLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost": true, "127.0.0.1": true, "127.9.9.9": true, "::1": true, "[::1]": true,
		"::ffff:127.0.0.1": true,
		"":                 false, "0.0.0.0": false, "10.0.0.1": false, "app.localhost": false,
		"localhost.example": false, "127.0.0.1.example": false,
	} {
		if got := IsLoopback(host); got != want {
			t.Errorf("IsLoopback(%q) = %v", host, got)
		}
	}
}

func TestOriginHasOneSpelling(t *testing.T) {
	for address, want := range map[string]string{
		"HTTPS://user:pw@Example.com:443/mcp?key=1": "https://example.com",
		"http://example.com:80":                     "http://example.com",
		"http://example.com:/":                      "http://example.com",
		"http://example.com:443":                    "http://example.com:443",
		"http://[::1]:8080/":                        "http://[::1]:8080",
		"no URL":                                    "no URL",
	} {
		if got := Origin(address); got != want {
			t.Errorf("Origin(%q) = %q, want %q", address, got, want)
		}
	}
}
