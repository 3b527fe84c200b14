package control

import "time"

// Calls about the messages between the gateway and one server. A new message is a LogsChanged event.
const (
	// SwitchTrace starts recording them, or stops and forgets them.
	SwitchTrace Route[TraceSwitch, None] = "servers.trace.switch"
	GetTrace    Route[string, Trace]     = "servers.trace"
)

// TraceSwitch names a server that is served.
type TraceSwitch struct {
	ID string `json:"id"`
	On bool   `json:"on"`
}

// Trace is a server's latest messages, oldest first. It is kept in memory only.
type Trace struct {
	On       bool           `json:"on"`
	Messages []TraceMessage `json:"messages"`
}

// TraceMessage is one JSON-RPC message.
type TraceMessage struct {
	Time time.Time `json:"time"`
	// Sent is set for a message to the server.
	Sent bool `json:"sent"`
	// Text is untrusted. It has secrets masked, and is cut if it is long.
	Text string `json:"text"`
}

// Stage is where a call in flight is.
type Stage string

// The stages.
const (
	AwaitsServer Stage = "starting" // the server is not ready for it yet
	AwaitsUser   Stage = "asking"
	AwaitsInput  Stage = "input" // the client has gone to fetch what the server asked for
	AwaitsReply  Stage = "running"
)

// OpenCall is a relayed request that has not been answered. Client and Tool are untrusted.
type OpenCall struct {
	Since  time.Time `json:"since"`
	Client string    `json:"client,omitempty"`
	Server string    `json:"server"`
	Method string    `json:"method"`
	Tool   string    `json:"tool,omitempty"`
	Stage  Stage     `json:"stage"`
}
