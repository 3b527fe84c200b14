package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mcptray/app/transport/wire"
)

// maxSchemaSteps bounds the search for an argument's types, as a schema may refer to itself.
const maxSchemaSteps = 200

// jsonArguments reads what was given to --args.
func jsonArguments(given string) (wire.Object, error) {
	text := []byte(given)
	switch given {
	case "":
		return nil, nil
	case "-":
		var err error
		if text, err = io.ReadAll(io.LimitReader(os.Stdin, wire.MaxMessage+1)); err != nil {
			return nil, fmt.Errorf("cannot read the arguments: %w", err)
		} else if len(text) > wire.MaxMessage {
			return nil, fmt.Errorf("the arguments are larger than %d MiB; send less at a time", wire.MaxMessage>>20)
		}
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if !wire.IsObject(text) || !json.Valid(text) {
		return nil, misusef(`--args takes one JSON object, such as '{"path": "notes.md"}'`)
	}
	return wire.ParseObject(text)
}

// checkPairs repeats no argument, since a stray one may be a secret.
func checkPairs(pairs []string) error {
	seen := map[string]bool{}
	for i, pair := range pairs {
		name, _, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return misusef("the tool's argument number %d is not NAME=VALUE", i+1)
		} else if seen[name] {
			return misusef(`%s is given twice; give a list as JSON, such as %[1]s='["a","b"]'`, name)
		}
		seen[name] = true
	}
	return nil
}

// addPairs gives each NAME=VALUE the type that the tool wants, so that id=42 is text for one tool and a number for another.
func addPairs(arguments *wire.Object, pairs []string, inputSchema []byte) error {
	root := wire.Fields(inputSchema)
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		types := typesOf(wire.Fields(root.Get("properties")).Get(name), root)
		switch {
		case slices.Contains(types, "string"):
			arguments.Set(name, wire.Quote(value))
		case json.Valid([]byte(value)):
			arguments.Set(name, []byte(strings.TrimSpace(value)))
		case len(types) == 0:
			arguments.Set(name, wire.Quote(value))
		default:
			return misusef("%s takes JSON of the type %s", name, orList(types))
		}
	}
	return nil
}

// typesOf names the JSON types that a schema allows. It returns none if the schema does not say.
func typesOf(schema []byte, root wire.Object) (types []string) {
	pending := [][]byte{schema}
	for step := 0; step < len(pending) && step < maxSchemaSteps; step++ {
		fields := wire.Fields(pending[step])
		types = append(types, texts(fields.Get("type"))...)
		if len(texts(fields.Get("enum"))) > 0 || len(texts(fields.Get("const"))) > 0 {
			types = append(types, "string")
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
	return slices.Compact(types)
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

// argumentNames writes a tool's arguments as in a usage line, each after a space.
func argumentNames(inputSchema []byte) string {
	schema := wire.Fields(inputSchema)
	required := texts(schema.Get("required"))
	var names strings.Builder
	for _, property := range wire.Fields(schema.Get("properties")) {
		name := string(property.Name)
		names.WriteString(either(slices.Contains(required, name), " "+name+"=", " ["+name+"=]"))
	}
	return names.String()
}
