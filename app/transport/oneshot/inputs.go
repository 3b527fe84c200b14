package oneshot

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/transport/wire"
)

// maxSchemaSteps bounds the search for an input's types, as a schema may refer to itself.
const maxSchemaSteps = 200

// Input is one argument that a tool takes. Its text is untrusted.
type Input struct {
	Name, Description string
	Required          bool
	// Types names the JSON types that it may have, and is empty if the tool does not say.
	Types []string
	// Choices holds the only values that it may have, if the tool lists them.
	Choices []string
}

// Inputs lists the tool's arguments in its own order.
func (t Tool) Inputs() (inputs []Input) {
	root, required := wire.Fields(t.InputSchema), map[string]bool{}
	for _, name := range texts(root.Get("required")) {
		required[name] = true
	}
	for _, property := range wire.Fields(root.Get("properties")) {
		name := string(property.Name)
		in := Input{Name: name, Description: wire.Fields(property.Value).Text("description"), Required: required[name]}
		in.Types, in.Choices = allowedBy(property.Value, root)
		inputs = append(inputs, in)
	}
	return inputs
}

// TakesText reports whether what is typed for the input is sent as it is.
func (in Input) TakesText() bool { return slices.Contains(in.Types, "string") }

// Encode gives what a user typed the type that the tool wants, so that 42 is text for one tool and a number for another.
func (in Input) Encode(typed string) ([]byte, error) {
	switch isJSON := json.Valid([]byte(typed)); {
	case in.TakesText(), len(in.Types) == 0 && !isJSON:
		return wire.Quote(typed), nil
	case isJSON:
		return []byte(strings.TrimSpace(typed)), nil
	}
	return nil, fmt.Errorf(`%s takes JSON of the type %s; JSON is written like 3, true, ["a", "b"] or {"a": 1}`,
		in.Name, strings.Join(in.Types, " or "))
}

// allowedBy follows a schema's alternatives and references to the types and the values that they name.
func allowedBy(schema []byte, root wire.Object) (types, choices []string) {
	pending := [][]byte{schema}
	for step := 0; step < len(pending) && step < maxSchemaSteps; step++ {
		fields := wire.Fields(pending[step])
		types = append(types, texts(fields.Get("type"))...)
		if words := append(texts(fields.Get("enum")), texts(fields.Get("const"))...); len(words) > 0 {
			types, choices = append(types, "string"), append(choices, words...)
		}
		for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
			alternatives, _ := wire.ParseArray(fields.Get(keyword)) // anything else has none
			pending = append(pending, alternatives...)
		}
		if path, local := strings.CutPrefix(fields.Text("$ref"), "#/"); local {
			group, name, _ := strings.Cut(path, "/")
			pending = append(pending, wire.Fields(root.Get(group)).Get(name))
		}
	}
	slices.Sort(types)
	return slices.Compact(types), choices
}

// texts returns a JSON string, or the strings in a JSON array.
func texts(value []byte) (found []string) {
	items, err := wire.ParseArray(value)
	if err != nil {
		items = [][]byte{value}
	}
	for _, item := range items {
		if text := wire.Unquote(item); text != nil {
			found = append(found, string(text))
		}
	}
	return found
}
