package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/launch"
	"mcptray/app/system/atomicfile"
)

// applyPatience is how long applying waits for first connections, each of which may be a download. Slower ones go on.
const applyPatience = 2 * time.Minute

// apply sets the profiles first, so that no client has a new server more freely than was meant, even for a moment.
func (u setups) apply(ctx context.Context, request control.ApplyRequest) (result control.AppliedSetup, err error) {
	u.forgetLogin()
	plan, err := u.plan(ctx, request.SetupPlan)
	if err != nil {
		return result, err
	} else if plan.shown.Token != request.Token {
		return result, fmt.Errorf("the set-up, or what it would change: %w", control.ErrStale)
	}
	defer u.hub.Changed(control.ClientsChanged)
	for _, profile := range plan.newProfiles {
		if err := u.profiles.Set(profile); err != nil {
			return result, fmt.Errorf("no server was approved, because the profile of %s was not saved: %w", profile.Client, err)
		}
		result.Profiles = append(result.Profiles, profile.Client)
	}
	var applied, approved []string
	result.Problems = plan.shown.Problems
	note := func(id string, err error) bool {
		if err != nil {
			result.Problems = append(result.Problems, fmt.Sprintf("%s was not applied: %v", id, err))
		} else {
			applied = append(applied, id)
		}
		return err == nil
	}
	for _, planned := range plan.changes {
		note(planned.id, u.book.Change(planned.id, planned.change))
	}
	for i := 0; i < len(plan.approvals) && ctx.Err() == nil; i++ {
		if planned := plan.approvals[i]; note(planned.ID, u.approve(ctx, planned, request)) {
			approved = append(approved, planned.ID)
		}
	}
	u.awaitAll(ctx, approved)
	result.Servers = []control.Server{}
	for _, id := range slices.Sorted(slices.Values(applied)) {
		if row, err := u.rowOf(id); err == nil {
			result.Servers = append(result.Servers, row)
		}
	}
	return result, ctx.Err()
}

// approve saves an approval together with its settings, or leaves nothing behind.
func (u setups) approve(ctx context.Context, planned plannedApproval, request control.ApplyRequest) (err error) {
	if planned.descriptor != nil {
		path := adding(u).descriptor(planned.ID)
		u.importing.Store(planned.ID, true)
		defer u.importing.Delete(planned.ID)
		if err := errors.Join(os.MkdirAll(u.home.Descriptors, 0o700), atomicfile.Create(path, planned.descriptor, 0o600)); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				err = errors.Join(err, os.Remove(path))
				u.watcher.Rescan()
			}
		}()
		u.watcher.Rescan()
		if err := u.book.Change(planned.ID, approval.Carry(planned.Launch)); err != nil {
			return err
		}
	}
	before, err := u.book.Get(planned.ID)
	if err != nil {
		return err
	}
	// With held changes the token differs, so none is accepted in passing.
	asked := control.ApproveRequest{Choice: planned.choice, Token: planned.token, Values: request.Values[planned.ID]}
	return decisions(u).grant(ctx, asked, planned.settings(before, request.Replace))
}

func (u setups) awaitAll(ctx context.Context, ids []string) {
	waiting, stop := context.WithTimeout(ctx, applyPatience)
	defer stop()
	var connections sync.WaitGroup
	for _, id := range ids {
		connections.Go(func() { u.awaitConnection(waiting, id, launch.Caller{Env: control.CallerEnv(ctx)}) })
	}
	connections.Wait()
}
