package window

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

const (
	// everything is the key of a row that stands for all others. No id has a space.
	everything  = "all servers"
	recentCalls = 2000
)

type activity struct {
	w *Window
	// totals is apart from calls, so that picking a server keeps the others in the list.
	totals, calls       *feed[control.ActivityQuery, control.Activity]
	servers, list       *ui.List
	body, pane, filters *ui.Slot
	answer              *ui.Slot
	// polling is set while a look at the calls in flight is due.
	polling bool
	client  string
	// clients are those seen so far.
	clients []string
}

func newActivity(w *Window) screen {
	a := &activity{w: w, servers: ui.NewList("Servers"), list: ui.NewList("Calls"), body: ui.NewSlot(), pane: ui.NewSlot(), filters: ui.NewSlot(), answer: ui.NewSlot()}
	a.totals = newFeed(w, control.GetActivity, a.render, control.ActivityChanged)
	a.calls = newFeed(w, control.GetActivity, a.render, control.ActivityChanged)
	a.totals.ask(control.ActivityQuery{Limit: 1})
	a.servers.OnSelect = func(string) { a.render() }
	a.list.OnOpen = a.openCall
	return a
}

func (a *activity) content() ui.Object {
	return page("Activity", a.body.Box, a.answer.Box, a.filters.Box)
}
func (a *activity) feeds() []refresher { return []refresher{a.totals, a.calls} }

func (a *activity) open(server string) {
	if server != "" {
		a.servers.Selected = server
	}
	a.poll()
}

// poll reads the calls in flight each second while they are shown, since no event tells of them.
func (a *activity) poll() {
	if a.polling || a.w.current != control.ActivityScreen {
		return
	}
	a.polling = true
	a.w.after(time.Second, func() {
		a.polling = false
		a.totals.refresh(nil)
		a.poll()
	})
}

func openItem(c control.OpenCall) ui.Item {
	item := ui.Item{
		Key: "open " + c.Since.String(), Title: dotted(c.Server, cmp.Or(c.Tool, c.Method)), Badge: "Running", Tone: ui.Accent,
		Detail: dotted("Since "+c.Since.Local().Format(time.TimeOnly), c.Client),
	}
	switch c.Stage {
	case control.AwaitsUser:
		item.Badge, item.Tone = "Waits for you", ui.Warn
	case control.AwaitsServer:
		item.Badge = "Server is starting"
	case control.AwaitsInput:
		item.Badge = "Waits for the client"
	}
	return item
}

func totalItem(t control.Total) ui.Item {
	return ui.Item{Key: t.Server, Title: t.Server, Detail: count(t.Calls, "call"), Badge: phrase(t.Errors > 0, count(t.Errors, "error")), Tone: ui.Bad}
}

func callItem(c control.Call) ui.Item {
	title := c.Server + " · " + c.Method
	if c.Tool != "" {
		title = c.Server + " · " + c.Tool
	}
	took := fmt.Sprintf("%.1f ms", c.Millis)
	if c.Millis >= 1000 {
		took = fmt.Sprintf("%.1f s", c.Millis/1000)
	}
	item := ui.Item{
		Key: strconv.FormatInt(c.Time.UnixNano(), 10) + title, Title: title,
		Detail: dotted(c.Time.Local().Format("2 Jan, "+time.TimeOnly), c.Client, took, plain.Short(c.Message, 120)),
	}
	switch c.Outcome {
	case "ok":
	case "tool-error":
		item.Badge, item.Tone = "Tool error", ui.Bad
	case "cancelled":
		item.Badge, item.Tone = "Cancelled", ui.Muted
	default:
		item.Badge, item.Tone = capital(c.Outcome), ui.Bad
	}
	return item
}

// openCall says what came of a call, and leads to where its cause can be found and mended.
func (a *activity) openCall(key string) {
	calls := a.calls.value.Calls
	i := slices.IndexFunc(calls, func(c control.Call) bool { return callItem(c).Key == key })
	if i < 0 { // it is in flight, and may be one that waits
		a.w.prompt.again()
		return
	}
	c, item := calls[i], callItem(calls[i])
	var d *ui.Dialog
	lead := func(caption, tab string) ui.Object {
		return ui.When(c.Server != "", ui.NewButton(caption, func() { d.Close(); a.w.showServerTab(c.Server, tab) }))
	}
	d = ui.NewDialog(plain.Short(item.Title, 80), ui.Column(ui.Gap,
		ui.Flow(ui.Badge(cmp.Or(item.Badge, "Succeeded"), cmp.Or(item.Tone, ui.Good)), ui.Hint(dotted(moment(c.Time), plain.Short(c.Client, 30))).Whole()),
		ui.When(c.Message != "", ui.Card(ui.Code(c.Message))),
		ui.Hint("Arguments and results are never kept."),
		ui.Flow(lead("Show server", overviewTab), lead("Show its log", logTab), ui.When(c.Message != "", a.w.copyButton("Copy message", c.Message)))))
}

func (a *activity) render() {
	query := control.ActivityQuery{Client: a.client, Limit: recentCalls}
	waits := len(a.w.overview.value.Waiting) > 0
	a.answer.Show(func() ui.Object { return ui.When(waits, ui.NewButton("Answer…", a.w.prompt.again).Primary()) }, waits)
	if a.totals.pending(a.body) {
		a.calls.ask(query)
		return
	}
	totals, sum := a.totals.value.Totals, control.Total{Server: everything}
	unused := len(totals)+len(a.totals.value.InFlight) == 0
	a.body.Show(func() ui.Object {
		if unused {
			return ui.Empty("No calls yet", "Each call from a client is listed here, without its arguments or result.",
				ui.NewButton("Connect a client", func() { a.w.goTo(control.ClientsScreen, "") }))
		}
		return beside(nil, a.servers, a.pane.Box)
	}, unused)
	for _, t := range totals {
		sum.Calls, sum.Errors = sum.Calls+t.Calls, sum.Errors+t.Errors
	}
	items := each(append([]control.Total{sum}, totals...), totalItem)
	items[0].Title = "All servers"
	fill(a.servers, items)
	query.Server = phrase(a.servers.Selected != everything, a.servers.Selected)
	a.calls.ask(query)
	calls := a.calls.value.Calls
	a.renderFilter(calls)
	if a.calls.pending(a.pane) {
		return
	}
	open := only(a.totals.value.InFlight, func(c control.OpenCall) bool {
		return c.Server == cmp.Or(query.Server, c.Server) && c.Client == cmp.Or(query.Client, c.Client)
	})
	rows := len(open) + len(calls)
	a.pane.Show(func() ui.Object {
		if rows == 0 {
			return ui.Empty("No recent calls", "Only the latest calls are kept. Try another server or client.")
		}
		return ui.Pad(10, 10, a.list)
	}, rows == 0)
	a.list.SetSource(rows, func(i int) ui.Item {
		if i < len(open) {
			return openItem(open[i])
		}
		return callItem(calls[i-len(open)])
	})
}

func (a *activity) renderFilter(calls []control.Call) {
	for _, c := range calls {
		if i, known := slices.BinarySearch(a.clients, c.Client); !known && c.Client != "" {
			a.clients = slices.Insert(a.clients, i, c.Client)
		}
	}
	a.filters.Show(func() ui.Object {
		pick := func(client string) { a.client = client; a.render() }
		return ui.When(len(a.clients) > 0, ui.NewChoice("Client", a.client, pick, allOr("All clients", a.clients)...))
	}, a.client, len(a.clients))
}

// allOr lists ids as options, after one that stands for all of them.
func allOr(caption string, ids []string) []ui.Option[string] {
	return append([]ui.Option[string]{{Caption: caption}}, each(ids, func(id string) ui.Option[string] { return ui.Option[string]{Value: id, Caption: id} })...)
}
