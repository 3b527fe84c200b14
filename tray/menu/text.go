package menu

import (
	"fmt"
	"strings"
	"unicode"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

const (
	// mostText is the most rows of text in a review, with its submenus. More could not be read there.
	mostText = 60
	// longestText is more bytes than fit into those rows.
	longestText = 4 * rowWidth * mostText
	idLimit     = 40
	nameLimit   = 24

	indent = "      "
	// joined ends a row that goes on in the next with no space between.
	joined = "↩"
)

// title is the id, since a file can give itself any name.
func title(s control.Server) string { return shortID(s.ID, idLimit) }

// shortID cuts out the middle, since long ids tend to differ at their ends.
func shortID(id string, limit int) string {
	const keptEnd = 6
	runes := []rune(plain.Line(id))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit-keptEnd-1]) + "…" + string(runes[len(runes)-keptEnd:])
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// sections lays out groups of lines in full, each with a separator after it, unless they are too long.
func sections(groups ...[]string) (rows []Item, fits bool) {
	for _, lines := range groups {
		for _, line := range lines {
			if len(line) > longestText {
				return nil, false
			}
			if rows = append(rows, textRows(line)...); len(rows) > mostText {
				return nil, false
			}
		}
		if len(lines) > 0 {
			rows = append(rows, separator())
		}
	}
	return rows, true
}

func textRows(line string) (rows []Item) {
	for _, row := range wrap(line) {
		rows = append(rows, Item{Label: row})
	}
	return rows
}

// wrap spreads a line over rows and drops nothing. Later rows are indented, so that
// none can pass for a line or a command of its own.
func wrap(line string) []string {
	var rows []string
	rest, prefix := plain.Line(line), ""
	for {
		if fitting(rest, rowWidth-len(prefix)) == len(rest) {
			return append(rows, prefix+rest)
		}
		end, mark := fitting(rest, rowWidth-len(prefix)-1), joined
		if space := strings.LastIndexByte(rest[:end], ' '); space >= end/3 {
			end, mark = space+1, ""
		} else if seam := strings.LastIndexAny(rest[:end], "=/&,"); seam >= end/2 {
			end = seam + 1
		}
		rows = append(rows, prefix+rest[:end]+mark)
		rest, prefix = rest[end:], indent
	}
}

// fitting returns the length in bytes of the start of s that fits a width in Latin letters.
func fitting(s string, width int) int {
	for at, r := range s {
		switch {
		case r < 0x1100, string(r) == joined:
			width--
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Latin, unicode.P):
			width -= 2
		default: // some signs are as wide as a word
			width -= 6
		}
		if width < 0 {
			return at
		}
	}
	return len(s)
}
