package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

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
func (p *program) approveSeveral(ids []string, a approval) error {
	if a.all {
		list, err := call(p, control.ListServers, control.None{})
		if err != nil {
			return err
		}
		for _, s := range list.Servers {
			if s.AwaitsReview() {
				ids = append(ids, s.ID)
			}
		}
		if len(ids) == 0 {
			p.say("No server waits for approval.")
		}
	}
	reviews, failed := p.showReviews(slices.Compact(slices.Sorted(slices.Values(ids))), a)
	if a.dryRun {
		return errors.Join(failed, p.report(struct {
			Reviews []control.Review `json:"reviews"`
		}{orEmpty(reviews)}, func() {}))
	}
	var waiting []string
	for _, review := range reviews {
		if !review.Settled {
			waiting = append(waiting, review.Choice.ID)
		}
	}
	if len(waiting) > 0 {
		if err := p.confirm("Approve %s (%s)?", count(len(waiting), "server"), joined(waiting...)); err != nil {
			return errors.Join(failed, err)
		}
	}
	requests := make([]control.ApproveRequest, len(reviews))
	for i, review := range reviews {
		requests[i] = control.ApproveRequest{Choice: review.Choice, Token: review.Token, KeepSecrets: a.keepSecrets}
		var err error
		if requests[i].Values, err = p.askValuesOf(review); err != nil {
			return errors.Join(failed, err)
		}
	}
	approved, unapproved := p.approveAtOnce(requests)
	return errors.Join(failed, unapproved, p.reportApproved(approved))
}

func (p *program) showReviews(ids []string, a approval) (reviews []control.Review, failed error) {
	for _, id := range ids {
		review, err := p.reviewOf(id, a)
		if err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		if reviews = append(reviews, review); review.Settled {
			p.say("%s is approved already.\n", id)
			continue
		}
		p.sayReview(review)
		p.sayMoved(review.Moved, a.keepSecrets)
		p.say("")
	}
	return reviews, failed
}

// askValuesOf is askValues for one server among several.
func (p *program) askValuesOf(review control.Review) (map[string]string, error) {
	values := map[string]string{}
	if p.interactive() && slices.ContainsFunc(review.Values, func(v control.Value) bool { return v.Source == control.FromUser }) {
		note("\nFor %s:", review.Choice.ID)
	}
	return values, p.askValues(review, values)
}

// approveAtOnce lets no server's first connection hold up another's approval.
func (p *program) approveAtOnce(requests []control.ApproveRequest) (approved []control.Server, failed error) {
	servers, errs := make([]control.Server, len(requests)), make([]error, len(requests))
	var calls sync.WaitGroup
	for i, request := range requests {
		calls.Go(func() { servers[i], errs[i] = control.Approve.Follow(p.ctx, p.control, request, showProgress) })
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

func (p *program) reportApproved(servers []control.Server) error {
	err := p.report(control.ServerList{Servers: orEmpty(servers)}, func() {
		if len(servers) > 0 {
			p.say("Approved:")
			p.sayServers(servers)
		}
	})
	for _, s := range servers {
		p.offerScrub(s.ID)
	}
	return err
}
