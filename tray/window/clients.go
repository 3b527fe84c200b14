package window

import (
	"cmp"
	"slices"
	"strings"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// otherClient is the key of the row for clients that are not known. No id has a space.
const otherClient = "other client"

type clientsScreen struct {
	w      *Window
	feed   *feed[control.None, control.ClientList]
	search *ui.Entry
	list   *ui.List
	body   *ui.Slot
	sheet  *sheet
	// turned is set until the row that was asked for has been scrolled to.
	turned bool
}

func newClients(w *Window) screen {
	c := &clientsScreen{w: w, list: ui.NewList("Clients"), body: ui.NewSlot(), sheet: newSheet()}
	c.feed = newFeed(w, control.ListClients, c.render, control.ClientsChanged)
	c.search = searchField("Search clients", c.render)
	c.list.OnSelect = func(string) { c.render() }
	return c
}

func (c *clientsScreen) content() ui.Object {
	return page("Clients", c.body.Box, ui.NewButton("Import from all…", func() { c.w.clients.importServers(nil, false) }))
}

func (c *clientsScreen) feeds() []refresher { return []refresher{c.feed} }

func (c *clientsScreen) open(id string) {
	if id != "" {
		c.search.SetText("")
		c.list.Selected, c.turned = id, true
	}
}

func clientItem(row control.ClientRow) ui.Item {
	item := ui.Item{
		Key: row.ID, Title: row.Name, Badge: capital(string(row.State)), Tone: ui.Warn,
		Detail: dotted(phrase(row.Sessions > 0, "In use"), phrase(row.Servers > 0, count(row.Servers, "own server"))),
	}
	switch row.State {
	case clients.Connected:
		item.Tone = ui.Good
	case clients.Available:
		item.Badge, item.Tone = "Found", ui.Accent
	case clients.Broken:
		item.Tone = ui.Bad
	case clients.Absent:
		item.Badge, item.Detail = "", "Not installed"
	}
	return item
}

func (c *clientsScreen) render() {
	if c.feed.pending(c.body) {
		return
	}
	c.body.Show(func() ui.Object { return beside(c.search, c.list, c.sheet.view) }, "clients")
	all := c.feed.value
	row := func(id string) int {
		return slices.IndexFunc(all.Clients, func(r control.ClientRow) bool { return r.ID == id })
	}
	items := slices.Concat(
		each(only(all.Clients, func(r control.ClientRow) bool { return r.State != clients.Absent }), clientItem),
		each(only(all.Profiles, func(p control.Profile) bool { return row(p.Client) < 0 }), func(p control.Profile) ui.Item {
			return ui.Item{Key: p.Client, Title: p.Client, Detail: "A profile of your own"}
		}),
		[]ui.Item{{Key: otherClient, Title: "Any other client", Detail: "Set it up by hand"}},
		each(only(all.Clients, func(r control.ClientRow) bool { // only a search finds those that are not installed
			return r.State == clients.Absent && (c.search.Text != "" || r.ID == c.list.Selected && c.turned)
		}), clientItem))
	if fill(c.list, matching(items, c.search.Text)); c.turned {
		c.turned = false
		c.list.Reveal()
	}
	id := c.list.Selected
	profile := profileOf(all, id)
	c.sheet.turnTo(id)
	switch i := row(id); {
	case i >= 0:
		c.sheet.Show(func() ui.Object { return c.describe(all.Clients[i], profile) }, all.Clients[i], profile)
	case id == otherClient:
		c.sheet.Show(func() ui.Object { return c.byHand(all.Snippet) }, all.Snippet)
	case id == "":
		c.sheet.Set(ui.Empty("No client matches", "Any MCP client can be set up by hand.", ui.NewButton("Show how", func() { c.w.goTo(control.ClientsScreen, otherClient) })))
	default:
		c.sheet.Show(func() ui.Object { return sections(heading(id), c.w.clients.profileSection(profile, 0)) }, profile)
	}
}

func (c *clientsScreen) describe(row control.ClientRow, profile control.Profile) ui.Object {
	w, item, ids := c.w, clientItem(row), []string{row.ID}
	edit := func(verb string, remove bool) *ui.Button {
		return ui.NewButton(verb+"…", func() { w.clients.editClient(row.Name, verb, control.ClientEdit{ID: row.ID, Remove: remove}) })
	}
	var status string
	var actions []ui.Object
	switch row.State {
	case clients.Connected:
		status, actions = "It reaches your approved servers through "+w.Title+".", []ui.Object{edit("Disconnect", true)}
	case clients.Blocked:
		actions = []ui.Object{edit("Disconnect", true)}
	case clients.Stale, clients.Dropped:
		actions = []ui.Object{edit("Repair", false).Primary(), edit("Disconnect", true)}
	case clients.Available:
		notNow := ui.NewButton("Stop offering", func() { act(w, control.DismissOffer, row.ID, nil) }).Quiet()
		status, actions = "Connecting adds one entry to its settings. You see the change first.", []ui.Object{edit("Connect", false).Primary(), ui.When(row.Offer, notNow)}
	case clients.Absent:
		return sections(heading(row.Name), ui.Text(cmp.Or(row.Reason, "It was not found on this computer. Once it is installed and has run, it can be connected here.")))
	}
	own := "It runs no server by itself."
	if row.Servers > 0 {
		own = "It runs " + count(row.Servers, "server") + " by itself. Importing shares them with your other clients. " +
			"Migrating also takes their secrets out of its settings, and its own rules keep applying."
	}
	return sections(
		ui.Column(ui.Tight, ui.Row(ui.Grow(heading(row.Name)), ui.Badge(item.Badge, item.Tone)), ui.Hint(underHome(row.Path))),
		ui.Column(ui.Gap, ui.Notice(item.Tone, row.Reason), ui.Paragraph(status), ui.Flow(actions...)),
		ui.Section("Its own servers",
			ui.Text(own),
			ui.Paragraph(phrase(len(row.InPlace) > 0, "Migrated: "+count(len(row.InPlace), "server")+".")),
			ui.Flow(
				ui.NewButton("Import…", func() { w.clients.importServers(ids, false) }).If(row.Servers > 0),
				ui.NewButton("Migrate…", func() { w.clients.importServers(ids, true) }).If(row.Servers+len(row.Removed) > 0),
				ui.NewButton("Restore originals", func() {
					act(w, control.RestoreOriginals, clients.Restoration{Clients: ids}, func(made []clients.Change) {
						w.clients.showChanges("Restored", made)
					})
				}))),
		ui.Notice(ui.Warn, phrase(row.TooManyTools > 0, "It is offered "+count(row.TooManyTools, "tool")+
			", more than it takes. Its profile can limit them, or give it a search instead.")),
		w.clients.profileSection(profile, row.ToolCap),
	)
}

func (c *clientsScreen) byHand(snippet string) ui.Object {
	id := ui.NewEntry("Client id", "my-client")
	return sections(
		heading("Any other client"),
		ui.Column(ui.Gap, ui.Text("Add this to the client's MCP settings."), ui.Card(ui.Code(strings.TrimSpace(snippet))),
			ui.Flow(c.w.copyButton("Copy", snippet), ui.NewButton("Use HTTP instead", func() { c.w.goTo(control.SettingsScreen, endpointTab) }).Quiet())),
		ui.Section("Profile", ui.Hint("To limit what it may use, add --client and an id to its arguments, and give that id a profile."),
			ui.Row(ui.Grow(id), ui.NewButton("New profile…", func() { c.w.clients.editProfile(control.Profile{Client: id.Value()}) }))),
	)
}

func changeView(change clients.Change) ui.Object {
	if change.Diff == "" {
		return ui.Text(cmp.Or(change.Note, "There is nothing to change."))
	}
	return ui.Column(ui.Gap, ui.Diff(strings.Split(strings.TrimRight(change.Diff, "\n"), "\n")),
		ui.Paragraph(change.Note), ui.When(change.Backup != "", ui.Hint("The file as it was: "+change.Backup)))
}

// clientActions is what can be done to a client, from whichever screen shows it.
type clientActions struct{ w *Window }

func (a clientActions) showChanges(title string, changes []clients.Change) {
	if len(changes) == 0 {
		a.w.strip.say("There was nothing to change.")
		return
	}
	ui.NewDialog(title, sections(each(changes, changeView)...))
}

// editClient shows what would change in a client's file, and asks.
func (a clientActions) editClient(name, verb string, edit control.ClientEdit) {
	preview := edit
	preview.DryRun = true
	act(a.w, control.EditClient, preview, func(planned clients.Change) {
		var d *ui.Dialog
		d = ui.NewDialog(verb+" "+name+"?", changeView(planned), ui.NewButton(verb, func() {
			submit(a.w, d, control.EditClient, edit, func(made clients.Change) { a.w.strip.set(dotted("Changed "+underHome(made.Path), made.Note), ui.Good) })
		}).Primary())
	})
}
