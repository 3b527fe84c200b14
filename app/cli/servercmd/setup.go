package servercmd

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/system/home"
)

// wholePath is for the gateway, which runs in another folder. A final slash says that a folder is meant.
func wholePath(run *command.Run, path string) (string, error) {
	whole, err := filepath.Abs(home.Expand(path, run.Home.User))
	return whole + words.Only(os.IsPathSeparator(path[len(path)-1]), string(filepath.Separator)), err
}

func Export(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:   "export PATH",
		Short: "Write your whole set-up, without secrets, for another computer",
		Long: `Write the approved servers with their corrections, locks, access, switches and guards, and the clients'
profiles, as one JSON file that holds no secret and no path of your home folder.
A folder gets the file mcptray.json, and - is stdout. Only an earlier set-up is replaced.`,
		Example:           "  mcptray export ~/dotfiles",
		Args:              command.AsInUse,
		ValidArgsFunction: command.FirstArg(command.CompleteFiles),
		RunE:              run.Action(func(args []string) error { return runExport(run, args[0]) }),
	}
}

func runExport(run *command.Run, path string) (err error) {
	if path == "-" {
		path = ""
	} else if path, err = wholePath(run, path); err != nil {
		return err
	}
	exported, err := command.Call(run, control.ExportSetup, path)
	if err != nil {
		return err
	}
	for _, text := range exported.Notes {
		terminal.Note("%s", text)
	}
	if path == "" {
		run.Out.JSON([]byte(exported.Text))
		return nil
	}
	return run.Out.Report(exported, func() {
		run.Out.Say("Wrote %s and %s to %s.", words.Count(exported.Servers, "server"), words.Count(exported.Profiles, "profile"), exported.Path)
		run.Out.Say("Next: on the other computer, run `mcptray apply` with that file")
	})
}

func Apply(run *command.Run) *cobra.Command {
	var plan control.SetupPlan
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "apply PATH",
		Short: "Review and approve a set-up that was exported",
		Long: `Show all that a set-up would approve and change, ask once, and then ask for its secrets.
What is here already stays, and only gains the set-up's limits. It is safe to repeat.`,
		Example:           "  mcptray apply ~/dotfiles",
		Args:              command.AsInUse,
		ValidArgsFunction: command.FirstArg(command.CompleteFiles),
		RunE: run.Action(func(args []string) (err error) {
			if plan.Path, err = wholePath(run, args[0]); err != nil {
				return err
			}
			return runApply(run, plan, dryRun)
		}),
	}
	run.Ask.AddYesFlag(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show the review")
	cmd.Flags().BoolVar(&plan.Replace, "replace", false, "take the set-up's launch and settings also where this computer has its own")
	return cmd
}

func runApply(run *command.Run, plan control.SetupPlan, dryRun bool) error {
	review, err := command.Call(run, control.ReviewSetup, plan)
	if err != nil {
		return err
	}
	saySetup(run.Out, review)
	if dryRun {
		return errors.Join(run.Out.Report(review, func() {}), joinProblems(review.Problems))
	} else if review.Idle() {
		return reportApplied(run, control.AppliedSetup{Problems: review.Problems})
	}
	if err := run.Ask.Confirm("Apply this (%s)?", review.Summary()); err != nil {
		return err
	}
	request := control.ApplyRequest{SetupPlan: plan, Token: review.Token, Values: map[string]map[string]string{}}
	for _, shown := range review.Approvals {
		if request.Values[shown.Choice.ID], err = askValuesOf(run, shown); err != nil {
			return err
		}
	}
	applied, err := command.Call(run, control.ApplySetup, request)
	if err != nil {
		return err
	}
	return reportApplied(run, applied)
}

func saySetup(out *terminal.Printer, review control.SetupReview) {
	for _, shown := range review.Approvals {
		view.Review(out, shown)
		out.Say("")
	}
	differences := func(heading string, all []control.SetupDifference) {
		for _, difference := range all {
			out.Say(heading, difference.Subject)
			for _, line := range difference.Diff {
				out.Say("  %s", line)
			}
			for _, warning := range difference.Warnings {
				out.Say("  Take care: %s %s", warning.Text, warning.Remedy)
			}
			out.Say("")
		}
	}
	differences("Changes to %s:", review.Changes)
	differences("Kept as it is here: %s. With --replace it would change so:", review.Kept)
	if review.Same > 0 {
		out.Say("As the set-up says already: %d.", review.Same)
	}
	if len(review.Problems) > 0 && !review.Idle() {
		out.List("Not applied", review.Problems)
	}
}

func reportApplied(run *command.Run, applied control.AppliedSetup) error {
	applied.Servers = terminal.OrEmpty(applied.Servers)
	return errors.Join(run.Out.Report(applied, func() {
		if len(applied.Servers)+len(applied.Profiles) == 0 {
			run.Out.Say("Nothing was changed.")
			return
		}
		run.Out.Say("\nApplied %s and %s.", words.Count(len(applied.Servers), "server"), words.Count(len(applied.Profiles), "profile"))
		if len(applied.Servers) > 0 {
			view.Servers(run, applied.Servers)
		}
	}), joinProblems(applied.Problems))
}

func joinProblems(problems []string) (all error) {
	for _, problem := range problems {
		all = errors.Join(all, errors.New(problem))
	}
	return all
}
