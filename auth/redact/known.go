package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
)

// shortest is the least length of a secret that is masked. A shorter one would match all over.
const shortest = 4

// Known finds given secrets: as they are, in base64 or hex, and with any mix of the escapes of JSON, URLs and HTML.
type Known struct {
	forms []form
}

// A form is one secret, or one line or encoding of it.
type form struct {
	// anchor is the longest run of letters and digits, which no escaping touches. Looking for it first is quick.
	anchor  []byte
	pattern func() *regexp.Regexp
}

// NewKnown prepares the search for these secrets.
func NewKnown(secrets ...string) Known {
	var texts []string
	for _, secret := range secrets {
		if len(secret) >= shortest {
			texts = append(texts, spellings(secret)...)
		}
	}
	var known Known
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		runs := strings.FieldsFunc(text, func(r rune) bool { return r > 127 || !isAlphanumeric(byte(r)) })
		anchor := slices.MaxFunc(append(runs, ""), func(a, b string) int { return len(a) - len(b) })
		pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(withEscapes(text)) })
		known.forms = append(known.forms, form{[]byte(anchor), pattern})
	}
	return known
}

func spellings(secret string) []string {
	digits := hex.EncodeToString([]byte(secret))
	texts := []string{secret, digits, strings.ToUpper(digits)}
	// Logs are masked a line at a time, and a PEM key has many.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= 16 {
			texts = append(texts, line)
		}
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(secret))
		texts = append(texts, whole, strings.TrimRight(whole, "="))
		// Inside longer data, as in Basic credentials, the secret starts at any of three offsets.
		for skip := range 3 {
			if length := (len(secret) - skip) / 3 * 3; length >= 6 {
				texts = append(texts, encoding.EncodeToString([]byte(secret[skip:skip+length])))
			}
		}
	}
	return texts
}

// withEscapes returns an expression that matches text however its signs are escaped, also more than once.
func withEscapes(text string) string {
	var expression strings.Builder
	for _, r := range text {
		sign := string(r)
		if r <= 127 && isAlphanumeric(byte(r)) {
			expression.WriteString(sign)
			continue
		}
		var unicode, percent string
		for _, unit := range utf16.Encode([]rune{r}) {
			unicode += fmt.Sprintf(`\\+u%04x`, unit)
		}
		for _, b := range []byte(sign) {
			percent += fmt.Sprintf(`%%(?:25)*%02x`, b)
		}
		quoted := strconv.Quote(sign)
		ways := []string{
			"(?i:" + unicode + "|" + percent + fmt.Sprintf("|&#(?:%d|x%x);)", r, r),
			regexp.QuoteMeta(html.EscapeString(sign)),
			`\\*` + regexp.QuoteMeta(quoted[1:len(quoted)-1]), `\\*` + regexp.QuoteMeta(sign),
		}
		if r == ' ' {
			ways = append(ways, `\+`)
		}
		expression.WriteString("(?:" + strings.Join(ways, "|") + ")")
	}
	return expression.String()
}

// MayHold is a quick check. If it reports false, text holds none of the secrets.
func (k Known) MayHold(text []byte) bool {
	return slices.ContainsFunc(k.forms, func(f form) bool { return bytes.Contains(text, f.anchor) })
}

// Mask replaces the secrets, and nothing else.
func (k Known) Mask(s string) string {
	var found []Span
	for _, f := range k.forms {
		if strings.Contains(s, string(f.anchor)) {
			for _, match := range f.pattern().FindAllStringIndex(s, -1) {
				found = append(found, Span{Start: match[0], End: match[1]})
			}
		}
	}
	slices.SortFunc(found, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	return mask(s, found)
}

// TooRandomForChance reports whether a value is so long and random that it turns up nowhere by coincidence.
func TooRandomForChance(value string) bool { return len(value) >= 16 && looksRandom(value) }
