package control

import (
	"time"

	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
	"mcptray/discovery/registry"
)

// Calls about servers. Those that take a string take the server's id.
const (
	ListServers Route[None, ServerList] = "servers.list"
	ShowServer  Route[string, Detail]   = "servers.show"
	// Reject stops the asking about a pending server, a changed launch or held tools.
	Reject Route[string, None] = "servers.reject"
	// Revoke also works on a server whose file is gone.
	Revoke    Route[string, None]           = "servers.revoke"
	Switch    Route[SwitchRequest, None]    = "servers.switch"
	Configure Route[ServerOptions, None]    = "servers.configure"
	GetLog    Route[string, Log]            = "servers.log"
	AddServer Route[AddRequest, ServerList] = "servers.add"
	// Restart stops the server, starts it again and returns once it has connected or failed.
	Restart Route[string, Server] = "servers.restart"
	// CancelStart gives up the starts of a server that are under way.
	CancelStart Route[string, None] = "servers.cancel"
	// AskModel sends the file, with secrets masked, to the language model of the settings.
	// The answer becomes a proposal, and the review that is returned is of that proposal.
	AskModel       Route[string, Review]                = "servers.ask"
	SearchRegistry Route[RegistryQuery, RegistryResult] = "registry.search"
)

// State is where a server stands.
type State string

// The states.
const (
	Unreadable State = "unreadable"
	Pending    State = "pending"
	Rejected   State = "rejected"
	Changed    State = "changed"
	NeedsAuth  State = "needs-auth"
	Ready      State = "ready"
	Failing    State = "failing"
	Disabled   State = "disabled"
)

// Attention is what a server waits for the user to do.
type Attention string

// The kinds of attention.
const (
	ReviewLaunch Attention = "review" // new or changed
	ReviewTools  Attention = "tools"
	SignIn       Attention = "sign-in"
	SupplyValue  Attention = "value"  // see Server.Needs
	Unlock       Attention = "unlock" // the keyring; Restart tries again
)

// ServerList is sorted by id.
type ServerList struct {
	Servers []Server `json:"servers"`
}

// Server is one row of the list. Name and Reason are untrusted text.
type Server struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	File  string `json:"file"`
	State State  `json:"state"`
	// Host is where a remote server is. It is empty for a program on this computer.
	Host string `json:"host,omitempty"`
	// Reason is Why in words for a terminal.
	Reason string `json:"reason,omitempty"`
	Why    Reason `json:"why,omitzero"`
	// Tools counts the tools that clients are offered, Held the changes that wait for approval,
	// and Dropped the tools that no client could use.
	Tools     int       `json:"tools,omitempty"`
	Held      int       `json:"held,omitempty"`
	Dropped   int       `json:"dropped,omitempty"`
	Needs     []string  `json:"needs,omitempty"`
	Attention Attention `json:"attention,omitempty"`
	// Newer is a version of its package that an update would take. It asks for no attention.
	Newer string `json:"newer,omitempty"`
	// Approved is set while an approval is on record, also for a changed or disabled server.
	Approved bool `json:"approved,omitempty"`
	// Off is the user's switch, which is apart from pausing all.
	Off     bool `json:"off,omitempty"`
	Running bool `json:"running,omitempty"`
	// Connecting is set until the first connection ends, and while any start is slow. The state is then pending.
	Connecting bool `json:"connecting,omitempty"`
	// Sandbox is set for an approved local server. Denials are what it was lately refused, the latest last.
	Sandbox Confinement      `json:"sandbox,omitempty"`
	Denials []sandbox.Denial `json:"denials,omitempty"`
}

// AwaitsReview reports whether a launch or tools wait for approval.
func (s Server) AwaitsReview() bool { return s.Attention == ReviewLaunch || s.Attention == ReviewTools }

// Detail is all that is known of one server. Its text is untrusted, apart from the review's.
type Detail struct {
	Server
	Description string            `json:"description,omitempty"`
	Profile     discovery.Profile `json:"descriptor,omitzero"`
	Command     string            `json:"command,omitempty"`
	Args        []string          `json:"args,omitempty"`
	URL         string            `json:"url,omitempty"`
	// Package is the pinned code that runs, once there is any.
	Package *Package `json:"package,omitempty"`
	// Access is the policy in force, if the server is local and approved.
	Access *Access `json:"access,omitempty"`
	// Review is absent for an unreadable file.
	Review     *Review   `json:"review,omitempty"`
	ApprovedAt time.Time `json:"approved_at,omitzero"`
	Protocol   string    `json:"protocol,omitempty"`
	ToolList   []Tool    `json:"tool_list,omitempty"`
	Prompts    int       `json:"prompts,omitempty"`
	Resources  int       `json:"resources,omitempty"`
	// Problems are the descriptor's, and the entries that were dropped from the server's lists.
	Problems []string `json:"problems,omitempty"`
	Health   *Health  `json:"health,omitempty"`
	// Projects is empty if the server is offered everywhere.
	Projects []string `json:"projects,omitempty"`
	// NotFor names the clients that it is kept from, whatever their profiles say.
	NotFor []string `json:"not_for,omitempty"`
	// Audience says who gets a server that a client has its own entry for.
	Audience []Fact `json:"audience,omitempty"`
	// Sharing is "shared", "project" or "client". SharingReason says what clients then have in common.
	Sharing       string `json:"sharing,omitempty"`
	SharingReason string `json:"sharing_reason,omitempty"`
	FollowTools   bool   `json:"follow_tools,omitempty"`
	// Ask picks the tools whose calls wait for the user, as in ServerOptions.
	Ask []string `json:"ask,omitempty"`
	// CallbackURL is what to enter at an issuer when creating an OAuth client for this server.
	CallbackURL string `json:"callback_url,omitempty"`
	// PlainSecrets names the secrets that the file still holds in plain text. See ScrubFile.
	PlainSecrets []string `json:"plain_secrets,omitempty"`
	// Log is the last few lines.
	Log []LogLine `json:"log,omitempty"`
}

// Tool is one tool under the server's own name for it.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Off         bool   `json:"off,omitempty"`
	Held        bool   `json:"held,omitempty"`
	// ReadOnly and Destructive are what the tool says of itself.
	ReadOnly    bool `json:"read_only,omitempty"`
	Destructive bool `json:"destructive,omitempty"`
}

// Health is the outcome of the descriptor's health check.
type Health struct {
	Healthy bool      `json:"healthy"`
	Checked time.Time `json:"checked,omitzero"`
	// Detail is the last failure, or why the check does not run.
	Detail string `json:"detail,omitempty"`
}

// Log is a server's recent stderr, MCP log messages and exits, with secrets masked, oldest first.
type Log struct {
	Lines []LogLine `json:"lines"`
}

// LogLine is one line of a log.
type LogLine struct {
	// Number counts up, so that a follower can tell which lines are new.
	Number uint64    `json:"number"`
	Time   time.Time `json:"time"`
	Text   string    `json:"text"`
}

// SwitchRequest switches a server or, if Tool is set, one of its tools.
type SwitchRequest struct {
	ID   string `json:"id"`
	Tool string `json:"tool,omitempty"`
	On   bool   `json:"on"`
}

// ServerOptions changes the options that are set in it.
type ServerOptions struct {
	ID string `json:"id"`
	// Sharing is "shared", "project" or "client".
	Sharing string `json:"sharing,omitempty"`
	// Ask picks the tools whose calls wait for the user: names, patterns and AskWrites. An empty list is none.
	Ask *[]string `json:"ask,omitempty"`
	// FollowTools accepts new and redefined tools without asking.
	FollowTools *bool `json:"follow_tools,omitempty"`
	// Projects holds the only folders in which the server is offered. An empty list is everywhere.
	Projects *[]string `json:"projects,omitempty"`
	// NotFor holds the ids of the clients that are not offered the server.
	NotFor *[]string `json:"not_for,omitempty"`
}

// AddRequest writes a descriptor for each server in Text, or for Command. They still need approval.
// Secrets are left out of the file and kept in memory for that approval.
type AddRequest struct {
	// Text is a URL, a command line, a registry name, or a pasted snippet or descriptor.
	Text    string   `json:"text,omitempty"`
	Command []string `json:"command,omitempty"`
	// The rest is optional, and needs there to be a single server.
	ID          string            `json:"id,omitempty"`
	Description string            `json:"description,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
}

// RegistryQuery looks through the registry of the settings.
type RegistryQuery struct {
	Text  string `json:"text"`
	Limit int    `json:"limit,omitempty"`
}

// RegistryResult holds untrusted text.
type RegistryResult struct {
	Servers []RegistryEntry `json:"servers"`
}

// RegistryEntry is one server of the registry.
type RegistryEntry = registry.Entry
