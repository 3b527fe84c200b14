package window

import (
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// welcome is the first run. Like an import, it shows what it found once, and no event changes it.
type welcome struct {
	w     *Window
	sheet *sheet
	foot  *ui.Slot
	// visits counts the openings, so that a late answer for an earlier one is dropped.
	visits int
}

// survey is what was found on this computer.
type survey struct {
	clients []control.ClientRow
	servers control.ImportReview
}

func migrateAll() control.ImportPlan {
	return control.ImportPlan{Search: clients.Search{Replace: true}}
}

func newWelcome(w *Window) screen { return &welcome{w: w, sheet: newSheet(), foot: ui.NewSlot()} }

func (s *welcome) content() ui.Object {
	return page("Welcome to "+s.w.Title, ui.Column(0, ui.Grow(s.sheet.view), ui.Rule(), ui.Pad(margin, 12, s.foot.Box)))
}

func (s *welcome) feeds() []refresher { return nil }

func (s *welcome) render() {}

func (s *welcome) open(string) {
	w := s.w
	s.visits++
	visit := s.visits
	s.sheet.Set(ui.Empty("", "Looking for MCP clients…"))
	s.foot.Set(ui.Row(ui.Grow(nil), ui.NewButton("Skip", s.finish)))
	background(w, func() (survey, error) {
		list, err := control.ListClients.Call(w.ctx, w.Client, control.None{})
		if err != nil {
			return survey{}, err
		}
		servers, err := control.ReviewImport.Call(w.ctx, w.Client, migrateAll())
		return survey{only(list.Clients, func(r control.ClientRow) bool { return r.State != clients.Absent }), servers}, err
	}, func(found survey, err error) {
		switch {
		case visit != s.visits:
		case err != nil:
			s.sheet.Set(ui.Empty("Your clients could not be read", err.Error(), ui.NewButton("Try again", func() { s.open("") })))
		case len(found.clients) == 0:
			s.sheet.Set(ui.Empty("No MCP client was found", "Clients that you install later are offered in the tray. "+
				"Meanwhile you can add servers: each is one file in ~/.mcp, and none runs until you approve it."))
			s.foot.Set(ui.Row(ui.Grow(nil), ui.NewButton("Continue", s.finish).Primary()))
		default:
			s.offer(found)
		}
	})
}

func (s *welcome) offer(found survey) {
	var rows []ui.Object
	chosen := map[string]*ui.Check{}
	servers := newImporting(s.w, migrateAll(), found.servers)
	for _, row := range found.clients {
		if len(servers.changesOf(row.ID)) == 0 {
			item := clientItem(row)
			rows = append(rows, ui.Pad(ui.Tight, 6, ui.Row(ui.Text(row.Name).Whole(), ui.Badge(item.Badge, item.Tone))))
			continue
		}
		chosen[row.ID] = ui.NewCheck(row.Name, true, nil)
		preview := ui.NewButton("Show change", func() { s.w.clients.showChanges(row.Name, servers.changesOf(row.ID)) })
		rows = append(rows, ui.Row(chosen[row.ID], ui.Grow(ui.Hint(underHome(row.Path))), preview.Quiet()))
	}
	s.sheet.Set(sections(
		ui.Text("Approve each MCP server once, and every client can use it, with its secrets in your keyring."),
		ui.Section("Connect these clients", ui.Column(0, rows...)),
		ui.Section("Approve and import their servers", servers.view.Box)))
	start := ui.NewButton("Connect and import", func() {
		request := servers.request()
		for _, row := range found.clients {
			if chosen[row.ID] == nil || !chosen[row.ID].Checked {
				request.Untouched = append(request.Untouched, row.ID)
			}
		}
		s.start(request)
	}).Primary().Deliberate()
	promise := ui.Hint("Each client keeps its tools' names and its own rules. Restore originals, under Clients, undoes this.")
	s.foot.Set(ui.Row(ui.Grow(promise), ui.NewButton("Skip", s.finish), s.w.guarded(start)))
}

func (s *welcome) start(request control.ImportRequest) {
	w := s.w
	w.change(control.SettingsChange{Welcomed: new(true)}) // the user may leave without pressing Done
	work(w, "Importing", control.Import, request, func(result control.ImportResult) {
		s.foot.Set(ui.Row(ui.Grow(nil), w.guarded(ui.NewButton("Done", s.finish).Primary())))
		s.sheet.rewind()
		s.sheet.Set(ui.Section("Imported", s.w.clients.importOutcome(result, func() {})))
	})
}

func (s *welcome) finish() {
	act(s.w, control.SetSettings, control.SettingsChange{Welcomed: new(true)}, func(control.Settings) { s.w.link.lead(control.Destination{}) })
}
