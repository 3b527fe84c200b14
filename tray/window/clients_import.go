package window

import (
	"cmp"
	"slices"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// importing shows what an import would do. No event refreshes it: its tokens are those of what was shown, and the
// gateway refuses any that has changed since.
type importing struct {
	w     *Window
	plan  control.ImportPlan
	found control.ImportReview
	// skipped holds the ids of the servers that the user has unticked.
	skipped map[string]bool
	view    *ui.Slot
}

func newImporting(w *Window, plan control.ImportPlan, found control.ImportReview) *importing {
	m := &importing{w: w, plan: plan, skipped: map[string]bool{}, view: ui.NewSlot()}
	m.show(found)
	return m
}

// open lists the servers for which there is something to do.
func (m *importing) open() []control.ImportCandidate {
	return only(m.found.Servers, func(c control.ImportCandidate) bool { return !c.Settled || m.plan.Replace })
}

func (m *importing) show(found control.ImportReview) {
	m.found = found
	settled := len(found.Servers) - len(m.open())
	m.view.Set(ui.Column(12, append(each(m.open(), m.card),
		ui.When(len(found.Servers) == 0, ui.Text("No client has a server of its own to import.").In(ui.Muted)),
		ui.When(settled > 0, ui.Text("Imported already: "+count(settled, "server")+".").In(ui.Muted)),
		notices(ui.Muted, found.Problems),
	)...))
}

func (m *importing) card(c control.ImportCandidate) ui.Object {
	id, shown := c.Review.Choice.ID, c.Review
	check := ui.NewCheck(cmp.Or(shown.Name, id), !m.skipped[id], func(on bool) { m.skipped[id] = !on })
	if c.Imported {
		title := ui.Row(check, ui.Grow(ui.Hint("imported already")))
		return ui.Column(ui.Tight, title, launchFacts(control.Review{Facts: c.Reach}))
	}
	shown.Facts = slices.Concat(shown.Facts, c.Reach)
	mark := ui.NewButton("Secrets…", func() { m.mark(c) }).Quiet()
	return ui.Column(ui.Tight,
		ui.Row(check, ui.Grow(ui.Hint(phrase(id != shown.Name, "as "+id))), ui.When(len(c.Marks) > 0, mark)),
		leadFacts(shown), launchFacts(shown), notices(ui.Warn, shown.Cautions),
		ui.Column(ui.Tight, each(shown.Values, func(v control.Value) ui.Object { return ui.Hint(v.Name + ": " + v.Summary) })...))
}

// mark lets the user say which of a server's values are secrets, and shows the review that follows from that.
func (m *importing) mark(c control.ImportCandidate) {
	values := map[string]string{}
	for _, setting := range c.Review.Launch.Settings() {
		values[setting.Name] = setting.Value
	}
	plan := m.plan
	plan.Marks = slices.Clone(plan.Marks)
	rows := each(c.Marks, func(mark clients.Mark) ui.Object {
		check := ui.NewCheck(mark.Setting, mark.Secret, func(on bool) {
			changed := clients.Mark{Server: mark.Server, Setting: mark.Setting, Secret: on}
			plan.Marks = append(plan.Marks, changed) // the last one counts
		})
		return ui.Row(check, ui.Grow(ui.Hint(phrase(!mark.Secret, values[mark.Setting]))))
	})
	var d *ui.Dialog
	d = ui.NewDialog("Which values are secrets?",
		sections(ui.Text("Those that you tick go to your keyring. The others stay plain text."), ui.Column(0, rows...)),
		ui.NewButton("Apply", func() {
			submit(m.w, d, control.ReviewImport, plan, func(found control.ImportReview) {
				m.plan = plan
				m.show(found)
			})
		}).Primary())
}

func (m *importing) changesOf(client string) []clients.Change {
	return only(m.found.Changes, func(change clients.Change) bool { return change.Client == client })
}

func (m *importing) request() control.ImportRequest {
	request := control.ImportRequest{ImportPlan: m.plan}
	for _, c := range m.open() {
		if !m.skipped[c.Review.Choice.ID] {
			request.Tokens = append(request.Tokens, c.Review.Token)
		}
	}
	return request
}

// importServers offers the servers of those clients, or of all. With replace, it also changes the clients' entries.
func (a clientActions) importServers(ids []string, replace bool) {
	plan := control.ImportPlan{Search: clients.Search{Clients: ids, Replace: replace}}
	title, verb := "Import servers", "Approve and import"
	if replace {
		title, verb = "Migrate servers", "Migrate"
	}
	work(a.w, "Reading clients' settings", control.ReviewImport, plan, func(found control.ImportReview) {
		m := newImporting(a.w, plan, found)
		var d *ui.Dialog
		approve := ui.NewButton(verb, func() {
			d.Close()
			work(a.w, "Importing", control.Import, m.request(), func(result control.ImportResult) {
				imported := phrase(len(result.Servers) > 0, "Imported "+count(len(result.Servers), "server"))
				d = ui.NewDialog(cmp.Or(imported, "Done"), a.importOutcome(result, func() { d.Close() }))
			})
		}).Primary().Deliberate()
		body := sections(append([]ui.Object{m.view.Box}, each(found.Changes, changeView)...)...)
		d = ui.NewDialog(title, body, ui.When(len(m.open()) > 0, a.w.guarded(approve)))
	})
}

// importOutcome calls leave before it turns to the page of a server that needs mending.
func (a clientActions) importOutcome(result control.ImportResult, leave func()) ui.Object {
	servers := each(result.Servers, func(s control.Server) ui.Object {
		name := ui.Column(0, ui.Text(s.ID), ui.Hint(cmp.Or(s.Why.Sentence(), count(s.Tools, "tool"))))
		show := ui.NewButton("Show", func() { leave(); a.w.goTo(control.ServersScreen, s.ID) })
		return ui.Row(ui.Grow(name), ui.Badge(serverBadge(s)), ui.When(needsMending(s), show))
	})
	var changed []string
	for _, change := range slices.Concat(result.Removed, result.Connected) {
		if line := dotted("Changed "+underHome(change.Path), change.Note); !slices.Contains(changed, line) {
			changed = append(changed, line)
		}
	}
	return ui.Column(ui.Gap, append(servers,
		notices(ui.Good, changed), notices(ui.Warn, result.LeftAlone), notices(ui.Bad, result.Problems))...)
}
