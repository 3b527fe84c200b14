package menu

import (
	"fmt"
	"strings"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

func clientsItem(known []control.ClientRow, changes map[string]clients.Change) Item {
	var offers, others []Item
	for _, client := range known {
		if change, ok := changes[client.ID]; ok {
			offers = append(offers, offerItem(client, change))
		} else if client.State != clients.Absent {
			label := plain.Line(client.Name) + ": " + strings.Replace(string(client.State), string(clients.Available), "not connected", 1)
			others = append(others, keyed("client "+client.ID, link(label, control.ClientsScreen, client.ID)))
		}
	}
	label := "Clients"
	if len(offers) > 0 {
		label = fmt.Sprintf("Clients (%d to connect)", len(offers))
	}
	rows := append([]Item{link("Import or manage…", control.ClientsScreen, ""), separator()}, append(offers, others...)...)
	if len(offers)+len(others) == 0 {
		rows = append(rows, note("No MCP client was found"))
	}
	return Item{Label: label, Key: "clients", Children: rows}
}

func offerItem(client control.ClientRow, change clients.Change) Item {
	name := plain.Line(client.Name)
	var edit []string
	inHunk := false
	for line := range strings.Lines(change.Diff) {
		if inHunk = inHunk || strings.HasPrefix(line, "@@"); inHunk && (line[0] == '+' || line[0] == '-') {
			edit = append(edit, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  "))
		}
	}
	rows, fits := sections([]string{"File: " + change.Path}, edit)
	if fits && len(rows)+2 > mostRows { // the two answers stay in view
		rows = []Item{{Label: "The change to its settings", Children: rows[:len(rows)-1]}, separator()}
	}
	if fits {
		rows = append(rows, Item{Label: "Connect", Action: Connect{Client: client.ID, Name: name, Diff: change.Diff}})
	} else {
		rows = []Item{link("Open in the window…", control.ClientsScreen, client.ID)}
	}
	return Item{
		Label: "Connect " + name, Key: "offer " + client.ID + " " + change.Diff,
		Children: append(rows, Item{Label: "Don't ask again", Action: Dismiss{client.ID}}),
	}
}
