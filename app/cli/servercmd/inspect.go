package servercmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/approval/review"
	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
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

func Inspect(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:               "inspect FILE",
		Short:             "Say what a descriptor holds, without running or storing anything",
		Args:              command.AsInUse,
		ValidArgsFunction: command.FirstArg(command.CompleteFiles),
		RunE:              run.Action(func(args []string) error { return runInspect(run.Out, args) }),
	}
}

func runInspect(out *terminal.Printer, args []string) error {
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
	if err := out.Report(found, func() { sayInspection(out, found) }); err != nil || len(found.Servers) > 0 {
		return err
	}
	return fmt.Errorf("no server in %s: %s", args[0],
		cmp.Or(strings.Join(found.Problems, "\n"), "it is another program's file; describe a server by its command or URL"))
}

func sayInspection(out *terminal.Printer, found inspection) {
	for i, s := range found.Servers {
		if i > 0 {
			out.Say("")
		}
		view.Title(out, s.ID, s.Name, s.Description)
		var t terminal.Table
		t.Field("Read from", view.Origin(s.Source, s.Line))
		view.AddFacts(&t, review.Facts(s.Launch))
		t.Field("Needs", words.Joined(s.Needs...))
		t.Field("Disabled", words.Only(s.Disabled, "by the file"))
		t.Field("Declared id", s.DeclaredID)
		view.AddFacts(&t, review.Details(s.Profile))
		out.Table(t)
		out.List("Other launches in the file", s.otherLaunches())
		out.List("Take care", s.Cautions)
	}
	if len(found.Servers) > 0 {
		out.List("Problems", found.Problems)
	}
}

func (s inspectedServer) otherLaunches() (lines []string) {
	all := []discovery.Proposal{s.Proposal}
	for _, other := range s.Others {
		all = append(all, other.Proposal)
	}
	for i, summary := range review.Summaries(all) {
		lines = append(lines, fmt.Sprintf("%d. %s  (%s)", i+1, summary, view.Origin(all[i].Source, all[i].Line)))
	}
	return lines[1:]
}
