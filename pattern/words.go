package pattern

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxWordBytes  = 32
	maxWords      = 512
	maxQueryWords = 32
)

// splitWords gives the words of a text without case or accents. Each ideograph or kana is a word,
// as are both parts of worker17. No tokenizer of FTS5 does either, so it is given these words.
func splitWords(text string) []string {
	const shortestStem = 3 // p95 and s3 stay whole
	var words []string
	var word []byte
	lettersOnly := true
	end := func() {
		if len(word) > 0 {
			words = append(words, string(word))
		}
		word, lettersOnly = word[:0], true
	}
	for _, r := range norm.NFKD.String(text) {
		switch digit := unicode.IsDigit(r); {
		case r >= utf8.RuneSelf && unicode.IsMark(r):
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			end()
			words = append(words, string(r))
		case !digit && !unicode.IsLetter(r):
			end()
		default:
			if digit && lettersOnly && len(word) >= shortestStem {
				end()
			}
			lettersOnly = lettersOnly && !digit
			if len(word) < maxWordBytes {
				word = utf8.AppendRune(word, unicode.ToLower(r))
			}
		}
	}
	end()
	return words
}

// searchable joins the texts by which a description is found.
func (d description) searchable() string {
	texts := []string{d.Message, d.Label, d.PatternID, d.Category, d.Detail, d.Action}
	for _, name := range slices.Sorted(maps.Keys(d.Tags)) {
		texts = append(texts, name, d.Tags[name])
	}
	return strings.Join(texts, " ")
}

// indexedWords is what FTS5 is given of a text.
func indexedWords(text string) string {
	words := splitWords(text)
	return strings.Join(words[:min(len(words), maxWords)], " ")
}

// wordQuery asks FTS5 for all the words of a text, of which the last may be the start of a word.
// A word holds only letters and digits, and in quotes it is never an operator.
func wordQuery(text string) string {
	words := splitWords(text[:min(len(text), maxText)])
	if len(words) == 0 {
		return `""` // matches nothing
	}
	return `"` + strings.Join(words[:min(len(words), maxQueryWords)], `" "`) + `"*`
}
