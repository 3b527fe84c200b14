package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"

	"mcptray/app/catalog/schema"
	"mcptray/app/transport/wire"
)

// NewItem takes one entry of a server's list, and tells what had to be mended in it, or why it must be left out.
// Clients that check entries refuse a whole list for one of them, and ours holds many servers.
func NewItem(k Kind, entry []byte) (item Item, changes []string, err error) {
	// The pinned definition must be the one that every client reads.
	if err := wire.Fields(entry).Unambiguous(k.KeyMember(), "description", "inputSchema", "annotations"); err != nil {
		return Item{}, nil, err
	}
	kind := [...]schema.Kind{Tools: schema.Tool, Prompts: schema.Prompt, Resources: schema.Resource, Templates: schema.Template}[k]
	if entry, changes, err = schema.Mend(kind, entry); err != nil {
		return Item{}, nil, err
	}
	return Item{Key: wire.Fields(entry).Text(k.KeyMember()), JSON: Compact(entry)}, changes, nil
}

// mendAll holds lists that an earlier release stored to what NewItem asks now.
func (l *Lists) mendAll() {
	for k := range Kinds {
		var kept []Item
		for _, stored := range l.Items[k] {
			item, _, err := NewItem(k, stored.JSON)
			if err == nil {
				kept = append(kept, item)
				continue
			}
			l.Dropped = append(l.Dropped, DropNote(k, stored.Key, err))
			if k == Tools {
				l.DroppedTools++
			}
		}
		l.Items[k] = kept
	}
}

// DropNote tells the user of an entry that was left out.
func DropNote(k Kind, key string, reason error) string {
	return fmt.Sprintf("%.100q was dropped from %s: %v", key, k.Method(), reason)
}

// Compact returns a copy of checked JSON without spaces between tokens. That is how
// lists come back from storage, and they must not then seem to have changed.
func Compact(text []byte) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, text) // it has been checked, or is absent
	return out.Bytes()
}
