// Package sandbox says what a local server may read, write and reach. It enforces nothing: package confine does.
//
// Propose gives a new approval its Policy, Policy.With applies the user's changes, and Describe words one for the
// review. At each start, a Plan joins the policy with the launch and the caller, and Plan.Reach turns it into paths.
// What was refused comes back as a Denial, in the server's Log.
//
// Log and Ledger each have one lock, and call nothing while they hold it. Everything else is immutable.
package sandbox

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// ProjectFolder stands for the caller's project at the start of a granted path.
const ProjectFolder = "${workspaceFolder}"

// Policy is the part of an approval that says what the server may reach. The zero value is full access.
//
// The paths that the launch and its values name are not kept here. The approval covers those already, and some are
// secret, so they are read from the launch at each start.
type Policy struct {
	Confined bool `json:"confined"`
	// Why explains full access.
	Why Reason `json:"why,omitempty"`
	// Read and Write are the paths granted beyond the default. They outlast a time of full access.
	Read    []string `json:"read,omitempty"`
	Write   []string `json:"write,omitempty"`
	Network Network  `json:"network,omitzero"`
}

// Reason says why a server has full access.
type Reason string

// The reasons for full access.
const (
	Kept        Reason = "" // it was imported, or approved by a release with no sandbox
	Chosen      Reason = "chosen"
	Container   Reason = "container"
	Browser     Reason = "browser"
	Desktop     Reason = "desktop"
	Unavailable Reason = "unavailable"
)

// Change is an edit to a policy. Any grant or limit also turns the sandbox on, as it would otherwise mean nothing.
type Change struct {
	Confined *bool    `json:"confined,omitempty"`
	Read     []string `json:"read,omitempty"`
	Write    []string `json:"write,omitempty"`
	// Withdraw takes back earlier grants.
	Withdraw []string `json:"withdraw,omitempty"`
	// Network replaces the network's limits, and Hosts adds to them.
	Network *Network `json:"network,omitempty"`
	Hosts   []string `json:"hosts,omitempty"`
}

// IsZero reports whether the change asks for nothing.
func (c Change) IsZero() bool { return c.Confined == nil && !c.needsSandbox() && len(c.Withdraw) == 0 }

func (c Change) needsSandbox() bool {
	return len(c.Read)+len(c.Write)+len(c.Hosts) > 0 || c.Network != nil && c.Network.Limited
}

// With returns the policy after the change.
func (p Policy) With(change Change) (Policy, error) {
	switch {
	case change.Confined != nil && !*change.Confined && change.needsSandbox():
		return p, errors.New("with the sandbox off there is nothing to grant or limit; ask for one or the other")
	case change.Confined != nil && !*change.Confined:
		p.Confined, p.Why = false, Chosen
	case change.Confined != nil, change.needsSandbox():
		p.Confined, p.Why = true, ""
	}
	p.Read, p.Write = slices.Clone(p.Read), slices.Clone(p.Write)
	for _, granted := range change.Withdraw {
		if !p.withdraw(path.Clean(granted)) {
			return p, fmt.Errorf("%s was not granted, so it cannot be withdrawn", granted)
		}
	}
	if err := errors.Join(p.grant(&p.Read, change.Read), p.grant(&p.Write, change.Write)); err != nil {
		return p, err
	}
	if change.Network != nil {
		p.Network = *change.Network
	}
	var err error
	p.Network, err = p.Network.withHosts(change.Hosts)
	return p, err
}

func (p *Policy) grant(list *[]string, paths []string) error {
	for _, granted := range paths {
		granted = path.Clean(granted)
		if !path.IsAbs(granted) && !Within(granted, ProjectFolder) || strings.ContainsRune(granted, 0) {
			return fmt.Errorf("%q cannot be granted; give a full path, or one that begins with %s", granted, ProjectFolder)
		}
		p.withdraw(granted)
		*list = append(*list, granted)
	}
	return nil
}

func (p *Policy) withdraw(granted string) (found bool) {
	for _, list := range []*[]string{&p.Read, &p.Write} {
		if i := slices.Index(*list, granted); i >= 0 {
			*list, found = slices.Delete(*list, i, i+1), true
		}
	}
	return found
}

// Equal reports whether both policies allow the same, for the same reason.
func (p Policy) Equal(other Policy) bool {
	return p.Confined == other.Confined && p.Why == other.Why && p.Network.String() == other.Network.String() &&
		slices.Equal(p.Read, other.Read) && slices.Equal(p.Write, other.Write)
}
