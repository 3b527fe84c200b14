package review

import (
	"slices"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// FromSetup adds to a draft's review what a set-up brings besides the launch.
func FromSetup(shown control.Review, d approval.Draft, settings []control.Fact, warnings []control.Caution) control.Review {
	shown.Facts, shown.Proposals = slices.Concat(shown.Facts, settings), nil // the set-up has chosen
	shown.Settled, shown.ToolsOnly = false, false
	for i, input := range d.Launch.Inputs { // the values begin with the inputs
		if value := d.Given[input.Name]; value != "" {
			shown.Values[i].Current, shown.Values[i].Source, shown.Values[i].Summary = plain.Line(value), control.FromStore, "It is no secret."
		}
	}
	warn(&shown, warnings...)
	if d.Before == nil {
		return shown
	}
	for _, name := range approval.Without(d.Before.Secrets, approval.ClientIDName) {
		if _, used := approval.SecretInput(d.Launch, name); !used || slices.Contains(shown.Moved, name) {
			warn(&shown, control.Caution{
				Text:   "Its stored secret " + name + " will be deleted, as this launch does not take it, or sends it elsewhere.",
				Remedy: "To keep it, do not replace what is here.",
			})
		}
	}
	return shown
}
