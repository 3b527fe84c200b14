package network

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func variables(set map[string]string) Lookup {
	return func(name string) (string, bool) {
		value, ok := set[name]
		return value, ok
	}
}

// wantChoices takes pairs of an address and its proxy. Nothing is dialled.
func wantChoices(t *testing.T, p proxies, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		address, _ := url.Parse(pairs[i])
		got := "direct"
		if proxy, err := p.choose(address); err != nil {
			got = err.Error()
		} else if proxy != nil {
			got = proxy.String()
		}
		if got != pairs[i+1] {
			t.Errorf("%s goes by %s, want %s", address, got, pairs[i+1])
		}
	}
}

func TestShellProxies(t *testing.T) {
	wantChoices(t, shellProxies(variables(map[string]string{
		"HTTPS_PROXY": "proxy.test:3128", "all_proxy": "socks://socks.test:1080",
		"NO_PROXY": "corp.test, .lab.test,10.0.0.0/8 api.test:8443,[fd00::1]",
	})),
		"https://mcp.test", "http://proxy.test:3128", "http://mcp.test", "socks5://socks.test:1080",
		"https://LOCALHOST:1", "direct", "https://[::1]", "direct", "https://[fd00::1]", "direct",
		"https://corp.test", "direct", "https://a.corp.test", "direct", "https://notcorp.test", "http://proxy.test:3128",
		"https://a.b.lab.test", "direct", "https://10.1.2.3", "direct",
		"https://api.test:8443", "direct", "https://api.test", "http://proxy.test:3128")
	wantChoices(t, proxies{http: "proxy.test:1", exceptions: "*"}, "https://mcp.test", "direct")

	_, err := proxies{https: "http://me:hunter/2@proxy.test"}.choose(&url.URL{Scheme: "https", Host: "mcp.test"})
	if err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("a malformed proxy gave %v", err)
	}
}

func TestSystemProxies(t *testing.T) {
	const gnome = `org.gnome.system.proxy ignore-hosts ['localhost', '*.corp.test']
org.gnome.system.proxy mode 'manual'
org.gnome.system.proxy.http host ''
org.gnome.system.proxy.http port 8080
org.gnome.system.proxy.https host 'proxy.test'
org.gnome.system.proxy.https port 3128
org.gnome.system.proxy.socks host ''
org.gnome.system.proxy.socks port 0
`
	const kde = "[Proxy Settings]\nNoProxyFor=.corp.test\nProxyType=1\nhttpsProxy=http://proxy.test 3128\n"
	const mac = `<dictionary> {
  ExceptionsList : <array> {
    0 : 169.254/16
    1 : *.corp.test
  }
  HTTPEnable : 0
  HTTPPort : 1
  HTTPProxy : off.test
  HTTPSEnable : 1
  HTTPSPort : 3128
  HTTPSProxy : proxy.test
}`
	windows := windowsProxies("ftp=other.test:21;https=proxy.test:3128", "*.corp.test;10.*;<local>")
	for _, p := range []proxies{gnomeProxies(gnome), kdeProxies(kde), macProxies(mac), windows} {
		wantChoices(t, p, "https://mcp.test", "http://proxy.test:3128", "http://mcp.test", "direct", "https://a.corp.test", "direct")
	}
	wantChoices(t, macProxies(mac), "https://169.254.7.7", "direct")
	wantChoices(t, windows, "https://10.1.2.3", "direct", "https://wiki", "direct")
	wantChoices(t, windowsProxies("proxy.test:80", ""), "https://mcp.test", "http://proxy.test:80")
	wantChoices(t, gnomeProxies(strings.Replace(gnome, "manual", "none", 1)), "https://mcp.test", "direct")
	wantChoices(t, kdeProxies(strings.Replace(kde, "Type=1", "Type=0", 1)), "https://mcp.test", "direct")
}

func FuzzSystemProxies(f *testing.F) {
	f.Add("org.gnome.system.proxy mode 'manual'\nProxyType=1\nhttpsProxy=a 1\nHTTPSEnable : 1\n0 : 1/8;[::1]:2")
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range []proxies{gnomeProxies(text), kdeProxies(text), macProxies(text), windowsProxies(text, text)} {
			_, _ = p.choose(&url.URL{Scheme: "https", Host: "mcp.test"})
			wantChoices(t, p, "https://127.0.0.1", "direct")
		}
	})
}

func get(transport *Transport, address string) error {
	resp, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("got %s", resp.Status)
	}
	return nil
}

func TestPrivateAuthorityIsTrustedOnceItIsNamed(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() != "mcptray/1" {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	folder := t.TempDir()
	file := filepath.Join(folder, "authority.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(string(certificate), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	for variable, path := range map[string]string{"NODE_EXTRA_CA_CERTS": file, "SSL_CERT_FILE": file, "SSL_CERT_DIR": folder} {
		set := map[string]string{"CURL_CA_BUNDLE": file + ".gone"}
		transport := NewTransport(variables(set), "mcptray/1")
		transport.systemProxies = func(Lookup) proxies { return proxies{} }
		err := get(transport, server.URL)
		if text := fmt.Sprint(err); !strings.Contains(text, "as NODE_EXTRA_CA_CERTS") || !strings.Contains(text, "CURL_CA_BUNDLE names") {
			t.Errorf("an unknown authority gave %v", err)
		}
		set[variable] = path
		if err := get(transport, server.URL); err != nil {
			t.Errorf("with %s: %v", variable, err)
		}
	}
}

func TestPlainLoopbackWaitsForNoSetting(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	transport := NewTransport(func(name string) (string, bool) {
		t.Errorf("%s was looked up", name)
		return "", false
	}, "mcptray/1")
	if err := get(transport, server.URL); err != nil {
		t.Error(err)
	}
}
