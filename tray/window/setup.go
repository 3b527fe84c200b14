package window

import (
	"fmt"
	"path/filepath"
	"slices"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

const setupName = "mcptray.json"

// setups exports a set-up, and reviews one that is to be applied.
type setups struct{ w *Window }

func (s setups) setupSection() ui.Object {
	return ui.Section("Another computer",
		ui.Hint("A set-up is one file with your servers, their versions, access and guards, and your clients' limits. It holds no secret."),
		ui.Flow(ui.NewButton("Export the set-up…", s.exportSetup), s.applySetupButton()))
}

func (s setups) applySetupButton() ui.Object {
	return ui.NewButton("Apply a set-up…", func() {
		s.w.files.chooseFile("Apply a set-up", "Review", func(path string) { s.reviewSetup(control.SetupPlan{Path: path}) })
	})
}

func (s setups) exportSetup() {
	s.w.files.askWhereToSave("Export the set-up", setupName, func(d *ui.Dialog, path string) {
		submit(s.w, d, control.ExportSetup, path, func(exported control.ExportedSetup) {
			summary := "Saved " + count(exported.Servers, "server") + " and " + count(exported.Profiles, "profile") + " in " + underHome(exported.Path)
			if len(exported.Notes) == 0 {
				s.w.strip.say(summary)
				return
			}
			ui.NewDialog("The set-up is saved", ui.Column(ui.Gap, ui.Text(summary+". This stays behind:"), notices(ui.Muted, exported.Notes)))
		})
	})
}

// applying shows a set-up's review, a page at a time. No event refreshes it: the gateway refuses one that has changed.
type applying struct {
	w      *Window
	plan   control.SetupPlan
	review control.SetupReview
	dialog *ui.Dialog
	// cards makes each thing that is to be approved.
	cards []func() ui.Object
	// typed has the fields of missing values, by the server's id and then by name.
	typed map[string]map[string]*ui.Entry
}

func (s setups) reviewSetup(plan control.SetupPlan) {
	work(s.w, "Reading the set-up", control.ReviewSetup, plan, func(review control.SetupReview) {
		a := &applying{w: s.w, plan: plan, review: review, typed: map[string]map[string]*ui.Entry{}}
		for _, shown := range review.Approvals {
			a.cards = append(a.cards, func() ui.Object { return a.approvalCard(shown) })
		}
		for _, change := range review.Changes {
			a.cards = append(a.cards, func() ui.Object { return differenceCard("Changes to "+change.Subject, change) })
		}
		a.dialog = ui.NewDialog("Apply "+filepath.Base(plan.Path), nil)
		a.turnTo(0)
	})
}

// turnTo shows the cards from first on. Only the last page can approve, so that all has been shown.
func (a *applying) turnTo(first int) {
	end := min(first+mostTogether, len(a.cards))
	body := each(a.cards[first:end], func(card func() ui.Object) ui.Object { return card() })
	if first == 0 {
		body = slices.Insert(body, 0, a.summary())
	}
	onward := ui.Object(ui.NewButton(fmt.Sprintf("Next (%d more)", len(a.cards)-end), func() { a.turnTo(end) }).Primary())
	if end == len(a.cards) {
		onward = ui.When(!a.review.Idle(), a.w.guarded(ui.NewButton("Approve and apply", a.apply).Primary().Deliberate()))
	}
	back := ui.When(first > 0, ui.NewButton("Back", func() { a.turnTo(first - mostTogether) }))
	a.dialog.Set(sections(body...), back, onward)
	a.dialog.Rewind()
}

func (a *applying) summary() ui.Object {
	r := a.review
	text := "There is nothing to approve."
	if !r.Idle() {
		text = r.Summary() + ". Nothing runs until you approve."
	}
	kept := each(r.Kept[:min(len(r.Kept), mostTogether)], func(d control.SetupDifference) ui.Object {
		return differenceCard("Kept as it is here: "+d.Subject, d)
	})
	replace := ui.NewCheck("Replace what is here with the set-up's", a.plan.Replace, func(on bool) {
		a.dialog.Close()
		a.w.setups.reviewSetup(control.SetupPlan{Path: a.plan.Path, Replace: on})
	})
	return ui.Column(ui.Gap, ui.Text(text+phrase(r.Same > 0, fmt.Sprintf(" As the set-up says already: %d.", r.Same))),
		notices(ui.Bad, r.Problems), ui.Column(ui.Gap, kept...),
		ui.When(len(kept) < len(r.Kept), ui.Hint(fmt.Sprintf("%d more are kept as they are.", len(r.Kept)-len(kept)))),
		ui.When(len(kept) > 0 || a.plan.Replace, ui.Row(replace)))
}

func warnings(all []control.Caution) ui.Object {
	return ui.Column(ui.Tight, each(all, func(c control.Caution) ui.Object { return warning(c, nil) })...)
}

func differenceCard(title string, d control.SetupDifference) ui.Object {
	return ui.Column(ui.Tight, ui.Strong(title), ui.Diff(d.Diff), warnings(d.Warnings))
}

func (a *applying) approvalCard(shown control.Review) ui.Object {
	id := shown.Choice.ID
	values := each(shown.Values, func(v control.Value) ui.Object {
		if !isAskedFor(v) {
			return valueNote(v)
		}
		return ui.Column(ui.Tight, ui.Code(v.Name+phrase(v.Optional, " (optional)")), a.w.files.withPicker(a.field(id, v), v.Path),
			ui.Hint(v.Summary+" You can also give it later."))
	})
	return ui.Column(ui.Tight, ui.Row(ui.Strong(id).Whole(), ui.Grow(ui.Hint(shown.Kind))), leadFacts(shown), warnings(shown.Warnings),
		launchFacts(shown), ui.Section("What changes", ui.Diff(shown.Diff)), ui.Column(ui.Tight, values...),
		ui.When(shown.Description != "", ui.Hint("In its own words: "+shown.Description)))
}

// field outlives its page.
func (a *applying) field(id string, v control.Value) *ui.Entry {
	if a.typed[id] == nil {
		a.typed[id] = map[string]*ui.Entry{}
	}
	if a.typed[id][v.Name] == nil {
		a.typed[id][v.Name] = ui.NewEntry(v.Name, v.Hint).Concealed(v.Secret)
	}
	return a.typed[id][v.Name]
}

func (a *applying) apply() {
	request := control.ApplyRequest{SetupPlan: a.plan, Token: a.review.Token, Values: map[string]map[string]string{}}
	for id, fields := range a.typed {
		request.Values[id] = map[string]string{}
		for name, field := range fields {
			request.Values[id][name] = field.Value()
		}
	}
	a.dialog.Close()
	work(a.w, "Applying the set-up", control.ApplySetup, request, a.w.setups.showApplied)
}

// showApplied lists only the servers that need something, each with the way to it.
func (s setups) showApplied(applied control.AppliedSetup) {
	summary := "Applied " + count(len(applied.Servers), "server") + " and " + count(len(applied.Profiles), "profile")
	unready := only(applied.Servers, func(s control.Server) bool { return s.State != control.Ready && !s.Off })
	if s.w.goTo(control.ServersScreen, ""); len(unready)+len(applied.Problems) == 0 {
		s.w.strip.say(summary + ".")
		return
	}
	var d *ui.Dialog
	rows := each(unready, func(server control.Server) ui.Object {
		name := ui.Column(0, ui.Text(server.ID), ui.Hint(asSentence(server.Why.Sentence())))
		return ui.Row(ui.Grow(name), ui.Badge(serverBadge(server)), ui.NewButton("Show", func() {
			d.Close()
			s.w.goTo(control.ServersScreen, server.ID)
		}))
	})
	d = ui.NewDialog(summary, ui.Column(ui.Gap, append([]ui.Object{notices(ui.Bad, applied.Problems)}, rows...)...))
}
