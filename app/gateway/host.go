// Package gateway is what MCP clients see: one router behind the socket, the bridge and HTTP.
// It decides no policy. Its Host tells it what may be served, and hears what happened.
package gateway

import (
	"context"
	"encoding/json"
	"time"

	"mcptray/app/transport/upstream"
)

// Sharing says which clients use one instance of a server.
type Sharing string

// The ways to share a server.
const (
	Shared     Sharing = "shared"
	PerProject Sharing = "project"
	PerClient  Sharing = "client"
)

// Backend is an approved server. It is not changed once handed to the gateway.
type Backend struct {
	ID, Name, Description string
	// Generation changes when running instances must stop, as after a new launch or secret.
	Generation uint64
	// Resolve is called at each start. The workspace is empty for a shared instance.
	Resolve func(ctx context.Context, workspace string) (upstream.Target, error)
	Sharing Sharing
	// Catalogue is what clients are shown. It is nil before the first connection.
	Catalogue *Catalogue
	// Withheld maps a tool that is neither listed nor callable to the reason.
	Withheld map[string]string
	// Unavailable, if set, is the error that every call gets. Lists still show the catalogue.
	Unavailable string
}

// Catalogue is all that a server lists, under its own names, without its pattern:// resources.
type Catalogue struct {
	Protocol     string          `json:"protocol"`
	ServerInfo   json.RawMessage `json:"server_info,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Tools        []Item          `json:"tools,omitempty"`
	Prompts      []Item          `json:"prompts,omitempty"`
	Resources    []Item          `json:"resources,omitempty"`
	Templates    []Item          `json:"templates,omitempty"`
	// Eras spares later starts the probe for the server's revisions.
	Eras upstream.Eras `json:"eras,omitzero"`
	// Unanswered is the lists that timed out, which no later call is made to wait for.
	Unanswered kindSet `json:"unanswered,omitempty"`
	// Publishes says that the server lists pattern:// resources.
	Publishes bool `json:"publishes,omitempty"`
	// Dropped says which entries were unusable, and why.
	Dropped []string `json:"dropped,omitempty"`
}

// Item is one entry of a list, as the server sent it.
type Item struct {
	// Key is the name, URI or URI template.
	Key  string          `json:"key"`
	JSON json.RawMessage `json:"json"`
}

// Status is the condition of a backend's instances.
type Status struct {
	Running int
	// Err is why the latest start failed or the latest instance died. It is nil after a good start.
	// It wraps the errors of Resolve and of the target's HTTP client.
	Err error
	// Failures counts failed starts and crashes in a row.
	Failures int
}

// Outcome is how a call ended.
type Outcome string

// The outcomes of a call.
const (
	OK        Outcome = "ok"
	ToolError Outcome = "tool-error"
	Failed    Outcome = "error"
	Refused   Outcome = "refused"
	Cancelled Outcome = "cancelled"
)

// Call is a finished request. It holds no part of the gateway's buffers.
type Call struct {
	Client, Server, Method string
	// Name is the tool or prompt under the server's own name.
	Name     string
	Start    time.Time
	Duration time.Duration
	Outcome  Outcome
	// Error is the start of the error's text, with the call's argument values taken out.
	Error string
	// Meta is the result's _meta, if it mentions a fingerprint.
	Meta json.RawMessage
}

// ToolMode says whether a client gets every tool or a few that find the rest.
type ToolMode string

// The tool modes. The zero value is search only past the client's cap.
const (
	AllTools    ToolMode = "all"
	SearchTools ToolMode = "search"
)

// Profile is what one client may use.
type Profile struct {
	// Servers lists the allowed servers. Nil allows all.
	Servers []string
	// Tools lists the allowed tools of a server. A server with no entry allows all.
	Tools map[string][]string
	Mode  ToolMode
	// ToolCap is how many tools the client can take, or 0.
	ToolCap int
}

// Scope is the servers that a request may learn of. Nil is all of them.
type Scope []string

// Builtin is one of the gateway's own tools.
type Builtin struct {
	Name       string
	Definition json.RawMessage
	// Call returns the text of the result.
	Call func(ctx context.Context, scope Scope, arguments json.RawMessage) (string, error)
}

// Published is one pattern:// resource that a server served.
type Published struct {
	URI string
	// Label is what the server's list says of it.
	Label string
	Text  []byte
}

// Findings is the pattern:// cache.
type Findings interface {
	// List returns one page of MCP resource objects, and the next cursor or "".
	List(ctx context.Context, scope Scope, cursor string) (resources []json.RawMessage, next string, err error)
	// Read returns a finding as JSON, or nil if the scope has none at that URI.
	Read(ctx context.Context, scope Scope, uri string) ([]byte, error)
	// Canonical returns the one spelling of a URI, or why it is malformed.
	Canonical(uri string) (string, error)
	// Collect takes what a server publishes.
	Collect(server string, resources []Published)
}

// Host is the application around the gateway. The gateway holds none of its own
// locks while it calls these, so they may call back into it.
type Host interface {
	// Listed reports a server's lists after each start and each list change. No call reaches
	// that instance until it returns, by when the host has set the backend's new catalogue.
	Listed(server string, generation uint64, live Catalogue)
	StatusChanged(server string, generation uint64, status Status)
	// Isolate asks that the server be shared less from now on. The gateway
	// has already acted on it, so the generation need not change.
	Isolate(server string, sharing Sharing, reason string)
	// Called is on the path of every call, and does not block.
	Called(call Call)
	// Logged reports a masked line of a server's stderr, or a remark about the server.
	Logged(server, line string)
	// Profile returns the profile of a client, whose id is empty if it gave none.
	Profile(client string) Profile
}
