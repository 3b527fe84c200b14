// Package approval says what the user has agreed to, and what follows from it. It is pure: a Server is a value,
// and each transition returns a new one, with no file, process, keyring or lock in between.
//
// To approve, make a Draft, show it (package review), and Grant it. Package book keeps the servers and saves them.
package approval

import (
	"cmp"
	"slices"
	"time"

	"mcptray/app/clients/toolrule"
	"mcptray/app/launch/packages"
	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
)

// Server joins what a file says with what the user decided.
type Server struct {
	ID string
	Record
	// Offer is nil while the file is gone.
	Offer *Offer
	// Generation counts the reasons there have been to stop running instances.
	Generation uint64
	// Carried holds the secrets that `add` left out of the file, for the approval of that launch.
	Carried *discovery.Launch
	Machine Machine
}

// Record is the part of a server that is stored. Nothing that it points to is changed in place.
type Record struct {
	// File and Key tie the id to one entry of one file in the descriptor folder.
	File, Key string
	Approval  *Approval
	Refusal   Refusal
	// Dismissed is the Question that the user does not want to be asked.
	Dismissed string
	// Clearing is set from a revocation until all that was kept for the server is deleted.
	Clearing bool
	// Sharing is empty unless the user chose one.
	Sharing Sharing
	Choices
}

// Choices are the user's settings for an approved server.
type Choices struct {
	Off      bool
	ToolsOff []string
	// Ask picks the tools whose calls wait for the user.
	Ask         []string
	FollowTools bool
	// Projects, unless it is empty, holds the only folders in which the server is offered.
	Projects []string
	// NotFor names the clients that are not offered the server.
	NotFor []string
	// OwnEntries names the clients that reach the server through the entry that they had for it.
	OwnEntries []string
	// Withheld says which tools are kept from every other client, and NotIn in which projects they do not get the server.
	Withheld toolrule.Rule
	NotIn    []string
}

// Approval is what the user was shown and agreed to.
type Approval struct {
	Launch  discovery.Launch
	Profile discovery.Profile
	// FileMark stands for the file's bytes. While they stay the same the approval holds, however they come to be read.
	FileMark string
	// Basis is the fingerprint of the proposal that Launch was taken or corrected from, and Best that
	// of the file's first proposal. An edit of the file that keeps both, and the marks, is only one of prose.
	Basis string
	Best  string
	// Marks has a short keyed hash of each secret that the file held in plain text, to notice its replacement.
	Marks map[string]string
	// Secrets names the inputs that are in the keyring, and Values holds those that are not secret.
	Secrets []string
	Values  map[string]string
	At      time.Time
	// InProject is not set for an approval of 0.1.0, which ran every server in the home folder.
	InProject bool
	// Pin locks the launch's package. It is nil until one has been looked up.
	Pin *packages.Pin
	// Sandbox says what a local server may reach.
	Sandbox sandbox.Policy
}

// Refusal says how an unapproved server came to be refused.
type Refusal string

// The refusals.
const (
	Rejected Refusal = "rejected"
	Revoked  Refusal = "revoked"
)

// Sharing says which clients use one instance of a server.
type Sharing string

// The ways to share a server.
const (
	PerClient  Sharing = "client"
	PerProject Sharing = "project"
	Shared     Sharing = "shared"
)

// Changed reports whether the file has left what was approved.
func (s Server) Changed() bool {
	return s.Approval != nil && s.Offer.Usable() && !s.Offer.keeps(s.Approval)
}

// InForce reports whether the file is there and says what was approved.
func (s Server) InForce() bool {
	return s.Approval != nil && s.Offer.Usable() && s.Offer.keeps(s.Approval)
}

// Served reports whether clients are offered the server.
func (s Server) Served() bool { return s.InForce() && !s.Off }

// Reserved reports whether the id must stay with its file even while that is gone.
func (s Server) Reserved() bool { return s.Approval != nil || s.Clearing }

// Exists reports whether the id is in use.
func (s Server) Exists() bool { return s.Offer != nil || s.Reserved() }

// EffectiveSharing returns how an approved server is shared.
func (s Server) EffectiveSharing() Sharing {
	if s.Sharing == Shared && UsesWorkspace(s.Approval.Launch) {
		return PerProject
	}
	return cmp.Or(s.Sharing, PerClient)
}

// Basis returns the proposal that the approval came from, while that approval is in force.
func (s Server) Basis() discovery.Launch {
	if !s.InForce() {
		return discovery.Launch{}
	}
	return s.Offer.Proposals[slices.Index(s.Offer.fingerprints, s.Approval.Basis)].Launch
}

// PlainSecrets names the approved secrets that the file still spells out.
func (s Server) PlainSecrets() (names []string) {
	for _, input := range s.Basis().Inputs {
		if input.Value != "" {
			names = append(names, input.Name)
		}
	}
	return names
}

// Unsupplied names the required inputs that have no value yet.
func (a *Approval) Unsupplied() (names []string) {
	for _, input := range a.Launch.Inputs {
		if !input.Optional && !a.Supplies(input) {
			names = append(names, input.Name)
		}
	}
	return names
}

// Supplies reports whether an input has a value. A nil approval has none.
func (a *Approval) Supplies(input discovery.Input) bool {
	if a == nil {
		return false
	} else if input.Secret {
		return slices.Contains(a.Secrets, input.Name)
	}
	return a.Values[input.Name] != ""
}

// With returns the sorted union of a set and some names. Like Without, it leaves the set as it is.
func With(set []string, names ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, names))))
}

// Without returns a set less some names.
func Without(set []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(set), func(name string) bool { return slices.Contains(names, name) })
}
