package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcptray/app/approval"
	"mcptray/app/approval/review"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/setup"
	"mcptray/app/transport/wire"
	"mcptray/discovery"
)

// A setupPlan is what applying a set-up would do. Making one runs, writes and contacts nothing.
type setupPlan struct {
	*parts
	control.SetupPlan
	userHome setup.Home

	shown       control.SetupReview
	approvals   []plannedApproval
	changes     []plannedChange
	newProfiles []control.Profile
}

// A plannedApproval is a launch that is not approved here yet.
type plannedApproval struct {
	setup.Wanted
	choice control.Choice
	// token is that of the draft which was shown, before the set-up's settings were laid over it.
	token string
	// descriptor is the file to write, or nil if the server has one.
	descriptor []byte
}

// A plannedChange is to the settings of an approval that stays.
type plannedChange struct {
	id     string
	change approval.Transition
}

func (u setups) review(ctx context.Context, asked control.SetupPlan) (control.SetupReview, error) {
	plan, err := u.plan(ctx, asked)
	return plan.shown, err
}

func (u setups) plan(ctx context.Context, asked control.SetupPlan) (*setupPlan, error) {
	p, path := &setupPlan{parts: u.parts, SetupPlan: asked, userHome: setup.NewHome(u.home.User)}, setupFileAt(asked.Path)
	text, err := loadSetup(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, fmt.Errorf("there is no file %s; give one that %w wrote", path, setup.Exporter)
	} else if err != nil {
		return p, err
	}
	file, err := setup.Decode(text)
	if err != nil {
		return p, fmt.Errorf("%s cannot be applied: %w", path, err)
	}
	u.watcher.Rescan()
	for _, id := range file.IDs() {
		wanted, err := file.Wanted(id, p.userHome, u.book.Machine())
		if err == nil {
			err = p.addServer(ctx, wanted)
		}
		if err != nil {
			p.shown.Problems = append(p.shown.Problems, plain.Line(fmt.Sprintf("%.100s is left out: %v", id, err)))
		}
	}
	for _, profile := range file.WantedProfiles() {
		p.addProfile(profile)
	}
	covered := []string{string(text), fmt.Sprint(asked.Replace), string(wire.Marshal(p.shown.Changes))}
	for _, shown := range p.shown.Approvals {
		covered = append(covered, shown.Token)
	}
	p.shown.Token = u.reviewKey.Sign(covered...)
	return p, ctx.Err()
}

func (p *setupPlan) addServer(ctx context.Context, w setup.Wanted) error {
	s := approval.Server{ID: w.ID, Machine: p.book.Machine()}
	if p.book.Has(w.ID) {
		s, _ = p.book.Get(w.ID) // if it is gone meanwhile, the token will not hold
	}
	if s.Offer == nil {
		return p.addWithFile(ctx, s, w)
	} else if !s.Offer.Usable() || s.Changed() {
		return fmt.Errorf("%s is here already, and is %s; see to that first", s.File, p.row(s).State)
	}
	if w.Launch.Bundle != nil {
		local := s.Offer.Proposals[0].Bundle
		if local == nil || local.SHA256 != w.Launch.Bundle.SHA256 {
			return fmt.Errorf("%s is not the bundle that was exported; put that one in its place", s.File)
		}
		w.Launch.Bundle = local
	}
	fingerprint := p.userHome.Portable(w.Launch).Fingerprint()
	isWanted := func(launch discovery.Launch) bool { return p.userHome.Portable(launch).Fingerprint() == fingerprint }
	if s.Approval != nil && isWanted(s.Approval.Launch) {
		return p.addSettings(s, w)
	}
	proposal := slices.IndexFunc(s.Offer.Proposals, func(offered discovery.Proposal) bool { return isWanted(offered.Launch) })
	if !p.Replace && (s.Approval != nil || s.Refusal != "" || proposal < 0) {
		p.keepLaunch(s, w, proposal)
		return nil
	}
	choice := control.Choice{ID: s.ID, Proposal: proposal + 1}
	if proposal < 0 { // as a correction, which leaves the file as it is
		choice.Proposal, choice.Edit = 1, &w.Launch
	}
	return p.addApproval(ctx, s, plannedApproval{Wanted: w, choice: choice})
}

// addWithFile plans a server that has no file here, as it will be read once that is written.
func (p *setupPlan) addWithFile(ctx context.Context, s approval.Server, w setup.Wanted) error {
	path := adding{p.parts}.descriptor(w.ID)
	if bundle := w.Launch.Bundle; bundle != nil {
		return fmt.Errorf("it is the bundle %.100s, which is not here; copy its file into %s and apply again", bundle.Name, p.home.Descriptors)
	} else if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s is in the way; rename it and apply again", path)
	} else if s.Clearing || s.Approval != nil && (s.File != filepath.Base(path) || s.Key != w.ID) {
		return fmt.Errorf("its id is kept for %s, which is gone; put that back, or remove the server first", s.File)
	}
	if a := s.Approval; a != nil && !p.Replace && p.userHome.Portable(a.Launch).Fingerprint() != p.userHome.Portable(w.Launch).Fingerprint() {
		p.keepLaunch(s, w, -1)
		return nil
	}
	descriptor := discovery.Render(w.About, w.Launch)
	file := discovery.Parse(path, descriptor)
	if len(file.Servers) != 1 || file.Servers[0].Proposals[0].Fingerprint() != w.Launch.Fingerprint() {
		return errors.New(strings.Join(append([]string{"it cannot be written as a descriptor"}, file.Problems...), ": "))
	}
	s = p.book.Preview(s, file)
	s.Carried = &w.Launch
	return p.addApproval(ctx, s, plannedApproval{Wanted: w, choice: control.Choice{ID: w.ID, Proposal: 1}, descriptor: descriptor})
}

// keepLaunch notes that this computer's launch, or the user's refusal of it, prevails.
func (p *setupPlan) keepLaunch(s approval.Server, w setup.Wanted, proposal int) {
	var present []control.Fact
	if s.Approval != nil {
		present = review.Facts(s.Approval.Launch)
	} else if present = review.Facts(s.Offer.Proposals[max(0, proposal)].Launch); s.Refusal != "" {
		present = append(present, control.Fact{Label: "Approval", Value: "you " + string(s.Refusal) + " it"})
	}
	p.shown.Kept = append(p.shown.Kept, control.SetupDifference{Subject: s.ID, Diff: review.DiffFacts(present, review.Facts(w.Launch))})
}

func (p *setupPlan) addApproval(ctx context.Context, s approval.Server, planned plannedApproval) error {
	draft, err := s.Draft(planned.choice, nil)
	if err != nil {
		return err
	}
	planned.token = draft.Token(p.reviewKey)
	grant, err := draft.Grant(control.ApproveRequest{Choice: planned.choice}, time.Now())
	if err != nil {
		return err
	}
	after, err := approval.Approve(grant)(s)
	if err == nil {
		after, err = planned.settings(s, p.Replace)(after)
	}
	if err != nil {
		return err
	}
	draft.Policy, draft.Sharing, draft.Given = after.Approval.Sandbox, after.Sharing, after.Approval.Values
	if _, draft.Lock = after.Approval.Pinned(); draft.Lock == nil {
		draft.Obstacle = p.launcherOf(s).Obstacle(draft.Launch)
	}
	shown := review.Place(review.Show(draft, p.reviewKey), p.surroundings(ctx, after, draft.Launch))
	shown = review.FromSetup(shown, draft, setup.Choices(after), planned.Warnings)
	shown.Token = p.reviewKey.Sign(shown.Token, string(wire.Marshal(setup.Facts(after))))
	p.approvals, p.shown.Approvals = append(p.approvals, planned), append(p.shown.Approvals, shown)
	return nil
}

// settings returns the transition that follows the approval of a server which was like this before.
func (a plannedApproval) settings(before approval.Server, replace bool) approval.Transition {
	if before.Approval != nil && !replace { // only its file was gone
		return a.Tighten
	}
	return a.Take
}

func (p *setupPlan) addSettings(s approval.Server, w setup.Wanted) error {
	change := w.Tighten
	if p.Replace {
		change = w.Take
	}
	after, err := change(s)
	if err != nil {
		return err
	}
	taken, err := w.Take(s)
	if err != nil {
		return err
	}
	if p.compare(s.ID, setup.Facts(s), setup.Facts(after), setup.Facts(taken), w.Warnings) {
		p.changes = append(p.changes, plannedChange{s.ID, func(now approval.Server) (approval.Server, error) {
			if now.Approval == nil || now.Approval.Launch.Fingerprint() != s.Approval.Launch.Fingerprint() {
				return now, control.ErrStale
			}
			return change(now)
		}})
	}
	return nil
}

func (p *setupPlan) addProfile(wanted control.Profile) {
	present, after := p.profiles.Of(wanted.Client), wanted
	if !p.Replace {
		after = setup.Tightened(present, wanted)
	}
	subject := "the profile of " + plain.Line(wanted.Client)
	if p.compare(subject, setup.ProfileFacts(present), setup.ProfileFacts(after), setup.ProfileFacts(wanted), nil) {
		p.newProfiles = append(p.newProfiles, after)
	}
}

// compare shows what changes and what still differs from the set-up then, and reports whether anything changes.
func (p *setupPlan) compare(subject string, present, after, wanted []control.Fact, warnings []control.Caution) bool {
	changed, kept := review.DiffFacts(present, after), review.DiffFacts(after, wanted)
	if len(changed) > 0 {
		p.shown.Changes = append(p.shown.Changes, control.SetupDifference{Subject: subject, Diff: changed, Warnings: warnings})
	}
	if len(kept) > 0 {
		p.shown.Kept = append(p.shown.Kept, control.SetupDifference{Subject: subject, Diff: kept})
	} else if len(changed) == 0 {
		p.shown.Same++
	}
	return len(changed) > 0
}
