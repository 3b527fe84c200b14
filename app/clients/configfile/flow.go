package configfile

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// flow is a format's way of writing objects and lists between brackets.
type flow struct {
	// token returns the end of the string, comment or single byte at an offset.
	token func(text string, at int) (end int, comment bool)
	// assign parts a key from its value.
	assign string
	key    func(name string) string
	// spread is set if an object is given a line for each member.
	spread bool
}

type token struct {
	start, end int
	comment    bool
}

func (w flow) tokens(text string, from int) iter.Seq[token] {
	return func(yield func(token) bool) {
		for at := from; at < len(text); {
			if c := text[at]; c == ' ' || c == '\n' || c == '\t' || c == '\r' {
				at++
				continue
			}
			end, comment := w.token(text, at)
			if !yield(token{at, end, comment}) {
				return
			}
			at = end
		}
	}
}

// member is where an object's member or a list's item lies in the text.
type member struct {
	key               string
	start, value, end int
	// comma is the offset of the comma that follows, or 0.
	comma int
}

// brackets is an object or list between brackets.
type brackets struct {
	open, close int
	// last is the end of the last token inside, comments included.
	last    int
	members []member
}

func (w flow) scan(text string, open int) (brackets, error) {
	if open >= len(text) || text[open] != '{' && text[open] != '[' {
		return brackets{}, errLayout
	}
	b := brackets{open: open, last: open + 1}
	assign := strings.TrimSpace(w.assign)
	var current *member
	depth, inKey := 0, false
	for t := range w.tokens(text, open+1) {
		switch c := text[t.start]; {
		case t.comment:
		case depth == 0 && (c == '}' || c == ']'):
			b.close = t.start
			return b, nil
		case depth == 0 && c == ',' && current != nil:
			current.comma, current = t.start, nil
		case inKey && current != nil && c == assign[0]:
			current.key, current.value, inKey = unquote(text[current.start:current.end]), 0, false
			current.end = t.end
		default:
			if current == nil {
				b.members = append(b.members, member{start: t.start})
				current, inKey = &b.members[len(b.members)-1], text[open] == '{'
			}
			if current.end = t.end; current.value == 0 {
				current.value = t.start
			}
			depth += nesting(c)
		}
		b.last = t.end
	}
	return brackets{}, errLayout
}

func nesting(c byte) int {
	switch c {
	case '{', '[':
		return 1
	case '}', ']':
		return -1
	}
	return 0
}

// find returns which of members the last step of path names, or -1.
func (f *File) find(members []member, path Path) (int, error) {
	step := path[len(path)-1]
	if step.Item {
		if index := f.itemIndex(path); index < len(members) {
			return index, nil
		}
		return -1, errLayout
	}
	named := func(m member) bool { return m.key == step.Key }
	index := slices.IndexFunc(members, named)
	if again := slices.IndexFunc(members[index+1:], named); again >= 0 {
		return -1, fmt.Errorf("line %d: %s is there twice, and the two must be merged", f.Line(members[index+1+again].start), step.Key)
	}
	return index, nil
}

// walk follows path from the brackets at open, which its first steps lead to, to the brackets that hold its end.
func (w flow) walk(f *File, open int, path Path, first int) (brackets, int, error) {
	b, err := w.scan(f.text, open)
	if err != nil {
		return b, -1, err
	}
	index, err := f.find(b.members, path[:first+1])
	if err != nil || first == len(path)-1 {
		return b, index, err
	}
	if index < 0 {
		return b, -1, errLayout
	}
	return w.walk(f, b.members[index].value, path, first+1)
}

func (w flow) put(f *File, open int, p placement, first int) ([]Splice, error) {
	b, index, err := w.walk(f, open, p.path, first)
	if err != nil {
		return nil, err
	}
	text, newline := f.text, f.newline()
	write := func(lead string) string {
		if p.member != "" {
			return p.member
		}
		value := w.write(p.value, lead, f.indentUnit())
		if step := p.path[len(p.path)-1]; !step.Item {
			return w.key(step.Key) + w.assign + value
		}
		return value
	}
	// lead is the white space that goes before a sibling of m.
	lead := func(m member) string {
		if opensLine(text, m.start) {
			return newline + indentation(text, m.start)
		}
		return " "
	}
	switch {
	case index >= 0:
		m := b.members[index]
		return []Splice{replace(text, m.start, m.end, write(lead(m)))}, nil
	case 0 <= p.index && p.index < len(b.members):
		m := b.members[p.index]
		return []Splice{insert(m.start, write(lead(m))+","+lead(m))}, nil
	case len(b.members) > 0:
		m := b.members[len(b.members)-1]
		added := lead(m) + write(lead(m))
		switch {
		case !opensLine(text, m.start):
			return []Splice{insert(m.end, ","+added)}, nil
		case m.comma > 0:
			return []Splice{insert(b.last, added+",")}, nil
		default:
			return []Splice{insert(m.end, ","), insert(b.last, added)}, nil
		}
	case !w.spread:
		return []Splice{insert(b.open+1, write(" "))}, nil
	}
	outer := newline + indentation(text, b.open)
	inner := outer + f.indentUnit()
	if b.last > b.open+1 {
		return []Splice{insert(b.last, inner+write(inner))}, nil
	}
	return []Splice{replace(text, b.last, b.close, inner+write(inner)+outer)}, nil
}

func (w flow) cut(f *File, open int, path Path, first int) (removal, error) {
	b, index, err := w.walk(f, open, path, first)
	if err != nil {
		return removal{}, err
	}
	if index < 0 {
		return removal{}, errLayout
	}
	text, m := f.text, b.members[index]
	cut := removal{member: text[m.start:m.end], start: m.start, index: index}
	remove := func(start, end int) { cut.splices = append(cut.splices, replace(text, start, end, "")) }
	start, end := m.start, m.end
	if m.comma > 0 && isBlank(text[end:m.comma]) {
		end = m.comma + 1
	}
	ownLines := opensLine(text, start) && endsLine(text, end)
	switch {
	case isBlank(text[b.open+1:start]) && isBlank(text[end:b.close]):
		start, end = b.open+1, b.close
	case ownLines:
		start = previousLineEnd(text, start)
	case m.comma > 0:
		end = skip(text, end, spaces)
	}
	if m.comma == 0 && index > 0 {
		if comma := b.members[index-1].comma; !opensLine(text, m.start) && isBlank(text[comma+1:m.start]) {
			start = comma
		} else {
			remove(comma, comma+1)
		}
	}
	remove(start, end)
	if m.comma >= end {
		remove(m.comma, m.comma+1)
	}
	return cut, nil
}

// write spells out value for a member that comes after lead, which is a space, or a line break and indentation.
func (w flow) write(value any, lead, unit string) string {
	var parts []string
	if list, isList := value.([]any); isList {
		for _, item := range list {
			parts = append(parts, w.write(item, lead, unit))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	object, isObject := asObject(value)
	if !isObject {
		return scalar(value)
	}
	if len(object) == 0 {
		return "{}"
	}
	inner := lead + unit
	if !w.spread || lead == " " {
		lead, inner = " ", " "
	}
	for _, field := range object {
		parts = append(parts, inner+w.key(field.Name)+w.assign+w.write(field.Value, inner, unit))
	}
	return "{" + strings.Join(parts, ",") + lead + "}"
}

// indentUnit is the indentation of the first indented line that is not part of a comment.
func (f *File) indentUnit() string {
	if f.unit != "" {
		return f.unit
	}
	for line := range strings.Lines(f.text) {
		if at := skip(line, 0, spaces); at > 0 && at < len(line) && !strings.ContainsRune("\r\n#*/", rune(line[at])) {
			return line[:at]
		}
	}
	return "  "
}
