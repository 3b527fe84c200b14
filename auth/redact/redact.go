// Package redact recognises secrets and masks them in text.
package redact

import (
	"strings"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Text masks all that looks like a secret: known token shapes, values given to
// a secret's name, bearer values and the passwords of URLs.
func Text(s string) string { return mask(s, Find(s)) }

// Values returns a function that masks these secrets, in any of their spellings, and then all that Text masks.
func Values(secrets ...string) func(string) string {
	known := NewKnown(secrets...)
	return func(s string) string { return Text(known.Mask(s)) }
}

// mask replaces spans, which are sorted by their start and may overlap.
func mask(s string, spans []Span) string {
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	done := 0
	for _, secret := range spans {
		if secret.Start >= done {
			out.WriteString(s[done:secret.Start])
			out.WriteString(Mask)
		}
		done = max(done, secret.End)
	}
	out.WriteString(s[done:])
	return out.String()
}
