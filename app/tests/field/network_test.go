//go:build linux

package field

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/app/tests/built"
)

// serveTLS returns a server whose certificate is its own authority, and the file of that certificate.
func (u user) serveTLS(handler http.Handler) (server *httptest.Server, authority string) {
	server = httptest.NewTLSServer(handler)
	u.Cleanup(func() { stop(server) })
	return server, u.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
}

func TestPrivateAuthority(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// https://github.com/dbcls/togomcp/issues/175
	server, authority := u.serveTLS(&site{quirk: func(e *exchange) bool {
		return e.URL.Path == "/mcp/" && e.answer(307, "", "Location", "http://"+e.Host+"/mcp")
	}})
	u.describe("inner", "- **URL**: "+server.URL+"/mcp/")
	says(t, u.try("approve", "inner", "--yes"), "NODE_EXTRA_CA_CERTS")

	u.write(".profile", "export NODE_EXTRA_CA_CERTS="+authority+"\n")
	u.run("restart", "inner")
	equal(t, "state", u.server("inner").State, control.Ready)
	says(t, u.connect().call("inner"), done)
}

// Proxies that open TLS make such certificates, which Node and curl accept: https://github.com/databricks/cli/issues/2499
func TestCertificateWithANegativeSerialNumber(t *testing.T) {
	t.Parallel()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	serial := []byte{0x7f, 1, 2, 3, 4, 5, 6, 7}
	template := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(serial), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	// Go makes no such certificate, so the sign is changed afterwards. The parsed one points into the same bytes.
	parsed, err := x509.ParseCertificate(certificate)
	must(t, err)
	certificate[bytes.Index(certificate, serial)] = 0x80
	copy(certificate[len(certificate)-ed25519.SignatureSize:], ed25519.Sign(private, parsed.RawTBSCertificate))

	server := httptest.NewUnstartedServer(&site{})
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private, Leaf: parsed}}}
	server.StartTLS()
	t.Cleanup(func() { stop(server) })
	u := newUser(t)
	authority := u.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	u.write(".profile", "export NODE_EXTRA_CA_CERTS="+authority+"\n")
	u.approveURL("inner", server.URL)
	says(t, u.connect().call("inner"), done)
}

func TestRestartFindsAProgramThatWasJustInstalled(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.describe("late", "- **Command**: `late-server "+serverRole+" sound`")
	says(t, u.try("approve", "late", "--yes"), "not found")

	program, err := os.Executable()
	must(t, err)
	folder := filepath.Dir(u.write("tools/README", ""))
	must(t, os.Symlink(program, filepath.Join(folder, "late-server")))
	u.write(".profile", "export PATH="+folder+":$PATH\n")
	u.run("restart", "late")
	says(t, u.connect().call("late"), done)
}

// onlyLoopback is a network in which a request that misses the proxy can go nowhere.
func onlyLoopback(t *testing.T) []string {
	if output, err := exec.Command("unshare", "-rn", "ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
		t.Skipf("needs a network namespace: %v %s", err, output)
	}
	return []string{"unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
}

// tunnelTo is a proxy that wants a password, and takes every tunnel to the one server.
func tunnelTo(server *httptest.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:hunter2")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}
}

func TestProxyOfTheLoginShell(t *testing.T) {
	if !built.Inside(t, onlyLoopback) {
		return
	}
	// The test certificate is for this name, which only the proxy can reach.
	const company = "https://example.com"
	u := newUser(t)
	var asked sync.Map
	server, authority := u.serveTLS(&site{quirk: func(e *exchange) bool {
		first, _, _ := strings.Cut(e.URL.Path[1:], "/")
		asked.Store(first, true)
		return first != "mcp" && e.answer(200, `{"servers":[]}`)
	}})
	proxy, _ := url.Parse(serve(t, tunnelTo(server)).URL)
	useProxy := func(password string) {
		proxy.User = url.UserPassword("me", password)
		u.write(".profile", "export SSL_CERT_FILE="+authority+" HTTPS_PROXY="+proxy.String()+"\n")
	}

	useProxy("mistyped")
	u.describe("company", "- **URL**: "+company+"/mcp\n- **Health Check URL**: "+company+"/health")
	refusal := u.try("approve", "company", "--yes")
	says(t, refusal, "the proxy "+proxy.Host, "407")
	equal(t, "the password is shown", strings.Contains(refusal, "mistyped"), false)

	useProxy("hunter2")
	u.run("restart", "company")
	says(t, u.connect().call("company"), done)
	u.run("settings", "set", "registry-url", company+"/registry")
	u.run("settings", "set", "model-url", company+"/model")
	u.run("settings", "set", "model", "small")
	u.try("search", "anything")
	u.describe("prose", "It is started somehow.")
	u.try("ask", "prose")
	for _, part := range []string{"health", "registry", "model"} {
		eventually(t, "a request for the "+part, func() bool {
			_, seen := asked.Load(part)
			return seen
		})
	}
}
