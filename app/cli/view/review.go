// Package view prints the reviews and servers that several commands show.
package view

import (
	"fmt"

	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

// Review shows all that an approval covers. Nothing in it is shortened.
func Review(out *terminal.Printer, r control.Review) {
	if r.ToolsOnly {
		out.Say("%s has changed what it tells models. This is blocked until you accept it; the rest works.", r.Choice.ID)
		Changes(out, r)
		return
	}
	Title(out, r.Choice.ID, r.Name, r.Description)
	out.Say("%s.", r.Kind)
	var t terminal.Table
	AddFacts(&t, r.Lead())
	out.Table(t)

	out.Say("\nExactly what you approve:")
	t = nil
	AddFacts(&t, r.Facts)
	t.Field("File", Origin(r.File, r.Line))
	out.Table(t)

	if len(r.Values) > 0 {
		out.Say("\nValues:")
		t = nil
		for _, value := range r.Values {
			t.Row("  "+value.Name+words.Only(value.Current != "", "="+value.Current), provenance(value), value.Summary)
		}
		out.Table(t)
	}
	Proposals(out, r.Proposals)
	Changes(out, r)
	var warnings []string
	for _, warning := range r.Warnings {
		warnings = append(warnings, warning.Text, "  "+warning.Remedy)
	}
	out.List("Take care", warnings)
}

func provenance(value control.Value) string {
	switch value.Source {
	case control.FromFile:
		return "given"
	case control.FromUser:
		return words.Either(value.Optional, "optional", "missing")
	default:
		return string(value.Source)
	}
}

func Origin(source string, line int) string {
	return words.Joined(source, words.Only(line > 0, fmt.Sprint("line ", line)))
}

func AddFacts(t *terminal.Table, facts []control.Fact) {
	for _, fact := range facts {
		t.Row("  "+fact.Label, fact.Value)
	}
}

func Proposals(out *terminal.Printer, proposals []control.Proposal) {
	if len(proposals) < 2 {
		return
	}
	out.Say("\nLaunches in the file (choose one with `approve --proposal N`):")
	for i, proposal := range proposals {
		from := Origin(proposal.Source, proposal.Line)
		out.Say("  %s %d. %s%s", words.Either(proposal.Chosen, "*", " "), i+1, proposal.Summary, words.Only(from != "", "  ("+from+")"))
	}
}

func Changes(out *terminal.Printer, r control.Review) {
	out.List("Changed since you approved it", r.Diff)
	for _, tool := range r.Tools {
		out.List(words.Either(tool.New, "New", "Redefined")+" tool "+tool.Name, tool.Lines())
	}
}

// Title sets the prose apart with a margin, so that it cannot pass for our own words.
func Title(out *terminal.Printer, id, name, description string) {
	out.Say("%s%s", id, words.Only(name != "" && name != id, " ("+name+")"))
	out.Block("  | ", description)
	out.Say("")
}
