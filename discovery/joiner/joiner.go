// Package joiner tells the invisible characters that are part of honest spelling from those that could hide something.
// Ask Shapes about a character that does not print. The package has no state, and so no lock.
package joiner

import (
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = '\u200C'
	joiner     = '\u200D'
	emojiStyle = '\uFE0F'
)

// Shapes reports whether the character at a byte offset only changes how its neighbours are drawn: a joiner
// between two emoji, or between two letters of a script that is spelt with them. Two in a row never do.
func Shapes(text string, at int) bool {
	r, size := utf8.DecodeRuneInString(text[at:])
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at+size:])
	switch r {
	case emojiStyle:
		return isEmoji(before)
	case joiner:
		return (isEmoji(before) || before == emojiStyle) && isEmoji(after) || joins(before) && joins(after)
	case nonJoiner:
		return joins(before) && joins(after)
	}
	return false
}

// isEmoji takes in the other pictures, the arrows and the skin tones, all of which can be seen.
func isEmoji(r rune) bool {
	return r >= '←' && r != utf8.RuneError && unicode.In(r, unicode.So, unicode.Sm, unicode.Sk)
}

func joins(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark) && unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Devanagari,
		unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada,
		unicode.Malayalam, unicode.Sinhala)
}
