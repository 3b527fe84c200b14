package control

import (
	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
)

// Calls that review and approve.
const (
	GetReview Route[Choice, Review] = "review.get"
	// Approve fails with ErrStale unless the token is that of the review as it stands now.
	// It reports progress, and returns once the first connection has succeeded or failed.
	// Cancelling it after the first progress stops the connecting and keeps the approval.
	Approve Route[ApproveRequest, Server] = "review.approve"
)

// Choice says which launch of a server is meant.
type Choice struct {
	ID string `json:"id"`
	// Proposal counts from 1. Zero is the approved launch if the file still offers it, or else the best.
	Proposal int `json:"proposal,omitempty"`
	// Edit is the user's correction of that launch.
	Edit *discovery.Launch `json:"edit,omitempty"`
	// Access is the user's change to the policy that would be proposed.
	Access *sandbox.Change `json:"access,omitempty"`
}

// Review is what the user is shown before approving. Every string in it, apart from
// those in Choice and Launch, is plain text already.
type Review struct {
	// Choice and Token go back in the ApproveRequest.
	Choice Choice `json:"choice"`
	Token  string `json:"token"`
	Name   string `json:"name,omitempty"`
	// Kind says what sort of thing this is. Abilities, Credentials and Audience follow it; see Lead.
	Kind        string `json:"kind,omitempty"`
	Abilities   []Fact `json:"abilities,omitempty"`
	Credentials string `json:"credentials,omitempty"`
	Audience    string `json:"audience,omitempty"`
	// Description is the prose that models will see.
	Description string `json:"description,omitempty"`
	File        string `json:"file,omitempty"`
	Line        int    `json:"line,omitempty"`
	// Launch is the starting point for a correction.
	Launch discovery.Launch `json:"launch"`
	// Facts is the whole launch for display. No part of it may be hidden or cut.
	Facts    []Fact    `json:"facts"`
	Values   []Value   `json:"values,omitempty"`
	Warnings []Caution `json:"warnings,omitempty"`
	// Cautions has the text of each warning.
	Cautions []string `json:"cautions,omitempty"`
	// Access is set for a local launch, and is among the Abilities too. AccessBefore is its policy without the choice's change.
	Access       *Access        `json:"access,omitempty"`
	AccessBefore sandbox.Policy `json:"access_before,omitzero"`
	// Proposals holds all that the file offers, best first.
	Proposals []Proposal `json:"proposals,omitempty"`
	// Diff compares the approved launch and prose with these, as lines that start with "-" or "+".
	Diff  []string     `json:"diff,omitempty"`
	Tools []ToolChange `json:"tools,omitempty"`
	// Moved names stored secrets whose destination changed. They are deleted, unless KeepSecrets is set.
	Moved []string `json:"moved,omitempty"`
	// ToolsOnly is set when all but Tools is approved already, so that the server is served meanwhile.
	ToolsOnly bool `json:"tools_only,omitempty"`
	// Settled is set when all of this is approved already.
	Settled bool `json:"settled,omitempty"`
}

// Fact is one part of a launch, such as "Command" or "Header".
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// ValueSource says where a value comes from.
type ValueSource string

// The sources of values.
const (
	FromFile        ValueSource = "file" // given in plain text; approval puts it in the keyring
	FromStore       ValueSource = "stored"
	FromEnvironment ValueSource = "environment"
	FromUser        ValueSource = "missing" // to be supplied now or later
)

// Value is a credential or other input of a launch.
type Value struct {
	Name     string      `json:"name"`
	Secret   bool        `json:"secret,omitempty"`
	Optional bool        `json:"optional,omitempty"`
	Hint     string      `json:"hint,omitempty"`
	Source   ValueSource `json:"source"`
	// Current is the stored value, unless that is a secret.
	Current string   `json:"current,omitempty"`
	Path    PathKind `json:"path,omitempty"`
	// Summary is a sentence on where it is kept and where it will be sent.
	Summary string `json:"summary"`
}

// Proposal is one launch that the file offers.
type Proposal struct {
	// Summary is the command line or URL.
	Summary string `json:"summary"`
	Source  string `json:"source,omitempty"`
	Line    int    `json:"line,omitempty"`
	Chosen  bool   `json:"chosen,omitempty"`
}

// ToolChange is a held tool.
type ToolChange struct {
	Name string `json:"name"`
	New  bool   `json:"new,omitempty"`
	// Parts has each part that differs, in words. For a new tool that is all of them.
	Parts []ChangedPart `json:"parts,omitempty"`
	// Diff is its definition as lines that start with "-", "+" or a space.
	Diff []string `json:"diff"`
}

// ApproveRequest approves what a review showed.
type ApproveRequest struct {
	Choice
	Token string `json:"token"`
	// Values supplies inputs by name. A server that still lacks one is approved, and waits for it.
	Values      map[string]string `json:"values,omitempty"`
	KeepSecrets bool              `json:"keep_secrets,omitempty"`
}
