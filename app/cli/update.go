package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/control"
)

func (p *program) updateCommand() *cobra.Command {
	var choice control.UpdateChoice
	cmd := p.serverCommand("update ID", "Review a newer version of a server's package, or go back", func(args []string) error {
		choice.ID = args[0]
		return p.runUpdate(choice)
	})
	cmd.Long = `Show which packages would change, and ask. The server's data moves to the new version.
Tools that the new version changes are held for a review of their own, also with --yes.`
	cmd.Example = "  mcptray update memory\n  mcptray update memory --rollback"
	cmd.SuggestFor = []string{"upgrade", "rollback"}
	p.yesFlag(cmd)
	cmd.Flags().BoolVar(&choice.Rollback, "rollback", false, "go back to the version before")
	cmd.Flags().BoolVar(&choice.Latest, "latest", false, "also take releases that are under three days old")
	cmd.Flags().BoolVar(&choice.Build, "build", false,
		"also take Python releases that come only as source, which runs their build before the review")
	cmd.MarkFlagsMutuallyExclusive("rollback", "latest")
	cmd.MarkFlagsMutuallyExclusive("rollback", "build")
	return cmd
}

func (p *program) runUpdate(choice control.UpdateChoice) error {
	update, err := follow(p, control.GetUpdate, choice, showProgress)
	if err != nil {
		return err
	}
	if update.Changes = orEmpty(update.Changes); len(update.Changes) == 0 {
		return p.report(update, func() {
			p.say("%s stays at %s %s: there is nothing newer to take.", update.ID, update.Package, update.From)
			p.sayPassed(update)
		})
	}
	p.sayUpdate(update)
	if err := p.confirm(either(update.Rollback, "Roll %s back?", "Update %s?"), update.ID); err != nil {
		return err
	}
	server, err := follow(p, control.ApplyUpdate, control.UpdateRequest{ID: update.ID, Token: update.Token}, showProgress)
	if err != nil {
		return err
	}
	if err := p.reportServer(server, "%s now runs %s %s.", update.ID, update.Package, update.To); err != nil {
		return err
	}
	switch {
	case server.State == control.Failing:
		return fmt.Errorf("this version does not start; `mcptray update %s --rollback` goes back", update.ID)
	case server.Attention == control.ReviewTools && !p.yes && !p.asJSON:
		p.say("")
		return p.runApprove(update.ID, approval{})
	}
	return nil
}

func (p *program) sayUpdate(update control.Update) {
	p.say("%s runs %s %s. These packages would change:\n", update.ID, update.Package, update.From)
	var t table
	for _, change := range update.Changes {
		t.row("  "+change.Name, change.Versions(), change.Script())
	}
	p.sayTable(t)
	p.say("")
	p.sayPassed(update)
}

func (p *program) sayPassed(update control.Update) {
	if passed := update.Passed; passed != nil {
		p.say("%s%s.", passed.Sentence(), only(passed.Wanted == "", "; --latest takes it"))
	}
	if len(update.Held) > 0 {
		p.say("Not looked at, since that would run their builds: %s. --build does so.", joined(update.Held...))
	}
}

// addPackage adds what show says of the code that runs.
func addPackage(t *table, d control.Detail) {
	if d.Package == nil {
		return
	}
	t.field("Package", d.Package.Summary())
	t.field("Install scripts", joined(d.Package.Scripts...))
	t.field("Take care", d.Package.ScriptAdvice())
	t.field("Installed in", d.Package.Folder)
	t.field("Newer version", only(d.Newer != "", d.Newer+" (`mcptray update "+d.ID+"`)"))
	t.field("Rolls back to", d.Package.Previous)
}
