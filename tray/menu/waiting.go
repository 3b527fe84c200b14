package menu

import (
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// Answer allows or refuses a call that waits.
type Answer control.CallAnswer

func (Answer) action() {}

// waitingItem is keyed by the call, so that a click can never answer another. It allows only what it shows whole.
func waitingItem(call control.WaitingCall) Item {
	answer := func(label string, decision control.Decision) Item {
		return Item{Label: label, Action: Answer{ID: call.ID, Decision: decision}}
	}
	allow := []Item{answer("Allow once", control.AllowOnce)}
	if !call.OnlyOnce {
		allow = append(allow, answer("Allow for this connection", control.AllowForConnection))
	}
	others := []Item{answer("Refuse", control.RefuseCall), link("Open in the window…", control.ActivityScreen, "")}
	rows, fits := layOut([]line{
		{text: "Client: " + call.Client}, {text: "Tool: " + call.Tool + " of " + call.Server},
		{text: "Arguments: " + onOneLine(call.Arguments)},
	}, mostRows-1-len(allow)-len(others))
	if !fits {
		rows, allow = []Item{note(tooLong)}, nil
	}
	return Item{
		Label: "Allow " + plain.Short(call.Tool, nameLimit) + " of " + shortID(call.Server, nameLimit) + "?", Key: "call " + call.ID,
		Children: slices.Concat(rows, []Item{separator()}, allow, others),
	}
}

// onOneLine undoes the indenting of JSON, in which no string spans lines.
func onOneLine(indented string) string {
	var parts []string
	for part := range strings.Lines(indented) {
		parts = append(parts, strings.Trim(part, " \n"))
	}
	return strings.Join(parts, " ")
}
