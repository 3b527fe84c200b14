package wire

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The HTTP headers of MCP, in net/http's spelling.
const (
	HeaderRevision = "Mcp-Protocol-Version"
	HeaderSession  = "Mcp-Session-Id"
	HeaderMethod   = "Mcp-Method"
	HeaderName     = "Mcp-Name"
)

const encodedPrefix, encodedSuffix = "=?base64?", "?="

// Subject returns what a request's Mcp-Name header repeats, if its method has one.
func (m *Message) Subject() (string, bool) {
	switch m.Method {
	case CallTool, GetPrompt:
		return m.Body.Text("name"), true
	case ReadResource:
		return m.Body.Text("uri"), true
	case GetTask, UpdateTask, CancelTask:
		return m.Body.Text("taskId"), true
	}
	return "", false
}

// EncodeHeader returns a value in a form that is safe in a header.
func EncodeHeader(value string) string {
	_, looksEncoded := cutEncoding(value)
	if looksEncoded || value != strings.TrimSpace(value) || strings.ContainsFunc(value, notPrintable) {
		return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(value)) + encodedSuffix
	}
	return value
}

// HeaderMatches reports whether the lines of a header state value.
func HeaderMatches(lines []string, value string) bool {
	if len(lines) != 1 {
		return false
	}
	encoded, ok := cutEncoding(lines[0])
	if !ok {
		return lines[0] == value && !strings.ContainsFunc(value, notPrintable)
	}
	decoded, err := base64.StdEncoding.Strict().DecodeString(encoded)
	return err == nil && string(decoded) == value
}

func notPrintable(r rune) bool { return r < ' ' || r > '~' }

func cutEncoding(value string) (string, bool) {
	rest, begins := strings.CutPrefix(value, encodedPrefix)
	rest, ends := strings.CutSuffix(rest, encodedSuffix)
	return rest, begins && ends
}

// Mirror is an argument that a tool wants repeated in a header, by x-mcp-header in its schema.
type Mirror struct {
	Header string
	path   []string
}

// maxMirrorDepth bounds the search of a schema, which reads each level again.
const maxMirrorDepth = 32

// Mirrors returns the mirrored arguments of an input schema, or how its marks break the rules.
func Mirrors(schema []byte) ([]Mirror, error) {
	var found mirrors
	err := found.search(schema, nil, true, 0)
	return found, err
}

type mirrors []Mirror

// search looks through a schema. Reachable says that only "properties" led to it.
func (ms *mirrors) search(schema []byte, path []string, reachable bool, depth int) error {
	if !bytes.Contains(schema, []byte(`"x-mcp-header"`)) {
		return nil
	}
	if depth > maxMirrorDepth {
		return errors.New("x-mcp-header is nested too deeply")
	}
	var errs []error
	elements, _ := ParseArray(schema) // none, unless this is a list of schemas
	for _, element := range elements {
		errs = append(errs, ms.search(element, nil, false, depth+1))
	}
	keywords := Fields(schema)
	for _, keyword := range keywords {
		switch string(keyword.Name) {
		case "x-mcp-header":
			errs = append(errs, ms.add(keywords, path, reachable))
		case "properties":
			for _, property := range Fields(keyword.Value) {
				deeper := slices.Concat(path, []string{string(property.Name)})
				errs = append(errs, ms.search(property.Value, deeper, reachable, depth+1))
			}
		case "default", "const", "enum", "examples": // data, not schemas
		default:
			errs = append(errs, ms.search(keyword.Value, nil, false, depth+1))
		}
	}
	return errors.Join(errs...)
}

func (ms *mirrors) add(property Object, path []string, reachable bool) error {
	name := property.Text("x-mcp-header")
	header := "Mcp-Param-" + name
	switch kind := property.Text("type"); {
	case !reachable || len(path) == 0:
		return fmt.Errorf("x-mcp-header %q is not on a plain property", name)
	case name == "" || strings.ContainsFunc(name, notPrintable) || strings.ContainsAny(name, ` "(),/:;<=>?@[\]{}`):
		return fmt.Errorf("x-mcp-header %q is no valid header name", name)
	case kind != "string" && kind != "integer" && kind != "boolean":
		return fmt.Errorf("x-mcp-header %q is not on a string, integer or boolean", name)
	}
	for _, other := range *ms {
		if strings.EqualFold(other.Header, header) {
			return fmt.Errorf("x-mcp-header %q is used twice", name)
		}
	}
	*ms = append(*ms, Mirror{header, path})
	return nil
}

// Value returns what the header holds for these arguments, before encoding, unless it is left out.
func (m Mirror) Value(arguments []byte) (string, bool) {
	value := arguments
	for _, name := range m.path {
		value = Fields(value).Get(name)
	}
	if text := Unquote(value); text != nil {
		return string(text), true
	}
	if number, err := strconv.ParseFloat(string(value), 64); err == nil {
		return strconv.FormatFloat(number, 'f', -1, 64), true
	}
	return string(value), string(value) == "true" || string(value) == "false"
}
