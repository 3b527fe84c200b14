package menu

import (
	"fmt"
	"strings"
	"unicode"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

const (
	// rowWidth is in Latin letters, and is narrow enough that no panel cuts a row.
	rowWidth = 72
	// maxRows is the most text in one submenu. More could not be read there.
	maxRows   = 60
	idLimit   = 64
	nameLimit = 32

	indent = "      "
	// joined ends a row that goes on in the next with no space between.
	joined = "↩"
)

// title leads with the id, since a file can give itself any name.
func title(s control.Server) string {
	id := plain.Short(s.ID, idLimit)
	if s.Name == "" || strings.EqualFold(s.Name, s.ID) {
		return id
	}
	return id + " (" + plain.Short(s.Name, nameLimit) + ")"
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// sections lays out groups of lines in full, each with a separator after it, unless they are too long.
func sections(groups ...[]string) (rows []Item, fits bool) {
	room := maxRows
	for _, lines := range groups {
		for _, line := range lines {
			if len(line) > 4*rowWidth*room {
				return nil, false
			}
			for _, row := range wrap(line) {
				rows = append(rows, Item{Label: row})
				room--
			}
			if room < 0 {
				return nil, false
			}
		}
		if len(lines) > 0 {
			rows = append(rows, separator())
		}
	}
	return rows, true
}

// wrap spreads a line over rows and drops nothing. Later rows are indented, so that
// none can pass for a line or a command of its own.
func wrap(line string) []string {
	var rows []string
	rest, prefix := plain.Line(line), ""
	for {
		end := fitting(rest, rowWidth-len(prefix))
		if end == len(rest) {
			return append(rows, prefix+rest)
		}
		mark := joined
		if space := strings.LastIndexByte(rest[:end], ' '); space >= end/3 {
			end, mark = space+1, ""
		} else if seam := strings.LastIndexAny(rest[:end], "=/&,"); seam >= end/2 {
			end = seam + 1
		}
		rows = append(rows, prefix+rest[:end]+mark)
		rest, prefix = rest[end:], indent
	}
}

// fitting returns the length in bytes of the start of s that fits the width.
func fitting(s string, width int) int {
	for at, r := range s {
		switch {
		case r < 0x1100:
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
