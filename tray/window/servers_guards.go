package window

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// askSection picks the tools whose calls wait for the user.
func (w *Window) askSection(d control.Detail) ui.Object {
	writes, named := slices.Contains(d.Ask, control.AskWrites), *without(d.Ask, control.AskWrites)
	options := func(writes bool, named []string) control.ServerOptions {
		ask := append([]string{}, named...)
		if writes {
			ask = append(ask, control.AskWrites)
		}
		return control.ServerOptions{ID: d.ID, Ask: &ask}
	}
	toggle := ui.Toggle("Before any tool that may change something", writes, func(on bool) { w.configure(options(on, named)) })
	choose := ui.NewButton("Choose tools…", func() {
		tools := newSubset("Every tool, now and later", named, toolItems(d))
		var dialog *ui.Dialog
		dialog = ui.NewDialog("Ask me before these tools", tools.view(), ui.NewButton("Save", func() {
			submit(w, dialog, control.Configure, options(writes, tools.entries()), nil)
		}).Primary())
	})
	return ui.Section("Ask me first",
		ui.Explained(toggle, "That is each one that does not say that it only reads."),
		ui.Row(ui.Grow(ui.Text("Before chosen tools: "+cmp.Or(strings.Join(named, ", "), "none"))), choose))
}
