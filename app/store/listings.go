package store

import "encoding/json"

// Listing is a server's latest lists, and the definitions that were accepted.
type Listing struct {
	// Matter holds the abilities of clients by which the variants differ.
	Matter   uint8     `json:"matter,omitempty"`
	Variants []Variant `json:"variants,omitempty"`
	// Pinned is set from the first connection on, even if that listed nothing.
	Pinned bool  `json:"pinned,omitempty"`
	Pins   []Pin `json:"pins,omitempty"`
	// Incomplete means that entries were left out because they hold a secret, so the server must be asked again.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Listing1 is a listing of format 1. It is replaced by a Listing when it first changes.
type Listing1 struct {
	Variant
	// Pins maps each accepted tool to the digest of its definition.
	Pins map[string]string `json:"pins,omitempty"`
	// Held names the listed tools that differ from their pins, and Former has their accepted definitions.
	Held    []string                   `json:"held,omitempty"`
	Former  map[string]json.RawMessage `json:"former,omitempty"`
	Partial bool                       `json:"partial,omitempty"`
}

// Variant is what a server lists to clients with certain abilities.
type Variant struct {
	Abilities    uint8           `json:"abilities,omitempty"`
	Protocol     string          `json:"protocol"`
	ServerInfo   json.RawMessage `json:"server_info,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Tools        []Item          `json:"tools,omitempty"`
	Prompts      []Item          `json:"prompts,omitempty"`
	Resources    []Item          `json:"resources,omitempty"`
	Templates    []Item          `json:"templates,omitempty"`
	Eras         Eras            `json:"eras,omitzero"`
	Unanswered   uint8           `json:"unanswered,omitempty"`
	Publishes    bool            `json:"publishes,omitempty"`
	Dropped      []string        `json:"dropped,omitempty"`
	DroppedTools int             `json:"dropped_tools,omitempty"`
}

// Lists returns the four lists in the order of their kinds.
func (v *Variant) Lists() [4]*[]Item {
	return [4]*[]Item{&v.Tools, &v.Prompts, &v.Resources, &v.Templates}
}

// Item is one entry of a list, as the server sent it.
type Item struct {
	Key  string          `json:"key"`
	JSON json.RawMessage `json:"json"`
}

// Eras says which kinds of revision a server speaks.
type Eras struct {
	Legacy bool `json:"legacy,omitempty"`
	Modern bool `json:"modern,omitempty"`
}

// Pin is the accepted versions of one tool or prompt, or of the instructions.
type Pin struct {
	Kind    string   `json:"kind"`
	Name    string   `json:"name,omitempty"`
	Digests []string `json:"digests"`
	// Former is an accepted version that the server no longer lists.
	Former json.RawMessage `json:"former,omitempty"`
}
