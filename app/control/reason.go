package control

import (
	"cmp"
	"fmt"
	"strings"

	"mcptray/auth/advice"
)

// Cause says why a server is in its state.
type Cause string

// The causes.
const (
	FileGone        Cause = "file-gone"
	FileUnusable    Cause = "file-unusable" // see Detail
	UserRejected    Cause = "rejected"
	UserRevoked     Cause = "revoked"
	DisabledInFile  Cause = "disabled-in-file"
	LaunchChanged   Cause = "launch-changed"
	ChangeRejected  Cause = "change-rejected"
	SwitchedOff     Cause = "switched-off"
	AllPaused       Cause = "paused"
	FirstConnection Cause = "first-connection" // Detail may say what it is busy with, here and for the next two
	Starting        Cause = "starting"
	SlowToStart     Cause = "slow-to-start" // Count is in seconds
	StartCancelled  Cause = "start-cancelled"
	ValuesMissing   Cause = "values-missing" // see Names
	ValuesRefused   Cause = "values-refused" // Detail says by whom
	VariableMissing Cause = "variable-missing"
	KeyNeeded       Cause = "key-needed"
	SignInNeeded    Cause = "sign-in-needed"
	KeyringAway     Cause = "keyring-away"
	ServerFailed    Cause = "failed"
	Unhealthy       Cause = "unhealthy"
	ChangesHeld     Cause = "changes-held"  // see Count; Detail names them if they are not all tools
	ToolsDropped    Cause = "tools-dropped" // see Count
)

// Reason is a cause with its data, for each interface to word in its own way. Names and Detail are untrusted text.
type Reason struct {
	Cause  Cause    `json:"cause"`
	Names  []string `json:"names,omitempty"`
	Count  int      `json:"count,omitempty"`
	Detail string   `json:"detail,omitempty"`
	// WindowDetail stands in for a Detail that names a command.
	WindowDetail string `json:"window_detail,omitempty"`
}

// Because is the reason for which an error is the detail.
func Because(cause Cause, err error) Reason {
	reason := Reason{Cause: cause, Detail: err.Error()}
	if inWindow := advice.InWindow(err); inWindow != reason.Detail {
		reason.WindowDetail = inWindow
	}
	return reason
}

// Sentence says what is the matter, and names no command. It is for an interface that has buttons.
func (r Reason) Sentence() string {
	if r.Cause == ChangesHeld { // the buttons say "blocked", and the command line has always said "held"
		return "it changed what it tells models, which is blocked until you accept it"
	}
	r.Detail = cmp.Or(r.WindowDetail, r.Detail)
	sentence, _ := r.words("")
	return sentence
}

// Advice says what to do about the server with this id at a terminal, or is empty.
func (r Reason) Advice(id string) string {
	_, advice := r.words(id)
	return advice
}

// Text is the sentence and the advice together.
func (r Reason) Text(id string) string {
	sentence, advice := r.words(id)
	return strings.TrimSuffix(sentence+"; "+advice, "; ")
}

func (r Reason) words(id string) (sentence, advice string) {
	names := strings.Join(r.Names, ", ")
	command := func(verb string) string { return "`mcptray " + verb + " " + id + "`" }
	busyWith := strings.TrimSuffix(": "+r.Detail, ": ")
	switch r.Cause {
	case FileGone:
		return "its file is gone", "put it back, or run " + command("revoke")
	case UserRejected:
		return "you rejected it", command("approve") + " undoes that"
	case UserRevoked:
		return "you revoked its approval", command("approve") + " gives it again"
	case DisabledInFile:
		return "its file marks it as disabled", ""
	case LaunchChanged:
		return "how it starts differs from what you approved", "review it with " + command("approve")
	case ChangeRejected:
		return "you rejected the change to how it starts; undo it in the file, or approve it", ""
	case SwitchedOff:
		return "it is switched off", "run " + command("enable")
	case AllPaused:
		return "all servers are paused", "run `mcptray resume`"
	case FirstConnection:
		return "approved, and starting for the first time" + busyWith, ""
	case Starting:
		return "it is starting" + busyWith, ""
	case SlowToStart:
		return fmt.Sprintf("it is slow to start, with no answer after %d s%s", r.Count, busyWith),
			command("logs") + " shows its output, and " + command("cancel") + " gives up"
	case StartCancelled:
		return "its start was cancelled", "run " + command("restart") + " to try again"
	case ValuesMissing:
		return "it needs " + names, "run `mcptray secret set " + id + " " + r.Names[0] + "`"
	case ValuesRefused:
		return "the " + r.Detail + " refused " + names, "run `mcptray secret set " + id + " " + r.Names[0] + "`"
	case VariableMissing:
		return r.Detail, "set it for your client or in your login shell, then run " + command("restart")
	case KeyNeeded:
		return "the server wants a key; add the header with that key to its file", ""
	case SignInNeeded:
		return "it needs a sign-in", "run " + command("login")
	case Unhealthy:
		return "its health check fails: " + r.Detail, ""
	case ChangesHeld:
		if r.Count == 1 {
			return "a new or changed " + cmp.Or(r.Detail, "tool") + " is held", "review it with " + command("approve")
		}
		return fmt.Sprintf("%d new or changed %ss are held", r.Count, cmp.Or(r.Detail, "tool")), "review them with " + command("approve")
	case ToolsDropped:
		return fmt.Sprintf("%d of its tools had to be dropped, as clients would refuse their definitions", r.Count), command("show") + " says why"
	default:
		return r.Detail, ""
	}
}
