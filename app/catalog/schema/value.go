package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxDepth leaves room for a message's envelope below the 128 levels at which Rust's JSON parser gives up.
	maxDepth = 120
	// maxValues bounds the memory that one entry takes while it is read. No model has room for a tenth of it.
	maxValues = 500_000
)

type jsonType byte

const (
	typeNull jsonType = iota
	typeBoolean
	typeNumber
	typeString
	typeArray
	typeObject
)

// A value is parsed JSON that keeps the order of members and the spelling of numbers.
type value struct {
	kind jsonType
	// text is a string's content, or any other scalar as it was written.
	text    string
	items   []*value
	members []member
}

type member struct {
	name  string
	value *value
}

func newObject(members ...member) *value { return &value{kind: typeObject, members: members} }
func newArray(items ...*value) *value    { return &value{kind: typeArray, items: items} }
func newString(text string) *value       { return &value{kind: typeString, text: text} }
func newBoolean(is bool) *value          { return &value{kind: typeBoolean, text: strconv.FormatBool(is)} }

// is, get and the other readers take nil for a member that is absent.
func (v *value) is(kind jsonType) bool { return v != nil && v.kind == kind }

func (v *value) isTrue() bool { return v.is(typeBoolean) && v.text == "true" }

func (v *value) isText(text string) bool { return v.is(typeString) && v.text == text }

// isEmpty reports whether v is one of the ways in which servers write "none".
func (v *value) isEmpty() bool {
	return v == nil || v.text == "" && len(v.items)+len(v.members) == 0 || v.kind == typeNull
}

func (v *value) get(name string) *value {
	for _, m := range v.fields() {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

func (v *value) fields() []member {
	if v == nil {
		return nil
	}
	return v.members
}

func (v *value) elements() []*value {
	if v == nil {
		return nil
	}
	return v.items
}

// names returns the names of an object's members, or the strings of an array, as a set.
func (v *value) names() map[string]bool {
	names := map[string]bool{}
	for _, m := range v.fields() {
		names[m.name] = true
	}
	for _, item := range v.elements() {
		names[item.text] = true
	}
	return names
}

func (v *value) set(name string, to *value) {
	if at := slices.IndexFunc(v.members, func(m member) bool { return m.name == name }); at >= 0 {
		v.members[at].value = to
	} else {
		v.members = append(v.members, member{name, to})
	}
}

// ensure returns a member, after setting it to empty if it is absent.
func (v *value) ensure(name string, empty *value) *value {
	if v.get(name) == nil {
		v.set(name, empty)
	}
	return v.get(name)
}

func (v *value) remove(names ...string) {
	v.members = slices.DeleteFunc(v.members, func(m member) bool { return slices.Contains(names, m.name) })
}

// contains reports whether v, or a value at any depth in it, matches.
func (v *value) contains(matches func(*value) bool) bool {
	return matches(v) ||
		slices.ContainsFunc(v.items, func(item *value) bool { return item.contains(matches) }) ||
		slices.ContainsFunc(v.members, func(m member) bool { return m.value.contains(matches) })
}

func (v *value) json() []byte { return v.appendTo(nil) }

func (v *value) appendTo(out []byte) []byte {
	switch v.kind {
	case typeString:
		return appendString(out, v.text)
	case typeArray:
		out = append(out, '[')
		for i, item := range v.items {
			out = item.appendTo(appendComma(out, i))
		}
		return append(out, ']')
	case typeObject:
		out = append(out, '{')
		for i, m := range v.members {
			out = append(appendString(appendComma(out, i), m.name), ':')
			out = m.value.appendTo(out)
		}
		return append(out, '}')
	}
	return append(out, v.text...)
}

func appendComma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // the parser has made every string valid
	return out
}

// A parser notes what it had to settle, since clients would each settle it in their own way.
type parser struct {
	decoder *jsontext.Decoder
	values  int
	// brokenText is set by invalid UTF-8 or half a surrogate pair, and repeatedName by two members of one name.
	brokenText, repeatedName bool
}

func newParser(text []byte) *parser {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	return &parser{decoder: jsontext.NewDecoder(bytes.NewBuffer(text), lenient...)}
}

func (p *parser) parse() (*value, error) {
	if p.values++; p.values > maxValues {
		return nil, fmt.Errorf("it holds more than %d values", maxValues)
	}
	kind := p.decoder.PeekKind()
	if kind == '{' || kind == '[' {
		return p.parseComposite(kind)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return nil, errors.New("it is not JSON")
	}
	switch kind {
	case '"':
		text, err := jsontext.AppendUnquote(nil, raw)
		p.brokenText = p.brokenText || err != nil
		return newString(strings.ToValidUTF8(string(text), string(utf8.RuneError))), nil
	case 'n':
		return &value{kind: typeNull, text: "null"}, nil
	case '0':
		return &value{kind: typeNumber, text: string(raw)}, nil
	}
	return newBoolean(kind == 't'), nil
}

func (p *parser) parseComposite(kind jsontext.Kind) (*value, error) {
	if p.decoder.StackDepth() >= maxDepth {
		return nil, fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return nil, err
	}
	var items []*value
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		item, err := p.parse()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return nil, err
	}
	if kind == '[' {
		return newArray(items...), nil
	}
	return p.pairUp(items), nil
}

// pairUp makes an object of alternating names and values. Of two with one name the last counts, as in JavaScript.
func (p *parser) pairUp(items []*value) *value {
	object := newObject(make([]member, 0, len(items)/2)...)
	places := make(map[string]int, len(items)/2)
	for pair := range slices.Chunk(items, 2) {
		name := pair[0].text
		if at, seen := places[name]; seen {
			object.members[at].value, p.repeatedName = pair[1], true
			continue
		}
		places[name] = len(object.members)
		object.members = append(object.members, member{name, pair[1]})
	}
	return object
}

// asBoolean reads the spellings of a truth value that have one meaning, and returns nil for anything else.
func asBoolean(v *value) *value {
	switch strings.ToLower(v.text) {
	case "true", "1":
		return newBoolean(true)
	case "false", "0":
		return newBoolean(false)
	}
	return nil
}

// asNumber also reads a number in quotes. It returns nil for anything else, and for what a float cannot hold.
func asNumber(v *value) (number *value, amount float64) {
	amount, err := strconv.ParseFloat(v.text, 64)
	if raw := jsontext.Value(v.text); err != nil || !raw.IsValid() {
		return nil, 0
	}
	return &value{kind: typeNumber, text: v.text}, amount
}

func isHugeNumber(v *value) bool {
	if !v.is(typeNumber) {
		return false
	}
	number, _ := asNumber(v)
	return number == nil
}
