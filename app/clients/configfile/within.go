package configfile

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Rewrite is what edits made of one value's text, with its key and its indentation.
type Rewrite struct {
	Line          int
	Before, After string
}

// Within lets edit change what is inside the value at path, which edit finds in part at the path that it is given.
// A JSON file may be large, so there the part is an excerpt, and only Verify parses the whole result.
// An Edit that was made within a value must be reverted within it.
func (f *File) Within(path Path, edit func(part *File, at Path) (*File, error)) (*File, Rewrite, error) {
	place := f.place(path)
	rewrite := Rewrite{Line: f.Line(place.start), Before: f.indented(place)}
	if f.format != JSON || place.member == "" || slices.ContainsFunc(path, func(s Step) bool { return s.Item }) {
		next, err := edit(f, path)
		if err == nil {
			rewrite.After = next.Text(path)
		}
		return next, rewrite, err
	}
	head, tail, at := "{", "}", path[len(path)-1:]
	if opensLine(f.text, place.start) {
		head, tail = head+f.newline()+indentation(f.text, place.start), f.newline()+tail
	}
	part, err := (&File{format: JSON, unit: f.indentUnit()}).with(head + place.member + tail)
	if err == nil {
		part, err = edit(part, at)
	}
	if err != nil {
		return nil, rewrite, err
	}
	value, _ := part.Get(at)
	member := part.place(at).member
	text := f.text[:place.start] + member + f.text[place.start+len(place.member):]
	rewrite.After = strings.TrimSuffix(rewrite.Before, place.member) + member
	return &File{format: JSON, bom: f.bom, text: text, root: withValue(f.root, path, value)}, rewrite, nil
}

// withValue copies the objects on the way to path, and shares the rest.
func withValue(root any, path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	object, _ := root.(map[string]any)
	object = maps.Clone(object)
	object[path[0].Key] = withValue(object[path[0].Key], path[1:], value)
	return object
}

// Verify fails unless the text means what the edits were to make of it.
func (f *File) Verify() error {
	parsed, err := f.with(f.text)
	if err == nil && !reflect.DeepEqual(parsed.root, f.root) {
		return errors.New("the edit would change more than it should")
	}
	return err
}

// Offset is where the text of the value at path begins, with its key. It is 0 if that cannot be told.
func (f *File) Offset(path Path) int { return f.place(path).start }

// Text is the value at path as the file spells it, with its key and its indentation. It is empty if that cannot be told.
func (f *File) Text(path Path) string { return f.indented(f.place(path)) }

func (f *File) indented(place removal) string {
	if place.member == "" || !opensLine(f.text, place.start) {
		return place.member
	}
	return indentation(f.text, place.start) + strings.TrimLeft(place.member, spaces)
}

func (f *File) place(path Path) removal {
	if _, found := f.Get(path); !found || len(path) == 0 {
		return removal{}
	}
	place, _ := f.format.syntax().cut(f, path)
	return place
}
