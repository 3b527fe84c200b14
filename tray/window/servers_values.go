package window

import (
	"cmp"
	"errors"
	"slices"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// valuesSection shows what a server is given. A secret is never shown again; any other value is.
func (p serverPage) valuesSection(id string, values []control.Value) ui.Object {
	return ui.Section("Values", each(values, func(v control.Value) ui.Object {
		state, verb := cmp.Or(v.Current, "Stored in your keyring"), "Change…"
		switch v.Source {
		case control.FromEnvironment:
			return ui.Column(0, ui.Code(v.Name), ui.Hint("Read from your environment at each start"))
		case control.FromUser:
			state, verb = "Not set"+phrase(v.Optional, ", and optional"), "Enter…"
		}
		return ui.Row(ui.Grow(ui.Column(0, ui.Code(v.Name), ui.Text(state).In(ui.Muted))), ui.NewButton(verb, func() { p.w.servers.enterValue(id, v) }))
	})...)
}

// valueNamed takes a value that the review does not have for a secret, as that of an OAuth client is.
func valueNamed(shown *control.Review, name string) control.Value {
	if shown != nil {
		if i := slices.IndexFunc(shown.Values, func(v control.Value) bool { return v.Name == name }); i >= 0 {
			return shown.Values[i]
		}
	}
	return control.Value{Name: name, Secret: true}
}

func (a serverActions) enterValue(id string, v control.Value) {
	entry := ui.NewEntry(v.Name, v.Hint).Concealed(v.Secret)
	entry.SetText(v.Current)
	var d *ui.Dialog
	save := func() {
		if entry.Value() == "" {
			d.Fail(errors.New("the value is empty; type or paste it"))
			return
		}
		if d.Close(); entry.Text != v.Current {
			request := control.SecretRequest{ID: id, Name: v.Name, Value: entry.Value()}
			work(a.w, "Saving "+v.Name+" for "+id, control.SetSecret, request, a.w.tellOutcome)
		}
	}
	entry.OnSubmitted = func(string) { save() }
	body := ui.Column(ui.Tight, ui.Code(v.Name), a.w.files.withPicker(entry, v.Path),
		ui.Hint(cmp.Or(v.Summary, "It goes only where you approved.")+" The server starts again with it."))
	d = ui.NewDialog("A value for "+id, body, ui.NewButton("Save", save).Primary())
}
