package review

import (
	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

// Show words a draft. The key makes its token.
func Show(d approval.Draft, key approval.Key) control.Review {
	offer, chosen := d.Offer, d.Offer.Proposals[d.Basis]
	shown := control.Review{
		Choice: d.Choice, Token: d.Token(key), Name: plain.Line(offer.Name), Description: plain.Text(offer.Description),
		File: plain.Line(offer.Path), Line: chosen.Line, Launch: d.Launch,
		Facts: append(Facts(d.Launch), Details(offer.Profile)...), Values: Values(d.Launch, d.Source),
		Tools: Changes(d.Held), Moved: d.MovedSecrets(),
	}
	shown.Kind, shown.Abilities, shown.Credentials = kind(d.Launch), abilities(d), credentials(d.Launch, shown.Values)
	warn(&shown, warnings(d)...)
	summaries := Summaries(offer.Proposals)
	for i, proposal := range offer.Proposals {
		shown.Proposals = append(shown.Proposals, control.Proposal{
			Summary: summaries[i], Source: plain.Line(proposal.Source), Line: proposal.Line, Chosen: i == d.Basis,
		})
	}
	if d.Before != nil {
		shown.Diff = Diff(d.Before, d.Launch, offer.Profile)
		for i, input := range d.Launch.Inputs { // the values begin with the inputs
			if !input.Secret && d.Source(input) == control.FromStore {
				shown.Values[i].Current = plain.Line(d.Before.Values[input.Name])
			}
			if d.Source(input) == control.FromFile {
				shown.Diff = append(shown.Diff, "+ A new value for "+plain.Line(input.Name))
			}
		}
		asApproved := len(shown.Diff) == 0 && d.SameChoice()
		shown.Settled, shown.ToolsOnly = asApproved && len(shown.Tools) == 0, asApproved && len(shown.Tools) > 0
	}
	addAccess(&shown, d)
	return shown
}

// Sharing says what clients have in common under a sharing. It is empty if they have nothing.
func Sharing(sharing approval.Sharing) string {
	const common = "share whatever it remembers or has open, such as a chosen folder, page or database. " +
		"It gets no client's variables or roots."
	switch sharing {
	case approval.Shared:
		return "One instance serves all clients, in no project. They " + common
	case approval.PerProject:
		return "One instance serves all clients in a project. They " + common
	}
	return ""
}
