package configfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Splice replaces Old, at an offset that leaves out any byte order mark, with New.
type Splice struct {
	At  int    `json:"at"`
	Old []byte `json:"old,omitempty"`
	New []byte `json:"new,omitempty"`
}

func replace(text string, start, end int, with string) Splice {
	return Splice{At: start, Old: []byte(text[start:end]), New: []byte(with)}
}

func insert(at int, text string) Splice { return Splice{At: at, New: []byte(text)} }

// Edit describes a change, and holds what Undo needs. Of the file's text it holds only what was taken out.
type Edit struct {
	Path    Path     `json:"path"`
	Splices []Splice `json:"splices"`
	// Was is the earlier value, if there was one.
	Was json.RawMessage `json:"was,omitempty"`
	// Deleted is set if the edit left no value.
	Deleted bool `json:"deleted,omitempty"`
	// Anchor is where the text of the value's container began, to find the place again after other edits.
	Anchor int `json:"anchor,omitempty"`
	// Member is the text of the earlier value with its key, and Index its place among its siblings.
	Member []byte `json:"member,omitempty"`
	Index  int    `json:"index,omitempty"`
	// Size, Depth and TrailingCommas describe the file before the change.
	Size           int  `json:"size"`
	Depth          int  `json:"depth"`
	TrailingCommas bool `json:"trailing_commas,omitempty"`
}

// placement is a value to write into a container that exists.
type placement struct {
	path  Path
	value any
	// member, if set, is the text to write. index is the sibling to write it before.
	member string
	index  int
}

const atEnd = -1

// removal is how to take a value out of the text.
type removal struct {
	splices []Splice
	member  string
	// start is the offset of member.
	start, index int
}

var errLayout = errors.New("other settings depend on how it is written, so it must be changed by hand")

// Set writes value at path, making the containers on the way.
func (f *File) Set(path Path, value any) (*File, Edit, error) {
	return f.set(placement{path: path, value: value, index: atEnd})
}

func (f *File) set(wanted placement) (*File, Edit, error) {
	path := wanted.path
	expected, err := canonical(wanted.value)
	if err != nil {
		return nil, Edit{}, err
	}
	depth := f.depth(path)
	parent, _ := f.Get(path[:depth])
	if err := CheckContainer(path[:depth], parent, path[depth].Item); err != nil {
		return nil, Edit{}, err
	}
	nested := placement{path: path[:depth+1], value: wanted.value, index: atEnd}
	for _, step := range slices.Backward(path[depth+1:]) {
		if step.Item {
			nested.value = []any{nested.value}
		} else {
			nested.value = Object{{step.Key, nested.value}}
		}
	}
	// A new line after a YAML block scalar can change that scalar, so the front is tried too.
	inFront := nested
	inFront.index = 0
	attempts := []placement{nested, inFront}
	if wanted.member != "" {
		attempts = slices.Insert(attempts, 0, wanted)
	}
	for _, attempt := range attempts {
		var splices []Splice
		if splices, err = f.format.syntax().put(f, attempt); err != nil {
			continue
		}
		if next := f.try(splices, path, expected, true); next != nil {
			edit := f.edit(next, path, splices)
			if edit.Was != nil {
				earlier := f.place(path)
				edit.Member, edit.Index = []byte(earlier.member), earlier.index
			}
			return next, edit, nil
		}
		err = errLayout
	}
	return nil, Edit{}, fmt.Errorf("%s: %w", path, err)
}

// CheckContainer refuses a value, found at path, that cannot hold list items or named members.
func CheckContainer(path Path, value any, list bool) error {
	_, isObject := value.(map[string]any)
	_, isList := value.([]any)
	switch {
	case value == nil, list && isList, !list && isObject:
		return nil
	case list:
		return fmt.Errorf("%s must be a list", path)
	default:
		return fmt.Errorf("%s must be a set of named entries", path)
	}
}

// Delete removes the value at path, which must exist, and keeps its container.
func (f *File) Delete(path Path) (*File, Edit, error) {
	cut, err := f.format.syntax().cut(f, path)
	if err != nil {
		return nil, Edit{}, fmt.Errorf("%s: %w", path, err)
	}
	next := f.try(cut.splices, path, nil, false)
	if next == nil {
		return nil, Edit{}, fmt.Errorf("%s: %w", path, errLayout)
	}
	edit := f.edit(next, path, cut.splices)
	edit.Member, edit.Index, edit.Deleted = []byte(cut.member), cut.index, true
	return next, edit, nil
}

// Undo reverses an edit. It gives back the earlier bytes where it can, and keeps whatever else has changed since.
func (f *File) Undo(edit Edit) (*File, Edit, error) {
	var was any
	if edit.Was != nil {
		var err error
		if was, err = decodeJSON(edit.Was); err != nil {
			return nil, Edit{}, err
		}
	}
	for _, splices := range edit.reversals(f) {
		next := f.try(splices, edit.Path, was, edit.Was != nil)
		if next != nil && next.depth(edit.Path) == edit.Depth && (edit.TrailingCommas || !next.hasTrailingComma()) {
			return next, f.edit(next, edit.Path, splices), nil
		}
	}
	if edit.Was != nil {
		return f.set(placement{path: edit.Path, value: was, member: string(edit.Member), index: edit.Index})
	}
	// The containers that the edit made go with the value, unless they hold something else by now.
	path := edit.Path
	for len(path) > edit.Depth+1 {
		parent, _ := f.Get(path[:len(path)-1])
		if without(parent, path[len(path)-1:]) != nil {
			break
		}
		path = path[:len(path)-1]
	}
	return f.Delete(path)
}

// reversals proposes the edit's splices backwards: where they were, and where later changes may have moved them.
func (e Edit) reversals(f *File) [][]Splice {
	if len(e.Splices) == 0 {
		return nil
	}
	var reversed []Splice
	growth := 0
	for _, splice := range e.Splices {
		reversed = append(reversed, Splice{At: splice.At + growth, Old: splice.New, New: splice.Old})
		growth += len(splice.New) - len(splice.Old)
	}
	shifts := []int{0, len(f.text) - e.Size - growth}
	if anchor := f.Offset(e.Path[:len(e.Path)-1]); e.Anchor > 0 && anchor > 0 {
		shifts = slices.Insert(shifts, 0, anchor-e.Anchor)
	}
	if last := reversed[len(reversed)-1]; len(last.Old) > 0 {
		shifts = append(shifts, strings.LastIndex(f.text, string(last.Old))-last.At)
	}
	var proposals [][]Splice
	for _, shift := range slices.Compact(shifts) {
		shifted := slices.Clone(reversed)
		for i := range shifted {
			shifted[i].At += shift
		}
		proposals = append(proposals, shifted)
	}
	return proposals
}

// try applies splices, and returns nil unless their only effect is that path holds value, or is absent.
func (f *File) try(splices []Splice, path Path, value any, present bool) *File {
	var text strings.Builder
	done := 0
	for _, splice := range splices {
		if splice.At < done || splice.At > len(f.text) || !strings.HasPrefix(f.text[splice.At:], string(splice.Old)) {
			return nil
		}
		if splitsLineBreak(f.text, splice.At) || splitsLineBreak(f.text, splice.At+len(splice.Old)) {
			return nil
		}
		text.WriteString(f.text[done:splice.At])
		text.Write(splice.New)
		done = splice.At + len(splice.Old)
	}
	text.WriteString(f.text[done:])
	next, err := f.with(text.String())
	if err != nil {
		return nil
	}
	got, found := next.Get(path)
	if found != present || !reflect.DeepEqual(got, value) || !reflect.DeepEqual(without(f.root, path), without(next.root, path)) {
		return nil
	}
	return next
}

func (f *File) edit(next *File, path Path, splices []Splice) Edit {
	edit := Edit{Path: path, Splices: splices, Size: len(f.text), Depth: f.depth(path), TrailingCommas: f.hasTrailingComma()}
	if container := path[:len(path)-1]; f.format == JSON || f.Offset(container) == next.Offset(container) {
		edit.Anchor = f.Offset(container) // outside JSON, a container may begin with the value that was changed
	}
	if was, found := f.Get(path); found {
		edit.Was, _ = json.Marshal(was) // all that Get returns encodes
	}
	return edit
}

// Earlier is the value that was there before the edit, as Get gives it.
func (e Edit) Earlier() any {
	was, _ := decodeJSON(e.Was) // there was none if it is empty
	return was
}

// Revert is Undo for a value that may have been written or deleted by someone else since. The earlier state wins.
func (f *File) Revert(edit Edit) (next *File, err error) {
	_, present := f.Get(edit.Path)
	switch {
	case !present && edit.Was == nil:
		return f, nil
	case present && edit.Deleted:
		if f, _, err = f.Delete(edit.Path); err != nil {
			return nil, err
		}
	}
	next, _, err = f.Undo(edit)
	return next, err
}

// Retype is Set for a value that differs from the present one by a piece of one string. It keeps the value's layout
// where the file spells that piece plainly.
func (f *File) Retype(path Path, value any, piece, with string) (*File, Edit, error) {
	const mostTries = 16
	inner := func(text string) string { return strings.TrimSuffix(scalar(text)[1:], `"`) }
	at := f.Offset(path)
	for range mostTries {
		ahead := strings.Index(f.text[at:], inner(piece))
		if ahead < 0 || piece == "" {
			break
		}
		at += ahead
		splices := []Splice{replace(f.text, at, at+len(inner(piece)), inner(with))}
		if next := f.try(splices, path, value, true); next != nil {
			return next, f.edit(next, path, splices), nil
		}
		at++
	}
	// Otherwise the innermost member that differs is written anew.
	present, _ := f.Get(path)
	members, _ := value.(map[string]any)
	for name, member := range members {
		if now, _ := (Step{Key: name}).from(present); !reflect.DeepEqual(now, member) {
			return f.Retype(path.Then(Step{Key: name}), member, "", "")
		}
	}
	return f.Set(path, value)
}
