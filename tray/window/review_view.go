package window

import (
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

// longestIntroduction is how much of a server's own description may come before what it can do.
const longestIntroduction = 160

// describe leads with what the server is, what it can do and who gets it. The exact launch follows, whole.
func (r *review) describe(shown control.Review, hasModel bool) ui.Object {
	id := shown.Choice.ID
	if shown.ToolsOnly {
		return sections(
			ui.Column(ui.Tight, heading(id+" changed what it tells models"),
				ui.Text("Models follow these words, so the change is blocked until you accept it. The rest of it still works.")),
			heldTools(shown.Tools))
	}
	introduction := plain.Short(shown.Description, longestIntroduction)
	var moved ui.Object
	if len(shown.Moved) > 0 {
		moved = ui.Notice(ui.Warn,
			"These stored secrets would go somewhere new, so approving deletes them: "+plain.Command(shown.Moved...), r.keep)
	}
	warnings := each(shown.Warnings, func(c control.Caution) ui.Object { return warning(c, r.remedyButton(shown, c.Button)) })
	edited := r.feed.in.Edit != nil
	return sections(
		ui.Column(ui.Gap,
			ui.Column(2, ui.Row(ui.Grow(heading(id)), ui.Badge(phrase(edited, "Edited by you"), ui.Accent)), ui.Text(shown.Kind+"."),
				ui.When(introduction != "", ui.Hint("In its own words: "+introduction))),
			leadFacts(shown)),
		ui.Section("Exactly what you approve", launchFacts(shown), ui.Column(ui.Gap, append(warnings, moved)...)),
		ui.Section("What changed since you approved it", ui.Diff(shown.Diff)),
		heldTools(shown.Tools),
		ui.Section("It needs from you", each(only(shown.Values, isAskedFor), func(v control.Value) ui.Object {
			return ui.When(!shown.Settled, r.valueField(id, v))
		})...),
		ui.Column(ui.Gap,
			ui.Column(2, each(only(shown.Values, func(v control.Value) bool { return shown.Settled || !isAskedFor(v) }), valueNote)...),
			ui.Hint("From "+sourceLine(underHome(shown.File), shown.Line)),
			ui.Flow(r.launchButtons(shown, hasModel)...)),
		// The prose comes after the launch, so that no amount of it can push that out of view.
		ui.Section("What models are told",
			ui.When(shown.Name != "" && !strings.EqualFold(shown.Name, id), ui.Text("It calls itself "+shown.Name+".")),
			ui.When(introduction != shown.Description, ui.Text(shown.Description))),
		ui.Section("Other ways to start it, from the same file", r.proposals(shown, edited)...),
	)
}

// launchButtons change what is being approved, which is then shown again.
func (r *review) launchButtons(shown control.Review, hasModel bool) []ui.Object {
	id := shown.Choice.ID
	return []ui.Object{
		ui.NewButton("Edit…", func() { r.w.servers.editLaunch(shown) }),
		ui.When(r.feed.in.Edit != nil, ui.NewButton("Undo the edit", func() { r.choose(control.Choice{ID: id}) })),
		r.accessButton(shown),
		r.w.servers.openFileButton(id),
		ui.When(hasModel, ui.NewButton("Ask the language model", func() { r.w.servers.askModel(id) })),
	}
}

func (r *review) remedyButton(shown control.Review, button control.Button) ui.Object {
	switch button {
	case control.EditLaunch:
		return ui.NewButton("Edit…", func() { r.w.servers.editLaunch(shown) })
	case control.OpenFile:
		return r.w.servers.openFileButton(shown.Choice.ID)
	case control.CheckAgain:
		return ui.NewButton("Check again", r.feed.reload)
	case control.ShowSettings:
		return ui.NewButton("Show server", func() { r.w.goTo(control.ServersScreen, shown.Choice.ID) })
	}
	return nil
}

func isAskedFor(v control.Value) bool { return v.Source == control.FromUser }

func valueNote(v control.Value) ui.Object {
	return ui.Hint(v.Name + phrase(v.Current != "", " = "+v.Current) + ": " + v.Summary)
}

func (r *review) valueField(id string, v control.Value) ui.Object {
	name := ui.Code(v.Name + phrase(v.Optional, " (optional)"))
	return ui.Column(ui.Tight, name, r.w.files.withPicker(r.field(id, v), v.Path), ui.Hint(v.Summary))
}

func (r *review) proposals(shown control.Review, edited bool) []ui.Object {
	var cards []ui.Object
	for i, p := range shown.Proposals {
		if !p.Chosen || edited {
			use := ui.NewButton("Use this", func() { r.choose(control.Choice{ID: shown.Choice.ID, Proposal: i + 1}) })
			cards = append(cards, ui.Card(ui.Row(ui.Grow(ui.Column(ui.Tight, ui.Code(p.Summary), ui.Hint(sourceLine(p.Source, p.Line)))), use)))
		}
	}
	return cards
}

// verdicts is the foot of a review. Unfilled names the required fields that are still empty.
func (r *review) verdicts(shown control.Review, asked, ready bool, unfilled []string) ui.Object {
	id := shown.Choice.ID
	if shown.Settled {
		return ui.Row(ui.Grow(ui.Text("This is approved.").In(ui.Good)),
			ui.NewButton("Show server", func() { r.w.goTo(control.ServersScreen, id) }))
	}
	yes, no, outcome := "Approve", "Reject", "Rejected "+id+". You can still approve it from Servers."
	hint := ui.Object(ui.Hint("Nothing runs until you approve."))
	switch {
	case shown.ToolsOnly:
		yes, no, outcome = "Accept change", "Keep blocked", "The change to "+id+" stays blocked. The rest of it works."
		hint = nil
	case len(unfilled) > 0:
		fill := func() { ui.Focus(r.typed[id][unfilled[0]]) }
		hint = ui.Row(ui.NewButton("Enter "+plain.Short(unfilled[0], 20)+" first", fill))
	case len(shown.Warnings) > 0: // a long launch can push them out of view
		hint = ui.Text("Read its " + count(len(shown.Warnings), "warning") + " first.").In(ui.Warn)
	}
	reject := ui.NewButton(no, func() {
		act(r.w, control.Reject, id, func(control.None) {
			r.w.strip.say(outcome)
			r.leave(id)
		})
	})
	approve := ui.NewButton(yes, func() { r.approve(shown) }).Primary().Deliberate()
	return ui.Row(ui.Grow(hint), ui.When(asked, reject.If(ready)), approve.If(ready && len(unfilled) == 0))
}
