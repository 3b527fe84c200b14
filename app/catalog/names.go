package catalog

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
)

const (
	// maxName leaves room for a client's own prefix within its cap of 60 to 64.
	maxName   = 46
	separator = "__"
	// OwnPrefix starts the names of the gateway's own tools.
	OwnPrefix = "mcptray" + separator

	hashLength = 10
	// maxPrefix is the longest id that a shortened name still begins with.
	maxPrefix = 24
)

// exposedNames returns the merged endpoint's name for each of a server's distinct names.
// No result can equal one for another server, short of a collision of the hash.
func exposedNames(server string, names []string) []string {
	exposed := make([]string, len(names))
	taken := make(map[string]bool, len(names))
	for i, name := range names {
		if full := server + separator + name; isPrefix(server) && len(full) <= maxName && isPlain(name) {
			exposed[i], taken[full] = full, true
		}
	}
	for i, name := range names {
		for attempt := 0; exposed[i] == ""; attempt++ {
			if short := shorten(server, name, attempt); !taken[short] {
				exposed[i], taken[short] = short, true
			}
		}
	}
	return exposed
}

// isPrefix reports whether the first separator in a name that begins with this id is the one after it.
func isPrefix(server string) bool {
	return isPlain(server) && !strings.Contains(server+"_", separator) && server+separator != OwnPrefix
}

func isPlain(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) })
}

func isNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// shorten keeps what it can of a name, before a hash of all of it. Unless the result
// begins with the whole id it has no separator, so it lies in no other server's space.
func shorten(server, name string, attempt int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", server, name, attempt))
	hash := strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:hashLength])
	stem := server + separator + words(name)
	if !isPrefix(server) || len(server) > maxPrefix {
		stem = words(server[:min(len(server), maxPrefix/2)] + "_" + name)
	}
	return stem[:min(len(stem), maxName-hashLength-1)] + "-" + hash
}

// words joins the plain parts of text with single underscores.
func words(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '_' || !isNameRune(r) }), "_")
}
