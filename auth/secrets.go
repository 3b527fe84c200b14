package auth

import (
	"encoding/base64"
	"net/url"
	"slices"

	"mcptray/auth/redact"
)

// keptSecrets covers the tokens of a few refreshes, which calls in flight may
// still carry.
const keptSecrets = 12

// Secrets returns the secret values now in memory, for masking logs.
func (s *Session) Secrets() []string {
	s.mu.Lock()
	secrets := slices.Clone(s.secrets)
	s.mu.Unlock()
	secrets = append(secrets, s.staticSecrets()...)
	if client := s.config.OAuth; client.Secret != "" {
		secrets = append(secrets, client.Secret, basicCredentials(client.ID, client.Secret))
	}
	return secrets
}

// staticSecrets returns the credentials in the approved headers and URL.
func (s *Session) staticSecrets() []string {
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
func (s *Session) hasStaticCredential() bool {
	for name := range s.header {
		if !slices.Contains([]string{"Accept", "Accept-Encoding", "Accept-Language", "Content-Type", "Mcp-Protocol-Version", "User-Agent"}, name) {
			return true
		}
	}
	return len(s.staticSecrets()) > 0
}

func (s *Session) keepSecrets(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value != "" {
			s.secrets = append(slices.DeleteFunc(s.secrets, func(old string) bool { return old == value }), value)
		}
	}
	s.secrets = slices.Delete(s.secrets, 0, max(0, len(s.secrets)-keptSecrets))
}

// mask hides the secrets that a server may have echoed into an error.
func (s *Session) mask(err error) error {
	if err == nil {
		return nil
	}
	if text := redact.Values(s.Secrets()...)(err.Error()); text != err.Error() {
		return &reworded{text, err}
	}
	return err
}

// basicCredentials encodes a client for HTTP Basic, as in RFC 6749, section 2.3.1.
func basicCredentials(id, secret string) string {
	return base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(id) + ":" + url.QueryEscape(secret)))
}
