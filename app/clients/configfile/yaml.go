package configfile

import (
	"iter"
	"strings"
)

type yamlSyntax struct{}

func yamlFlow() flow { return flow{token: yamlToken, assign: ": ", key: bareKey} }

func yamlToken(text string, at int) (end int, comment bool) {
	switch c := text[at]; {
	case c == '#' && (at == 0 || isBlank(text[at-1:at])):
		return lineEnd(text, at), true
	case (c == '"' || c == '\'') && (at == 0 || strings.ContainsRune(whiteSpace+"[{,:'", rune(text[at-1]))):
		return quoteEnd(text, at, string(c)), false
	}
	return at + 1, false
}

// block is a mapping or sequence that is laid out by indentation.
type block struct {
	column  int
	members []member
}

// content yields the start and end of each line between two offsets that is more than a comment.
func content(text string, start, end int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for at := start; at < end; at = nextLine(text, at) {
			first, last := skip(text, at, spaces), lineEnd(text, at)
			if first < last && text[first] != '#' && !yield(first, last) {
				return
			}
		}
	}
}

func hasMarker(line, marker string) bool {
	rest, found := strings.CutPrefix(line, marker)
	return found && (rest == "" || isBlank(rest[:1]))
}

// scanBlock reads the members of the block whose first one is at start.
func scanBlock(text string, start, end int) block {
	b := block{column: start - lineStart(text, start)}
	sequence := hasMarker(text[start:], "-")
	for first, last := range content(text, start, end) {
		line, column := text[first:last], first-lineStart(text, first)
		if column == 0 && (hasMarker(line, "...") || hasMarker(line, "---")) {
			break
		}
		// A sequence, or the bracket that closes a value, may be in the column of the key that it belongs to.
		if first == start || column == b.column && hasMarker(line, "-") == sequence && nesting(line[0]) >= 0 {
			m := member{start: first, value: first + 1}
			if !sequence {
				colon := keyEnd(line)
				m.key, m.value = unquote(strings.TrimSpace(line[:colon])), min(first+colon+1, last)
			}
			b.members = append(b.members, m)
		}
		b.members[len(b.members)-1].end = last
	}
	return b
}

func keyEnd(line string) int {
	for t := range yamlFlow().tokens(line, 0) {
		if hasMarker(line[t.start:], ":") {
			return t.start
		}
	}
	return len(line)
}

// valueStart finds a value between two offsets, past comments, directives, anchors and tags. It is end if there is none.
func valueStart(text string, start, end int) int {
	for first, last := range content(text, start, end) {
		for first < last && (text[first] == '&' || text[first] == '!' || hasMarker(text[first:last], "---")) {
			word, _, _ := strings.Cut(text[first:last], " ")
			first = skip(text, first+len(word), spaces)
		}
		if first < last && text[first] != '#' && text[first] != '%' {
			return first
		}
	}
	return end
}

// spot is where a path leads: to a block, or to brackets that the rest of the path goes into.
type spot struct {
	block
	index int
	// owner is the member whose value this is. It is zero at the top level.
	owner member
	// open is the offset of the bracket, or -1, and steps is how much of the path leads there.
	open, steps int
}

func locate(f *File, path Path) (spot, error) {
	s := spot{open: -1}
	start, end := 0, len(f.text)
	for ; ; s.steps++ {
		if start = valueStart(f.text, start, end); start == end {
			return s, errLayout
		}
		if nesting(f.text[start]) > 0 {
			s.open = start
			return s, nil
		}
		var err error
		s.block = scanBlock(f.text, start, end)
		if len(s.members) == 0 {
			return s, errLayout
		}
		if s.index, err = f.find(s.members, path[:s.steps+1]); err != nil || s.steps == len(path)-1 {
			return s, err
		}
		if s.index < 0 {
			return s, errLayout
		}
		s.owner = s.members[s.index]
		start, end = s.owner.value, s.owner.end
	}
}

func (yamlSyntax) put(f *File, p placement) ([]Splice, error) {
	text, newline, unit := f.text, f.newline(), f.indentUnit()
	write := func(column int) string {
		if p.member != "" {
			return p.member
		}
		return writeBlock(p.path[len(p.path)-1], p.value, newline+strings.Repeat(" ", column), unit)
	}
	if f.root == nil {
		return []Splice{f.appendLines(write(0))}, nil
	}
	s, err := locate(f, p.path)
	if err != nil {
		return nil, err
	}
	if s.open >= 0 {
		empty := strings.HasPrefix(text[s.open:], "{}") || strings.HasPrefix(text[s.open:], "[]")
		if !empty || s.steps == 0 || opensLine(text, s.open) || !endsLine(text, s.open+2) {
			return yamlFlow().put(f, s.open, p, s.steps)
		}
		column := s.column + len(unit)
		start := len(strings.TrimRight(text[:s.open], spaces))
		return []Splice{replace(text, start, s.open+2, newline+strings.Repeat(" ", column)+write(column))}, nil
	}
	lead := newline + strings.Repeat(" ", s.column)
	switch {
	case s.index >= 0:
		return fill(text, s.members[s.index], write(s.column)), nil
	case 0 <= p.index && p.index < len(s.members):
		return []Splice{insert(s.members[p.index].start, write(s.column)+lead)}, nil
	default:
		return []Splice{insert(s.members[len(s.members)-1].end, lead+write(s.column))}, nil
	}
}

// fill replaces a member. A key that had no value keeps its line, with any comment on it.
func fill(text string, m member, with string) []Splice {
	keyLine := lineEnd(with, 0)
	if valueStart(text, m.value, m.end) == m.end && strings.HasSuffix(with[:keyLine], ":") {
		return []Splice{insert(m.end, with[keyLine:])}
	}
	end := m.end
	if end == lineEnd(text, m.start) {
		end = beforeComment(text, m.start)
	}
	return []Splice{replace(text, m.start, end, with)}
}

// beforeComment is where the line that holds at ends, less any comment.
func beforeComment(text string, at int) int {
	for t := range yamlFlow().tokens(text[:lineEnd(text, at)], at) {
		if !t.comment {
			at = t.end
		}
	}
	return at
}

// writeBlock writes a member whose siblings come after lead.
func writeBlock(step Step, value any, lead, unit string) string {
	head, inner := bareKey(step.Key)+":", lead+unit
	if step.Item {
		head, inner = "-", lead+"  "
	}
	var parts []string
	if object, isObject := asObject(value); isObject {
		for _, field := range object {
			parts = append(parts, writeBlock(Step{Key: field.Name}, field.Value, inner, unit))
		}
	} else if list, isList := value.([]any); isList && len(list) == 1 {
		if _, isObject := asObject(list[0]); isObject {
			parts = append(parts, writeBlock(Step{Item: true}, list[0], inner, unit))
		}
	}
	switch {
	case parts == nil:
		return head + " " + yamlFlow().write(value, " ", "")
	case step.Item:
		return head + " " + strings.Join(parts, inner)
	default:
		return head + inner + strings.Join(parts, inner)
	}
}

func (yamlSyntax) cut(f *File, path Path) (removal, error) {
	s, err := locate(f, path)
	if err != nil {
		return removal{}, err
	}
	if s.open >= 0 {
		return yamlFlow().cut(f, s.open, path, s.steps)
	}
	if s.index < 0 {
		return removal{}, errLayout
	}
	m := s.members[s.index]
	cut := removal{member: f.text[m.start:m.end], start: m.start, index: s.index}
	if !opensLine(f.text, m.start) && s.index+1 < len(s.members) {
		// It follows the dash of a list's item, and the next member moves up to take its place.
		cut.splices = []Splice{replace(f.text, m.start, s.members[s.index+1].start, "")}
		return cut, nil
	}
	if len(s.members) == 1 && s.steps > 0 {
		// A key with nothing under it would mean null, which some programs refuse.
		empty := " {}"
		if path[len(path)-1].Item {
			empty = " []"
		}
		cut.splices = append(cut.splices, insert(beforeComment(f.text, s.owner.value), empty))
	}
	cut.splices = append(cut.splices, cutLines(f.text, m.start, m.end))
	return cut, nil
}
