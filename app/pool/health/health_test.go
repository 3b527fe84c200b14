package health

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
)

func TestAddressStaysOnTheOrigin(t *testing.T) {
	for endpoint, want := range map[string]string{
		"/health":                 "https://a.test/health",
		"health?full=1":           "https://a.test/health?full=1",
		"https://A.test:443/up":   "https://A.test:443/up",
		"//b.test/health":         "",
		"http://a.test/health":    "",
		"https://a.test:8443/up":  "",
		"https://a.test@b.test/x": "",
	} {
		if got, _ := Address("https://user:word@a.test/mcp?key=1", endpoint); got != want {
			t.Errorf("%s: got %q, want %q", endpoint, got, want)
		}
	}
}

func TestVerdictDoesNotFlap(t *testing.T) {
	const probes, verdicts = "+--+--+---+-+-++-", "+++++++++------++"
	var verdict Verdict
	for i, probe := range probes {
		var result error
		if probe == '-' {
			result = errors.New("down")
		}
		if verdict = verdict.Next(result); (verdict.Err != nil) != (verdicts[i] == '-') {
			t.Fatalf("after %s the verdict is %v", probes[:i+1], verdict.Err)
		}
	}
}

func TestProbeFollowsNoRedirect(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Location", "/500")
		w.WriteHeader(code)
	}))
	defer server.Close()
	for code, healthy := range map[string]bool{"200": true, "302": true, "401": true, "404": false, "503": false} {
		if err := Probe(t.Context(), http.DefaultTransport, server.URL+"/"+code); (err == nil) != healthy {
			t.Errorf("HTTP %s: %v", code, err)
		}
	}
}
