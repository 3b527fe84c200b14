package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/system/home"
)

// wholePath is for the gateway, which runs in another folder. A final slash says that a folder is meant.
func (p *program) wholePath(path string) (string, error) {
	whole, err := filepath.Abs(home.Expand(path, p.home.User))
	return whole + only(os.IsPathSeparator(path[len(path)-1]), string(filepath.Separator)), err
}

func (p *program) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export PATH",
		Short: "Write your whole set-up, without secrets, for another computer",
		Long: `Write the approved servers with their corrections, locks, access, switches and guards, and the clients'
profiles, as one JSON file that holds no secret and no path of your home folder.
A folder gets the file mcptray.json, and - is stdout. Only an earlier set-up is replaced.`,
		Example:           "  mcptray export ~/dotfiles",
		Args:              asInUse,
		ValidArgsFunction: firstArg(completeFiles),
		RunE:              p.action(func(args []string) error { return p.runExport(args[0]) }),
	}
}

func (p *program) runExport(path string) (err error) {
	if path == "-" {
		path = ""
	} else if path, err = p.wholePath(path); err != nil {
		return err
	}
	exported, err := call(p, control.ExportSetup, path)
	if err != nil {
		return err
	}
	for _, text := range exported.Notes {
		note("%s", text)
	}
	if path == "" {
		p.writeJSON([]byte(exported.Text))
		return nil
	}
	return p.report(exported, func() {
		p.say("Wrote %s and %s to %s.", count(exported.Servers, "server"), count(exported.Profiles, "profile"), exported.Path)
		p.say("Next: on the other computer, run `mcptray apply` with that file")
	})
}

func (p *program) applyCommand() *cobra.Command {
	var plan control.SetupPlan
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "apply PATH",
		Short: "Review and approve a set-up that was exported",
		Long: `Show all that a set-up would approve and change, ask once, and then ask for its secrets.
What is here already stays, and only gains the set-up's limits. It is safe to repeat.`,
		Example:           "  mcptray apply ~/dotfiles",
		Args:              asInUse,
		ValidArgsFunction: firstArg(completeFiles),
		RunE: p.action(func(args []string) (err error) {
			if plan.Path, err = p.wholePath(args[0]); err != nil {
				return err
			}
			return p.runApply(plan, dryRun)
		}),
	}
	p.yesFlag(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show the review")
	cmd.Flags().BoolVar(&plan.Replace, "replace", false, "take the set-up's launch and settings also where this computer has its own")
	return cmd
}

func (p *program) runApply(plan control.SetupPlan, dryRun bool) error {
	review, err := call(p, control.ReviewSetup, plan)
	if err != nil {
		return err
	}
	p.saySetup(review)
	if dryRun {
		return errors.Join(p.report(review, func() {}), joinProblems(review.Problems))
	} else if review.Idle() {
		return p.reportApplied(control.AppliedSetup{Problems: review.Problems})
	}
	if err := p.confirm("Apply this (%s)?", review.Summary()); err != nil {
		return err
	}
	request := control.ApplyRequest{SetupPlan: plan, Token: review.Token, Values: map[string]map[string]string{}}
	for _, shown := range review.Approvals {
		if request.Values[shown.Choice.ID], err = p.askValuesOf(shown); err != nil {
			return err
		}
	}
	applied, err := call(p, control.ApplySetup, request)
	if err != nil {
		return err
	}
	return p.reportApplied(applied)
}

func (p *program) saySetup(review control.SetupReview) {
	for _, shown := range review.Approvals {
		p.sayReview(shown)
		p.say("")
	}
	differences := func(heading string, all []control.SetupDifference) {
		for _, difference := range all {
			p.say(heading, difference.Subject)
			for _, line := range difference.Diff {
				p.say("  %s", line)
			}
			for _, warning := range difference.Warnings {
				p.say("  Take care: %s %s", warning.Text, warning.Remedy)
			}
			p.say("")
		}
	}
	differences("Changes to %s:", review.Changes)
	differences("Kept as it is here: %s. With --replace it would change so:", review.Kept)
	if review.Same > 0 {
		p.say("As the set-up says already: %d.", review.Same)
	}
	if len(review.Problems) > 0 && !review.Idle() {
		p.sayList("Not applied", review.Problems)
	}
}

func (p *program) reportApplied(applied control.AppliedSetup) error {
	applied.Servers = orEmpty(applied.Servers)
	return errors.Join(p.report(applied, func() {
		if len(applied.Servers)+len(applied.Profiles) == 0 {
			p.say("Nothing was changed.")
			return
		}
		p.say("\nApplied %s and %s.", count(len(applied.Servers), "server"), count(len(applied.Profiles), "profile"))
		if len(applied.Servers) > 0 {
			p.sayServers(applied.Servers)
		}
	}), joinProblems(applied.Problems))
}

func joinProblems(problems []string) (all error) {
	for _, problem := range problems {
		all = errors.Join(all, errors.New(problem))
	}
	return all
}
