package cli

import (
	"fmt"

	"mcptray/app/control"
)

// sayReview shows all that an approval covers. Nothing in it is shortened.
func (p *program) sayReview(r control.Review) {
	if r.ToolsOnly {
		p.say("%s has changed what it tells models. This is blocked until you accept it; the rest works.", r.Choice.ID)
		p.sayChanges(r)
		return
	}
	p.sayTitle(r.Choice.ID, r.Name, r.Description)
	p.say("%s.", r.Kind)
	var t table
	addFacts(&t, r.Lead())
	p.sayTable(t)

	p.say("\nExactly what you approve:")
	t = nil
	addFacts(&t, r.Facts)
	t.field("File", origin(r.File, r.Line))
	p.sayTable(t)

	if len(r.Values) > 0 {
		p.say("\nValues:")
		t = nil
		for _, value := range r.Values {
			t.row("  "+value.Name+only(value.Current != "", "="+value.Current), provenance(value), value.Summary)
		}
		p.sayTable(t)
	}
	p.sayProposals(r.Proposals)
	p.sayChanges(r)
	var warnings []string
	for _, warning := range r.Warnings {
		warnings = append(warnings, warning.Text, "  "+warning.Remedy)
	}
	p.sayList("Take care", warnings)
}

func provenance(value control.Value) string {
	switch value.Source {
	case control.FromFile:
		return "given"
	case control.FromUser:
		return either(value.Optional, "optional", "missing")
	default:
		return string(value.Source)
	}
}

func origin(source string, line int) string {
	return joined(source, only(line > 0, fmt.Sprint("line ", line)))
}

func addFacts(t *table, facts []control.Fact) {
	for _, fact := range facts {
		t.row("  "+fact.Label, fact.Value)
	}
}

func (p *program) sayProposals(proposals []control.Proposal) {
	if len(proposals) < 2 {
		return
	}
	p.say("\nLaunches in the file (choose one with `approve --proposal N`):")
	for i, proposal := range proposals {
		from := origin(proposal.Source, proposal.Line)
		p.say("  %s %d. %s%s", either(proposal.Chosen, "*", " "), i+1, proposal.Summary, only(from != "", "  ("+from+")"))
	}
}

func (p *program) sayChanges(r control.Review) {
	p.sayList("Changed since you approved it", r.Diff)
	for _, tool := range r.Tools {
		p.sayList(either(tool.New, "New", "Redefined")+" tool "+tool.Name, tool.Lines())
	}
}
