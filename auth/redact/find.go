package redact

import "strings"

// Span is the place of one secret in a text.
type Span struct {
	Start, End int
	// Name is what the text calls the secret, if anything.
	Name string
}

// Find lists the secrets in free text, in order and without overlaps. It
// reads the text once, a word at a time.
func Find(s string) []Span {
	var found []Span
	for i := 0; i < len(s); {
		if !isNameByte(s[i]) {
			i++
			continue
		}
		end := i + span(s[i:], isNameByte)
		if secret := secretAt(s, i, end); secret.End > secret.Start {
			found = append(found, secret)
			end = secret.End
		}
		i = end
	}
	return found
}

// secretAt finds the secret that the word s[start:end] is or introduces.
func secretAt(s string, start, end int) Span {
	const longestName, longestToken = 80, 16 << 10
	word, rest := s[start:end], s[end:]
	if strings.HasPrefix(s[start:], pemBegin) {
		return Span{Start: start, End: start + privateKeyLength(s[start:])}
	}
	if strings.HasPrefix(rest, "://") {
		return urlPassword(s, end+len("://"))
	}
	if start == 0 || s[start-1] != '.' {
		if n := tokenLength(s[start:min(len(s), start+longestToken)]); n > 0 {
			return Span{Start: start, End: start + n}
		}
	}
	if len(word) > longestName || rest == "" || isReference(s[:start]) {
		return Span{}
	}
	if rest[0] == ' ' && (strings.EqualFold(word, "bearer") || word == "Basic") {
		value := valueAt(s, end+1, "")
		if text := s[value.Start:value.End]; len(text) >= 8 && !isWord(text) {
			return value
		}
		return Span{}
	}
	at, loose := assignment(word, rest)
	if at == 0 || !SecretName(word) {
		return Span{}
	}
	value := valueAt(s, end+at, word)
	text := s[value.Start:value.End]
	quoted := value.Start > 0 && (s[value.Start-1] == '"' || s[value.Start-1] == '\'')
	// "invalid token: expired" is a sentence, not a setting.
	if loose && !quoted && isWord(text) && isWord(word) && !strings.Contains(strings.ToLower(word), "pass") {
		return Span{}
	}
	return value
}

func isReference(before string) bool { return strings.HasSuffix(before, "${") }

// assignment gives the offset in rest of the value that is assigned to word,
// or 0. A loose assignment could also be prose.
func assignment(word, rest string) (at int, loose bool) {
	at = span(rest, func(b byte) bool { return b == '"' || b == '\'' || b == '\\' || b == '*' || b == '`' })
	gap := span(rest[at:], isBlank)
	if sign := at + gap; sign < len(rest) && (rest[sign] == '=' || rest[sign] == ':') {
		at = sign + 1
		if strings.HasPrefix(rest[at:], "** ") {
			at += 2
		}
		if rest[sign] == '=' && gap == 0 {
			return at, false
		}
		return at + span(rest[at:], isBlank), true
	}
	if !strings.HasPrefix(word, "--") {
		return 0, false
	}
	if at > 0 && strings.HasPrefix(rest[at:], ",") { // "--token", "value"
		at++
		gap = span(rest[at:], func(b byte) bool { return b <= ' ' })
	}
	if gap == 0 || strings.HasPrefix(strings.TrimLeft(rest[at+gap:], `"'`), "-") {
		return 0, false
	}
	return at + gap, false
}

// valueAt reads the quoted or bare value at start, less a scheme such as "Bearer".
func valueAt(s string, start int, name string) Span {
	ends := func(b byte) bool { return b <= ' ' || strings.IndexByte("\"'`&;,\\", b) >= 0 }
	if strings.HasPrefix(s[start:], `\"`) {
		start += 2
		ends = func(b byte) bool { return b == '\\' || b == '\n' }
	} else if start < len(s) && strings.IndexByte("\"'`", s[start]) >= 0 {
		quote, escaped := s[start], false
		start++
		ends = func(b byte) bool {
			closes := b == '\n' || b == quote && !escaped
			escaped = b == '\\' && !escaped
			return closes
		}
	}
	start += SchemeLength(s[start:])
	end := start + span(s[start:], func(b byte) bool { return !ends(b) })
	if !couldBeSecret(s[start:end]) {
		return Span{}
	}
	return Span{Start: start, End: end, Name: name}
}

// SchemeLength gives the length of the "Bearer " or the like that a credential starts with, or 0.
func SchemeLength(value string) int {
	for _, scheme := range [...]string{"bearer ", "basic ", "token ", "apikey ", "api-key ", "key ", "bot "} {
		if len(value) >= len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			return len(scheme)
		}
	}
	return 0
}

func urlPassword(s string, start int) Span {
	authority := s[start:]
	authority = authority[:span(authority, func(b byte) bool { return b > ' ' && strings.IndexByte("/?\"'`", b) < 0 })]
	if !strings.Contains(authority, "@") {
		authority = s[start : start+unescapedUserLength(s[start:], authority)]
	}
	at := strings.LastIndexByte(authority, '@')
	colon := strings.IndexByte(authority[:max(at, 0)], ':')
	if colon < 0 || strings.Contains(authority[:at], "${") || authority[colon+1:at] == Mask {
		return Span{}
	}
	return Span{Start: start + colon + 1, End: start + at, Name: "password"}
}

// unescapedUserLength measures "user:password@" where a slash or question mark in the password seemed to end the
// authority. What stands after the colon is then no port.
func unescapedUserLength(address, authority string) int {
	const longest = 256
	_, port, found := strings.Cut(authority, ":")
	if !found || authority[0] == '[' || port != "" && span(port, isDigit) == len(port) {
		return 0
	}
	address = address[:min(len(address), longest)]
	at := strings.IndexByte(address[:span(address, isURLByte)], '@')
	if at < 0 || address[at-1] == '/' {
		return 0
	}
	return at + 1
}

func isURLByte(b byte) bool { return b > ' ' && b != '"' && b != '\'' && b != '`' }

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func couldBeSecret(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "null", "none", "nil", "0", "1", "{", "[", "{}", "[]", Mask:
		return false
	}
	return !strings.Contains(value, "${")
}

// isWord reports whether s could be a word of a sentence.
func isWord(s string) bool {
	s = strings.TrimRight(s, ".:)!?")
	return s != "" && len(s) < 16 && span(s[1:], func(b byte) bool { return b >= 'a' && b <= 'z' }) == len(s)-1
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }
