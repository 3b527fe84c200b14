package window

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

func toolModes() []ui.Option[string] {
	return []ui.Option[string]{
		{Caption: "Every tool"},
		{Value: "all", Caption: "Every tool, with no warning past its limit"},
		{Value: "search", Caption: "A few tools that find and call the rest"},
	}
}

func (a clientActions) profileSection(p control.Profile, toolCap int) ui.Object {
	allowed := "All, now and later"
	if p.Servers != nil {
		allowed = cmp.Or(strings.Join(p.Servers, ", "), "None")
	}
	limits := each(slices.Sorted(maps.Keys(p.Tools)), func(id string) string {
		return id + ": " + plain.Short(cmp.Or(strings.Join(p.Tools[id], ", "), "none"), 80)
	})
	modes := toolModes()
	mode := modes[max(0, slices.IndexFunc(modes, func(o ui.Option[string]) bool { return o.Value == p.Mode }))]
	return ui.Section("Profile",
		ui.Column(ui.Tight,
			ui.Fact("Servers", ui.Text(allowed)),
			ui.Fact("Tools", ui.Text(phrase(p.ReadOnly, "Only those that read"))),
			ui.Fact("Limited to", ui.Text(strings.Join(limits, ", "))),
			ui.Fact("Tool list", ui.Text(mode.Caption)),
			ui.Fact("Its own limit", ui.Text(phrase(toolCap > 0, "At most "+count(toolCap, "tool"))))),
		ui.Flow(ui.NewButton("Edit profile…", func() { a.editProfile(p) })))
}

func (a clientActions) editProfile(p control.Profile) {
	tools := map[string][]string{}
	maps.Copy(tools, p.Tools)
	approved := only(a.w.overview.value.Servers, func(s control.Server) bool { return s.Approved || slices.Contains(p.Servers, s.ID) })
	servers := newSubset("All servers, now and later", p.Servers, func() []ui.Item {
		return each(approved, func(s control.Server) ui.Item {
			limit := "all tools"
			if chosen, limited := tools[s.ID]; limited {
				limit = "only " + cmp.Or(strings.Join(chosen, ", "), "no tools")
			}
			return ui.Item{Key: s.ID, Title: s.ID, Detail: capital(limit)}
		})
	})
	var d *ui.Dialog
	servers.list.OnOpen = func(id string) {
		call(a.w, control.ShowServer, id, func(detail control.Detail, err error) {
			if d.Fail(err); err == nil && !d.Closed() {
				limitTools(detail, tools, servers.render)
			}
		})
	}
	readOnly := ui.NewCheck("Read-only: just the tools that only read", p.ReadOnly, nil)
	body := ui.Column(ui.Tight, pickOne("Tool list", &p.Mode, toolModes()), ui.Row(readOnly), servers.view(150),
		ui.Hint("Click a server's name to choose among its tools."))
	d = ui.NewDialog("Profile of "+p.Client, body, ui.NewButton("Save", func() {
		saved := control.Profile{Client: p.Client, Servers: servers.picked, Tools: maps.Clone(tools), Mode: p.Mode, ReadOnly: readOnly.Checked}
		submit(a.w, d, control.SetProfile, saved, func(control.None) { a.w.strip.say("Saved the profile of " + p.Client + ".") })
	}).Primary())
}

func limitTools(server control.Detail, limits map[string][]string, done func()) {
	tools := newSubset("All tools, now and later", limits[server.ID], toolItems(server))
	var d *ui.Dialog
	d = ui.NewDialog("Tools of "+server.ID, tools.view(240), ui.NewButton("Done", func() {
		if limits[server.ID] = tools.picked; tools.picked == nil {
			delete(limits, server.ID)
		}
		d.Close()
		done()
	}).Primary())
}
