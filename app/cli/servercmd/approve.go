package servercmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

type approval struct {
	all, dryRun bool
	proposal    int
	set         []string
	keepSecrets bool
	correction  correction
	access      accessFlags
}

func Approve(run *command.Run) *cobra.Command {
	var a approval
	cmd := run.ServerCommand("approve ID...", "Review servers, changes or held tools, and approve", func(ids []string) error {
		if len(ids) != 1 {
			return approveSeveral(run, ids, a)
		}
		return runApprove(run, ids[0], a)
	})
	cmd.Args, cmd.ValidArgsFunction = a.checkArgs, run.CompleteServers
	cmd.Long = `Show what will run and what will be stored, and ask. At a terminal it then asks for
missing values. The approval stands even if the first connection fails.`
	cmd.Example = `  mcptray approve files
  mcptray approve --all --dry-run
  mcptray approve files --proposal 2 --set ROOT=/srv/docs
  mcptray approve files --command 'npx -y some-server@1.2.0' --env DEBUG=1`
	run.Ask.AddYesFlag(cmd)
	cmd.Flags().BoolVarP(&a.all, "all", "a", false, "every server that waits for a review; not those that you rejected")
	cmd.Flags().BoolVar(&a.dryRun, "dry-run", false, "only show the review")
	cmd.Flags().IntVar(&a.proposal, "proposal", 0, "take the launch with this `number` from the file")
	cmd.Flags().StringArrayVar(&a.set, "set", nil, "supply a value that is no secret, as `NAME=VALUE`")
	cmd.Flags().BoolVar(&a.keepSecrets, "keep-secrets", false, "keep stored secrets although they now go somewhere else")
	a.correction.addFlags(cmd)
	a.access.addTo(cmd)
	return cmd
}

func runApprove(run *command.Run, id string, a approval) error {
	review, err := reviewOf(run, id, a)
	if err != nil {
		return err
	}
	return approve(run, review, a)
}

func reviewOf(run *command.Run, id string, a approval) (control.Review, error) {
	if a.proposal < 0 {
		return control.Review{}, terminal.Misusef("--proposal counts from 1")
	}
	access, err := a.access.change(run.Home.User)
	if err != nil {
		return control.Review{}, err
	}
	review, err := command.Call(run, control.GetReview, control.Choice{ID: id, Proposal: a.proposal, Access: &access})
	if err == nil && a.correction.given() {
		choice := review.Choice
		if choice.Edit, err = a.correction.apply(review.Launch); err == nil {
			review, err = command.Call(run, control.GetReview, choice)
		}
	}
	return review, err
}

// approve shows a review, and approves just what it showed.
func approve(run *command.Run, review control.Review, a approval) error {
	id := review.Choice.ID
	values, err := presetValues(review, a.set)
	if err != nil {
		return err
	}
	if a.dryRun {
		return run.Out.Report(withPresets(review, values), func() {
			view.Review(run.Out, withPresets(review, values))
			sayMoved(run.Out, review.Moved, a.keepSecrets)
			run.Out.Say("\n%s", words.Either(review.Settled, "This is approved already.", "This was a dry run: nothing is approved."))
		})
	}
	outcome := "%s was approved already."
	if !review.Settled {
		outcome = words.Either(review.ToolsOnly, "Approved the change to the tools of %s.", "Approved %s.")
		view.Review(run.Out, withPresets(review, values))
		sayMoved(run.Out, review.Moved, a.keepSecrets)
		if err := run.Ask.Confirm(words.Either(review.ToolsOnly, "Accept the change to %s? Otherwise it stays blocked.", "Approve %s?"), id); err != nil {
			return err
		}
		run.Out.Say("")
	}
	if err := askValues(run, review, values); err != nil {
		return err
	}

	approved := false
	request := control.ApproveRequest{Choice: review.Choice, Token: review.Token, Values: values, KeepSecrets: a.keepSecrets}
	server, err := command.Follow(run, control.Approve, request, func(progress control.Progress) {
		approved = true
		command.ShowProgress(progress)
	})
	if approved && errors.Is(err, context.Canceled) {
		return fmt.Errorf("cancelled while connecting; %s stays approved (`mcptray revoke %[1]s` undoes that)", id)
	}
	if err == nil {
		err = view.ReportServer(run.Out, server, outcome, id)
	}
	if err == nil {
		offerScrub(run, id)
	}
	return err
}

func sayMoved(out *terminal.Printer, names []string, kept bool) {
	switch {
	case len(names) == 0:
	case kept:
		out.List("These stored secrets are kept, and will go to the new destination", names)
	default:
		out.List("These stored secrets will be deleted, since their destination changed (--keep-secrets keeps them)", names)
	}
}

func presetValues(review control.Review, assignments []string) (map[string]string, error) {
	values := map[string]string{}
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		i := slices.IndexFunc(review.Values, func(v control.Value) bool { return v.Name == name })
		switch {
		case !ok:
			return nil, terminal.Misusef("--set takes NAME=VALUE")
		case i < 0:
			return nil, terminal.Misusef("this launch has no value named %s; `mcptray show %s` lists those it needs", name, review.Choice.ID)
		case review.Values[i].Secret:
			return nil, terminal.Misusef("%s is a secret, and arguments can be read by others; type it when asked, or use `mcptray secret set %s %[1]s` after approving",
				name, review.Choice.ID)
		}
		values[name] = value
	}
	return values, nil
}

// withPresets shows the values of --set as part of what is approved.
func withPresets(review control.Review, values map[string]string) control.Review {
	review.Values = slices.Clone(review.Values)
	for i, value := range review.Values {
		if preset := values[value.Name]; preset != "" {
			review.Values[i].Current, review.Values[i].Source = preset, control.FromFile
		}
	}
	return review
}

// askValues asks for each value that is missing. One that is left empty can be supplied later.
func askValues(run *command.Run, review control.Review, values map[string]string) error {
	for _, wanted := range review.Values {
		if _, given := values[wanted.Name]; given || wanted.Source != control.FromUser || !run.Ask.Interactive() {
			continue
		}
		prompt := run.Ask.Line
		if wanted.Secret {
			prompt = run.Ask.Hidden
		}
		if wanted.Hint != "" {
			terminal.Note("The file says of %s: %s", wanted.Name, wanted.Hint)
		}
		value, err := prompt("%s (%s): ", wanted.Name, words.Joined(words.Only(wanted.Secret, "hidden"), words.Only(wanted.Optional, "optional"), "Enter skips"))
		if err != nil {
			return err
		}
		if value != "" {
			values[wanted.Name] = value
		}
	}
	return nil
}

func Ask(run *command.Run) *cobra.Command {
	cmd := run.ServerCommand("ask ID", "Have your language model read a file that the readers could not", func(args []string) error {
		review, err := command.Call(run, control.AskModel, args[0])
		if err != nil {
			return err
		}
		return run.Out.Report(review, func() {
			view.Review(run.Out, review)
			run.Out.Say("\nNext: approve it with `mcptray approve %s --proposal %d`", review.Choice.ID, review.Choice.Proposal)
		})
	})
	cmd.Long = `Send a descriptor, with secrets masked, to the model that you set with
"mcptray settings set model-url URL". Its answer still needs your approval.`
	return cmd
}
