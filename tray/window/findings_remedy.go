package window

import (
	"cmp"
	"fmt"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/pattern"
	"mcptray/tray/window/ui"
)

// mostCallsShown is how many of a finding's calls are listed. Activity has the rest.
const mostCallsShown = 5

// remedy says how a server with a finding is doing, and offers what would mend it.
func (f *findings) remedy(s control.Server) ui.Object {
	w := f.w
	var mend ui.Object
	switch s.Why.Cause {
	case control.SignInNeeded:
		mend = w.servers.signInButtons(s.ID)[0]
	case control.ServerFailed, control.Unhealthy, control.KeyringAway:
		mend = ui.NewButton("Try again", func() { w.servers.restart(s.ID) }).Primary()
	}
	_, tone := serverBadge(s)
	if s.State == control.Ready {
		tone = ui.Muted
	}
	text := cmp.Or(asSentence(plain.Short(s.Why.Sentence(), 200)), "Its log may have the cause.")
	return ui.Notice(tone, s.ID+": "+text, mend,
		ui.NewButton("Show log", func() { w.showServerTab(s.ID, logTab) }),
		ui.NewButton("Show server", func() { w.showServerTab(s.ID, overviewTab) }))
}

func (f *findings) callsSection(calls []control.Call) ui.Object {
	rows := each(calls[:min(len(calls), mostCallsShown)], func(c control.Call) ui.Object {
		what := ui.Column(0, ui.Text(c.Server+" · "+plain.Short(c.Tool, 60)), ui.Hint(dotted(moment(c.Time), plain.Short(c.Client, 30))))
		return ui.Row(ui.Grow(what), ui.NewButton("In Activity", func() { f.w.goTo(control.ActivityScreen, c.Server) }).Quiet())
	})
	return ui.Section("Calls that met with it"+phrase(len(calls) > len(rows), fmt.Sprintf(", %d of %d", len(rows), len(calls))), rows...)
}

func (f *findings) noteSection(found pattern.Finding) ui.Object {
	return ui.When(found.Note != "", ui.Section("Your note, which models get with this error", ui.Card(ui.Text(found.Note))))
}

func (f *findings) noteButton(found pattern.Finding) ui.Object {
	return ui.NewButton(cmp.Or(phrase(found.Note != "", "Edit note…"), "Add a note…"), func() {
		entry := ui.NewEntry("Note", "The VPN is down. Ask me to connect, and do not retry.").Lines(4)
		entry.SetText(found.Note)
		var d *ui.Dialog
		save := func(note string) {
			submit(f.w, d, control.NoteFinding, control.NoteRequest{Finding: found.URI.String(), Note: note}, nil)
		}
		d = ui.NewDialog("A note for the model", ui.Field(entry, "Whenever this error recurs, in any client, the model gets these words with it."),
			ui.When(found.Note != "", ui.NewButton("Remove note", func() { save("") })),
			ui.NewButton("Save", func() { save(entry.Value()) }).Primary())
	})
}

// showAllOf lists a source's findings, whatever their status or age.
func (w *Window) showAllOf(source string) {
	w.goTo(control.FindingsScreen, "")
	if f, ok := w.screens[control.FindingsScreen].(*findings); ok {
		f.search.SetText("")
		f.filter(func(q *pattern.Query) { *q = pattern.Query{Server: source, All: true} })
	}
}
