// Package plain makes untrusted text safe to show in a terminal, menu, notification or window.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcptray/discovery/joiner"
)

// Line returns s on one line, with each hidden character spelled out as an escape.
func Line(s string) string { return escape(s, false) }

// Text is Line for text whose line breaks and tabs are kept.
func Text(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), true) }

// Short is Line cut to limit characters. It is never for something that is being approved.
func Short(s string, limit int) string {
	runes := []rune(Line(strings.Join(strings.Fields(s), " ")))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit-1]) + "…"
}

// HasHidden reports whether Line would escape any of s.
func HasHidden(s string) bool { return Line(s) != s }

// Command shows an argument list so that the bounds of each argument are clear.
func Command(words ...string) string {
	shown := make([]string, len(words))
	for i, word := range words {
		switch {
		case HasHidden(word) || strings.Contains(word, "'"):
			shown[i] = Line(strconv.QuoteToGraphic(word))
		case word == "" || strings.ContainsFunc(word, unicode.IsSpace) || strings.Contains(word, `"`):
			shown[i] = "'" + word + "'"
		default:
			shown[i] = word
		}
	}
	return strings.Join(shown, " ")
}

func escape(s string, keepLayout bool) string {
	var b strings.Builder
	for at := 0; at < len(s); {
		r, size := utf8.DecodeRuneInString(s[at:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[at])
		case !hidden(r), keepLayout && (r == '\n' || r == '\t'), joiner.Shapes(s, at):
			b.WriteRune(r)
		default:
			quoted := strconv.QuoteRuneToASCII(r)
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		at += size
	}
	return b.String()
}

// hidden covers controls, direction marks, and the fillers and selectors that draw nothing.
func hidden(r rune) bool {
	const emojiStyle = '\uFE0F'
	return !unicode.IsGraphic(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) ||
		r != emojiStyle && unicode.Is(unicode.Variation_Selector, r)
}
