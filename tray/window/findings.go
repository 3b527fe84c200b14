package window

import (
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/pattern"
	"mcptray/tray/window/ui"
)

// findingsWidth is more than other lists get, since a finding's title is a sentence.
const findingsWidth = 330

// anyStatus is the filter that adds stale findings and every status.
const anyStatus pattern.Status = "any"

type findings struct {
	w        *Window
	pager    *pager
	finding  *feed[string, pattern.Finding]
	timeline *feed[control.TimelineRequest, []pattern.Day]
	calls    *feed[string, []control.Call]
	query    pattern.Query

	search        *ui.Entry
	list          *ui.List
	filters, body *ui.Slot
	sheet         *sheet
}

func newFindings(w *Window) screen {
	f := &findings{w: w, list: ui.NewList("Findings"), filters: ui.NewSlot(), body: ui.NewSlot(), sheet: newSheet()}
	f.pager = &pager{w: w, onChange: f.render}
	f.finding = newFeed(w, control.GetFinding, f.render, control.FindingsChanged)
	f.timeline = newFeed(w, control.FindingsTimeline, f.render, control.FindingsChanged)
	f.calls = newFeed(w, control.FindingCalls, f.render, control.FindingsChanged)
	f.search = searchField("Search findings", func() { f.filter(func(q *pattern.Query) { q.Text = f.search.Text }) })
	f.list.OnSelect = func(string) { f.render() }
	return f
}

func (f *findings) content() ui.Object {
	export := func() {
		work(f.w, "Exporting findings", control.ExportFindings, f.query, func(report []byte) { f.w.files.saveFile("Export these findings", "findings.json", report) })
	}
	filters := ui.Pad(margin, ui.Gap, f.filters.Box)
	return page("Findings", ui.Column(0, filters, ui.Rule(), ui.Grow(f.body.Box)),
		ui.NewButton("Watch a link…", f.watchURI),
		ui.NewButton("Import…", func() { f.w.files.chooseFile("Import a report of findings", "Import", f.w.importReport) }),
		ui.NewButton("Export…", export))
}

func (f *findings) feeds() []refresher {
	if f.list.Selected == "" {
		return []refresher{f.pager, f.timeline}
	}
	return []refresher{f.pager, f.timeline, f.finding, f.calls}
}

func (f *findings) open(uri string) {
	if uri != "" {
		f.list.Selected = uri
	}
}

func (f *findings) filter(change func(*pattern.Query)) {
	change(&f.query)
	f.list.Selected = ""
	f.pager.ask(f.query)
	f.list.ScrollToOffset(0)
	f.render()
}

func severityTone(severity pattern.Severity) ui.Tone {
	switch severity {
	case pattern.Critical, pattern.High:
		return ui.Bad
	case pattern.Medium:
		return ui.Warn
	}
	return ui.Muted
}

func (f *findings) item(i int) ui.Item {
	found, loaded := f.pager.at(i)
	if !loaded {
		return ui.Item{Detail: "…"}
	}
	sources := count(len(found.Sources), "source")
	if len(found.Sources) == 1 {
		sources = found.Sources[0].Server
	}
	return ui.Item{
		Key: found.URI.String(), Title: found.Message, Badge: capital(string(found.Severity)), Tone: severityTone(found.Severity),
		Detail: dotted(phrase(found.Status != pattern.Unresolved, capital(string(found.Status))), count(found.Count, "time"), sources),
	}
}

func (f *findings) render() {
	f.renderFilters()
	if f.pager.err != nil {
		f.body.Set(ui.Empty("Findings could not be read", f.pager.err.Error(), ui.NewButton("Try again", func() { f.pager.refresh(nil) })))
		return
	}
	empty := f.pager.known && f.pager.total == 0 && f.list.Selected == ""
	f.body.Show(func() ui.Object {
		switch {
		case !empty:
			return beside(nil, ui.Adaptive(narrowList, findingsWidth, f.list), f.sheet.view)
		case f.query == pattern.Query{}:
			return ui.Empty("Nothing unresolved", "Crash loops, failed sign-ins, recurring tool errors and what your servers report gather here, joined across servers.")
		}
		return ui.Empty("No finding matches", "Try fewer words, or any status.")
	}, empty, empty && f.query == pattern.Query{})
	f.list.SetSource(f.pager.total, f.item)
	f.sheet.turnTo(f.list.Selected)
	if uri := f.list.Selected; uri != "" {
		f.finding.ask(uri)
		f.timeline.ask(control.TimelineRequest{Finding: uri})
		f.calls.ask(uri)
		f.finding.show(f.sheet.Slot, f.describe, f.timeline.value, f.calls.value, f.troubled(f.finding.value))
		return
	}
	f.timeline.ask(control.TimelineRequest{Query: f.query})
	f.timeline.show(f.sheet.Slot, func(days []pattern.Day) ui.Object {
		return sections(heading(count(f.pager.total, "finding")), timeline(days, "%s, by the day last seen", "finding"), ui.Hint("Pick one to see its sources and what led up to it."))
	}, f.pager.total)
}

func (f *findings) renderFilters() {
	servers := each(only(f.w.overview.value.Servers, func(s control.Server) bool { return s.Approved }), func(s control.Server) string { return s.ID })
	q := f.query
	if q.Server != "" && !slices.Contains(servers, q.Server) { // an imported report
		servers = append(servers, q.Server)
	}
	status := q.Status
	if q.Text = ""; q.All {
		status = anyStatus
	}
	f.filters.Show(func() ui.Object {
		severities := []ui.Option[pattern.Severity]{{Caption: "Any severity"}}
		for _, s := range []pattern.Severity{pattern.Low, pattern.Medium, pattern.High, pattern.Critical} {
			severities = append(severities, ui.Option[pattern.Severity]{Value: s, Caption: capital(string(s)) + phrase(s != pattern.Critical, " or worse")})
		}
		statuses := []ui.Option[pattern.Status]{{Caption: "Unresolved"}}
		for _, s := range []pattern.Status{pattern.Resolved, pattern.Ignored, pattern.Muted} {
			statuses = append(statuses, ui.Option[pattern.Status]{Value: s, Caption: capital(string(s))})
		}
		return ui.Flow(ui.Sized(200, 0, f.search),
			ui.NewChoice("Severity", q.Severity, func(s pattern.Severity) { f.filter(func(q *pattern.Query) { q.Severity = s }) }, severities...),
			ui.NewChoice("Status", status, func(s pattern.Status) {
				f.filter(func(q *pattern.Query) {
					if q.Status, q.All = s, s == anyStatus; q.All {
						q.Status = ""
					}
				})
			}, append(statuses, ui.Option[pattern.Status]{Value: anyStatus, Caption: "Any status or age"})...),
			ui.NewChoice("Server", q.Server, func(id string) { f.filter(func(q *pattern.Query) { q.Server = id }) }, allOr("Any server", servers)...),
			ui.NewCheck("Several sources", q.Shared, func(on bool) { f.filter(func(q *pattern.Query) { q.Shared = on }) }))
	}, q, servers)
}

func (f *findings) watchURI() {
	uri := ui.NewEntry("URI", "pattern://…")
	var d *ui.Dialog
	watch := func(on bool) func() {
		return func() {
			submit(f.w, d, control.WatchFinding, control.WatchFindingRequest{Finding: uri.Value(), On: on}, func(watched pattern.URI) {
				f.w.strip.say(phrase(on, "Watching ") + phrase(!on, "No longer watching ") + watched.String())
			})
		}
	}
	uri.OnSubmitted = func(string) { watch(true)() }
	d = ui.NewDialog("Watch a finding", ui.Field(uri, "You are notified each time that it is seen, even if no server has reported it yet."),
		ui.NewButton("Stop watching", watch(false)), ui.NewButton("Watch", watch(true)).Primary())
}

func (w *Window) importReport(path string) {
	w.files.read(path, loadReport, func(report []byte) {
		work(w, "Importing "+path, control.ImportFindings, report, func(result pattern.ImportResult) {
			summary := "Imported " + count(result.Findings, "finding") + " from " + result.Source
			if result.Hidden > 0 { // else nothing would seem to have happened
				w.showAllOf(result.Source)
			}
			if len(result.Skipped) == 0 {
				w.strip.say(summary + "." + phrase(result.Hidden > 0, " Old or closed, and so not among the unresolved: "+count(result.Hidden, "finding")+"."))
				return
			}
			const mostListed = 50
			ui.NewDialog(summary, ui.Section("Left out: "+count(len(result.Skipped), "finding"),
				ui.Text(strings.Join(result.Skipped[:min(len(result.Skipped), mostListed)], "\n"))))
		})
	})
}
