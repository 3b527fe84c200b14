package store

import (
	"time"

	"mcptray/app/clients/toolrule"
	"mcptray/app/launch/packages"
	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
)

// These types are the disk format, and each owner converts to and from its own. Most differ from the owner's type
// only in their tags, so that a field which is added to one and not to the other does not compile.

// Server is what the user decided about one server. It holds no secret.
type Server struct {
	// File and Key tie the id to one entry of one file in the descriptor folder.
	File string `json:"file"`
	Key  string `json:"key"`

	Approval *Approval `json:"approval,omitempty"`
	// Refusal is "rejected" or "revoked". Format 1 has a sentence with that word in it.
	Refusal   string `json:"refusal,omitempty"`
	Dismissed string `json:"dismissed,omitempty"`
	Clearing  bool   `json:"forget_findings,omitempty"`
	Sharing   string `json:"sharing,omitempty"`
	Choices
}

// Choices is approval.Choices.
type Choices struct {
	Off         bool          `json:"off,omitempty"`
	ToolsOff    []string      `json:"tools_off,omitempty"`
	Ask         []string      `json:"ask,omitempty"`
	FollowTools bool          `json:"follow_tools,omitempty"`
	Projects    []string      `json:"projects,omitempty"`
	NotFor      []string      `json:"not_for,omitempty"`
	OwnEntries  []string      `json:"own_entries,omitempty"`
	Withheld    toolrule.Rule `json:"withheld,omitzero"`
	NotIn       []string      `json:"not_in,omitempty"`
}

// Approval is approval.Approval. The JSON of a launch is part of the format, as is its fingerprint.
type Approval struct {
	Launch    discovery.Launch  `json:"launch"`
	Profile   discovery.Profile `json:"profile"`
	FileMark  string            `json:"file_mark,omitempty"`
	Basis     string            `json:"basis"`
	Best      string            `json:"best"`
	Marks     map[string]string `json:"marks,omitempty"`
	Secrets   []string          `json:"secrets,omitempty"`
	Values    map[string]string `json:"values,omitempty"`
	At        time.Time         `json:"at"`
	InProject bool              `json:"in_project,omitempty"`
	Pin       *packages.Pin     `json:"pin,omitempty"`
	Sandbox   sandbox.Policy    `json:"sandbox,omitzero"`
}

// Account is what is known of one server's credentials. It holds no secret.
type Account struct {
	// Keyring lists each entry that may exist.
	Keyring []string `json:"keyring,omitempty"`
	// Want is why the server last refused us: "sign-in", "client-secret" or "credential".
	Want   string  `json:"want,omitempty"`
	SignIn *SignIn `json:"sign_in,omitempty"`
}

// SignIn describes a token in the keyring.
type SignIn struct {
	Issuer      string    `json:"issuer,omitempty"`
	Expires     time.Time `json:"expires,omitzero"`
	Refreshable bool      `json:"refreshable,omitempty"`
}

// Profile is control.Profile.
type Profile struct {
	Client   string              `json:"client"`
	Servers  []string            `json:"servers"`
	Tools    map[string][]string `json:"tools,omitempty"`
	Mode     string              `json:"mode,omitempty"`
	ReadOnly bool                `json:"read_only,omitempty"`
}

// Preferences is control.Settings.
type Preferences struct {
	Paused            bool   `json:"paused"`
	Autostart         bool   `json:"autostart"`
	Quiet             bool   `json:"quiet"`
	NoUpdateCheck     bool   `json:"no_update_check,omitempty"`
	Welcomed          bool   `json:"welcomed"`
	Theme             string `json:"theme,omitempty"`
	RegistryURL       string `json:"registry_url,omitempty"`
	ClientMetadataURL string `json:"client_metadata_url,omitempty"`
	ModelURL          string `json:"model_url,omitempty"`
	Model             string `json:"model,omitempty"`
	HasModelKey       bool   `json:"has_model_key,omitempty"`
}

// Installation is what sets one home apart from others.
type Installation struct {
	// ID is the namespace of its keyring entries.
	ID string `json:"id"`
	// Path is where it was last used, which tells a copy from its original.
	Path  string `json:"path"`
	Port  int    `json:"port,omitempty"`
	Token string `json:"token"`
	// MarkKey keys the hashes that stand for secrets.
	MarkKey string `json:"mark_key"`
	// Bus is the latest D-Bus address that a caller had.
	Bus string `json:"bus,omitempty"`
}

// Answer is a language model's reading of one version of a file.
type Answer struct {
	Digest string           `json:"digest"`
	Server discovery.Server `json:"server"`
}
