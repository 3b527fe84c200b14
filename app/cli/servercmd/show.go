package servercmd

import (
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/control/plain"
)

func Show(run *command.Run) *cobra.Command {
	return run.ServerCommand("show ID", "Show all that is known of a server", func(args []string) error {
		detail, err := command.Call(run, control.ShowServer, args[0])
		if err != nil {
			return err
		}
		return run.Out.Report(detail, func() { sayDetail(run.Out, detail) })
	})
}

func sayDetail(out *terminal.Printer, d control.Detail) {
	view.Title(out, d.ID, d.Name, d.Description)
	var t terminal.Table
	t.Field("State", words.Joined(string(d.State), words.Only(d.Running, "running")))
	t.Field("Reason", d.Reason)
	t.Field("File", d.File)
	if d.Review != nil {
		view.AddFacts(&t, d.Review.Abilities)
		view.AddFacts(&t, d.Review.Facts)
		for _, value := range d.Review.Values {
			t.Field("Value", words.Only(value.Current != "", value.Name+"="+value.Current))
		}
	}
	addPackage(&t, d)
	t.Field("Not for", words.Joined(d.NotFor...))
	t.Field("Callback URL", d.CallbackURL)
	t.Field("Needs", words.Joined(d.Needs...))
	t.Field("Approved", words.When(d.ApprovedAt))
	t.Field("Protocol", d.Protocol)
	t.Field("Also serves", words.Joined(words.Only(d.Prompts > 0, words.Count(d.Prompts, "prompt")), words.Only(d.Resources > 0, words.Count(d.Resources, "resource"))))
	t.Field("Sharing", strings.TrimSuffix(d.Sharing+". "+d.SharingReason, ". "))
	t.Field("Only in", words.Only(d.Audience == nil, words.Joined(d.Projects...)))
	view.AddFacts(&t, d.Audience)
	t.Field("Asks before", words.Joined(d.Ask...))
	t.Field("Tool changes", words.Only(d.FollowTools, "accepted without asking"))
	if h := d.Health; h != nil {
		checked := !h.Checked.IsZero()
		t.Field("Health", words.Joined(words.Only(checked, words.Either(h.Healthy, "healthy", "unhealthy")+" at "+words.When(h.Checked)), h.Detail))
	}
	t.Field("Declared id", d.Profile.DeclaredID)
	out.Table(t)

	sayTools(out, d.ToolList)
	if d.Review != nil {
		view.Proposals(out, d.Review.Proposals)
		view.Changes(out, *d.Review)
	}
	sayAccess(out, d)
	out.List("Problems", d.Problems)
	if d.State != control.Ready {
		var lines []string
		for _, line := range d.Log {
			lines = append(lines, line.Text)
		}
		out.List("Last output", lines)
	}
	if step := view.NextStep(d.Server); step != "" {
		out.Say("\nNext: %s", step)
	}
	if d.Approved {
		hintScrub(out, d)
	}
}

func sayTools(out *terminal.Printer, tools []control.Tool) {
	if len(tools) == 0 {
		return
	}
	out.Say("\nTools:")
	var t terminal.Table
	for _, tool := range tools {
		t.Row("  "+tool.Name+words.Only(tool.Off, " (off)")+words.Only(tool.Held, " (held)"), plain.Short(tool.Description, 70))
	}
	out.Table(t)
}
