package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/pattern"
)

const hiddenStates = "stale (last seen too long ago), resolved, ignored or muted"

func (p *program) sayFindings(found pattern.Page, hidden int) {
	more := fmt.Sprintf("Not listed: %s that %s %s. Add --all to see %s.",
		count(hidden, "finding"), either(hidden == 1, "is", "are"), hiddenStates, either(hidden == 1, "it", "them"))
	if len(found.Findings) == 0 {
		p.say("No findings%s", either(hidden > 0, " are unresolved and fresh. "+more, "."))
		return
	}
	t := table{{"FINDING", "SEVERITY", "STATUS", "COUNT", "LAST SEEN", "SOURCES", "MESSAGE"}}
	for i, name := range findingNames(found.Findings) {
		f := found.Findings[i]
		var sources []string
		for _, source := range f.Sources {
			sources = append(sources, source.Server)
		}
		t.row(name, f.Severity, f.Status, f.Count, when(f.LastSeen), plain.Short(joined(sources...), 30), plain.Short(f.Message, 70))
	}
	p.sayTable(t)
	if found.Next != "" {
		p.say("\nThese are %d of %d. Add --limit 0 for all.", len(found.Findings), found.Total)
	}
	if hidden > 0 {
		p.say("\n%s", more)
	}
}

// findingNames gives each finding the start of its fingerprint, or its URI where two would look alike.
func findingNames(findings []pattern.Finding) []string {
	names, uses := make([]string, len(findings)), map[string]int{}
	for i, f := range findings {
		names[i] = f.Fingerprint[:min(12, len(f.Fingerprint))]
		uses[names[i]]++
	}
	for i, name := range names {
		if uses[name] > 1 {
			names[i] = findings[i].URI.String()
		}
	}
	return names
}

func (p *program) sayFinding(f pattern.Finding) {
	p.sayTitle(f.URI.String(), "", f.Message)
	var t table
	t.field("Severity", f.Severity)
	t.field("Status", joined(statusOf(f), only(f.Stale, "stale"), only(f.Watched, "watched")))
	t.field("Your note", f.Note)
	t.field("Count", f.Count)
	t.field("First seen", when(f.FirstSeen))
	t.field("Last seen", when(f.LastSeen))
	t.field("Category", f.Category)
	t.field("Pattern", f.PatternID)
	t.field("Detail", f.Detail)
	t.field("Action", f.Action)
	t.field("Reversibility", f.Reversibility)
	for _, name := range slices.Sorted(maps.Keys(f.Tags)) {
		t.field("Tag", name+": "+f.Tags[name])
	}
	t.field("Evidence", string(f.Evidence))
	p.sayTable(t)

	p.say("\nSources:")
	t = nil
	for _, source := range f.Sources {
		t.row("  "+source.Server, count(source.Count, "time"), "last "+when(source.LastSeen), source.Status)
	}
	p.sayTable(t)

	var crumbs []string
	for _, crumb := range f.Breadcrumbs {
		crumbs = append(crumbs, when(crumb.Timestamp)+"  "+joined(crumb.Category, crumb.Message, string(crumb.Data)))
	}
	p.sayList("Breadcrumbs", crumbs)
}

func (p *program) sayFindingCalls(calls []control.Call) {
	const mostShown = 10
	if len(calls) == 0 {
		return
	}
	p.say("\nCalls that met with it%s:", only(len(calls) > mostShown, fmt.Sprintf(" (the latest %d of %d; --json has all)", mostShown, len(calls))))
	var t table
	for _, c := range calls[:min(len(calls), mostShown)] {
		t.row("  "+when(c.Time), cmp.Or(c.Client, "-"), c.Server, c.Tool)
	}
	p.sayTable(t)
}

func (p *program) sayRemedies(f pattern.Finding, troubled []control.Server) {
	var steps []string
	for _, s := range troubled {
		steps = append(steps, s.ID+": "+cmp.Or(nextStep(s), fmt.Sprintf("look for the cause in `mcptray logs %s`", s.ID)))
	}
	if len(steps) > 0 && f.Note == "" && pattern.EventKind(f.PatternID) != pattern.HealthFailed {
		steps = append(steps, fmt.Sprintf("to tell models what to do when it recurs, run `mcptray findings note %s TEXT`", findingNames([]pattern.Finding{f})[0]))
	}
	p.sayList("Next", steps)
}

func (p *program) sayTimeline(days []pattern.Day) {
	const width = 40
	var most int64
	for _, day := range days {
		most = max(most, day.Count)
	}
	if most == 0 {
		p.say("Nothing was seen lately.")
		return
	}
	var t table
	for _, day := range days {
		t.row(day.Date.Format(time.DateOnly), day.Count, strings.Repeat("#", int(width*float64(day.Count)/float64(most))))
	}
	p.sayTable(t)
}
