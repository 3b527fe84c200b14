package menu

import (
	"fmt"
	"slices"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/assets"
)

// State is what was read from the gateway.
type State struct {
	control.Overview
	// Name is the application's.
	Name string
	// Reviews has those that the menu shows in full, in order.
	Reviews []control.Review
	Clients []control.ClientRow
	// Offers has the edit that would connect a client, by its id.
	Offers map[string]clients.Change
}

// Build puts what needs the user first.
func Build(state State) Menu {
	icon, summary := condition(state.Overview)
	waiting := chores(state)
	if !state.Settings.Welcomed {
		waiting = append(waiting, link("Get started…", control.WelcomeScreen, ""))
	}
	findings := "Findings"
	if state.Findings > 0 {
		findings = fmt.Sprintf("Findings (%d)", state.Findings)
	}
	paused, autostart := state.Settings.Paused, state.Settings.Autostart
	always := []Item{
		separator(),
		serversItem(state.Servers),
		keyed("findings", link(findings+"…", control.FindingsScreen, "")),
		clientsItem(state.Clients, state.Offers),
		link("Open the window", "", ""),
		separator(),
		{Kind: Check, Label: "Pause all", Checked: paused, Action: Pause{On: !paused}},
		{Label: "Open the folder", Action: OpenFolder{}},
		{Kind: Check, Label: "Start at login", Checked: autostart, Action: Autostart{On: !autostart}},
		{Label: "Quit", Action: Quit{}},
	}
	head := keyed("summary", note(state.Name+": "+summary))
	items := slices.Concat([]Item{head}, within(mostRows-1-len(always), waiting), always)
	return Menu{Icon: icon, Summary: summary, Items: fit(items)}
}

func condition(overview control.Overview) (assets.State, string) {
	var waiting, broken, connecting, ready int
	for _, s := range overview.Servers {
		switch {
		case waits(s):
			waiting++
		case isBroken(s):
			broken++
		case s.Connecting:
			connecting++
		case s.State == control.Ready:
			ready++
		}
	}
	switch {
	case len(overview.Waiting) > 0:
		return assets.Attention, count(len(overview.Waiting), "call waits for you", "calls wait for you")
	case overview.Settings.Paused:
		return assets.Paused, "all servers are paused"
	case waiting > 0:
		return assets.Attention, count(waiting, "server needs you", "servers need you")
	case broken > 0:
		return assets.Failing, count(broken, "server is failing", "servers are failing")
	case connecting > 0:
		return assets.Fine, "connecting to " + count(connecting, "server", "servers") + "…"
	case ready > 0:
		return assets.Fine, count(ready, "server is ready", "servers are ready")
	case len(overview.Servers) > 0:
		return assets.Fine, "no server is ready"
	}
	return assets.Fine, "no servers yet"
}

func waits(s control.Server) bool { return s.Attention != "" && !s.Off }

func isBroken(s control.Server) bool {
	return s.State == control.Failing || s.State == control.NeedsAuth
}

// NeedsReview reports whether the server waits for an approval.
func NeedsReview(s control.Server) bool {
	return waits(s) && s.AwaitsReview()
}
