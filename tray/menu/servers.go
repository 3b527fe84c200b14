package menu

import (
	"fmt"
	"slices"

	"mcptray/app/control"
)

func serversItem(servers []control.Server) Item {
	rows := slices.Concat([]Item{link("Add or manage…", control.ServersScreen, "")}, confineItems(servers), []Item{separator()})
	if len(servers) == 0 {
		rows = append(rows, note("Drop a server's README into ~/.mcp"))
	}
	return Item{Label: "Servers", Children: append(rows, pages(servers, mostRows-len(rows))...)}
}

// pages lists servers, or else as few ranges of them as have room, each with a submenu.
func pages(servers []control.Server, room int) (rows []Item) {
	if len(servers) <= room {
		return serverRows(servers)
	}
	size := mostRows
	for size*room < len(servers) {
		size *= mostRows
	}
	for page := range slices.Chunk(servers, size) {
		span := shortID(page[0].ID, nameLimit)
		if len(page) > 1 {
			span += " – " + shortID(page[len(page)-1].ID, nameLimit)
		}
		rows = append(rows, Item{Label: span, Key: fmt.Sprint("page ", len(rows)), Children: pages(page, mostRows)})
	}
	return rows
}

func serverRows(servers []control.Server) []Item {
	rows := make([]Item, len(servers))
	for i, s := range servers {
		label := title(s) + ": " + standing(s)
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
	case s.State == control.Pending:
		return "new"
	case s.State == control.Unreadable:
		return "its file cannot be used"
	case s.State == control.Ready && s.Held > 0:
		return fmt.Sprintf("ready, %s, %d blocked", count(s.Tools, "tool", "tools"), s.Held)
	case s.State == control.Ready && s.Newer != "":
		return "ready, update available"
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
