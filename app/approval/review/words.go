package review

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"mcptray/app/control"
)

// markWords marks the words that each text has and the other lacks.
func markWords(before, after string) (was, now control.Marked) {
	old, current := splitWords(before), splitWords(after)
	oldLines, newLines := asLines(old), asLines(current)
	diff, err := udiff.ToUnifiedDiff("", "", oldLines, udiff.Lines(oldLines, newLines), len(old)+1)
	if err != nil || len(diff.Hunks) != 1 {
		return join(old, nil), join(current, nil)
	}
	var oldKept, newKept []bool
	for _, line := range diff.Hunks[0].Lines {
		if line.Kind != udiff.Insert {
			oldKept = append(oldKept, line.Kind == udiff.Equal)
		}
		if line.Kind != udiff.Delete {
			newKept = append(newKept, line.Kind == udiff.Equal)
		}
	}
	return join(old, oldKept), join(current, newKept)
}

// splitWords cuts a text into words and the single characters between them.
func splitWords(text string) (words []string) {
	start, inWord := 0, false
	for at, r := range text {
		wasInWord := inWord
		// Han has no spaces, so each of its characters counts as a word.
		inWord = unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !unicode.Is(unicode.Han, r)
		if at > 0 && (!inWord || !wasInWord) {
			words, start = append(words, text[start:at]), at
		}
	}
	if text != "" {
		words = append(words, text[start:])
	}
	return words
}

// asLines gives each word a line, since lines are what the library compares.
func asLines(words []string) string {
	var lines strings.Builder
	for _, word := range words {
		lines.WriteString(strconv.Quote(word) + "\n")
	}
	return lines.String()
}

// join makes stretches of the words. A space between two changed words counts as changed, so that a phrase has one mark.
func join(words []string, kept []bool) (marked control.Marked) {
	differs := func(i int) bool { return i >= 0 && i < len(words) && (i >= len(kept) || !kept[i]) }
	changed := func(i int) bool { return differs(i) || words[i] == " " && differs(i-1) && differs(i+1) }
	for start, end := 0, 1; start < len(words); end++ {
		if end == len(words) || changed(end) != changed(start) {
			marked = append(marked, control.Words{Text: strings.Join(words[start:end], ""), Changed: changed(start)})
			start = end
		}
	}
	return marked
}
