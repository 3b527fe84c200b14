package discovery

import (
	"cmp"
	"net/url"
	"strings"

	"mcptray/auth/redact"
)

// addressPattern splits a URL that may be too full of placeholders for net/url
// into scheme, user, password, host, path and query.
var addressPattern = pattern(`(?s)^([A-Za-z][\w+.-]*://)?(?:([^/?:]*)(:[^/?]*)?@)?([^/?]*)([^?]*)(\?.*)?$`)

// address normalises a URL part by part, so that its origin stays in sight and never comes from a secret.
func (n *normalizer) address(at slot, value string) string {
	if !strings.Contains(value, "://") && !hasBracedVariable(value) && !strings.HasPrefix(value, "/") &&
		isPlaceholder(value, false) {
		return n.ask(place{slot: at, label: at.name, public: true}, value)
	}
	// Each variable is blanked for the split, since it may hold a colon or a slash.
	blanked := blank(value, findVariables(value))
	match := addressPattern().FindStringSubmatchIndex(blanked)
	group := func(i int) string { return value[max(match[2*i], 0):max(match[2*i+1], 0)] }
	inner := slot{kind: settingSlot}
	out := group(1)
	if match[4] >= 0 {
		out += n.component(place{slot: inner}, group(2), url.PathUnescape)
		if password := group(3); password != "" {
			out += ":" + n.component(labelled(inner, "password", false), password[1:], url.PathUnescape)
		}
		out += "@"
	}
	host := place{slot: inner, public: true}
	out += n.marked(host, n.variables(host, group(4)))
	out += n.path(place{slot: inner}, n.marked(place{slot: inner}, n.variables(place{slot: inner}, group(5))))
	if query := group(6); query != "" {
		parameters := strings.Split(query[1:], "&")
		for i, parameter := range parameters {
			if name, given, ok := strings.Cut(parameter, "="); ok {
				parameters[i] = name + "=" + n.component(labelled(inner, name, false), given, url.QueryUnescape)
			} else {
				parameters[i] = n.component(place{slot: inner}, parameter, url.QueryUnescape)
			}
		}
		out += "?" + strings.Join(parameters, "&")
	}
	return out
}

// component normalises one escaped part of a URL. Secrets are kept unescaped, as Expand escapes them.
func (n *normalizer) component(p place, escaped string, unescape func(string) (string, error)) string {
	if len(findVariables(escaped)) > 0 {
		return n.value(p, escaped)
	}
	plain := unescaped(escaped, unescape)
	if p.secret || redact.SecretValue(plain) || isPlaceholder(plain, false) {
		if normal := n.value(p, plain); normal != plain {
			return strings.ReplaceAll(normal, " ", "%20")
		}
	}
	return escaped
}

// path lifts the segments that are credentials, as in https://host/s/SECRET/mcp.
func (n *normalizer) path(p place, path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		switch {
		case hasBracedVariable(segment):
		case isNameOfSecret(segment):
			segments[i] = n.ask(p, segment)
		case redact.SecretValue(segment) || isRandom(segment):
			segments[i] = n.lift(cmp.Or(p.name(), "URL_SECRET"), unescaped(segment, url.PathUnescape))
		}
	}
	return strings.Join(segments, "/")
}

// isRandom reports whether a word is long and mixed enough to have been generated.
func isRandom(word string) bool {
	mixed := strings.ContainsAny(word, "0123456789") && word != strings.ToLower(word) && word != strings.ToUpper(word)
	joints := strings.Count(word, "-") + strings.Count(word, "_") + strings.Count(word, ".")
	return len(word) >= 32 && mixed && joints < len(word)/10 && !strings.ContainsAny(word, " /\\:,{")
}
