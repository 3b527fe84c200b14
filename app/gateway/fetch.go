package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

// The limits of one list of one server.
const (
	maxEntries   = 20_000
	maxListBytes = 32 << 20
	maxNotes     = 20

	toolsTimeout = 2 * time.Minute
	otherTimeout = 10 * time.Second
)

var errSlowList = errors.New("the server took too long")

// A fetch reads all the pages of one list.
type fetch struct {
	kind     kind
	conn     *upstream.Conn
	greeting *upstream.Greeting

	items    []Item
	findings map[string]string // the label of each URI
	notes    []string
	err      error

	seen map[string]bool
	size int
}

func (f *fetch) run(ctx context.Context) {
	timeout := otherTimeout
	if f.kind == tools {
		timeout = toolsTimeout
	}
	// Some servers have tools and declare nothing at all.
	if !f.greeting.Can(f.kind.capability()) && (f.kind != tools || len(wire.Fields(f.greeting.Capabilities)) > 0) {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSlowList)
	defer cancel()
	f.seen = map[string]bool{}
	cursors := map[string]bool{}
	for params := wire.Object(nil); ; {
		page, err := f.conn.Request(ctx, f.kind.method(), params)
		if err != nil {
			if !wire.HasCode(err, wire.CodeNoMethod) {
				f.err = err
			}
			return
		}
		cursor := page.Text("nextCursor")
		if f.size += len(cursor); !f.add(page.Get(f.kind.member())) || cursor == "" {
			return
		}
		if cursors[cursor] || len(cursors) == maxEntries {
			f.note("the pages of %s never end, so some may be missing", f.kind.method())
			return
		}
		cursors[cursor], params = true, wire.With("cursor", wire.Quote(cursor))
	}
}

// add takes one page, and reports whether there is room for more.
func (f *fetch) add(page []byte) bool {
	if page == nil || string(page) == "null" {
		return true
	}
	entries, err := wire.ParseArray(page)
	if err != nil {
		f.note("a page of %s is unusable: %v", f.kind.method(), err)
	}
	for _, text := range entries {
		fields := wire.Fields(text)
		key := fields.Text(f.kind.key())
		if f.kind >= resources && hasFindingScheme(key) {
			if f.kind == resources && len(key) < maxFindingURI {
				f.addFinding(key, fields)
			}
			continue
		}
		if f.size += len(text); len(f.items) == maxEntries || f.size > maxListBytes {
			f.note("%s is past %d entries or %d MiB; the rest is left out", f.kind.method(), maxEntries, maxListBytes>>20)
			return false
		}
		if err := f.check(fields, key); err != nil {
			f.note("%.100q was dropped from %s: %v", key, f.kind.method(), err)
			continue
		}
		f.seen[key] = true
		f.items = append(f.items, Item{Key: key, JSON: compact(text)})
	}
	return f.size <= maxListBytes
}

// compact returns a copy without spaces between tokens. That is how a catalogue
// comes back from storage, and it must not then seem to have changed.
func compact(text []byte) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, text) // it has been checked, or is absent
	return out.Bytes()
}

func (f *fetch) note(format string, args ...any) {
	switch {
	case len(f.notes) < maxNotes:
		f.notes = append(f.notes, f.conn.Mask(fmt.Sprintf(format, args...)))
	case len(f.notes) == maxNotes:
		f.notes = append(f.notes, "and more from "+f.kind.method())
	}
}

// expectedType returns the first byte of a known member's value, or 0. Clients
// that check these refuse a whole list for one entry, and ours holds many servers.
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

func (f *fetch) check(fields wire.Object, key string) error {
	switch {
	case key == "" || wire.Unquote(fields.Get("name")) == nil:
		return fmt.Errorf("it lacks a name or %s", f.kind.key())
	case f.seen[key]:
		return errors.New("it is listed twice")
	}
	for _, member := range fields {
		if want := expectedType(string(member.Name)); want != 0 && member.Value[0] != want && string(member.Value) != "null" {
			return fmt.Errorf("its %s is of the wrong type", member.Name)
		}
	}
	// The pinned definition must be the one that every client reads.
	if err := fields.Unambiguous(f.kind.key(), "description", "inputSchema", "annotations"); err != nil || f.kind != tools {
		return err
	}
	schema := fields.Get("inputSchema")
	if err := checkSchema(wire.Fields(schema)); err != nil {
		return fmt.Errorf("its inputSchema is invalid: %w", err)
	}
	if f.conn.Remote() && f.greeting.Modern() {
		_, err := wire.Mirrors(schema)
		return err
	}
	return nil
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
