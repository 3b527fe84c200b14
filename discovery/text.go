package discovery

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern compiles an expression on first use, so that starting the program costs nothing.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// matcher makes a test of whether a text matches any of the expressions.
func matcher(expressions ...string) func(text string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:" + strings.Join(expressions, ")|(?:") + ")")
	})
	return func(text string) bool { return compiled().MatchString(text) }
}

func oneOf(word string, options ...string) bool { return slices.Contains(options, word) }

func containsOneOf(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// startsWithAny reports whether a text's first byte is one of the signs.
func startsWithAny(text, signs string) bool {
	return text != "" && strings.ContainsAny(text[:1], signs)
}

// indexOf gives the place of the first word that is one of the options, or -1.
func indexOf(words []string, options ...string) int {
	return slices.IndexFunc(words, func(word string) bool { return oneOf(word, options...) })
}

// atMost cuts a list down to a limit.
func atMost[T any](limit int, items []T) []T { return items[:min(len(items), limit)] }

// replaceSpans replaces each [start, end) of s, which are in order and apart.
func replaceSpans(s string, spans [][]int, replacement func(start, end int) string) string {
	var out strings.Builder
	done := 0
	for _, span := range spans {
		out.WriteString(s[done:span[0]] + replacement(span[0], span[1]))
		done = span[1]
	}
	return out.String() + s[done:]
}

// unescaped takes a text as it stands if it is not validly escaped.
func unescaped(s string, unescape func(string) (string, error)) string {
	if plain, err := unescape(s); err == nil {
		return plain
	}
	return s
}
