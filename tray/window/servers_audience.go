package window

import (
	"cmp"
	"path/filepath"
	"slices"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

func (a serverActions) configure(options control.ServerOptions) {
	act(a.w, control.Configure, options, nil)
}

func without(values []string, unwanted string) *[]string {
	return new(append([]string{}, only(values, func(value string) bool { return value != unwanted })...))
}

// clientsSection has a tick for each client that reaches the gateway, or is kept from this server.
func (p serverPage) clientsSection(d control.Detail, known control.ClientList) ui.Object {
	var ticks []ui.Object
	others := d.NotFor
	for _, client := range known.Clients {
		if client.State == clients.Connected || client.Sessions > 0 || slices.Contains(d.NotFor, client.ID) {
			ticks, others = append(ticks, p.clientTick(d, client.Name, profileOf(known, client.ID))), *without(others, client.ID)
		}
	}
	for _, profile := range known.Profiles {
		if !slices.ContainsFunc(known.Clients, func(client control.ClientRow) bool { return client.ID == profile.Client }) {
			ticks, others = append(ticks, p.clientTick(d, profile.Client, profile)), *without(others, profile.Client)
		}
	}
	for _, id := range others {
		ticks = append(ticks, p.clientTick(d, id, control.Profile{Client: id}))
	}
	if ticks == nil {
		return ui.Section("Clients", ui.Row(ui.Grow(ui.Text("No client is connected yet. Each one that you connect gets it.")),
			ui.NewButton("Connect one…", func() { p.w.goTo(control.ClientsScreen, "") })))
	}
	return ui.Section("Clients", ui.Flow(ticks...))
}

func profileOf(known control.ClientList, client string) control.Profile {
	if i := slices.IndexFunc(known.Profiles, func(p control.Profile) bool { return p.Client == client }); i >= 0 {
		return known.Profiles[i]
	}
	return control.Profile{Client: client}
}

func (p serverPage) clientTick(d control.Detail, name string, profile control.Profile) ui.Object {
	return ui.Toggle(name, profile.Allows(d.ID) && !slices.Contains(d.NotFor, profile.Client), func(on bool) {
		notFor := without(d.NotFor, profile.Client)
		if !on {
			*notFor = append(*notFor, profile.Client)
		} else if wider := profile; !profile.Allows(d.ID) {
			wider.Servers = switched(profile.Servers, d.ID, true)
			act(p.w, control.SetProfile, wider, nil)
		}
		p.w.servers.configure(control.ServerOptions{ID: d.ID, NotFor: notFor})
	})
}

func (p serverPage) projectsSection(d control.Detail) ui.Object {
	add := func() {
		p.w.files.pickFolder(func(folder string) {
			// The gateway knows a project by its real path.
			resolved, err := filepath.EvalSymlinks(folder)
			if p.w.strip.fail(err); err == nil {
				p.w.servers.configure(control.ServerOptions{ID: d.ID, Projects: new(append(slices.Clone(d.Projects), resolved))})
			}
		})
	}
	if len(d.Projects) == 0 {
		return ui.Section("Projects", ui.Row(ui.Grow(ui.Text("It is offered in every project.")), ui.NewButton("Only in a folder…", add)))
	}
	// Taking the last folder away would offer it everywhere, which has a button that says so.
	rows := each(d.Projects, func(folder string) ui.Object {
		return ui.Row(ui.Grow(ui.Code(underHome(folder))), ui.When(len(d.Projects) > 1, ui.NewButton("Not here", func() {
			p.w.servers.configure(control.ServerOptions{ID: d.ID, Projects: without(d.Projects, folder)})
		})))
	})
	everywhere := ui.NewButton("Offer it everywhere", func() { p.w.servers.configure(control.ServerOptions{ID: d.ID, Projects: &[]string{}}) })
	return ui.Section("Projects", ui.Text("It is offered only to clients that work in:"), ui.Card(rows...),
		ui.Flow(ui.NewButton("Add a folder…", add), everywhere))
}

func (p serverPage) optionsSection(d control.Detail) ui.Object {
	sharing := ui.NewChoice("Sharing", cmp.Or(d.Sharing, "client"), func(sharing string) {
		p.w.servers.configure(control.ServerOptions{ID: d.ID, Sharing: sharing})
	},
		ui.Option[string]{Value: "client", Caption: "One instance for each client"},
		ui.Option[string]{Value: "project", Caption: "One instance for each project"},
		ui.Option[string]{Value: "shared", Caption: "One instance for all clients"})
	follow := ui.Toggle("Accept tool changes without asking", d.FollowTools, func(on bool) {
		p.w.servers.configure(control.ServerOptions{ID: d.ID, FollowTools: &on})
	})
	return sections(
		ui.Section("Sharing", ui.Row(sharing), ui.Hint(cmp.Or(d.SharingReason, "No client sees what another does with it."))),
		ui.Section("Tool changes", ui.Explained(follow, "Otherwise a new or changed tool is blocked until you accept it.")))
}
