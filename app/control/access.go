package control

import (
	"strings"

	"mcptray/app/control/plain"
	"mcptray/app/launch/sandbox"
)

// ChangeAccess changes what an approved local server may reach, from its next call on. If the server had failed to
// start, it returns once that has been tried again.
const ChangeAccess Route[AccessChange, Server] = "servers.access"

// AccessChange is an edit to one server's policy.
type AccessChange struct {
	ID string `json:"id"`
	sandbox.Change
	// Dismiss stops the showing of the denials so far.
	Dismiss bool `json:"dismiss,omitempty"`
}

// Confinement says how a local server stands with the sandbox.
type Confinement string

// The kinds of confinement.
const (
	Confined Confinement = "confined"
	// FullAccess is by the user's choice, by the launch's need, or for want of a sandbox.
	FullAccess Confinement = "full-access"
	// Confinable is the full access that an imported server or an earlier approval kept, where it could be confined.
	Confinable Confinement = "confinable"
)

// Access is what a local server may reach.
type Access struct {
	Policy      sandbox.Policy      `json:"policy"`
	Description sandbox.Description `json:"description"`
	// CanConfine is set if this system has a sandbox.
	CanConfine bool `json:"can_confine,omitempty"`
	// UsedHosts are those that it has connected to while confined.
	UsedHosts []string `json:"used_hosts,omitempty"`
}

// Facts gives the description as part of a review.
func (a Access) Facts() []Fact {
	var facts []Fact
	for _, fact := range []Fact{
		{"Access", a.Description.Summary},
		{"Reads", strings.Join(a.Description.Reads, ", ")},
		{"Writes", strings.Join(a.Description.Writes, ", ")},
		{"Network", a.Description.Network},
	} {
		if fact.Value != "" {
			facts = append(facts, Fact{fact.Label, plain.Line(fact.Value)})
		}
	}
	return facts
}

// GrantFlags gives the flags of `mcptray configure` that allow what was refused, or "" if none can.
// hosts are those that the server may reach already.
func GrantFlags(denial sandbox.Denial, hosts []string) string {
	switch change := denial.Change(); {
	case len(change.Read) > 0:
		return plain.Command("--read", denial.Grant)
	case len(change.Write) > 0:
		return plain.Command("--write", denial.Grant)
	case change.Network != nil:
		return "--network any"
	case len(change.Hosts) > 0:
		return plain.Command("--network", strings.Join(append(hosts[:len(hosts):len(hosts)], denial.Grant), ","))
	}
	return ""
}
