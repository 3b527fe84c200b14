package window

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/discovery"
	"mcptray/tray/window/ui"
)

const (
	programTab = "Program"
	addressTab = "Address"
	signInTab  = "Sign-in"
)

// editLaunch opens a form on how a server starts. The result is reviewed like any other before it is approved.
func (a serverActions) editLaunch(shown control.Review) {
	launch := shown.Launch
	var oauth discovery.OAuth
	if launch.OAuth != nil {
		oauth = *launch.OAuth
	}
	form := &launchForm{}
	arguments, folder := ui.NewEntry("Arguments, one on each line", "").Lines(4), ui.NewEntry("Runs in the folder", "The client's project")
	form.bindLine(folder, &launch.Dir)
	form.bindList(arguments, &launch.Args)
	pages := map[string]ui.Object{
		programTab: ui.Column(ui.Gap,
			form.line("Command", &launch.Command),
			a.w.files.withFolderAdder(arguments),
			ui.Column(ui.Tight, ui.Text(folder.Name()), a.w.files.withPicker(folder, control.FolderPath)),
			form.pairs("Environment, as NAME=value", "=", &launch.Env)),
		addressTab: ui.Column(ui.Gap,
			form.line("URL", &launch.URL),
			pickOne("Transport", &launch.Transport, []ui.Option[discovery.Transport]{
				{Caption: "Find out by trying"}, {Value: discovery.StreamableHTTP, Caption: "Streamable HTTP"}, {Value: discovery.SSE, Caption: "SSE"},
			}),
			form.pairs("Headers, as Name: value", ": ", &launch.Headers)),
		signInTab: ui.Column(ui.Gap,
			form.line("OAuth client id", &oauth.ClientID),
			form.line("OAuth client secret", &oauth.ClientSecret),
			form.line("Token endpoint", &oauth.TokenURL),
			form.line("Authorization endpoint", &oauth.AuthURL),
			form.list("Scopes, one on each line", &oauth.Scopes)),
	}
	body := ui.NewSlot()
	var turnTo func(string)
	turnTo = func(tab string) {
		body.Set(ui.Column(ui.Gap, tabs(tab, turnTo, programTab, addressTab, signInTab), pages[tab],
			ui.Hint("Write ${keyring:NAME} for a secret, which you are then asked for, or ${env:NAME} for a variable of your own.")))
	}
	turnTo(cmp.Or(phrase(launch.Command == "", addressTab), programTab))
	var d *ui.Dialog
	d = ui.NewDialog("How "+shown.Choice.ID+" starts", body.Box, ui.NewButton("Review this", func() {
		for _, read := range form.readers {
			if err := read(); err != nil {
				d.Fail(err)
				return
			}
		}
		edit := launch
		if !reflect.ValueOf(oauth).IsZero() {
			edit.OAuth = new(oauth)
		} else if edit.OAuth != nil && !reflect.ValueOf(*edit.OAuth).IsZero() {
			edit.OAuth = nil
		}
		choice := shown.Choice
		choice.Edit = &edit
		submit(a.w, d, control.GetReview, choice, func(control.Review) { a.w.reviewChoice(choice) })
	}).Primary())
}

// launchForm makes fields that write back to a launch. A line that the user leaves alone
// keeps its exact value, although it is shown with its hidden characters spelled out.
type launchForm struct{ readers []func() error }

func (f *launchForm) add(entry *ui.Entry, values []string, write func([]string) error) ui.Object {
	shown := each(values, plain.Line)
	entry.SetText(strings.Join(shown, "\n"))
	f.readers = append(f.readers, func() error {
		var typed []string
		for line := range strings.SplitSeq(entry.Text, "\n") {
			if i := slices.Index(shown, line); i >= 0 {
				typed = append(typed, values[i])
			} else if line = strings.TrimSpace(line); line != "" {
				typed = append(typed, line)
			}
		}
		return write(typed)
	})
	return ui.Field(entry, "")
}

func (f *launchForm) line(name string, value *string) ui.Object {
	return f.bindLine(ui.NewEntry(name, ""), value)
}

func (f *launchForm) bindLine(entry *ui.Entry, value *string) ui.Object {
	return f.add(entry, []string{*value}, func(typed []string) error {
		*value = cmp.Or(typed...)
		return nil
	})
}

func (f *launchForm) list(name string, values *[]string) ui.Object {
	return f.bindList(ui.NewEntry(name, "").Lines(3), values)
}

func (f *launchForm) bindList(entry *ui.Entry, values *[]string) ui.Object {
	return f.add(entry, *values, func(typed []string) error {
		*values = typed
		return nil
	})
}

func (f *launchForm) pairs(name, separator string, values *map[string]string) ui.Object {
	lines := each(slices.Sorted(maps.Keys(*values)), func(key string) string { return key + separator + (*values)[key] })
	return f.add(ui.NewEntry(name, "").Lines(2), lines, func(typed []string) error {
		*values = map[string]string{}
		for i, line := range typed {
			key, value, ok := strings.Cut(line, separator[:1])
			if !ok {
				return fmt.Errorf("entry %d of “%s” has no “%s”; add it", i+1, name, separator[:1])
			}
			(*values)[strings.TrimSpace(key)] = strings.TrimPrefix(value, separator[1:])
		}
		return nil
	})
}

// pickOne is a drop-down list, under its name, that writes to a variable of a form.
func pickOne[T comparable](name string, value *T, options []ui.Option[T]) ui.Object {
	slot := ui.NewSlot()
	var pick func(T)
	pick = func(picked T) {
		*value = picked
		slot.Set(ui.NewChoice(name, picked, pick, options...))
	}
	pick(*value)
	return ui.Column(ui.Tight, ui.Text(name), slot.Box)
}
