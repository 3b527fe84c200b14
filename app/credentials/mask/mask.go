// Package mask keeps a server's secrets out of what it says. Each server has one Masker, which learns every
// secret that the server is given, and remembers those that were replaced. A nil Masker knows none.
package mask

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"mcptray/app/transport/wire"
	"mcptray/auth/redact"
)

const (
	// shortestTelling is the least length at which finding a secret in an error is no coincidence.
	shortestTelling = 6
	// keptSecrets bounds what is remembered of a token that is renewed for months.
	keptSecrets = 256
)

// Masker is safe for concurrent use.
type Masker struct {
	// Tokens, if set, gives the access and refresh tokens of the moment.
	Tokens func() []string

	mu      sync.Mutex
	secrets []secret
	current atomic.Pointer[searches]
}

type secret struct {
	value string
	// credential is set if it is known to be one, and was not merely kept secret in doubt.
	credential bool
}

// searches finds ever fewer of the secrets that are known at one time.
type searches struct {
	all, telling, credentials redact.Known
}

// Learn adds a secret. Credential says that it is certainly one, as its name or place may tell.
func (m *Masker) Learn(value string, credential bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	learnt := secret{value, credential}
	if value == "" || slices.Contains(m.secrets, learnt) {
		return
	}
	if m.secrets = append(m.secrets, learnt); len(m.secrets) > keptSecrets {
		m.secrets = slices.Delete(m.secrets, keptSecrets/2, keptSecrets*3/4) // the launch's own came first, and stay
	}
	var all, telling, credentials []string
	for _, s := range m.secrets {
		if all = append(all, s.value); len(s.value) >= shortestTelling {
			telling = append(telling, s.value)
		}
		if redact.SecretValue(s.value) || s.credential && redact.TooRandomForChance(s.value) {
			credentials = append(credentials, s.value)
		}
	}
	m.current.Store(&searches{redact.NewKnown(all...), redact.NewKnown(telling...), redact.NewKnown(credentials...)})
}

func (m *Masker) searches() searches {
	if m == nil {
		return searches{}
	}
	if m.Tokens != nil {
		for _, token := range m.Tokens() {
			m.Learn(token, true)
		}
	}
	if current := m.current.Load(); current != nil {
		return *current
	}
	return searches{}
}

// Text is for logs and our own errors. It hides every secret, and whatever else looks like one.
func (m *Masker) Text(text string) string { return redact.Text(m.searches().all.Mask(text)) }

// Error is for JSON that reports a failure, which often quotes the key that was refused or the
// connection string that failed. It hides the secrets, and returns nil if there are none.
func (m *Masker) Error(text []byte) []byte {
	s := m.searches()
	return maskStrings(text, s.telling, s.credentials, nil)
}

// Result is for all other JSON, in which masking a project id or the password "postgres" would corrupt data.
// It hides only credentials too random to occur by chance, and returns nil if there are none.
// Changed, which may be nil, hears of each string that differs.
func (m *Masker) Result(text []byte, changed func(masked, original string)) []byte {
	s := m.searches()
	return maskStrings(text, s.credentials, s.credentials, changed)
}

// Reveals reports whether text holds a secret, and so must not be stored.
func (m *Masker) Reveals(text []byte) bool {
	known := m.searches().telling
	return known.MayHold(text) && known.Mask(string(text)) != string(text)
}

// maskStrings masks inside the strings of valid JSON, and changes no other byte. It returns nil if it changed none.
func maskStrings(text []byte, inValues, inNames redact.Known, changed func(masked, original string)) (masked []byte) {
	if !inValues.MayHold(text) {
		return nil
	}
	copied := 0
	for start, end := nextString(text, 0); start >= 0; start, end = nextString(text, end) {
		known := inValues
		if bytes.HasPrefix(bytes.TrimLeft(text[end:], " \t"), []byte(":")) {
			known = inNames
		}
		if !known.MayHold(text[start:end]) {
			continue
		}
		original := string(wire.Unquote(text[start:end]))
		if hidden := known.Mask(original); hidden != original {
			masked, copied = append(append(masked, text[copied:start]...), wire.Quote(hidden)...), end
			if changed != nil {
				changed(hidden, original)
			}
		}
	}
	if masked == nil {
		return nil
	}
	return append(masked, text[copied:]...)
}

// nextString finds the next string of valid JSON, with its quotes. Start is -1 if there is none.
func nextString(text []byte, from int) (start, end int) {
	start = bytes.IndexByte(text[from:], '"')
	if start < 0 {
		return -1, -1
	}
	start += from
	for end = start + 1; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	return start, min(end+1, len(text))
}
