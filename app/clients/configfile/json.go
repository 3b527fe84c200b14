package configfile

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tailscale/hujson"
)

type jsonSyntax struct{}

func jsonFlow() flow {
	return flow{token: jsonToken, assign: ": ", key: func(name string) string { return scalar(name) }, spread: true}
}

func jsonToken(text string, at int) (end int, comment bool) {
	switch {
	case text[at] == '"':
		return quoteEnd(text, at, `"`), false
	case strings.HasPrefix(text[at:], "//"):
		return lineEnd(text, at), true
	case strings.HasPrefix(text[at:], "/*"):
		if length := strings.Index(text[at+2:], "*/"); length >= 0 {
			return at + 2 + length + 2, true
		}
		return len(text), false
	}
	return at + 1, false
}

// survey is what one pass over a JSON text finds. Each is the offset of the first of its kind, or -1.
type survey struct{ value, comment, trailingComma, tooDeep int }

func surveyJSON(text string) survey {
	found := survey{-1, -1, -1, -1}
	note := func(first *int, at int) {
		if *first < 0 {
			*first = at
		}
	}
	depth, previous := 0, 0
	for t := range jsonFlow().tokens(text, 0) {
		if t.comment {
			note(&found.comment, t.start)
			continue
		}
		note(&found.value, t.start)
		change := nesting(text[t.start])
		if change < 0 && text[previous] == ',' {
			note(&found.trailingComma, previous)
		}
		if depth += change; depth > maxDepth {
			found.tooDeep = t.start
			break
		}
		previous = t.start
	}
	return found
}

// Liberties are what a JSON file has that a strict reader refuses: the first line with each, or 0.
type Liberties struct{ ByteOrderMark, Comment, TrailingComma int }

// Liberties is all zero for formats other than JSON.
func (f *File) Liberties() (lines Liberties) {
	if f.format != JSON {
		return lines
	}
	found := surveyJSON(f.text)
	if f.bom {
		lines.ByteOrderMark = 1
	}
	if found.comment >= 0 {
		lines.Comment = f.Line(found.comment)
	}
	if found.trailingComma >= 0 {
		lines.TrailingComma = f.Line(found.trailingComma)
	}
	return lines
}

func (f *File) hasTrailingComma() bool { return f.Liberties().TrailingComma > 0 }

func (jsonSyntax) decode(text string) (any, error) {
	found := surveyJSON(text)
	if found.tooDeep >= 0 {
		return nil, tooDeep(lineNumber(text, found.tooDeep))
	}
	if found.value < 0 {
		return nil, nil
	}
	// hujson wants a line break after a comment on the last line. Its tree is costly, and large files are standard.
	standard := []byte(text + "\n")
	var err error
	if !json.Valid(standard) {
		standard, err = hujson.Standardize(standard)
	}
	if err != nil {
		// What follows "invalid literal" is the value itself, which may be a secret.
		cause, _, literal := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal")
		if literal {
			cause += "a value lacks its double quotes, or has a backslash that is not doubled"
		}
		return nil, errors.New(cause)
	}
	value, err := decodeJSON(standard)
	if err == nil && value == nil {
		return nil, errors.New("line 1: the top level is null")
	}
	return value, err
}

func (jsonSyntax) put(f *File, p placement) ([]Splice, error) {
	if f.root != nil {
		return jsonFlow().put(f, surveyJSON(f.text).value, p, 0)
	}
	return []Splice{f.appendLines(jsonFlow().write(Object{{p.path[0].Key, p.value}}, f.newline(), f.indentUnit()))}, nil
}

func (jsonSyntax) cut(f *File, path Path) (removal, error) {
	for t := range jsonFlow().tokens(f.text, 0) {
		if !t.comment {
			return jsonFlow().cut(f, t.start, path, 0)
		}
	}
	return removal{}, errLayout
}
