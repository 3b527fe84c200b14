package window

import (
	"context"
	"errors"
	"strings"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

const (
	pasteTab    = "Paste"
	registryTab = "Search the registry"
)

// adding is the dialog that writes a descriptor.
type adding struct {
	w               *Window
	dialog          *ui.Dialog
	text, id, query *ui.Entry
	results         *ui.List
	found           *ui.Slot
	stopSearch      context.CancelFunc
}

func (w *Window) addServer() {
	a := &adding{
		w: w, results: ui.NewList("Results"), found: ui.NewSlot(), stopSearch: func() {},
		text:  ui.NewEntry("A URL, a command line, a JSON snippet or a whole README", "npx -y @modelcontextprotocol/server-memory").Lines(7),
		id:    ui.NewEntry("Name (optional)", ""),
		query: ui.NewEntry("Search the registry", "A name, such as github"),
	}
	a.query.OnSubmitted = func(string) { a.search() }
	a.found.Set(ui.Empty("", "What you search for is sent to the registry."))
	a.dialog = ui.NewDialog("Add a server", nil)
	a.dialog.OnClosed = func() { a.stopSearch() }
	a.pickTab(pasteTab)
}

func (a *adding) pickTab(tab string) {
	first := a.text
	body := ui.Column(12, ui.Field(a.text, "You can also drop a file on this window. You review it before anything runs."), ui.Field(a.id, ""))
	request := func() control.AddRequest {
		return control.AddRequest{Text: a.text.Text, ID: a.id.Value()}
	}
	if tab == registryTab {
		first = a.query
		body = ui.Column(ui.Gap, ui.Row(ui.Grow(a.query), ui.NewButton("Search", a.search)), ui.Sized(0, 300, a.found.Box))
		request = func() control.AddRequest { return control.AddRequest{Text: a.results.Selected} }
	}
	a.dialog.Set(ui.Column(12, tabs(tab, a.pickTab, pasteTab, registryTab), body), ui.NewButton("Add", func() {
		if strings.TrimSpace(request().Text) == "" {
			a.dialog.Fail(errors.New("there is nothing to add yet; paste something, or pick a server from the registry"))
			return
		}
		submit(a.w, a.dialog, control.AddServer, request(), a.w.reviewAdded)
	}).Primary())
	a.w.frame.Canvas().Focus(first)
}

func (a *adding) search() {
	a.stopSearch()
	ctx, stop := context.WithCancel(a.w.ctx)
	a.stopSearch, a.results.Selected = stop, ""
	a.found.Set(ui.Empty("", "Searching…"))
	query := control.RegistryQuery{Text: a.query.Text, Limit: 100}
	background(a.w, func() (control.RegistryResult, error) { return control.SearchRegistry.Call(ctx, a.w.Client, query) },
		func(result control.RegistryResult, err error) {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				a.found.Set(ui.Empty("The search failed", err.Error()))
			case len(result.Servers) == 0:
				a.found.Set(ui.Empty("Nothing found", "Try a part of the server's name."))
			default:
				fill(a.results, each(result.Servers, func(e control.RegistryEntry) ui.Item {
					return ui.Item{Key: e.Name, Title: dotted(e.Name, e.Version), Detail: e.Summary()}
				}))
				a.found.Set(a.results)
			}
		})
}

func (w *Window) reviewAdded(added control.ServerList) {
	if len(added.Servers) > 0 {
		w.link.lead(control.Destination{Screen: control.ReviewScreen, Subject: added.Servers[0].ID})
	}
}
