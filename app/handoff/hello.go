// Package handoff is what the bridge and the gateway say to each other. On Linux the bridge
// also lends its stdin and stdout to the gateway, in a way that survives the gateway's death.
package handoff

import (
	"encoding/json"

	"mcptray/app/transport/wire"
)

const helloMethod = "mcptray/bridge"

// Declined is the notification by which the gateway asks a bridge to copy, since it
// could not take the descriptors.
const Declined = "mcptray/declined"

// Hello is the first message of a bridge.
type Hello struct {
	Client    string `json:"client,omitempty"`
	Server    string `json:"server,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Lends says that descriptors come with the message.
	Lends bool `json:"lends,omitempty"`
	// Resumes says that the client has been served by an earlier gateway.
	Resumes bool `json:"resumes,omitempty"`
	// State holds the client's earlier messages that are still in effect.
	State []json.RawMessage `json:"state,omitempty"`
}

// Line returns the hello as it is sent.
func (h Hello) Line() []byte {
	return append(wire.NewNotification(helloMethod, wire.Fields(wire.Marshal(h))).JSON(), '\n')
}

// ParseHello reports false for any other message.
func ParseHello(m *wire.Message) (h Hello, ok bool) {
	ok = m.Fault == nil && m.Method == helloMethod && json.Unmarshal(m.Body.JSON(), &h) == nil
	return h, ok
}

// Lasting reports whether a client's message has an effect that a new gateway must be told of.
func Lasting(m *wire.Message) bool {
	switch m.Method {
	case "initialize", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "subscriptions/listen":
		return m.Fault == nil && m.Kind == wire.Request
	}
	return false
}

// Remains is what a gateway left unfinished on lent descriptors.
type Remains struct {
	// Unanswered holds the ids of requests that it had taken up.
	Unanswered [][]byte
	// Unread is input that it had taken from stdin and not acted on.
	Unread []byte
	// Undelivered is whole lines of output, the first of which may have begun to go out.
	Undelivered []byte
}
