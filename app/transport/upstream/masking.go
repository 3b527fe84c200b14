package upstream

import (
	"bytes"
	"strings"

	"mcptray/app/transport/wire"
	"mcptray/auth/redact"
)

const maxMaskedURIs, maxMaskedURI = 4096, 4096

// Mask hides the server's secrets in text.
func (c *Conn) Mask(text string) string { return c.target.Masker.Text(text) }

// withoutSecrets returns a server's message as others may see it.
func (c *Conn) withoutSecrets(m *wire.Message) *wire.Message {
	var masked []byte
	if m.Kind == wire.Failure || m.Body.Is("isError") || m.Method == wire.LogMessage {
		masked = c.target.Masker.Error(m.Raw)
	} else {
		masked = c.target.Masker.Result(m.Raw, c.rememberURI)
	}
	if masked == nil {
		return m
	}
	safe := wire.Parse(masked)
	safe.ID = m.ID // the transport may have supplied it
	return safe
}

func (c *Conn) rememberURI(masked, original string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if strings.Contains(masked, "://") && len(original) <= maxMaskedURI && len(c.maskedURIs) < maxMaskedURIs {
		c.maskedURIs[masked] = original
	}
}

// restoreURI keeps a resource readable whose URI holds a credential, which the client was never shown.
func (c *Conn) restoreURI(params *wire.Object) {
	if !bytes.Contains(params.Get("uri"), []byte(redact.Mask)) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if original, ok := c.maskedURIs[params.Text("uri")]; ok {
		params.Set("uri", wire.Quote(original))
	}
}

// A maskedError has text that is safe to show, and still matches its cause.
type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

func (c *Conn) masked(err error) error {
	if err == nil {
		return nil
	}
	return &maskedError{c.Mask(err.Error()), err}
}
