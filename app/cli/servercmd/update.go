package servercmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func Update(run *command.Run) *cobra.Command {
	var choice control.UpdateChoice
	cmd := run.ServerCommand("update ID", "Review a newer version of a server's package, or go back", func(args []string) error {
		choice.ID = args[0]
		return runUpdate(run, choice)
	})
	cmd.Long = `Show which packages would change, and ask. The server's data moves to the new version.
Tools that the new version changes are held for a review of their own, also with --yes.`
	cmd.Example = "  mcptray update memory\n  mcptray update memory --rollback"
	cmd.SuggestFor = []string{"upgrade", "rollback"}
	run.Ask.AddYesFlag(cmd)
	cmd.Flags().BoolVar(&choice.Rollback, "rollback", false, "go back to the version before")
	cmd.Flags().BoolVar(&choice.Latest, "latest", false, "also take releases that are under three days old")
	cmd.Flags().BoolVar(&choice.Build, "build", false,
		"also take Python releases that come only as source, which runs their build before the review")
	cmd.MarkFlagsMutuallyExclusive("rollback", "latest")
	cmd.MarkFlagsMutuallyExclusive("rollback", "build")
	return cmd
}

func runUpdate(run *command.Run, choice control.UpdateChoice) error {
	update, err := command.Call(run, control.GetUpdate, choice)
	if err != nil {
		return err
	}
	if update.Changes = terminal.OrEmpty(update.Changes); len(update.Changes) == 0 {
		return run.Out.Report(update, func() {
			run.Out.Say("%s stays at %s %s: there is nothing newer to take.", update.ID, update.Package, update.From)
			sayPassed(run.Out, update)
		})
	}
	sayUpdate(run.Out, update)
	if err := run.Ask.Confirm(words.Either(update.Rollback, "Roll %s back?", "Update %s?"), update.ID); err != nil {
		return err
	}
	server, err := command.Call(run, control.ApplyUpdate, control.UpdateRequest{ID: update.ID, Token: update.Token})
	if err != nil {
		return err
	}
	if err := view.ReportServer(run.Out, server, "%s now runs %s %s.", update.ID, update.Package, update.To); err != nil {
		return err
	}
	switch {
	case server.State == control.Failing:
		return fmt.Errorf("this version does not start; `mcptray update %s --rollback` goes back", update.ID)
	case server.Attention == control.ReviewTools && !run.Ask.Yes && !run.Out.AsJSON:
		run.Out.Say("")
		return runApprove(run, update.ID, approval{})
	}
	return nil
}

func sayUpdate(out *terminal.Printer, update control.Update) {
	out.Say("%s runs %s %s. These packages would change:\n", update.ID, update.Package, update.From)
	var t terminal.Table
	for _, change := range update.Changes {
		t.Row("  "+change.Name, change.Versions(), change.Script())
	}
	out.Table(t)
	out.Say("")
	sayPassed(out, update)
}

func sayPassed(out *terminal.Printer, update control.Update) {
	if passed := update.Passed; passed != nil {
		out.Say("%s%s.", passed.Sentence(), words.Only(passed.Wanted == "", "; --latest takes it"))
	}
	if len(update.Held) > 0 {
		out.Say("Not looked at, since that would run their builds: %s. --build does so.", words.Joined(update.Held...))
	}
}

// addPackage adds what show says of the code that runs.
func addPackage(t *terminal.Table, d control.Detail) {
	if d.Package == nil {
		return
	}
	t.Field("Package", d.Package.Summary())
	t.Field("Install scripts", words.Joined(d.Package.Scripts...))
	t.Field("Take care", d.Package.ScriptAdvice())
	t.Field("Installed in", d.Package.Folder)
	t.Field("Newer version", words.Only(d.Newer != "", d.Newer+" (`mcptray update "+d.ID+"`)"))
	t.Field("Rolls back to", d.Package.Previous)
}
