package wire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// maxMembers bounds one object or array that is taken apart. Values below it are only skipped.
const maxMembers = 100_000

var (
	errNotObject = errors.New("not a JSON object")
	errNotArray  = errors.New("not a JSON array")
	errTooMany   = fmt.Errorf("more than %d members at one level", maxMembers)
)

// Member is a decoded name with its value as it was sent.
type Member struct {
	Name, Value []byte
}

// Object is one level of a JSON object. It points into the text that it was read from.
type Object []Member

// ParseObject takes the top level of a JSON object apart.
func ParseObject(text []byte) (Object, error) {
	s := newScanner(text)
	defer s.free()
	return s.object(nil)
}

// Fields is ParseObject for a value that may be absent or of another type, which has no members.
func Fields(text []byte) Object {
	if !IsObject(text) {
		return nil
	}
	object, _ := ParseObject(text)
	return object
}

// IsObject reports whether a scanned value is an object.
func IsObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

// ParseArray returns the elements of a JSON array.
func ParseArray(text []byte) ([][]byte, error) {
	s := newScanner(text)
	defer s.free()
	return s.array()
}

// Get returns the value of a member, or nil. Of two with one name the last counts, as in most parsers.
func (o Object) Get(name string) []byte {
	for i := len(o) - 1; i >= 0; i-- {
		if string(o[i].Name) == name {
			return o[i].Value
		}
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(name string) string { return string(Unquote(o.Get(name))) }

// Is reports whether a member is the literal true.
func (o Object) Is(name string) bool { return string(o.Get(name)) == "true" }

// Set replaces a member, or adds it at the end.
func (o *Object) Set(name string, value []byte) {
	found := false
	for i := range *o {
		if string((*o)[i].Name) == name {
			(*o)[i].Value, found = value, true
		}
	}
	if !found {
		*o = append(*o, Member{[]byte(name), value})
	}
}

// Delete removes members.
func (o *Object) Delete(names ...string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return slices.Contains(names, string(m.Name)) })
}

// Unambiguous fails if a reader could take two members, or one in another case, for one of the names.
// Go's encoding/json, for one, takes "Name" for "name".
func (o Object) Unambiguous(names ...string) error {
	for _, name := range names {
		seen := false
		for _, m := range o {
			if len(m.Name) < len(name) || !bytes.EqualFold(m.Name, []byte(name)) {
				continue
			}
			if seen || string(m.Name) != name {
				return fmt.Errorf("the member %q is given twice, or in the wrong case", name)
			}
			seen = true
		}
	}
	return nil
}

// JSON returns the object as new text.
func (o Object) JSON() []byte { return o.Append(nil) }

// Append adds the object's text to dst.
func (o Object) Append(dst []byte) []byte {
	dst = append(dst, '{')
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(appendQuote(dst, m.Name), ':'), m.Value...)
	}
	return append(dst, '}')
}

// Array joins values into a JSON array.
func Array(values ...[]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]"))
}

// Quote returns text as a JSON string.
func Quote(text string) []byte { return appendQuote(make([]byte, 0, len(text)+2), text) }

func appendQuote[T string | []byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the only error is invalid UTF-8, which it replaces
	return dst
}

// Unquote decodes a scanned string, without a copy where it can. It returns nil for other values.
func Unquote(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value) // the only error is invalid UTF-8, which it replaces
	return text
}

// A scanner returns values that point into its text, as jsontext does for a bytes.Buffer.
type scanner struct {
	jsontext.Decoder
	input bytes.Buffer
	text  []byte
	cuts  []cut // where the input differs from text
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(text []byte) *scanner {
	s := scanners.Get().(*scanner)
	if s.text = text; len(text) >= largePiece {
		text, s.cuts = outline(text, longString)
	}
	s.input = *bytes.NewBuffer(text)
	// Payloads are not ours to judge: JavaScript sends lone surrogates when it cuts a string.
	s.Reset(&s.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return s
}

func (s *scanner) free() {
	s.input, s.text, s.cuts = bytes.Buffer{}, nil, nil
	s.Reset(&s.input)
	scanners.Put(s)
}

func (s *scanner) value() ([]byte, error) {
	value, err := s.ReadValue()
	if err != nil || s.cuts == nil {
		return value, err
	}
	start, end := uncut(s.cuts, int(s.InputOffset())-len(value)), s.offset()
	return s.text[start:end:end], nil
}

// offset returns how much of the text has been read.
func (s *scanner) offset() int { return uncut(s.cuts, int(s.InputOffset())) }

// members calls read with the name of each member. Read must consume the value.
func (s *scanner) members(read func(name []byte) error) error {
	return s.sequence('{', '}', errNotObject, func() error {
		name, err := s.value()
		if err != nil {
			return err
		}
		return read(Unquote(name))
	})
}

func (s *scanner) sequence(first, last jsontext.Kind, mismatch error, next func() error) error {
	if token, err := s.ReadToken(); err != nil {
		return err
	} else if token.Kind() != first {
		return mismatch
	}
	for n := 0; s.PeekKind() != last; n++ {
		if n == maxMembers {
			return errTooMany
		}
		if err := next(); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}

func (s *scanner) object(into Object) (Object, error) {
	err := s.members(func(name []byte) error {
		value, err := s.value()
		if err == nil {
			into = append(into, Member{name, value})
		}
		return err
	})
	return into, err
}

func (s *scanner) array() (values [][]byte, err error) {
	err = s.sequence('[', ']', errNotArray, func() error {
		value, err := s.value()
		values = append(values, value)
		return err
	})
	return values, err
}
