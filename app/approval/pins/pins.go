// Package pins compares a server's tools with the definitions that were accepted.
package pins

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"mcptray/app/gateway"
	"mcptray/app/store"
)

// Accept pins every tool of a catalogue.
func Accept(live gateway.Catalogue) *store.Listing {
	listing := &store.Listing{Catalogue: live, Pins: make(map[string]string, len(live.Tools))}
	for _, tool := range live.Tools {
		listing.Pins[tool.Key] = digest(tool.JSON)
	}
	return listing
}

// AcceptHeld pins the held tools of a listing, and keeps the pins of tools that it does not list now.
func AcceptHeld(before *store.Listing) *store.Listing {
	listing := Accept(before.Catalogue)
	listing.Partial = before.Partial
	for name, pin := range before.Pins {
		if _, listed := listing.Pins[name]; !listed {
			listing.Pins[name] = pin
		}
	}
	return listing
}

// Compare holds each live tool that is new or differs from its pin. A tool that
// disappears keeps its pin, so it may come back as it was and in no other way.
func Compare(before *store.Listing, live gateway.Catalogue) *store.Listing {
	accepted := map[string]json.RawMessage{}
	maps.Copy(accepted, before.Former)
	held := Set(before.Held)
	for _, tool := range before.Tools {
		if !held[tool.Key] {
			accepted[tool.Key] = tool.JSON
		}
	}
	after := &store.Listing{Catalogue: live, Pins: before.Pins}
	for _, tool := range live.Tools {
		if bytes.Equal(tool.JSON, accepted[tool.Key]) || digest(tool.JSON) == before.Pins[tool.Key] {
			delete(accepted, tool.Key)
		} else {
			after.Held = append(after.Held, tool.Key)
		}
	}
	if len(accepted) > 0 {
		after.Former = accepted
	}
	return after
}

// Held returns the tools that wait for approval.
func Held(listing *store.Listing) []gateway.Item {
	if listing == nil || len(listing.Held) == 0 {
		return nil
	}
	held := Set(listing.Held)
	return slices.DeleteFunc(slices.Clone(listing.Tools), func(tool gateway.Item) bool { return !held[tool.Key] })
}

// Set turns a list of names into a lookup table.
func Set(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Canonical rewrites a definition so that key order, spacing and escapes no longer show.
// Numbers stay as written, since rounding them would let two definitions pass for one.
func Canonical(definition []byte, options ...jsontext.Options) []byte {
	canonical, err := jsontext.AppendFormat(nil, definition, append(options, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))...)
	if err != nil {
		return definition
	}
	return canonical
}

func digest(definition []byte) string {
	sum := sha256.Sum256(Canonical(definition))
	return base64.RawStdEncoding.EncodeToString(sum[:])
}
