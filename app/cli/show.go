package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/control/plain"
)

func (p *program) showCommand() *cobra.Command {
	return p.serverCommand("show ID", "Show all that is known of a server", func(args []string) error {
		detail, err := call(p, control.ShowServer, args[0])
		if err != nil {
			return err
		}
		return p.report(detail, func() { p.sayDetail(detail) })
	})
}

func (p *program) sayDetail(d control.Detail) {
	p.sayTitle(d.ID, d.Name, d.Description)
	var t table
	t.field("State", joined(string(d.State), only(d.Running, "running")))
	t.field("Reason", d.Reason)
	t.field("File", d.File)
	if d.Review != nil {
		addFacts(&t, d.Review.Abilities)
		addFacts(&t, d.Review.Facts)
		for _, value := range d.Review.Values {
			t.field("Value", only(value.Current != "", value.Name+"="+value.Current))
		}
	}
	addPackage(&t, d)
	t.field("Not for", joined(d.NotFor...))
	t.field("Callback URL", d.CallbackURL)
	t.field("Needs", joined(d.Needs...))
	t.field("Approved", when(d.ApprovedAt))
	t.field("Protocol", d.Protocol)
	t.field("Also serves", joined(only(d.Prompts > 0, count(d.Prompts, "prompt")), only(d.Resources > 0, count(d.Resources, "resource"))))
	t.field("Sharing", strings.TrimSuffix(d.Sharing+". "+d.SharingReason, ". "))
	t.field("Only in", only(d.Audience == nil, joined(d.Projects...)))
	addFacts(&t, d.Audience)
	t.field("Asks before", joined(d.Ask...))
	t.field("Tool changes", only(d.FollowTools, "accepted without asking"))
	if h := d.Health; h != nil {
		checked := !h.Checked.IsZero()
		t.field("Health", joined(only(checked, either(h.Healthy, "healthy", "unhealthy")+" at "+when(h.Checked)), h.Detail))
	}
	t.field("Declared id", d.Profile.DeclaredID)
	p.sayTable(t)

	p.sayTools(d.ToolList)
	if d.Review != nil {
		p.sayProposals(d.Review.Proposals)
		p.sayChanges(*d.Review)
	}
	p.sayAccess(d)
	p.sayList("Problems", d.Problems)
	if d.State != control.Ready {
		var lines []string
		for _, line := range d.Log {
			lines = append(lines, line.Text)
		}
		p.sayList("Last output", lines)
	}
	if step := nextStep(d.Server); step != "" {
		p.say("\nNext: %s", step)
	}
	if d.Approved {
		p.hintScrub(d)
	}
}

// sayTitle sets the prose apart with a margin, so that it cannot pass for our own words.
func (p *program) sayTitle(id, name, description string) {
	p.say("%s%s", id, only(name != "" && name != id, " ("+name+")"))
	p.sayBlock("  | ", description)
	p.say("")
}

func (p *program) sayTools(tools []control.Tool) {
	if len(tools) == 0 {
		return
	}
	p.say("\nTools:")
	var t table
	for _, tool := range tools {
		t.row("  "+tool.Name+only(tool.Off, " (off)")+only(tool.Held, " (held)"), plain.Short(tool.Description, 70))
	}
	p.sayTable(t)
}
