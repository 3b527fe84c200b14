package auth

import (
	"encoding/base64"
	"net/url"
	"slices"
	"sync"

	"mcptray/auth/redact"
)

// keptSecrets covers the tokens of a few refreshes, which calls in flight may
// still carry.
const keptSecrets = 12

// knownSecrets has the values that must not appear in an error or a log.
type knownSecrets struct {
	server *approvedServer

	mu          sync.Mutex
	fromIssuers []string // oldest first
}

func (k *knownSecrets) all() []string {
	k.mu.Lock()
	secrets := slices.Clone(k.fromIssuers)
	k.mu.Unlock()
	secrets = append(secrets, k.server.staticSecrets()...)
	if client := k.server.config.OAuth; client.Secret != "" {
		secrets = append(secrets, client.Secret, basicCredentials(client.ID, client.Secret))
	}
	return secrets
}

func (k *knownSecrets) keep(values ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, value := range values {
		if value != "" {
			k.fromIssuers = append(slices.DeleteFunc(k.fromIssuers, func(old string) bool { return old == value }), value)
		}
	}
	k.fromIssuers = slices.Delete(k.fromIssuers, 0, max(0, len(k.fromIssuers)-keptSecrets))
}

// mask hides the secrets that a server may have echoed into an error.
func (k *knownSecrets) mask(err error) error {
	if err == nil {
		return nil
	}
	if text := redact.Values(k.all()...)(err.Error()); text != err.Error() {
		return &reworded{text, err}
	}
	return err
}

// basicCredentials encodes a client for HTTP Basic, as in RFC 6749, section 2.3.1.
func basicCredentials(id, secret string) string {
	return base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(id) + ":" + url.QueryEscape(secret)))
}
