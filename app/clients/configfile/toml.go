package configfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlSyntax struct{}

func tomlFlow() flow { return flow{token: tomlToken, assign: " = ", key: bareKey} }

func tomlToken(text string, at int) (end int, comment bool) {
	switch quote := text[at : at+1]; quote {
	case "#":
		return lineEnd(text, at), true
	case `"`, "'":
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[at:], triple) {
			return skip(text, quoteEnd(text, at, triple), quote), false
		}
		return quoteEnd(text, at, quote), false
	}
	return at + 1, false
}

func (tomlSyntax) decode(text string) (any, error) {
	root := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &root); err != nil {
		cause := withoutQuoted(strings.TrimPrefix(err.Error(), "toml: "))
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := located.Position()
			return nil, fmt.Errorf("line %d: %s", line, cause)
		}
		return nil, errors.New(cause)
	}
	return canonical(root)
}

// statement is a table's header or a key with its value.
type statement struct {
	// address is the whole path, with each element of an array of tables named by its position.
	address Path
	// table is how many steps of address come from the header.
	table             int
	start, value, end int
}

func (s statement) header() bool { return s.table == len(s.address) }

func hasPrefix(path, prefix Path) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

func position(index int) Step { return Step{Key: strconv.Itoa(index), Item: true} }

func statements(text string) []statement {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var all []statement
	var table Path
	lengths := map[string]int{} // of the arrays of tables
	for parser.NextExpression() {
		node := parser.Expression()
		s := statement{start: -1}
		if node.Kind == unstable.KeyValue {
			s.address = slices.Clone(table)
		}
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			if s.start < 0 {
				s.start = int(key.Raw.Offset)
			}
			s.end = int(key.Raw.Offset + key.Raw.Length)
			s.address = append(s.address, Step{Key: string(key.Data)})
			if node.Kind == unstable.KeyValue {
				continue
			}
			name := fmt.Sprintf("%#v", s.address)
			if node.Kind == unstable.ArrayTable && keys.IsLast() {
				lengths[name]++
			}
			if lengths[name] > 0 {
				s.address = append(s.address, position(lengths[name]-1))
			}
		}
		if node.Kind == unstable.KeyValue {
			s.value, s.end = skip(text, s.end, spaces+"="), int(node.Raw.Offset+node.Raw.Length)
		} else {
			table = s.address
		}
		s.table = len(table)
		all = append(all, s)
	}
	return all
}

// address names the list items on path by their positions.
func (f *File) address(path Path) Path {
	address := slices.Clone(path)
	for i, step := range path {
		if step.Item {
			address[i] = position(f.itemIndex(path[:i+1]))
		}
	}
	return address
}

func (tomlSyntax) put(f *File, p placement) ([]Splice, error) {
	address := f.address(p.path)
	parent := address[:len(address)-1]
	var sibling *statement
	for _, s := range statements(f.text) {
		switch {
		case !s.header() && hasPrefix(parent, s.address):
			return tomlFlow().put(f, s.value, p, len(s.address))
		case !s.header() && slices.Equal(address, s.address):
			if p.member != "" {
				return []Splice{replace(f.text, lineStart(f.text, s.start), lineEnd(f.text, s.end), p.member)}, nil
			}
			return []Splice{replace(f.text, s.start, s.end, f.text[s.start:s.value]+tomlFlow().write(p.value, " ", ""))}, nil
		case hasPrefix(s.address, parent) && s.table <= len(parent):
			sibling = &s
		}
	}
	newline := f.newline()
	lines := p.member
	if lines == "" {
		lines = strings.Join(tomlTables(p.path, p.value), newline)
	}
	if strings.HasPrefix(strings.TrimSpace(lines), "[") {
		if f.text != "" {
			lines = newline + lines
		}
		return []Splice{f.appendLines(lines)}, nil
	}
	if sibling == nil {
		return nil, errLayout
	}
	if lines == "" {
		lines = indentation(f.text, sibling.start) + dotted(p.path[sibling.table:]) + " = " + tomlFlow().write(p.value, " ", "")
	}
	return []Splice{insert(lineEnd(f.text, sibling.end), newline+lines)}, nil
}

// tomlTables writes an object, or a list of them, under headers. It returns nothing for other values.
func tomlTables(path Path, value any) []string {
	if list, isList := value.([]any); isList && len(list) == 1 {
		return tomlTables(path.Then(Step{Item: true}), list[0])
	}
	object, isObject := asObject(value)
	if !isObject {
		return nil
	}
	header := "[" + dotted(path) + "]"
	if path[len(path)-1].Item {
		header = "[" + header + "]"
	} else if len(object) == 1 {
		if lines := tomlTables(path.Then(Step{Key: object[0].Name}), object[0].Value); lines != nil {
			return lines
		}
	}
	lines := []string{header}
	for _, field := range object {
		lines = append(lines, bareKey(field.Name)+" = "+tomlFlow().write(field.Value, " ", ""))
	}
	return lines
}

func dotted(path Path) string {
	var keys []string
	for _, step := range path {
		if !step.Item {
			keys = append(keys, bareKey(step.Key))
		}
	}
	return strings.Join(keys, ".")
}

func (tomlSyntax) cut(f *File, path Path) (removal, error) {
	text, address := f.text, f.address(path)
	// A table's parts may be spread over the file. A run goes from a statement's start to a later one's end.
	var runs []statement
	inRun := false
	for _, s := range statements(text) {
		if !s.header() && hasPrefix(address[:len(address)-1], s.address) {
			return tomlFlow().cut(f, s.value, path, len(s.address))
		}
		inside := hasPrefix(s.address, address)
		if inside && inRun {
			runs[len(runs)-1].end = s.end
		} else if inside {
			runs = append(runs, s)
		}
		inRun = inside
	}
	var cut removal
	var parts []string
	for _, run := range runs {
		start := lineStart(text, run.start)
		parts = append(parts, text[start:lineEnd(text, run.end)])
		if above := lineStart(text, previousLineEnd(text, start)); run.header() && isBlank(text[above:start]) {
			start = above
		}
		cut.splices = append(cut.splices, cutLines(text, start, run.end))
	}
	if cut.member = strings.Join(parts, f.newline()); len(runs) > 0 {
		cut.start = runs[0].start
	}
	return cut, nil
}
