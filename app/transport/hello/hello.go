// Package hello is the first message on a bridge's connection to the gateway. It says who the client is, where it
// runs, and what an earlier gateway knew of it. The bridge sends [Hello.Line], and the gateway tries [Parse] on the
// first message of each connection.
package hello

import (
	"encoding/json"

	"mcptray/app/transport/wire"
)

const method = "mcptray/bridge"

// WorkspaceVariable is how a replaced entry hands the bridge what its client makes of ${workspaceFolder}.
// The bridge's own folder does not tell, as the entry may name another.
const WorkspaceVariable = "MCPTRAY_WORKSPACE"

// Hello describes a bridge's client.
type Hello struct {
	Client string `json:"client,omitempty"`
	Server string `json:"server,omitempty"`
	// Folder is the bridge's working folder. Bridges of 0.1.0 know it by the other name.
	Folder string `json:"workspace,omitempty"`
	// Env is the bridge's whole environment, as NAME=VALUE. It may hold secrets, so it is never logged or stored.
	Env []string `json:"env,omitempty"`
	// Resumes says that the client has been served by an earlier gateway.
	Resumes bool `json:"resumes,omitempty"`
	// State holds the client's earlier messages that are still in effect.
	State []json.RawMessage `json:"state,omitempty"`
}

// Line returns the hello as it is sent.
func (h Hello) Line() []byte {
	return append(wire.NewNotification(method, wire.Fields(wire.Marshal(h))).JSON(), '\n')
}

// Parse reports false for any other message.
func Parse(m *wire.Message) (h Hello, ok bool) {
	ok = m.Fault == nil && m.Method == method && json.Unmarshal(m.Body.JSON(), &h) == nil
	return h, ok
}

// Lasting reports whether a client's message has an effect that a new gateway must be told of.
func Lasting(m *wire.Message) bool {
	switch m.Method {
	case wire.Initialize, wire.SetLogLevel, wire.Subscribe, wire.Unsubscribe, wire.Listen:
		return m.Fault == nil && m.Kind == wire.Request
	}
	return false
}

// Refusal returns the line to answer a hello with before hanging up, or nil if the bridge can be served as it is.
//
// A Linux bridge of 0.1.0 stays open across an upgrade, and offers its stdin and stdout in place of its client's
// messages. Once that is declined, it connects again and copies them.
func Refusal(m *wire.Message) []byte {
	if m.Method != method || !m.Body.Is("lends") {
		return nil
	}
	return append(wire.NewNotification("mcptray/declined", nil).JSON(), '\n')
}
