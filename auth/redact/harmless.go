package redact

import (
	"path"
	"slices"
	"strings"
)

// isPlainName reports whether a setting of this name is known to hold no secret as a rule.
func isPlainName(name string) bool {
	words := Words(name)
	if len(words) == 0 {
		return false
	}
	switch last := words[len(words)-1]; last {
	case "id", "ids":
		return false // some services take one in place of a key
	case "level", "log", "debug", "profile", "database", "db", "schema", "model", "lang", "language", "locale", "tz",
		"timezone", "home", "root", "options", "opts", "flags", "transport", "tools", "toolsets", "features", "accept",
		"agent", "environment", "branch", "repo", "repository", "org", "organization", "owner", "project", "workspace",
		"namespace", "context", "zone", "bucket", "browser", "display", "proxy", "hosts", "paths", "dirs", "pythonpath",
		"pghost", "pguser", "pgdatabase", "preload", "sslmode":
		return true
	default:
		return describes(last)
	}
}

func isSettingWord(value string) bool {
	switch strings.ToLower(value) {
	case "yes", "no", "on", "off", "auto", "default", "oauth", "oauth2", "basic", "bearer", "enabled", "disabled",
		"verbose", "warning", "production", "development", "staging", "readonly", "read-only", "required":
		return true
	}
	return false
}

// isTooSimple reports whether a value is a small number or a very short word.
func isTooSimple(value string) bool {
	return len(value) <= 5 && (isPorts(value) || isLowerWords(value))
}

// isPorts reports whether a value is made of small numbers, as are ports, versions and IP addresses.
func isPorts(value string) bool {
	value = strings.TrimSuffix(strings.TrimSuffix(value, "/tcp"), "/udp")
	numbers := strings.FieldsFunc(value, func(r rune) bool { return r == ':' || r == '.' || r == '-' })
	return !slices.ContainsFunc(numbers, func(n string) bool { return len(n) > 5 || span(n, isDigit) < len(n) })
}

func isLowerWords(value string) bool {
	return span(value, func(b byte) bool { return b >= 'a' && b <= 'z' || b == '-' }) == len(value)
}

// isPath tells a file's name from base64 that happens to start with a slash.
func isPath(value string) bool {
	if strings.Contains(value, "://") || strings.ContainsAny(value, "\n=") {
		return false
	}
	value = strings.ReplaceAll(value, `\`, "/")
	switch path.Ext(value) {
	case ".json", ".pem", ".key", ".p8", ".p12", ".txt", ".yaml", ".yml", ".toml", ".env":
		return true
	}
	root, rest, _ := strings.Cut(value, "/")
	if root != "" {
		return root == "~" || root == "." || root == ".." || len(root) == 2 && root[1] == ':'
	}
	top, _, _ := strings.Cut(rest, "/")
	return value != "" && (top == "Users" || top == "Volumes" || top == "Applications" || isLowerWords(top))
}

// isGenerated reports whether a word changes between letters and digits, or between cases, more than names do.
func isGenerated(word string) bool {
	const shortest, long, veryLong = 8, 12, 24
	allChanges := 0
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '-' || r == '_' || r == '.' }) {
		changes, humps, digits := countChanges(part)
		allChanges += changes
		if len(part) >= shortest && changes >= 2 || len(part) >= veryLong ||
			len(part) >= long && (digits >= 2 || humps >= len(part)/4+1) {
			return true
		}
	}
	return len(word) >= long && allChanges >= 5
}

// countChanges counts the places where a digit meets a letter, those where a capital follows a small letter, and digits.
func countChanges(word string) (changes, humps, digits int) {
	for i := range len(word) {
		if isDigit(word[i]) {
			digits++
		}
		switch {
		case i == 0:
		case isDigit(word[i]) != isDigit(word[i-1]):
			changes++
		case word[i] <= 'Z' && word[i-1] >= 'a':
			humps++
		}
	}
	return changes, humps, digits
}

// isRevision reports whether what follows this text names a commit or an image's digest.
func isRevision(before string) bool {
	return strings.HasSuffix(before, "@") || strings.HasSuffix(before, "#") || strings.HasSuffix(before, "sha256:")
}
