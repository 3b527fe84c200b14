package window

import (
	"cmp"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

// packageSection shows the version that runs, and offers another.
func (w *Window) packageSection(d control.Detail) ui.Object {
	pkg := d.Package
	if pkg == nil {
		return nil
	}
	update := ui.NewButton("Check for an update…", func() { w.reviewUpdate(control.UpdateChoice{ID: d.ID}) })
	if d.Newer != "" {
		update = ui.NewButton("Update to "+plain.Line(d.Newer)+"…", func() { w.reviewUpdate(control.UpdateChoice{ID: d.ID}) })
	}
	rollback := ui.NewButton("Go back to "+plain.Line(pkg.Previous)+"…", func() {
		w.reviewUpdate(control.UpdateChoice{ID: d.ID, Rollback: true})
	})
	return ui.Section("Version",
		ui.Text(plain.Line(pkg.Summary())),
		ui.When(pkg.ScriptsBlocked, ui.Hint(plain.Line(pkg.ScriptAdvice()))),
		ui.When(pkg.Kind != "bundle", ui.Flow(update, ui.When(pkg.Previous != "", rollback))),
		ui.When(pkg.Kind == "bundle", ui.Hint("To update it, replace its file. Its data stays.")))
}

func (w *Window) checkVersions() {
	work(w, "Looking for newer versions", control.Outdated, control.None{}, w.showVersions)
}

func (w *Window) showVersions(list control.VersionList) {
	var d *ui.Dialog
	rows := []ui.Object{ui.When(len(list.Servers) == 0, ui.Text("No approved server runs a pinned npm or Python package."))}
	for _, v := range list.Servers {
		news := dotted(append([]string{phrase(v.Newer != "", v.Newer+" is out")}, v.Notes()...)...)
		about := ui.Column(ui.Tight,
			ui.Text(plain.Line(v.ID+": "+v.Package+" "+v.Installed)),
			ui.Hint(plain.Line(cmp.Or(v.Error, news, "Up to date"))))
		review := ui.NewButton("Review "+v.ID+"…", func() {
			d.Close()
			w.reviewUpdate(control.UpdateChoice{ID: v.ID})
		})
		rows = append(rows, ui.Row(ui.Grow(about), ui.When(v.HasUpdate() || v.Passed != nil, review)))
	}
	d = ui.NewDialog("Versions", ui.Column(ui.Tight, rows...))
}

func (w *Window) reviewUpdate(choice control.UpdateChoice) {
	work(w, "Looking up the versions of "+choice.ID, control.GetUpdate, choice, w.showUpdate)
}

func (w *Window) showUpdate(update control.Update) {
	var d *ui.Dialog
	var buttons []ui.Object
	button := func(label string, do func()) *ui.Button {
		return w.guarded(ui.NewButton(label, func() { d.Close(); do() }).Deliberate()) // the dialog comes unannounced
	}
	title, verb := "Update "+update.ID+"?", "Update"
	lead := "These packages would change. Its data stays, and changed tools are blocked until you accept them."
	if update.Rollback {
		title, verb = "Go back to "+plain.Line(update.To)+"?", "Go back"
	}
	if len(update.Changes) == 0 {
		title, lead = "Nothing newer to take", update.ID+" stays at "+plain.Line(update.From)+"."
	}
	rows := []ui.Object{ui.Text(lead)}
	for _, change := range update.Changes {
		row := ui.Text(plain.Line(change.Name + ": " + dotted(change.Versions(), change.Script())))
		if change.NewScript {
			row = row.In(ui.Warn)
		}
		rows = append(rows, row)
	}
	if len(update.Held) > 0 {
		rows = append(rows, ui.Hint("Not looked at, since that would run their builds: "+plain.Line(strings.Join(update.Held, ", "))))
	}
	if passed := update.Passed; passed != nil {
		if rows = append(rows, ui.Hint(plain.Line(passed.Sentence())+".")); passed.Wanted == "" {
			buttons = append(buttons, button("Review "+plain.Line(passed.Version)+"…", func() {
				w.reviewUpdate(control.UpdateChoice{ID: update.ID, Latest: true})
			}))
		}
	}
	if len(update.Changes) > 0 {
		buttons = append(buttons, button(verb, func() {
			request := control.UpdateRequest{ID: update.ID, Token: update.Token}
			work(w, "Installing "+plain.Line(update.Package+" "+update.To), control.ApplyUpdate, request, w.updated)
		}).Primary())
	}
	d = ui.NewDialog(title, ui.Column(ui.Tight, rows...), buttons...)
}

func (w *Window) updated(server control.Server) {
	if w.tellOutcome(server); server.Attention == control.ReviewTools {
		w.goTo(control.ReviewScreen, server.ID)
	}
}

func (w *Window) addBundle(path string) {
	work(w, "Adding the bundle", control.AddBundle, control.BundleRequest{Path: path}, w.reviewAdded)
}
