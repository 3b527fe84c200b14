package window

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// askSection picks the tools whose calls wait for the user.
func (p serverPage) askSection(d control.Detail) ui.Object {
	writes, named := slices.Contains(d.Ask, control.AskWrites), *without(d.Ask, control.AskWrites)
	toggle := ui.Toggle("Before any tool that may change something", writes, func(on bool) {
		ask := slices.Clone(named)
		if on {
			ask = append(ask, control.AskWrites)
		} else if !slices.ContainsFunc(ask, picks) { // exceptions alone would stand for every other tool
			ask = []string{}
		}
		p.w.servers.configure(control.ServerOptions{ID: d.ID, Ask: &ask})
	})
	choose := ui.NewButton("Choose tools…", func() {
		tools := newSubset("Every tool, now and later", append([]string{}, d.Ask...), toolItems(d))
		var dialog *ui.Dialog
		dialog = ui.NewDialog("Ask me before these tools", tools.view(240), ui.NewButton("Save", func() {
			ask := *without(tools.entries(), control.AskWrites)
			if writes {
				ask = append(ask, control.AskWrites)
			}
			submit(p.w, dialog, control.Configure, control.ServerOptions{ID: d.ID, Ask: &ask}, nil)
		}).Primary())
	})
	return ui.Section("Ask me first",
		ui.Explained(toggle, "That is each one that does not say that it only reads."),
		ui.Row(ui.Grow(ui.Text("Before chosen tools: "+cmp.Or(strings.Join(named, ", "), "none"))), choose))
}
