package control

import (
	"slices"
	"time"

	"mcptray/app/catalog/wildcard"
)

// Calls about the tool calls that wait for the user. A change among them is a WaitingChanged event.
const (
	// ListWaiting returns the oldest first.
	ListWaiting Route[None, []WaitingCall] = "calls.waiting"
	// AnswerCall fails if the call waits no longer.
	AnswerCall Route[CallAnswer, None] = "calls.answer"
)

// AskWrites, in ServerOptions.Ask, stands for every tool that is not marked read-only.
const AskWrites = "writes"

// AskRule is ServerOptions.Ask, made ready for matching.
type AskRule struct {
	writes bool
	named  *wildcard.List
}

// ParseAsk takes any list.
func ParseAsk(ask []string) AskRule {
	return AskRule{slices.Contains(ask, AskWrites), wildcard.Parse(ask)}
}

// Covers reports whether a call to a tool waits for the user.
func (r AskRule) Covers(tool string, readOnly bool) bool {
	return r.writes && !readOnly && !r.named.LeavesOut(tool) || r.named.Picks(tool)
}

// WaitingCall is a tool call that runs only if the user allows it. Its text is safe to show.
type WaitingCall struct {
	ID     string `json:"id"`
	Client string `json:"client"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Arguments is the whole of them, as indented JSON.
	Arguments string `json:"arguments"`
	// Expires is when it is refused for want of an answer.
	Expires time.Time `json:"expires"`
	// OnlyOnce is set if the client keeps no connection, so that AllowForConnection is no more than AllowOnce.
	OnlyOnce bool `json:"only_once,omitempty"`
}

// Decision is what the user says to a waiting call.
type Decision string

// The decisions.
const (
	AllowOnce Decision = "once"
	// AllowForConnection allows this tool, with any arguments, until the client disconnects.
	AllowForConnection Decision = "connection"
	RefuseCall         Decision = "refuse"
)

// CallAnswer decides one waiting call.
type CallAnswer struct {
	ID       string   `json:"id"`
	Decision Decision `json:"decision"`
}
