package discovery

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"mcptray/discovery/internal/tree"
	"mcptray/discovery/variable"
)

// Slug makes a server's id from a name: lower-case ASCII letters and digits
// with single hyphens between them. A name that is too long or has other
// letters gets a short hash, so that it stays apart from its like.
func Slug(name string) string {
	const longest = 64
	name = norm.NFKD.String(strings.ToLower(name))
	lossy := false
	slug := strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			return r
		case unicode.Is(unicode.Mn, r):
			return -1
		}
		lossy = lossy || unicode.IsLetter(r) || unicode.IsDigit(r)
		return ' '
	}, name)), "-")
	if lossy || slug == "" || len(slug) > longest {
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s-%x", cmp.Or(strings.TrimRight(slug[:min(len(slug), longest-7)], "-"), "server"), sum[:3])
	}
	if slug == "mcptray" { // The prefix of the gateway's own tools.
		return "mcptray-server"
	}
	return slug
}

// suggestID names a launch after its package, script or host.
func suggestID(l Launch) string {
	name := targetOf(l).name
	name = variable.Replace(name, findReferences(name), func(variable.Variable) string { return "" })
	parts := strings.FieldsFunc(withoutVersion(name), func(r rune) bool { return r == '/' || r == '\\' })
	if isWebAddress(name) {
		host := hostOf(name)
		if meansThisComputer(host) || strings.Trim(host, "0123456789.") == "" {
			return "local"
		}
		// Of mcp.linear.app, the part before the last says most.
		parts = strings.Split(host, ".")
		parts = parts[:max(len(parts)-1, 1)]
		if len(parts) > 2 && !isGenericName(parts[0]) {
			parts = parts[:1]
		}
	}
	for _, part := range slices.Backward(parts) {
		if part = shortName(strings.TrimSuffix(part, scriptSuffixPattern().FindString(part))); !isGenericName(part) {
			return Slug(part)
		}
	}
	return Slug(cmp.Or(program(l.Command), "server"))
}

var (
	scriptSuffixPattern = pattern(`\.([mc]?js|ts|py|jar|dll|sh|exe|git)$`)
	affixPattern        = pattern(`(?i)^((mcp|server)[ _-]+)+|([ _-]+(mcp|server))+$`)
)

// shortName drops the words that every server's name has.
func shortName(name string) string { return affixPattern().ReplaceAllString(name, "") }

func isGenericName(name string) bool {
	return oneOf(tree.Fold(name), "", "mcp", "server", "index", "main", "cli", "app", "dist", "build", "src", "bin",
		"api", "www", "co", "com")
}
