package servercmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

// checkArgs is asInUse for approve, whose flags depend on how many servers are named.
func (a *approval) checkArgs(cmd *cobra.Command, ids []string) error {
	switch {
	case a.all && len(ids) > 0:
		return errors.New("give either ids or --all")
	case !a.all && (len(ids) == 0 || slices.Contains(ids, "")):
		return errors.New("ID is missing")
	case len(ids) != 1 && (cmd.Flags().Changed("proposal") || len(a.set) > 0 || a.correction.given()):
		return errors.New("--proposal, --set and corrections are for one server; approve that one by itself")
	}
	return nil
}

// approveSeveral shows every review, asks once, and goes on past a server that fails.
func approveSeveral(run *command.Run, ids []string, a approval) error {
	if a.all {
		list, err := command.Call(run, control.ListServers, control.None{})
		if err != nil {
			return err
		}
		for _, s := range list.Servers {
			if s.AwaitsReview() {
				ids = append(ids, s.ID)
			}
		}
		if len(ids) == 0 {
			run.Out.Say("No server waits for approval.")
		}
	}
	reviews, failed := showReviews(run, slices.Compact(slices.Sorted(slices.Values(ids))), a)
	if a.dryRun {
		return errors.Join(failed, run.Out.Report(struct {
			Reviews []control.Review `json:"reviews"`
		}{terminal.OrEmpty(reviews)}, func() {}))
	}
	var waiting []string
	for _, review := range reviews {
		if !review.Settled {
			waiting = append(waiting, review.Choice.ID)
		}
	}
	if len(waiting) > 0 {
		if err := run.Ask.Confirm("Approve %s (%s)?", words.Count(len(waiting), "server"), words.Joined(waiting...)); err != nil {
			return errors.Join(failed, err)
		}
	}
	requests := make([]control.ApproveRequest, len(reviews))
	for i, review := range reviews {
		requests[i] = control.ApproveRequest{Choice: review.Choice, Token: review.Token, KeepSecrets: a.keepSecrets}
		var err error
		if requests[i].Values, err = askValuesOf(run, review); err != nil {
			return errors.Join(failed, err)
		}
	}
	approved, unapproved := approveAtOnce(run, requests)
	return errors.Join(failed, unapproved, reportApproved(run, approved))
}

func showReviews(run *command.Run, ids []string, a approval) (reviews []control.Review, failed error) {
	for _, id := range ids {
		review, err := reviewOf(run, id, a)
		if err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		if reviews = append(reviews, review); review.Settled {
			run.Out.Say("%s is approved already.\n", id)
			continue
		}
		view.Review(run.Out, review)
		sayMoved(run.Out, review.Moved, a.keepSecrets)
		run.Out.Say("")
	}
	return reviews, failed
}

// askValuesOf is askValues for one server among several.
func askValuesOf(run *command.Run, review control.Review) (map[string]string, error) {
	values := map[string]string{}
	if run.Ask.Interactive() && slices.ContainsFunc(review.Values, func(v control.Value) bool { return v.Source == control.FromUser }) {
		terminal.Note("\nFor %s:", review.Choice.ID)
	}
	return values, askValues(run, review, values)
}

// approveAtOnce lets no server's first connection hold up another's approval.
func approveAtOnce(run *command.Run, requests []control.ApproveRequest) (approved []control.Server, failed error) {
	servers, errs := make([]control.Server, len(requests)), make([]error, len(requests))
	var calls sync.WaitGroup
	for i, request := range requests {
		calls.Go(func() {
			servers[i], errs[i] = control.Approve.Follow(run.Ctx, run.Gateway.Control, request, command.ShowProgress)
		})
	}
	calls.Wait()
	for i, err := range errs {
		switch {
		case err == nil:
			approved = append(approved, servers[i])
		case errors.Is(err, context.Canceled):
			errs[i] = fmt.Errorf("cancelled while waiting for %s; `mcptray list` shows whether it is approved", requests[i].ID)
		}
	}
	return approved, errors.Join(errs...)
}

func reportApproved(run *command.Run, servers []control.Server) error {
	err := run.Out.Report(control.ServerList{Servers: terminal.OrEmpty(servers)}, func() {
		if len(servers) > 0 {
			run.Out.Say("Approved:")
			view.Servers(run, servers)
		}
	})
	for _, s := range servers {
		offerScrub(run, s.ID)
	}
	return err
}
