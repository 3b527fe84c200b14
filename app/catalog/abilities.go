package catalog

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/transport/wire"
)

// Abilities is what a client can do, as far as servers are known to list different things for it.
// The bits are stored, so none may move.
type Abilities uint8

// The abilities.
const (
	Sampling Abilities = 1 << iota
	Forms              // elicitation by a form
	Links              // elicitation by a URL
	Roots
	Apps
	Tasks
	Modern // it speaks a revision without sessions

	AllAbilities = Modern<<1 - 1
	// SharedAbilities is what a server is told when it serves several clients. It gets no client's roots.
	SharedAbilities = AllAbilities &^ Roots
)

// Has reports whether all the wanted abilities are there.
func (a Abilities) Has(wanted Abilities) bool { return a&wanted == wanted }

// Each yields the abilities one by one.
func (a Abilities) Each(yield func(Abilities) bool) {
	for one := Sampling; one <= Modern; one <<= 1 {
		if a.Has(one) && !yield(one) {
			return
		}
	}
}

// capabilities stands in for mcp.ClientCapabilities, which always declares roots and knows no tasks.
//
//nolint:staticcheck // roots and sampling are deprecated, but still spoken
type capabilities struct {
	Roots       *mcp.RootCapabilities        `json:"roots,omitempty"`
	Sampling    *mcp.SamplingCapabilities    `json:"sampling,omitempty"`
	Elicitation *mcp.ElicitationCapabilities `json:"elicitation,omitempty"`
	Tasks       json.RawMessage              `json:"tasks,omitempty"`
	Extensions  map[string]json.RawMessage   `json:"extensions,omitempty"`
}

// AbilitiesOf reads a client's capabilities.
func AbilitiesOf(declared []byte) (a Abilities) {
	var c capabilities
	_ = json.Unmarshal(declared, &c) // the members that can be read still count
	add := func(ability Abilities, has bool) {
		if has {
			a |= ability
		}
	}
	add(Sampling, c.Sampling != nil)
	add(Roots, c.Roots != nil)
	add(Apps, wire.IsObject(c.Extensions[wire.AppsExtension]))
	add(Tasks, wire.IsObject(c.Tasks) || wire.IsObject(c.Extensions[wire.TasksExtension]))
	if modes := c.Elicitation; modes != nil {
		add(Forms, modes.Form != nil || modes.URL == nil) // naming no mode means forms
		add(Links, modes.URL != nil)
	}
	return a
}

// Capabilities is what a client with just these abilities would declare.
func (a Abilities) Capabilities() []byte {
	c := capabilities{Extensions: map[string]json.RawMessage{}}
	if a&(Forms|Links) != 0 {
		c.Elicitation = &mcp.ElicitationCapabilities{}
	}
	for ability := range a.Each {
		switch ability {
		case Sampling:
			c.Sampling = &mcp.SamplingCapabilities{Tools: &mcp.SamplingToolsCapabilities{}} //nolint:staticcheck // still spoken
		case Forms:
			c.Elicitation.Form = &mcp.FormElicitationCapabilities{}
		case Links:
			c.Elicitation.URL = &mcp.URLElicitationCapabilities{}
		case Roots:
			c.Roots = &mcp.RootCapabilities{ListChanged: true} //nolint:staticcheck // still spoken
		case Apps:
			c.Extensions[wire.AppsExtension] = []byte(`{"mimeTypes":["text/html;profile=mcp-app"]}`)
		case Tasks:
			c.Tasks = []byte(`{"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}`)
			c.Extensions[wire.TasksExtension] = []byte("{}")
		}
	}
	return wire.Marshal(c)
}
