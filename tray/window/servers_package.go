package window

import (
	"cmp"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

// packageSection shows the version that runs, and offers another.
func (p serverPage) packageSection(d control.Detail) ui.Object {
	pkg := d.Package
	if pkg == nil {
		return nil
	}
	update := ui.NewButton("Check for an update…", func() { p.w.versions.reviewUpdate(control.UpdateChoice{ID: d.ID}) })
	if d.Newer != "" {
		update = ui.NewButton("Update to "+plain.Line(d.Newer)+"…", func() { p.w.versions.reviewUpdate(control.UpdateChoice{ID: d.ID}) })
	}
	rollback := ui.NewButton("Go back to "+plain.Line(pkg.Previous)+"…", func() {
		p.w.versions.reviewUpdate(control.UpdateChoice{ID: d.ID, Rollback: true})
	})
	return ui.Section("Version",
		ui.Text(plain.Line(pkg.Summary())),
		ui.When(pkg.ScriptsBlocked, ui.Hint(plain.Line(pkg.ScriptAdvice()))),
		ui.When(pkg.Kind != "bundle", ui.Flow(update, ui.When(pkg.Previous != "", rollback))),
		ui.When(pkg.Kind == "bundle", ui.Hint("To update it, replace its file. Its data stays.")))
}

// versions looks for newer versions of servers' packages, and reviews an update.
type versions struct{ w *Window }

func (v versions) checkVersions() {
	work(v.w, "Looking for newer versions", control.Outdated, control.None{}, v.showVersions)
}

func (v versions) showVersions(list control.VersionList) {
	var d *ui.Dialog
	rows := []ui.Object{ui.When(len(list.Servers) == 0, ui.Text("No approved server runs a pinned npm or Python package."))}
	for _, server := range list.Servers {
		news := dotted(append([]string{phrase(server.Newer != "", server.Newer+" is out")}, server.Notes()...)...)
		about := ui.Column(ui.Tight,
			ui.Text(plain.Line(server.ID+": "+server.Package+" "+server.Installed)),
			ui.Hint(plain.Line(cmp.Or(server.Error, news, "Up to date"))))
		review := ui.NewButton("Review "+server.ID+"…", func() {
			d.Close()
			v.reviewUpdate(control.UpdateChoice{ID: server.ID})
		})
		rows = append(rows, ui.Row(ui.Grow(about), ui.When(server.HasUpdate() || server.Passed != nil, review)))
	}
	d = ui.NewDialog("Versions", ui.Column(ui.Tight, rows...))
}

func (v versions) reviewUpdate(choice control.UpdateChoice) {
	work(v.w, "Looking up the versions of "+choice.ID, control.GetUpdate, choice, v.showUpdate)
}

func (v versions) showUpdate(update control.Update) {
	var d *ui.Dialog
	var buttons []ui.Object
	button := func(label string, do func()) *ui.Button {
		return v.w.guarded(ui.NewButton(label, func() { d.Close(); do() }).Deliberate()) // the dialog comes unannounced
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
				v.reviewUpdate(control.UpdateChoice{ID: update.ID, Latest: true})
			}))
		}
	}
	if len(update.Changes) > 0 {
		buttons = append(buttons, button(verb, func() {
			request := control.UpdateRequest{ID: update.ID, Token: update.Token}
			work(v.w, "Installing "+plain.Line(update.Package+" "+update.To), control.ApplyUpdate, request, v.updated)
		}).Primary())
	}
	d = ui.NewDialog(title, ui.Column(ui.Tight, rows...), buttons...)
}

func (v versions) updated(server control.Server) {
	if v.w.tellOutcome(server); server.Attention == control.ReviewTools {
		v.w.goTo(control.ReviewScreen, server.ID)
	}
}

func (w *Window) addBundle(path string) {
	work(w, "Adding the bundle", control.AddBundle, control.BundleRequest{Path: path}, w.reviewAdded)
}
