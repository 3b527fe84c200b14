package sandboxtest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const nameserver = "127.0.0.53"

// Greeting is what every host answers.
const Greeting = "hello from the host"

func addressOf(name string) (address netip.Addr, found bool) {
	text, found := map[string]string{
		"api.test.": "127.0.0.2", "other.test.": "127.0.0.3", "six.test.": "::1", "wiki.office.test.": "127.0.0.4",
		"eu.api.test.": "127.0.0.5",
	}[name]
	address, _ = netip.ParseAddr(text)
	return address, found
}

// Hosts are a nameserver, and a web server on ports 80 and 443 of every address, for the rest of the test run.
//
// The nameserver knows api.test, eu.api.test, other.test, wiki.office.test and six.test, which has only IPv6.
// /etc/hosts gives listed.test and unlisted.test one address.
type Hosts struct {
	// Certificate is the file of the one that port 443 shows.
	Certificate string
	asked       sync.Map
}

var (
	hostsOnce sync.Once
	hosts     Hosts
	hostsErr  error
)

// StartHosts starts the hosts, if no test has.
func StartHosts(t testing.TB) *Hosts {
	t.Helper()
	Need(t)
	probe, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skipf("needs IPv6 on loopback: %v", err)
	}
	_ = probe.Close()
	if hostsOnce.Do(func() { hostsErr = hosts.start() }); hostsErr != nil {
		t.Fatal(hostsErr)
	}
	return &hosts
}

// WasAsked reports whether a question for the name reached the nameserver.
func (h *Hosts) WasAsked(name string) bool {
	_, asked := h.asked.Load(name + ".")
	return asked
}

func (h *Hosts) start() error {
	certificate, err := h.makeCertificate()
	if err != nil {
		return err
	}
	questions, dnsErr := net.ListenPacket("udp", nameserver+":53")
	plain, plainErr := net.Listen("tcp", ":80")
	secure, secureErr := tls.Listen("tcp", ":443", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err := errors.Join(dnsErr, plainErr, secureErr); err != nil {
		return err
	}
	go h.answer(questions)
	web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, Greeting) })}
	web.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	for _, listener := range []net.Listener{plain, secure} {
		go func() { log.Print(web.Serve(listener)) }()
	}
	return nil
}

func (h *Hosts) makeCertificate() (tls.Certificate, error) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{"api.test", "other.test", "six.test"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test hosts"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return tls.Certificate{}, err
	}
	h.Certificate = filepath.Join(Program("shared"), "hosts.pem")
	err = os.WriteFile(h.Certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}, err
}

func (h *Hosts) answer(questions net.PacketConn) {
	for buffer := make([]byte, 1500); ; {
		n, from, err := questions.ReadFrom(buffer)
		if err != nil {
			return
		}
		var message dnsmessage.Message
		if message.Unpack(buffer[:n]) != nil || len(message.Questions) != 1 {
			continue
		}
		question := message.Questions[0]
		name := strings.ToLower(question.Name.String())
		h.asked.Store(name, true)
		message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class, TTL: 30}}
		switch address, found := addressOf(name); {
		case !found:
			message.RCode = dnsmessage.RCodeNameError
		case address.Is4() && question.Type == dnsmessage.TypeA:
			record.Body = &dnsmessage.AResource{A: address.As4()}
		case address.Is6() && question.Type == dnsmessage.TypeAAAA:
			record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		}
		if record.Body != nil {
			message.Answers = append(message.Answers, record)
		}
		if answer, err := message.Pack(); err == nil {
			_, _ = questions.WriteTo(answer, from)
		}
	}
}
