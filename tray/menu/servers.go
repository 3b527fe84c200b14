package menu

import (
	"fmt"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// pageSize is the most servers in one submenu.
const pageSize = 25

func serversItem(servers []control.Server) Item {
	rows := []Item{link("Add or manage…", control.ServersScreen, ""), separator()}
	switch {
	case len(servers) == 0:
		rows = append(rows, note("Drop a server's README into ~/.mcp"))
	case len(servers) <= pageSize:
		rows = append(rows, serverRows(servers)...)
	default:
		for page := range slices.Chunk(servers, pageSize) {
			span := plain.Short(page[0].ID, nameLimit)
			if len(page) > 1 {
				span += " – " + plain.Short(page[len(page)-1].ID, nameLimit)
			}
			rows = append(rows, Item{Label: span, Key: fmt.Sprint("page ", len(rows)), Children: serverRows(page)})
		}
	}
	return Item{Label: "Servers", Children: rows}
}

func serverRows(servers []control.Server) []Item {
	rows := make([]Item, len(servers))
	for i, s := range servers {
		label := plain.Short(s.ID, idLimit) + ": " + standing(s)
		switch {
		case s.Approved && s.State != control.Unreadable:
			rows[i] = Item{Kind: Check, Label: label, Checked: !s.Off, Action: Switch{ID: s.ID, On: s.Off}}
		case s.State == control.Unreadable:
			rows[i] = link(label, control.ServersScreen, s.ID)
		default:
			rows[i] = link(label, control.ReviewScreen, s.ID)
		}
		rows[i].Key = "server " + s.ID
	}
	return rows
}

func standing(s control.Server) string {
	switch {
	case s.Connecting:
		return "connecting…"
	case s.State == control.Unreadable:
		return "unreadable, " + plain.Short(s.Reason, rowWidth)
	case s.State == control.Ready && s.Held > 0:
		return fmt.Sprintf("ready, %s, %d held", count(s.Tools, "tool", "tools"), s.Held)
	case s.State == control.Ready:
		return "ready, " + count(s.Tools, "tool", "tools")
	case s.State == control.Disabled && s.Off:
		return "off"
	case s.State == control.Disabled:
		return "paused"
	case s.Attention == control.SignIn:
		return "needs a sign-in"
	case s.Attention == control.SupplyValue:
		return "needs a value"
	case s.Attention == control.Unlock:
		return "needs the keyring"
	case s.State == control.NeedsAuth:
		return "needs a credential"
	}
	return string(s.State)
}

func valueItem(s control.Server) Item {
	label := "Enter " + plain.Short(strings.Join(s.Needs, ", "), nameLimit) + " for " + title(s) + "…"
	return keyed("value "+s.ID, link(label, control.ServersScreen, s.ID))
}

func failureItem(s control.Server) Item {
	rows := []Item{
		{Label: "Try again", Action: Restart{s.ID}},
		link("Open in the window…", control.ServersScreen, s.ID),
		separator(),
	}
	for _, row := range wrap("Reason: " + plain.Short(s.Reason, 5*rowWidth)) {
		rows = append(rows, Item{Label: row})
	}
	return Item{Label: title(s) + ": " + standing(s), Key: "failure " + s.ID, Children: rows}
}
