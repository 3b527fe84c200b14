package window

import (
	"cmp"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// nextStep says why a server is not served, and offers what would mend it.
func (s *servers) nextStep(d control.Detail, hasModel bool) ui.Object {
	text := asSentence(d.Why.Sentence())
	_, tone := serverBadge(d.Server)
	switch {
	case d.Why.Cause == control.ChangesHeld:
		text = "It changed what it tells models. Blocked until you accept: " + count(d.Held, "change") + "."
	case d.Why.Cause == control.LaunchChanged:
		text = "Its file now says something other than what you approved, so it is stopped."
	case d.State == control.Pending:
		text = cmp.Or(text, "It does not run until you approve it.")
	case d.State == control.Ready:
		tone = ui.Muted
	}
	return ui.Notice(tone, text, s.mends(d, hasModel)...)
}

// mends returns the buttons for a cause, the likeliest first.
func (s *servers) mends(d control.Detail, hasModel bool) []ui.Object {
	w, id := s.w, d.ID
	retry := ui.NewButton("Try again", func() { w.servers.restart(id) }).Primary()
	log := ui.NewButton("Show log", func() { s.pickTab(logTab) })
	edit := ui.When(d.Review != nil, ui.NewButton("Edit…", func() { w.servers.editLaunch(*d.Review) }))
	switch d.Why.Cause {
	case control.FileGone:
		return []ui.Object{ui.NewButton("Remove…", func() { w.servers.remove(id) })}
	case control.FileUnusable:
		model := ui.NewButton("Set up a language model…", func() { w.goTo(control.SettingsScreen, servicesTab) })
		if hasModel {
			model = ui.NewButton("Ask the language model", func() { w.servers.askModel(id) })
		}
		return []ui.Object{ui.NewButton("Say how to start it…", func() { w.servers.describe(id) }).Primary(), w.servers.openFileButton(id), model}
	case control.SwitchedOff:
		return []ui.Object{ui.NewButton("Switch on", func() { w.servers.switchServer(id, true) }).Primary()}
	case control.AllPaused:
		return []ui.Object{ui.NewButton("Resume", w.resume).Primary()}
	case control.FirstConnection, control.Starting, control.SlowToStart:
		return []ui.Object{ui.NewButton("Cancel the start", func() { act(w, control.CancelStart, id, nil) }), log}
	case control.ValuesMissing, control.ValuesRefused:
		return each(d.Why.Names, func(name string) ui.Object {
			return ui.NewButton("Enter "+name+"…", func() { w.servers.enterValue(id, valueNamed(d.Review, name)) }).Primary()
		})
	case control.SignInNeeded:
		return w.servers.signInButtons(id)
	case control.KeyNeeded, control.VariableMissing:
		return []ui.Object{edit, retry}
	case control.KeyringAway, control.StartCancelled:
		return []ui.Object{retry}
	case control.ServerFailed, control.Unhealthy:
		return []ui.Object{retry, log, edit}
	case control.ToolsDropped:
		return []ui.Object{ui.NewButton("Show tools", func() { s.pickTab(toolsTab) })}
	}
	return []ui.Object{ui.NewButton("Review…", func() { w.goTo(control.ReviewScreen, id) }).Primary()}
}
