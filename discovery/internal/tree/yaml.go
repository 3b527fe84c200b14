package tree

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// maxMarkupSize bounds a YAML or TOML text, as their parsers are not linear on all input.
const maxMarkupSize = 16 << 10

// checkSize refuses what would take the YAML or TOML parser too long.
func checkSize(text string) error {
	if len(text) > maxMarkupSize {
		return &Error{1, "it is over 16 KiB"}
	}
	depth := 0
	for _, c := range []byte(text) {
		if c == '[' || c == '{' {
			depth++
		} else if depth > 0 && (c == ']' || c == '}') {
			depth--
		}
		if depth > MaxDepth {
			return &Error{1, errTooDeep}
		}
	}
	return nil
}

// YAML reads each document of a text. Values that were written without
// escaping, as some programs do, are read to the end of their line.
func YAML(text string) ([]*Node, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes([]byte(requote(text, false)), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		file, err = parser.ParseBytes([]byte(requote(text, true)), 0, parser.AllowDuplicateMapKey())
	}
	if err != nil {
		fault := &Error{1, "it is not valid YAML"}
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			fault.Line = located.GetToken().Position.Line
		}
		return nil, fault
	}
	c := yamlConverter{anchors: map[string]anchor{}}
	var roots []*Node
	for _, document := range file.Docs {
		if root := c.convert(document.Body, 0); root != nil {
			roots = append(roots, root)
		}
	}
	if c.weight > 16*maxMarkupSize {
		return nil, &Error{1, "it nests or repeats values too often"}
	}
	return roots, nil
}

// requote quotes raw Windows paths and, if all is set, every value that YAML would trip over.
func requote(text string, all bool) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " \t")
		out.WriteString(strings.ReplaceAll(line[:len(line)-len(content)], "\t", "  "))
		value := strings.TrimPrefix(content, "- ")
		if key, rest, ok := strings.Cut(value, ": "); ok && !strings.ContainsAny(key, `"'[{#`) {
			value = strings.TrimLeft(rest, " ")
		}
		head, value := content[:len(content)-len(value)], strings.TrimSpace(value)
		if strings.HasPrefix(strings.TrimLeft(value, "[ "), "“") {
			value = strings.NewReplacer("“", `"`, "”", `"`).Replace(value)
			content = head + value + "\n"
		}
		quoted := len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"'
		_, invalid := strconv.Unquote(value)
		switch {
		case head == "" || value == "":
		case quoted && (isRawWindowsPath(value[1:]) || all && invalid != nil):
			content = head + strconv.Quote(value[1:len(value)-1]) + "\n"
		case all && value[0] == '[' && !strings.HasSuffix(value, ",") && len(value) > 1 && !strings.Contains(value, "{"):
			if lists, err := JSON(value, true); err == nil {
				items, _ := json.Marshal(lists[0].Strings()) // Strings always encode.
				content = head + string(items) + "\n"
			}
		case all && !strings.ContainsAny(value[:1], `"'[{|>`) &&
			(strings.Contains(value, ": ") || strings.ContainsAny(value[:1], "@`%") || strings.HasPrefix(value, "**")),
			all && strings.HasPrefix(value, "{{"):
			content = head + strconv.Quote(value) + "\n"
		}
		out.WriteString(content)
	}
	return out.String()
}

type anchor struct {
	node   *Node
	weight int
}

type yamlConverter struct {
	anchors map[string]anchor
	// weight is the size that the text would have with its aliases written out.
	weight int
}

func (c *yamlConverter) convert(source ast.Node, depth int) *Node {
	if depth > MaxDepth {
		c.weight += 16 * maxMarkupSize
	}
	if source == nil || c.weight > 16*maxMarkupSize {
		return nil
	}
	c.weight++
	node := &Node{Kind: Scalar}
	if token := source.GetToken(); token != nil {
		node.Line, node.Text = token.Position.Line, token.Value
		c.weight += len(token.Value)
	}
	switch source := source.(type) {
	case *ast.MappingNode:
		node.Kind, node.Text = Object, ""
		for _, pair := range source.Values {
			if value := c.convert(pair.Value, depth+1); pair.Key.IsMergeKey() {
				node.Children = append(node.Children, value.Members()...)
			} else {
				node.Add(pair.Key.GetToken().Value, value)
			}
		}
	case *ast.SequenceNode:
		node.Kind, node.Text = List, ""
		for _, item := range source.Values {
			node.Add("", c.convert(item, depth+1))
		}
	case *ast.AnchorNode:
		before := c.weight
		node = c.convert(source.Value, depth+1)
		c.anchors[source.Name.GetToken().Value] = anchor{node, c.weight - before}
	case *ast.AliasNode:
		known, defined := c.anchors[source.Value.GetToken().Value]
		if !defined { // A value that merely starts with a star.
			node.Text = "*" + source.Value.GetToken().Value
			return node
		}
		c.weight += known.weight
		return known.node
	case *ast.TagNode:
		return c.convert(source.Value, depth+1)
	case *ast.LiteralNode:
		return c.convert(source.Value, depth+1)
	case *ast.NullNode:
		node.Text = ""
	}
	return node
}
