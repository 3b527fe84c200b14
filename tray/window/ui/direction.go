package ui

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/bidi"
)

// A piece is a part of a line that Fyne draws rightly by itself. Given a whole line that mixes directions,
// Fyne would set its parts from left to right in the order of reading.
type piece struct {
	text string
	// start is its offset in the line. Level is Unicode's: odd ones run from right to left.
	start, level int
}

func classOf(r rune) bidi.Class {
	properties, _ := bidi.LookupRune(r)
	return properties.Class()
}

func isRightToLeft(r rune) bool {
	const firstHebrew = 0x590 // spares most text the look-up
	return r >= firstHebrew && (classOf(r) == bidi.R || classOf(r) == bidi.AL)
}

// startsRightToLeft reports whether the first letter of a text is written so.
func startsRightToLeft(text string) bool {
	first := strings.IndexFunc(text, func(r rune) bool { return classOf(r) == bidi.L || isRightToLeft(r) })
	return first >= 0 && isRightToLeft([]rune(text[first:min(len(text), first+4)])[0])
}

// visualOrder cuts a line into pieces, from left to right. Mirrored says that its paragraph runs from right to left.
func visualOrder(line string, mirrored bool) []piece {
	whole := []piece{{text: line}}
	if !strings.ContainsFunc(line, isRightToLeft) {
		return whole
	}
	mark := "\u200E" // each mark sets the direction of the paragraph that it begins
	if mirrored {
		mark = "\u200F"
	}
	var paragraph bidi.Paragraph
	_, _ = paragraph.SetString(mark + line)
	runs, err := paragraph.Order()
	if err != nil {
		return whole
	}
	var pieces []piece
	start := 0
	for i := range runs.NumRuns() {
		run := runs.Run(i)
		text := strings.TrimPrefix(run.String(), mark)
		switch {
		case run.Direction() == bidi.RightToLeft:
			pieces = append(pieces, rightToLeftPieces(text, start)...)
		case mirrored:
			pieces = append(pieces, piece{text, start, 2})
		case i == 0:
			pieces = append(pieces, piece{text, start, 0})
		default: // a number, or the end of a bracket, belongs to the right-to-left words before it
			if previous := runs.Run(i - 1); text[0] == ')' && isOpen(previous.String()) {
				pieces, text, start = append(pieces, piece{"(", start, 1}), text[1:], start+1
			}
			number := leadingNumber(text)
			pieces = append(pieces, piece{number, start, 2}, piece{text[len(number):], start + len(number), 0})
		}
		start += len(text)
	}
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.text == "" })
	reverseFrom(2, pieces)
	reverseFrom(1, pieces)
	return pieces
}

// rightToLeftPieces leaves the words to Fyne, and turns round what stands between them.
func rightToLeftPieces(run string, start int) (pieces []piece) {
	inWord := func(r rune) bool { return isRightToLeft(r) || classOf(r) == bidi.NSM || classOf(r) == bidi.BN }
	for word := true; run != ""; word = !word {
		end := strings.IndexFunc(run, func(r rune) bool { return inWord(r) != word })
		if end < 0 {
			end = len(run)
		}
		text := run[:end]
		if !word {
			text = bidi.ReverseString(text)
		}
		pieces, run, start = append(pieces, piece{text, start, 1}), run[end:], start+end
	}
	return pieces
}

func isOpen(text string) bool { return strings.Count(text, "(") > strings.Count(text, ")") }

func leadingNumber(text string) string {
	isDigit := func(r rune) bool { return classOf(r) == bidi.EN || classOf(r) == bidi.AN }
	end := strings.IndexFunc(text, func(r rune) bool { return !isDigit(r) && !strings.ContainsRune(".,:/-", r) })
	if end >= 0 {
		text = text[:end]
	}
	return strings.TrimRightFunc(text, func(r rune) bool { return !isDigit(r) })
}

// reverseFrom reverses each stretch of pieces that are at a level or above.
func reverseFrom(level int, pieces []piece) {
	start := 0
	for end := range len(pieces) + 1 {
		if end == len(pieces) || pieces[end].level < level {
			slices.Reverse(pieces[start:end])
			start = end + 1
		}
	}
}
