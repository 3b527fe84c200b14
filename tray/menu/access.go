package menu

import (
	"fmt"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/sandbox"
)

const (
	// maxDenials is how many of a server's latest denials the menu shows. Each has its text, Allow and a separator.
	maxDenials     = 2
	mostDenialRows = (mostRows-2)/maxDenials - 2
)

// The actions on a server's access.
type (
	Allow struct {
		ID     string
		Denial sandbox.Denial
	}
	LeaveRefused struct{ ID string }
	Confine      struct{ ID string }
)

// AccessAction is one of those.
type AccessAction interface {
	Action
	Request() control.AccessChange
}

func (Allow) action()        {}
func (LeaveRefused) action() {}
func (Confine) action()      {}

func (a Allow) Request() control.AccessChange {
	return control.AccessChange{ID: a.ID, Change: a.Denial.Change()}
}

func (a LeaveRefused) Request() control.AccessChange {
	return control.AccessChange{ID: a.ID, Dismiss: true}
}

func (a Confine) Request() control.AccessChange {
	return control.AccessChange{ID: a.ID, Change: sandbox.Change{Confined: new(true)}}
}

// denialsItem is keyed by what it shows, so a new denial cannot take the place of the one under the pointer.
func denialsItem(s control.Server) Item {
	latest := s.Denials[max(len(s.Denials)-maxDenials, 0):]
	var rows []Item
	for _, denial := range latest {
		text := textRows(strings.TrimSpace("Refused: " + denial.String() + ". " + denial.Terms()))
		if len(text) > mostDenialRows {
			continue // only the window can show all that would be granted
		}
		rows = append(rows, text...)
		if denial.Grant != "" {
			label := "Allow " + plain.Short(denial.Offer(), rowWidth-len("Allow "))
			rows = append(rows, Item{Label: label, Action: Allow{s.ID, denial}, Key: "allow " + denial.String()})
		}
		rows = append(rows, separator())
	}
	return Item{Label: title(s) + " was refused access", Key: fmt.Sprint("denials ", s.ID, latest), Children: append(rows,
		Item{Label: "Leave it refused", Action: LeaveRefused{s.ID}},
		link("Open in the window…", control.ServersScreen, s.ID),
	)}
}

func denialItems(servers []control.Server) []Item {
	var items []Item
	for _, s := range servers {
		if len(s.Denials) > 0 && !s.Off {
			items = append(items, denialsItem(s))
		}
	}
	return items
}

// confineItems offers the sandbox to the servers that kept their earlier access.
func confineItems(servers []control.Server) []Item {
	var rows []Item
	for _, s := range servers {
		if s.Sandbox == control.Confinable && len(rows) < mostRows {
			rows = append(rows, Item{Label: title(s), Action: Confine{s.ID}})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return []Item{{Label: "Confine a server that has full access", Children: rows}}
}
