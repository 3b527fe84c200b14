package review

import (
	"fmt"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// Surroundings is what bears on a review, and is no part of the draft.
type Surroundings struct {
	// Clients names the connected clients that would be offered the server.
	Clients []string
	// Projects is empty if it would be offered everywhere.
	Projects []string
	// NoProgram says why its program cannot be started. NoKeyring is set if its secrets have nowhere to go.
	NoProgram error
	NoKeyring bool
}

// Place adds who would get the server, and what would keep it from starting.
func Place(shown control.Review, around Surroundings) control.Review {
	shown.Audience = "Each client that you connect; there is none yet"
	if len(around.Clients) > 0 {
		shown.Audience = plain.Line(listed(around.Clients)) + ", and clients that you connect later"
	}
	if len(around.Projects) > 0 {
		shown.Audience += "; only in " + plain.Line(listed(around.Projects))
	}
	if around.NoProgram != nil {
		cause, advice, _ := strings.Cut(around.NoProgram.Error(), "; ")
		warn(&shown, control.Caution{
			Text: "It cannot start yet: " + cause + ".", Remedy: sentence(advice), Button: control.CheckAgain,
		})
	}
	if around.NoKeyring {
		warn(&shown, control.Caution{
			Text: "No keyring is running, so its secrets cannot be stored, and approving will fail.",
			Remedy: "Start one, such as GNOME Keyring or KeePassXC. " +
				"Or write ${env:NAME} for each secret, to take it from your environment.",
			Button: control.CheckAgain,
		})
	}
	return shown
}

// listed joins names, and counts those past the first few.
func listed(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed-1], ", "), len(names)-mostNamed+1)
	}
	return strings.Join(names, ", ")
}

// sentence gives one of our own clauses a capital and a full stop.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}
