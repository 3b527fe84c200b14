package findingcmd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/pattern"
)

const hiddenStates = "stale (last seen too long ago), resolved, ignored or muted"

func sayFindings(out *terminal.Printer, found pattern.Page, hidden int) {
	more := fmt.Sprintf("Not listed: %s that %s %s. Add --all to see %s.",
		words.Count(hidden, "finding"), words.Either(hidden == 1, "is", "are"), hiddenStates, words.Either(hidden == 1, "it", "them"))
	if len(found.Findings) == 0 {
		out.Say("No findings%s", words.Either(hidden > 0, " are unresolved and fresh. "+more, "."))
		return
	}
	t := terminal.Table{{"FINDING", "SEVERITY", "STATUS", "COUNT", "LAST SEEN", "SOURCES", "MESSAGE"}}
	for i, name := range findingNames(found.Findings) {
		f := found.Findings[i]
		var sources []string
		for _, source := range f.Sources {
			sources = append(sources, source.Server)
		}
		t.Row(name, f.Severity, f.Status, f.Count, words.When(f.LastSeen), plain.Short(words.Joined(sources...), 30), plain.Short(f.Message, 70))
	}
	out.Table(t)
	if found.Next != "" {
		out.Say("\nThese are %d of %d. Add --limit 0 for all.", len(found.Findings), found.Total)
	}
	if hidden > 0 {
		out.Say("\n%s", more)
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

func sayFinding(out *terminal.Printer, f pattern.Finding) {
	view.Title(out, f.URI.String(), "", f.Message)
	var t terminal.Table
	t.Field("Severity", f.Severity)
	t.Field("Status", words.Joined(statusOf(f), words.Only(f.Stale, "stale"), words.Only(f.Watched, "watched")))
	t.Field("Your note", f.Note)
	t.Field("Count", f.Count)
	t.Field("First seen", words.When(f.FirstSeen))
	t.Field("Last seen", words.When(f.LastSeen))
	t.Field("Category", f.Category)
	t.Field("Pattern", f.PatternID)
	t.Field("Detail", f.Detail)
	t.Field("Action", f.Action)
	t.Field("Reversibility", f.Reversibility)
	for _, name := range slices.Sorted(maps.Keys(f.Tags)) {
		t.Field("Tag", name+": "+f.Tags[name])
	}
	t.Field("Evidence", string(f.Evidence))
	out.Table(t)

	out.Say("\nSources:")
	t = nil
	for _, source := range f.Sources {
		t.Row("  "+source.Server, words.Count(source.Count, "time"), "last "+words.When(source.LastSeen), source.Status)
	}
	out.Table(t)

	var crumbs []string
	for _, crumb := range f.Breadcrumbs {
		crumbs = append(crumbs, words.When(crumb.Timestamp)+"  "+words.Joined(crumb.Category, crumb.Message, string(crumb.Data)))
	}
	out.List("Breadcrumbs", crumbs)
}

func sayFindingCalls(out *terminal.Printer, calls []control.Call) {
	const mostShown = 10
	if len(calls) == 0 {
		return
	}
	out.Say("\nCalls that met with it%s:", words.Only(len(calls) > mostShown, fmt.Sprintf(" (the latest %d of %d; --json has all)", mostShown, len(calls))))
	var t terminal.Table
	for _, c := range calls[:min(len(calls), mostShown)] {
		t.Row("  "+words.When(c.Time), cmp.Or(c.Client, "-"), c.Server, c.Tool)
	}
	out.Table(t)
}

func sayRemedies(out *terminal.Printer, f pattern.Finding, troubled []control.Server) {
	var steps []string
	for _, s := range troubled {
		steps = append(steps, s.ID+": "+cmp.Or(view.NextStep(s), fmt.Sprintf("look for the cause in `mcptray logs %s`", s.ID)))
	}
	if len(steps) > 0 && f.Note == "" && pattern.EventKind(f.PatternID) != pattern.HealthFailed {
		steps = append(steps, fmt.Sprintf("to tell models what to do when it recurs, run `mcptray findings note %s TEXT`", findingNames([]pattern.Finding{f})[0]))
	}
	out.List("Next", steps)
}

func sayTimeline(out *terminal.Printer, days []pattern.Day) {
	const width = 40
	var most int64
	for _, day := range days {
		most = max(most, day.Count)
	}
	if most == 0 {
		out.Say("Nothing was seen lately.")
		return
	}
	var t terminal.Table
	for _, day := range days {
		t.Row(day.Date.Format(time.DateOnly), day.Count, strings.Repeat("#", int(width*float64(day.Count)/float64(most))))
	}
	out.Table(t)
}
