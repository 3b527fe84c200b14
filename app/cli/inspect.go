package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/approval/review"
	"mcptray/app/launch/packages"
	"mcptray/discovery"
)

type inspection struct {
	Servers  []inspectedServer `json:"servers"`
	Problems []string          `json:"problems,omitempty"`
}

// inspectedServer has its best launch inline.
type inspectedServer struct {
	ID string `json:"id"`
	discovery.Profile
	inspectedLaunch
	Disabled bool              `json:"disabled,omitempty"`
	Others   []inspectedLaunch `json:"other_proposals,omitempty"`
}

type inspectedLaunch struct {
	discovery.Proposal
	Needs    []string `json:"needs,omitempty"`
	Cautions []string `json:"cautions,omitempty"`
}

func (p *program) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "inspect FILE",
		Short:             "Say what a descriptor holds, without running or storing anything",
		Args:              asInUse,
		ValidArgsFunction: firstArg(completeFiles),
		RunE:              p.action(p.runInspect),
	}
}

func (p *program) runInspect(args []string) error {
	file := discovery.Read(args[0])
	found := inspection{Servers: []inspectedServer{}, Problems: file.Problems}
	for _, server := range file.Servers {
		var launches []inspectedLaunch
		for _, proposal := range server.Proposals {
			var cautions []string
			for _, warning := range review.LaunchWarnings(proposal.Launch, packages.Obstacle{}) {
				cautions = append(cautions, warning.Text)
			}
			needs := proposal.Needs()
			proposal.Launch = proposal.AsWritten()
			launches = append(launches, inspectedLaunch{proposal, needs, cautions})
		}
		found.Servers = append(found.Servers, inspectedServer{server.ID, server.Profile, launches[0], server.Disabled, launches[1:]})
	}
	if err := p.report(found, func() { p.sayInspection(found) }); err != nil || len(found.Servers) > 0 {
		return err
	}
	return fmt.Errorf("no server in %s: %s", args[0],
		cmp.Or(strings.Join(found.Problems, "\n"), "it is another program's file; describe a server by its command or URL"))
}

func (p *program) sayInspection(found inspection) {
	for i, s := range found.Servers {
		if i > 0 {
			p.say("")
		}
		p.sayTitle(s.ID, s.Name, s.Description)
		var t table
		t.field("Read from", origin(s.Source, s.Line))
		addFacts(&t, review.Facts(s.Launch))
		t.field("Needs", joined(s.Needs...))
		t.field("Disabled", only(s.Disabled, "by the file"))
		t.field("Declared id", s.DeclaredID)
		addFacts(&t, review.Details(s.Profile))
		p.sayTable(t)
		p.sayList("Other launches in the file", s.otherLaunches())
		p.sayList("Take care", s.Cautions)
	}
	if len(found.Servers) > 0 {
		p.sayList("Problems", found.Problems)
	}
}

func (s inspectedServer) otherLaunches() (lines []string) {
	all := []discovery.Proposal{s.Proposal}
	for _, other := range s.Others {
		all = append(all, other.Proposal)
	}
	for i, summary := range review.Summaries(all) {
		lines = append(lines, fmt.Sprintf("%d. %s  (%s)", i+1, summary, origin(all[i].Source, all[i].Line)))
	}
	return lines[1:]
}
