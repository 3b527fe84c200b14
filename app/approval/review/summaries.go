package review

import (
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/discovery"
)

// Summaries gives a line for each proposal. Those with the same command line or URL also say what sets them apart.
func Summaries(proposals []discovery.Proposal) []string {
	lines := make([]string, len(proposals))
	alike := map[string][][]control.Fact{}
	for i, proposal := range proposals {
		lines[i] = Summary(proposal.Launch)
		alike[lines[i]] = append(alike[lines[i]], Facts(proposal.Launch))
	}
	for i, proposal := range proposals {
		var own []string
		for _, fact := range Facts(proposal.Launch) {
			lacksIt := func(other []control.Fact) bool { return !slices.Contains(other, fact) }
			if slices.ContainsFunc(alike[lines[i]], lacksIt) {
				own = append(own, strings.ToLower(fact.Label)+" "+fact.Value)
			}
		}
		if len(own) > 0 {
			lines[i] += "  with " + strings.Join(own, ", ")
		}
	}
	return lines
}
