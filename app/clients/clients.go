// Package clients edits the settings of other programs that speak MCP, and reads the servers that they already have.
//
// Make a Manager with New. Add and Remove handle the merged entry, which leads to every server. Importable reads
// a client's own entries along with the rules that limit them, Replace turns each into a bridge to that one server,
// and RestoreOriginals undoes that. Each edit has a Plan form, which writes nothing.
//
// The only lock is the file clients.lock in the home, which an edit holds from its first read to its last write.
package clients

import "context"

// State says how a client stands with the gateway.
type State string

// The states of a client.
const (
	Absent    State = "absent"    // not installed
	Available State = "available" // installed, without our entry
	Connected State = "connected"
	Stale     State = "stale"   // our entry runs something other than this program and home
	Dropped   State = "dropped" // our entry was added, and something else took it out
	Blocked   State = "blocked" // our entry is there, and a list in the client's settings keeps it from loading
	Broken    State = "broken"  // its file cannot be read
)

// Status describes one client.
type Status struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Path      string `json:"path,omitempty"`
	Installed bool   `json:"installed"`
	State     State  `json:"state"`
	Reason    string `json:"reason,omitempty"`
	// Servers counts the client's own servers, which could be imported.
	Servers int `json:"servers"`
	// Keys names them.
	Keys []string `json:"keys,omitempty"`
	// LeftAlone counts those of them that have a field which mcptray cannot carry over.
	LeftAlone int `json:"left_alone,omitempty"`
	// InPlace lists the entries that were replaced by bridges.
	InPlace []InPlace `json:"in_place,omitempty"`
	// Removed names the entries that release 0.1.0 took out, and that could be put in place.
	Removed []string `json:"removed,omitempty"`
	// ToolCap is the most tools that the client takes, or 0 if it has no known limit.
	ToolCap int `json:"tool_cap,omitempty"`
	// Verified is set if the real client is tested with our entry.
	Verified bool `json:"verified"`
}

// Connectable reports whether the client is on this machine.
func (s Status) Connectable() bool { return s.Installed && s.State != Absent }

// HasEntry reports whether the client's merged entry is as it should be.
func (s Status) HasEntry() bool { return s.State == Connected || s.State == Blocked }

// Change is an edit to a client's file, planned or made.
type Change struct {
	Client string `json:"client"`
	Path   string `json:"path"`
	// Diff is empty when there is nothing to do. It holds no secret.
	Diff string `json:"diff,omitempty"`
	// Note says what is left for the user to do, such as restarting the client.
	Note string `json:"note,omitempty"`
	// CanRestore says that the client has been left with entries which Manager.RestoreOriginals would undo.
	CanRestore bool `json:"can_restore,omitempty"`
	// Backup is the copy of the file from before an edit that was made.
	Backup string `json:"backup,omitempty"`
}

// Secrets is one namespace of the keyring. Its errors are those of package auth.
type Secrets interface {
	Get(ctx context.Context, server, name string) (string, error)
	Set(ctx context.Context, server, name, value string) error
	Delete(ctx context.Context, server, name string) error
}
