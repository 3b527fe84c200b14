package discovery

import (
	"strings"

	"mcptray/discovery/internal/tree"
)

// Access is what an entry's "sandbox" member asks for beyond the default. It is no part of the launch: it only
// seeds the policy that the review shows.
type Access struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Network is "any", "off", or hosts with commas between.
	Network string `json:"network,omitempty"`
}

func readAccess(entry *tree.Node) *Access {
	asked := entry.Get("sandbox")
	access := Access{
		Read: asked.Get("read").Strings(), Write: asked.Get("write").Strings(),
		Network: strings.Join(asked.Get("network").Strings(), ","),
	}
	if len(access.Read)+len(access.Write)+len(access.Network) == 0 {
		return nil
	}
	return &access
}
