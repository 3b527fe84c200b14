package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"mcptray/app/transport/wire"
)

// NewItem takes one entry of a server's list, or says why it must be left out. Clients
// that check entries refuse a whole list for one of them, and ours holds many servers.
func NewItem(k Kind, entry []byte) (Item, error) {
	fields := wire.Fields(entry)
	key := fields.Text(k.KeyMember())
	if key == "" || wire.Unquote(fields.Get("name")) == nil {
		return Item{}, fmt.Errorf("it lacks a name or %s", k.KeyMember())
	}
	for _, member := range fields {
		want := expectedType(string(member.Name))
		if want != 0 && member.Value[0] != want && string(member.Value) != "null" {
			return Item{}, fmt.Errorf("its %s is of the wrong type", member.Name)
		}
	}
	// The pinned definition must be the one that every client reads.
	if err := fields.Unambiguous(k.KeyMember(), "description", "inputSchema", "annotations"); err != nil {
		return Item{}, err
	}
	if k == Tools {
		if err := checkSchema(wire.Fields(fields.Get("inputSchema"))); err != nil {
			return Item{}, fmt.Errorf("its inputSchema is invalid: %w", err)
		}
	}
	return Item{Key: key, JSON: Compact(entry)}, nil
}

// Compact returns a copy of checked JSON without spaces between tokens. That is how
// lists come back from storage, and they must not then seem to have changed.
func Compact(text []byte) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, text) // it has been checked, or is absent
	return out.Bytes()
}

// expectedType returns the first byte of a known member's value, or 0.
func expectedType(member string) byte {
	switch member {
	case "name", "title", "description", "uri", "uriTemplate", "mimeType":
		return '"'
	case "inputSchema", "outputSchema", "annotations", "execution", "_meta":
		return '{'
	case "arguments", "icons":
		return '['
	}
	return 0
}

// checkSchema looks at the top level only, which is all that MCP itself prescribes.
func checkSchema(schema wire.Object) error {
	if schema.Text("type") != "object" {
		return errors.New(`its type must be "object"`)
	}
	if properties := schema.Get("properties"); properties != nil && !wire.IsObject(properties) {
		return errors.New("properties must be an object")
	}
	for _, property := range wire.Fields(schema.Get("properties")) {
		if value := property.Value; !wire.IsObject(value) && string(value) != "true" && string(value) != "false" {
			return fmt.Errorf("the property %.100q is no schema", property.Name)
		}
	}
	var names []string
	if required := schema.Get("required"); required != nil && (json.Unmarshal(required, &names) != nil || names == nil) {
		return errors.New("required must be a list of names")
	}
	return nil
}
