package window

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/pattern"
	"mcptray/tray/window/ui"
)

const (
	day = 24 * time.Hour
	// shortestPlot keeps a few days from being drawn as a few huge bars.
	shortestPlot = 30
)

func (f *findings) describe(found pattern.Finding) ui.Object {
	uri := found.URI.String()
	fact := func(name, value string) ui.Object { return ui.Fact(plain.Line(name), ui.Text(value)) }
	status := capital(string(found.Status)) + phrase(!found.MutedUntil.IsZero(), " until "+moment(found.MutedUntil))
	watch := ui.Toggle("Notify me", found.Watched, func(on bool) {
		act(f.w, control.WatchFinding, control.WatchFindingRequest{Finding: uri, On: on}, nil)
	})
	facts := []ui.Object{
		fact("First seen", moment(found.FirstSeen)), fact("Last seen", moment(found.LastSeen)),
		fact("Category", found.Category), fact("Pattern", found.PatternID), fact("Detail", found.Detail),
		fact("Action", found.Action), fact("Reversibility", found.Reversibility),
	}
	facts = append(facts, each(slices.Sorted(maps.Keys(found.Tags)), func(tag string) ui.Object { return fact(tag, found.Tags[tag]) })...)
	crumbs := each(found.Breadcrumbs, func(b pattern.Breadcrumb) ui.Object {
		return ui.Column(0, ui.Hint(dotted(moment(b.Timestamp), b.Type, b.Category, b.Level)), ui.Paragraph(b.Message), ui.When(len(b.Data) > 0, ui.Code(string(b.Data))))
	})
	slices.Reverse(crumbs)
	return sections(
		ui.Column(ui.Gap, ui.Strong(found.Message), ui.Flow(
			ui.Badge(capital(string(found.Severity)), severityTone(found.Severity)), ui.Badge(status, ui.Muted),
			ui.Badge(phrase(found.Stale, "Stale"), ui.Muted), ui.Hint(count(found.Count, "time")).Whole())),
		ui.Flow(append(f.verdicts(found), f.noteButton(found), watch)...),
		f.noteSection(found),
		ui.Section("What to do", each(f.troubled(found), f.remedy)...),
		timeline(f.timeline.value, "%s in these days", "time"),
		f.callsSection(f.calls.value),
		ui.Section("Sources", each(found.Sources, func(s pattern.Source) ui.Object {
			return ui.Column(0, ui.Text(s.Server), ui.Hint(dotted(count(s.Count, "time"), "last "+moment(s.LastSeen), string(s.Status))))
		})...),
		ui.Section("Details", ui.Column(ui.Tight, facts...), ui.Card(ui.Row(ui.Grow(ui.Code(uri)), f.w.copyButton("Copy URI", uri)))),
		ui.When(len(found.Evidence) > 0, ui.Section("Evidence", ui.Card(ui.Code(string(found.Evidence))))),
		ui.Section("Breadcrumbs, latest first", crumbs...),
	)
}

func (f *findings) troubled(found pattern.Finding) []control.Server {
	return control.TroubledServers(found, f.w.overview.value.Servers)
}

func (f *findings) verdicts(found pattern.Finding) []ui.Object {
	request := func(status pattern.Status) control.MarkRequest {
		return control.MarkRequest{Finding: found.URI.String(), Status: status}
	}
	mark := func(caption string, status pattern.Status) ui.Object {
		return ui.NewButton(caption, func() { act(f.w, control.MarkFinding, request(status), nil) })
	}
	if found.Status != pattern.Unresolved {
		return []ui.Object{mark("Reopen", pattern.Unresolved)}
	}
	mute := ui.NewButton("Mute…", func() {
		span := day
		spans := []ui.Option[time.Duration]{
			{Value: time.Hour, Caption: "An hour"}, {Value: day, Caption: "A day"}, {Value: 7 * day, Caption: "A week"}, {Value: 30 * day, Caption: "30 days"},
		}
		var d *ui.Dialog
		d = ui.NewDialog("Mute this finding", pickOne("For", &span, spans), ui.NewButton("Mute", func() {
			muted := request(pattern.Muted)
			muted.Until = time.Now().Add(span)
			submit(f.w, d, control.MarkFinding, muted, nil)
		}).Primary())
	})
	return []ui.Object{mark("Resolve", pattern.Resolved), mark("Ignore", pattern.Ignored), mute}
}

// timeline plots counts by day, under a caption that has a %s for their sum in the unit. It is nil if there are none.
func timeline(days []pattern.Day, caption, unit string) ui.Object {
	counts := each(days, func(d pattern.Day) int64 { return d.Count })
	if len(days) == 0 || slices.Max(counts) == 0 {
		return nil
	}
	padding := max(0, shortestPlot-len(days))
	date := func(t time.Time) ui.Object { return ui.Hint(t.UTC().Format("2 Jan")).Whole() }
	var total int64
	for _, n := range counts {
		total += n
	}
	caption = fmt.Sprintf(caption, count(total, unit)) + phrase(total > slices.Max(counts), fmt.Sprint(", ", slices.Max(counts), " on the busiest"))
	return ui.Column(ui.Tight, ui.Plot(append(make([]int64, padding), counts...)),
		ui.Row(date(days[0].Date.AddDate(0, 0, -padding)), ui.Grow(ui.Hint(caption).Centered()), date(days[len(days)-1].Date)))
}
