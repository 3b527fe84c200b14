// Package configfile changes one value in a JSON, TOML or YAML file and keeps every other byte.
//
// Libraries decide what a file means; this package only finds where in the text a value lies.
// Each edit is parsed again and refused unless it changed the intended value and nothing else.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// Format is a file's syntax.
type Format int

// The formats. JSON includes comments and trailing commas.
const (
	JSON Format = iota
	TOML
	YAML
)

// Limits on a file. Only JSON files double as their program's state, and grow large.
// The TOML and YAML libraries take time by the square of the number of sibling keys.
const (
	MaxSize      = 64 << 20
	maxHandTyped = 512 << 10
	maxDepth     = 200
)

const byteOrderMark = "\uFEFF"

// syntax is what differs between the formats.
type syntax interface {
	decode(text string) (any, error)
	put(f *File, p placement) ([]Splice, error)
	cut(f *File, path Path) (removal, error)
}

func (f Format) syntax() syntax {
	switch f {
	case TOML:
		return tomlSyntax{}
	case YAML:
		return yamlSyntax{}
	default:
		return jsonSyntax{}
	}
}

// File is a parsed file. Edits return a new one.
type File struct {
	format Format
	bom    bool
	text   string
	// root is nil if the text holds only comments and white space.
	root any
	// unit is set in an excerpt, which cannot tell by itself how its file indents.
	unit string
}

// Parse reads a file whose top level is an object. An error names the line, and quotes no value.
func Parse(format Format, data []byte) (*File, error) {
	limit := maxHandTyped
	if format == JSON {
		limit = MaxSize
	}
	if len(data) > limit {
		return nil, fmt.Errorf("it is larger than %d KiB", limit>>10)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is UTF-16 or binary, and must be saved as UTF-8")
	}
	text, bom := strings.CutPrefix(string(data), byteOrderMark)
	// Parsers disagree on whether a lone carriage return ends a comment.
	unix := strings.ReplaceAll(text, "\r\n", "\n")
	if at := strings.IndexByte(unix, '\r'); at >= 0 {
		return nil, fmt.Errorf("line %d: it ends in a lone carriage return, and must be saved with LF or CRLF line ends", lineNumber(unix, at))
	}
	return (&File{format: format, bom: bom}).with(text)
}

func (f *File) with(text string) (*File, error) {
	root, err := f.format.syntax().decode(text)
	if err != nil {
		return nil, err
	}
	if _, isObject := root.(map[string]any); !isObject && root != nil {
		return nil, errors.New("line 1: the top level is not a set of named settings")
	}
	return &File{format: f.format, bom: f.bom, text: text, root: root, unit: f.unit}, nil
}

// Bytes returns the file's content.
func (f *File) Bytes() []byte {
	if f.bom {
		return []byte(byteOrderMark + f.text)
	}
	return []byte(f.text)
}

// Blank reports whether the file holds only white space.
func (f *File) Blank() bool { return strings.TrimSpace(f.text) == "" }

// Line returns the number of the line that holds a splice's offset.
func (f *File) Line(offset int) int { return lineNumber(f.text, offset) }

// newline is the line end that the file uses.
func (f *File) newline() string {
	if end := strings.IndexByte(f.text, '\n'); end > 0 && f.text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func tooDeep(line int) error {
	return fmt.Errorf("line %d: it nests more than %d levels deep", line, maxDepth)
}

// withoutQuoted drops what a library's message quotes from the file, which may be a secret.
func withoutQuoted(message string) string {
	first, last := strings.IndexByte(message, '"'), strings.LastIndexByte(message, '"')
	if first == last {
		return message
	}
	return strings.TrimRight(message[:first], " ") + message[last+1:]
}
