package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/store"
	"mcptray/auth/advice"
)

// issuerTimeout bounds telling an issuer that a sign-in has ended.
const issuerTimeout = 5 * time.Second

// decisions answers the calls that give, refuse and withdraw approvals.
type decisions struct{ *parts }

func (d decisions) review(ctx context.Context, choice control.Choice) (control.Review, error) {
	s, err := d.current(choice.ID)
	if err != nil {
		return control.Review{}, err
	}
	draft, err := s.Draft(choice, d.catalog.Summary(s.ID).Held)
	if err != nil {
		return control.Review{}, err
	}
	draft.Obstacle = d.launcherOf(s).Obstacle(draft.Launch)
	return review.Place(review.Show(draft, d.reviewKey), d.surroundings(ctx, s, draft.Launch)), nil
}

// approve records the approval, then connects.
func (d decisions) approve(ctx context.Context, request control.ApproveRequest) (control.Server, error) {
	d.forgetLogin()
	if err := d.grant(ctx, request); err != nil {
		return control.Server{}, err
	}
	row, err := d.connect(ctx, request.ID)
	if s, _ := d.book.Get(request.ID); row.State == control.Ready {
		if pkg := updates(d).describe(s); pkg != nil {
			control.Report(ctx, control.Progress{Text: s.ID + " runs " + plain.Line(pkg.Summary())})
		}
	}
	return row, err
}

// confirm makes the draft again, and checks that it is the one that the user saw.
func (d decisions) confirm(s approval.Server, request control.ApproveRequest) (approval.Draft, error) {
	draft, err := s.Draft(request.Choice, d.catalog.Summary(s.ID).Held)
	if err != nil && s.Offer.Usable() {
		return draft, err
	} else if err != nil || draft.Token(d.reviewKey) != request.Token {
		return draft, fmt.Errorf("%s: %w", s.ID, control.ErrStale)
	}
	return draft, nil
}

// grant writes the secrets before it saves the approval, so that a crash in between leaves
// nothing running unapproved. The further transitions are saved together with the approval.
func (d decisions) grant(ctx context.Context, request control.ApproveRequest, further ...approval.Transition) error {
	s, done, err := d.turnAt(ctx, request.ID)
	if err != nil {
		return err
	}
	defer done()
	draft, err := d.confirm(s, request)
	if err != nil {
		return err
	}
	grant, err := draft.Grant(request, time.Now())
	if err != nil {
		return err
	}
	account := d.keeper.Account(s.ID)
	if draft.Before == nil { // what a revocation could not delete must not come back to life
		further = append(further, d.ownAudience(s.ID)...)
		if err := d.sweep(ctx, s.ID); err != nil && account.HoldsToken() {
			return fmt.Errorf("%s was not approved, because its revoked sign-in is still in the keyring: %w", s.ID, err)
		}
	}
	err = account.Write(ctx, grant.Secrets, func() error { return d.book.Change(s.ID, approval.WithholdSecrets(grant)) })
	if err != nil {
		names := approval.Without(slices.Sorted(maps.Keys(grant.Secrets)), approval.ClientIDName)
		err = fmt.Errorf("%s was not approved, because %s could not be stored: %w", s.ID, strings.Join(names, ", "), err)
	} else {
		err = d.record(request, grant, further)
	}
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		d.work.Go(func() { _ = d.takeTurnAndSweep(ctx, s.ID) }) // the next start tries again
		return err
	}
	slog.Info("approved", "server", s.ID)
	if draft.Moved {
		err = account.DeleteSignIn(ctx)
	}
	if err := cmp.Or(err, d.sweep(ctx, s.ID)); err != nil {
		d.pool.Log(s.ID, "mcptray: credentials that are no longer used are still in the keyring: "+err.Error())
	}
	return nil
}

// record saves a grant, unless what it covers has changed while the keyring was being written.
func (d decisions) record(request control.ApproveRequest, grant approval.Grant, further []approval.Transition) error {
	stillAsShown := func(s approval.Server) (approval.Server, error) {
		if _, err := d.confirm(s, request); err != nil {
			return s, err
		}
		// These come before the new launch can be started. Each is harmless if the saving then fails.
		if grant.Restarts {
			d.keeper.Account(s.ID).Renew()
		}
		if grant.Moved {
			d.keeper.Account(s.ID).ForgetSignIn()
		}
		if grant.Before != nil && !grant.Same {
			d.catalog.Outdate(s.ID)
		}
		return s, nil
	}
	transitions := append([]approval.Transition{stillAsShown, approval.Approve(grant)}, further...)
	if err := d.book.Change(request.ID, transitions...); err != nil {
		return err
	}
	return d.catalog.Accept(request.ID, grant.Held)
}

func (d decisions) reject(_ context.Context, id string) error {
	d.watcher.Rescan()
	return d.book.Change(id, approval.Reject(d.catalog.Summary(id).Held))
}

// revoke stops the server before it turns to the keyring, which may be locked.
func (d decisions) revoke(ctx context.Context, id string) error {
	s, done, err := d.turnAt(ctx, id)
	if err != nil {
		return err
	}
	defer done()
	unsaved := d.book.Restrict(id, approval.Revoke)
	if unsaved != nil && !errors.As(unsaved, new(store.Unsaved)) {
		return unsaved
	}
	slog.Info("revoked", "server", id)
	ctx = context.WithoutCancel(ctx) // the rest is finished even if the caller leaves
	d.keepOriginals(ctx, id)
	if _, signIn := d.keeper.Account(id).State(); s.Approval != nil && signIn != nil {
		brief, cancel := context.WithTimeout(ctx, issuerTimeout)
		defer cancel()
		_ = signIns(d).tellIssuer(brief, s) // a courtesy: the tokens are deleted below
	}
	if err := d.sweep(ctx, id); unsaved != nil {
		return fmt.Errorf("%s is revoked and stopped: %w", id, unsaved)
	} else if err != nil {
		return fmt.Errorf("%s is revoked and stopped, but not all that was kept for it is deleted: %w (%w)", id, err, advice.Step{
			Terminal: "`mcptray revoke " + id + "` tries again",
			Window:   "try again",
		})
	}
	return nil
}
