package auth

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcptray/auth/redact"
)

// approvedServer is what the approval says of a server, and all that follows from that alone. It never changes.
type approvedServer struct {
	config Config
	url    *url.URL
	header http.Header
	// unusable is why no request can be sent, if that is so.
	unusable error
}

func newApprovedServer(config Config) *approvedServer {
	if config.Base == nil {
		config.Base = http.DefaultTransport
	}
	s := &approvedServer{config: config, header: http.Header{}}
	for name, value := range config.Headers {
		s.header.Set(name, strings.TrimSpace(value))
	}
	if s.url, s.unusable = parseWebURL(config.URL); s.unusable != nil {
		s.url = &url.URL{}
	} else if s.hasStaticCredential() || config.OAuth.ID != "" {
		s.unusable = requireEncryption(s.url)
	}
	return s
}

// binding stands for the settings that tokens and registrations are tied to.
func (s *approvedServer) binding() string {
	client := s.config.OAuth
	return digest(s.config.URL, client.ID, client.TokenURL, strings.Join(slices.Sorted(slices.Values(client.Scopes)), " "))
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// staticSecrets returns the credentials in the approved headers and URL.
func (s *approvedServer) staticSecrets() []string {
	var secrets []string
	for _, fields := range []map[string][]string{s.header, s.url.Query()} {
		for name, values := range fields {
			for _, value := range values {
				if secret := value[redact.SchemeLength(value):]; secret != "" && (redact.SecretName(name) || redact.SecretValue(secret)) {
					secrets = append(secrets, secret)
				}
			}
		}
	}
	if password, _ := s.url.User.Password(); password != "" {
		secrets = append(secrets, password)
	} else if name := s.url.User.Username(); name != "" {
		secrets = append(secrets, name)
	}
	return secrets
}

// hasStaticCredential takes any header of the server's own for a credential, as
// a key can go by any name.
func (s *approvedServer) hasStaticCredential() bool {
	for name := range s.header {
		if !slices.Contains([]string{"Accept", "Accept-Encoding", "Accept-Language", "Content-Type", "Mcp-Protocol-Version", "User-Agent"}, name) {
			return true
		}
	}
	return len(s.staticSecrets()) > 0
}
