package window

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

const (
	overviewTab = "Overview"
	toolsTab    = "Tools"
	logTab      = "Log"
	traceTab    = "Messages"
)

type servers struct {
	w       *Window
	detail  *feed[string, control.Detail]
	log     *feed[string, control.Log]
	trace   *feed[string, control.Trace]
	clients *feed[control.None, control.ClientList]
	tab     string
	// filter indexes serverFilters.
	filter int

	search, toolSearch    *ui.Entry
	list, tools, messages *ui.List
	lines                 *ui.Log
	sheet                 *sheet
	body, pane, filters   *ui.Slot
	head, tabBar, inTab   *ui.Slot
}

func newServers(w *Window) screen {
	s := &servers{
		w: w, tab: overviewTab, list: ui.NewList("Servers"), tools: ui.NewList("Tools"), lines: ui.NewLog(), messages: ui.NewList("Messages"),
		sheet:   newSheet(),
		filters: ui.NewSlot(), body: ui.NewSlot(), pane: ui.NewSlot(), head: ui.NewSlot(), tabBar: ui.NewSlot(), inTab: ui.NewSlot(),
	}
	s.detail = newFeed(w, control.ShowServer, s.render, control.ServersChanged)
	s.log = newFeed(w, control.GetLog, s.render, control.LogsChanged)
	s.trace = newFeed(w, control.GetTrace, s.render, control.LogsChanged)
	s.clients = newFeed(w, control.ListClients, s.render, control.ClientsChanged)
	s.search, s.toolSearch = searchField("Search servers", s.render), searchField("Search tools", s.render)
	s.list.OnSelect = func(string) { s.render() }
	s.tools.OnOpen, s.messages.OnOpen = s.describeTool, s.openMessage
	s.tools.OnSwitch = func(tool string, on bool) {
		act(w, control.Switch, control.SwitchRequest{ID: s.detail.in, Tool: tool, On: on}, nil)
	}
	return s
}

func (s *servers) content() ui.Object {
	return page("Servers", s.body.Box, ui.NewButton("Add a server…", s.w.addServer))
}

func (s *servers) feeds() []refresher {
	switch {
	case s.list.Selected == "":
		return nil
	case s.tab == logTab:
		return []refresher{s.detail, s.log}
	case s.tab == traceTab:
		return []refresher{s.detail, s.trace}
	}
	return []refresher{s.detail, s.clients}
}

func (s *servers) open(id string) {
	if id != "" {
		s.filter = 0
		s.search.SetText("")
		s.list.Selected, s.tab = id, overviewTab
		s.render()
		s.list.Reveal()
	}
}

func (s *servers) render() {
	all := s.w.overview.value.Servers
	s.body.Show(func() ui.Object {
		if len(all) == 0 {
			return ui.Empty("No servers yet", "Put a server's README into ~/.mcp, drop it on this window, or import what your clients already have.",
				ui.NewButton("Import from clients…", func() { s.w.clients.importServers(nil, false) }), s.w.setups.applySetupButton())
		}
		return beside(ui.Column(ui.Gap, s.search, s.filters.Box), s.list, s.pane.Box)
	}, len(all) == 0)
	listed := only(all, func(server control.Server) bool {
		return serverFilters()[s.filter].keeps(server) && len(matching([]ui.Item{serverItem(server)}, s.search.Text)) > 0
	})
	fill(s.list, each(listed, serverItem))
	s.filters.Show(func() ui.Object { return ui.When(len(all) > 1, s.filterRow(listed)) }, s.filter, listed, len(all))
	if s.list.Selected == "" {
		s.pane.Show(func() ui.Object { return ui.Empty("No server matches", "Try fewer words, or another filter.") }, "none")
		return
	}
	s.detail.ask(s.list.Selected)
	if !s.clients.loaded && !s.clients.busy && s.clients.err == nil { // the first server has just come
		s.clients.refresh(nil)
	}
	if s.detail.pending(s.pane) {
		return
	}
	s.pane.Show(func() ui.Object {
		return ui.Column(0, ui.Pad(margin, ui.Gap, ui.Column(ui.Tight, s.head.Box, s.tabBar.Box)), ui.Rule(), ui.Grow(s.inTab.Box))
	}, "server")
	d := s.detail.value
	s.head.Show(func() ui.Object { return s.header(d.Server) }, d.Server)
	s.tabBar.Show(func() ui.Object { return tabs(s.tab, s.pickTab, overviewTab, toolsTab, logTab, traceTab) }, s.tab)
	switch s.tab {
	case overviewTab:
		s.renderOverview(d)
	case toolsTab:
		s.renderTools(d)
	case logTab:
		s.renderLog(d.ID)
	case traceTab:
		s.renderTrace(d.ID)
	}
}

func (w *Window) showServerTab(id, tab string) {
	w.goTo(control.ServersScreen, id)
	w.screens[control.ServersScreen].(*servers).pickTab(tab)
}

func (s *servers) pickTab(tab string) {
	s.tab = tab
	s.render()
	s.w.refresh(nil)
}

func (s *servers) header(server control.Server) ui.Object {
	on := ui.Toggle("On", !server.Off, func(on bool) { s.w.servers.switchServer(server.ID, on) })
	return ui.Sized(0, 32, ui.Row(ui.Grow(heading(server.ID)), ui.Badge(serverBadge(server)), ui.When(server.Approved, on)))
}

func (a serverActions) switchServer(id string, on bool) {
	if request := (control.SwitchRequest{ID: id, On: on}); on {
		work(a.w, "Switching on "+id, control.Switch, request, nil)
	} else {
		act(a.w, control.Switch, request, nil)
	}
}

func (s *servers) renderTools(d control.Detail) {
	s.inTab.Show(func() ui.Object {
		if len(d.ToolList) == 0 {
			return ui.Empty("No tools", "A server's tools are listed once it is approved and has connected.")
		}
		return ui.Pad(10, 10, ui.Column(ui.Gap, s.toolSearch, ui.Grow(s.tools)))
	}, toolsTab, len(d.ToolList) == 0)
	asked := control.ParseAsk(d.Ask)
	s.tools.SetItems(matching(each(d.ToolList, func(t control.Tool) ui.Item {
		item := toolItem(t)
		if item.Switch, item.On = true, !t.Off; t.Held {
			item.Badge, item.Tone = "Blocked", ui.Warn
		} else if asked.Covers(t.Name, t.ReadOnly) {
			item.Badge, item.Tone = "Asks first", ui.Accent
		}
		return item
	}), s.toolSearch.Text))
}

func (s *servers) describeTool(name string) {
	server := s.detail.value
	i := slices.IndexFunc(server.ToolList, func(t control.Tool) bool { return t.Name == name })
	if i < 0 {
		return
	}
	tool, d := server.ToolList[i], ui.NewDialog(plain.Short(name, 120), nil)
	step := ui.NewButton("Try it…", func() { d.Close(); s.w.servers.tryTool(server, name) }).If(!tool.Off)
	if tool.Held {
		step = ui.NewButton("Review its change…", func() { d.Close(); s.w.goTo(control.ReviewScreen, server.ID) })
	}
	d.SetWithExit("Close", ui.Text(cmp.Or(tool.Description, "The server gives no description.")), step.Primary())
	ui.FocusFirst[ui.Control](ui.Front())
}

func (s *servers) renderLog(id string) {
	if s.log.ask(id); s.log.pending(s.inTab) {
		return
	}
	lines := each(s.log.value.Lines, func(l control.LogLine) string { return l.Time.Local().Format(time.TimeOnly) + "  " + l.Text })
	s.inTab.Show(func() ui.Object {
		if len(lines) == 0 {
			return ui.Empty("Nothing logged", "What the server logs appears here as it runs, with secrets masked.")
		}
		copyAll := ui.NewButton("Copy log", func() { s.w.copy(plain.Text(strings.Join(s.lines.Lines(), "\n"))) })
		return ui.Pad(margin, 12, ui.Column(ui.Gap, ui.Grow(s.lines), ui.Row(ui.Grow(ui.Hint("Live, with secrets masked.")), copyAll)))
	}, logTab, len(lines) == 0)
	s.lines.SetLines(lines)
}
