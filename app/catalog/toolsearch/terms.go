package toolsearch

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// maxText bounds how much of one field or query is read, so that one wordy server cannot bloat the index.
const maxText = 4096

// analyzer turns text into terms. It remembers each word, as tools repeat the same few thousand.
type analyzer struct {
	known   map[string][]string
	stemmer *snowballstem.Env
}

func newAnalyzer() *analyzer {
	return &analyzer{known: map[string][]string{}, stemmer: snowballstem.NewEnv("")}
}

func (a *analyzer) terms(text string) []string {
	var terms []string
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }
	for word := range strings.FieldsFuncSeq(text[:min(len(text), maxText)], separates) {
		stems, seen := a.known[word]
		if !seen {
			stems = a.stems(word)
			a.known[word] = stems
		}
		terms = append(terms, stems...)
	}
	return terms
}

// stems gives the terms of one word. A camelCase word counts whole as well, so that "github" finds "GitHub".
func (a *analyzer) stems(word string) []string {
	parts := split(word)
	if len(parts) > 1 {
		parts = append(parts, word)
	}
	var stems []string
	for _, part := range parts {
		if part = strings.ToLower(part); !slices.Contains(stopWords, part) {
			a.stemmer.SetCurrent(part)
			english.Stem(a.stemmer)
			stems = append(stems, a.stemmer.Current())
		}
	}
	return stems
}

// split cuts a word at its humps, and around each character of a script that is written without spaces.
func split(word string) []string {
	runes := []rune(word)
	var parts []string
	start := 0
	for i := 1; i < len(runes); i++ {
		before, r := runes[i-1], runes[i]
		// "HTTPServer" has a hump before "Server", but "URLs" has none.
		opensWord := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
		if unicode.IsUpper(r) && (!unicode.IsUpper(before) || opensWord) || unspaced(r) || unspaced(before) {
			parts = append(parts, string(runes[start:i]))
			start = i
		}
	}
	return append(parts, string(runes[start:]))
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

var stopWords = []string{
	"a", "about", "an", "and", "any", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "has", "have",
	"how", "i", "if", "in", "into", "is", "it", "its", "me", "my", "of", "on", "or", "our", "please", "s", "so", "some",
	"that", "the", "their", "them", "there", "these", "this", "to", "was", "we", "what", "when", "which", "will",
	"with", "you", "your",
}
