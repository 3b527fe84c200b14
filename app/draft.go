package app

import (
	"encoding/json"
	"fmt"
	"slices"

	"mcptray/app/approval/pins"
	"mcptray/app/approval/review"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/store"
	"mcptray/auth/origin"
	"mcptray/discovery"
)

// draft is an approval that has not been given yet. The review shows it, and
// Approve makes it again, so that the two can be compared by their token.
type draft struct {
	choice control.Choice
	offer  *offer
	// basis indexes the offer's proposals. launch is that one with any correction and carried secrets.
	basis  int
	launch discovery.Launch
	// before is the approval that it would replace, and listing has the tools that it would accept.
	before  *store.Approval
	listing *store.Listing
	// same is set if the launch is the one in force, and moved if its credentials would go elsewhere.
	same, moved bool
	marks       map[string]string
	// off keeps a server that was disabled where it came from switched off.
	off bool
}

func (r *roster) review(choice control.Choice) (control.Review, error) {
	r.rescan()
	return read(r, choice.ID, func(s *server) (control.Review, error) {
		d, err := r.draft(s, choice)
		if err != nil {
			return control.Review{}, err
		}
		return r.show(d), nil
	})
}

func (r *roster) draft(s *server, choice control.Choice) (draft, error) {
	if !s.offer.usable() {
		return draft{}, fmt.Errorf("%s cannot be approved: %s", s.id, r.row(s).Reason)
	}
	if choice.Proposal < 0 || choice.Proposal > len(s.offer.Proposals) {
		return draft{}, fmt.Errorf("%s has no proposal %d; choose one from 1 to %d", s.id, choice.Proposal, len(s.offer.Proposals))
	}
	d := draft{choice: choice, offer: s.offer, basis: max(choice.Proposal-1, 0), before: s.record.Approval}
	edit := choice.Edit
	if choice.Proposal == 0 && d.before != nil && d.before.Best == s.offer.fingerprints[0] {
		if i := slices.Index(s.offer.fingerprints, d.before.Basis); i >= 0 {
			d.basis = i
			if edit == nil && d.before.Launch.Fingerprint() != d.before.Basis {
				edit = &d.before.Launch
			}
		}
	}
	proposed := s.offer.Proposals[d.basis].Launch
	d.launch, d.marks = s.withCarried(proposed), marks(r.markKey, proposed)
	if edit != nil {
		d.launch = withValues(discovery.Normalize(*edit), d.launch)
		if err := d.launch.Validate(); err != nil {
			return draft{}, fmt.Errorf("the correction cannot be used: %w", err)
		}
	}
	if d.before != nil {
		d.same = d.launch.Fingerprint() == d.before.Launch.Fingerprint()
		d.moved = destinations(d.launch) != destinations(d.before.Launch)
	}
	if d.same {
		d.listing = s.listing
	}
	return d, nil
}

// withCarried fills in the secrets that `add` kept out of the file, if this is still that launch.
func (s *server) withCarried(launch discovery.Launch) discovery.Launch {
	if s.carried == nil || s.carried.Fingerprint() != launch.Fingerprint() {
		return launch
	}
	return withValues(launch, *s.carried)
}

func withValues(launch, from discovery.Launch) discovery.Launch {
	launch.Inputs = slices.Clone(launch.Inputs)
	for i, input := range launch.Inputs {
		if source, ok := inputNamed(from, input.Name); ok && input.Secret && input.Value == "" {
			launch.Inputs[i].Value = source.Value
		}
	}
	return launch
}

func inputNamed(launch discovery.Launch, name string) (discovery.Input, bool) {
	i := slices.IndexFunc(launch.Inputs, func(input discovery.Input) bool { return input.Name == name })
	if i < 0 {
		return discovery.Input{}, false
	}
	return launch.Inputs[i], true
}

// destinations names the remote parties that a launch gives its credentials to.
func destinations(launch discovery.Launch) [2]string {
	var tokenURL string
	if launch.OAuth != nil {
		tokenURL = launch.OAuth.TokenURL
	}
	return [2]string{origin.Origin(launch.URL), tokenURL}
}

// source says where an input's value would come from. A secret that the file has
// held since the last approval does not overwrite one that the user set since.
func (d draft) source(input discovery.Input) control.ValueSource {
	stored := supplied(d.before, input)
	switch {
	case input.Value != "" && (!stored || d.moved || d.marks[input.Name] == "" || d.marks[input.Name] != d.before.Marks[input.Name]):
		return control.FromFile
	case stored && (!d.moved || !input.Secret):
		return control.FromStore
	}
	return control.FromUser
}

// movedSecrets names the stored secrets that would go to a new party if they were kept.
func (d draft) movedSecrets() []string {
	if !d.moved {
		return nil
	}
	return slices.DeleteFunc(without(d.before.Secrets, clientIDName), func(name string) bool {
		input, used := secretInput(d.launch, name)
		return !used || input.Value != ""
	})
}

func (r *roster) token(d draft) string {
	profile, _ := json.Marshal(d.offer.Profile)
	parts := []string{d.choice.ID, d.offer.path, d.offer.digest, d.launch.Fingerprint(), fmt.Sprint(marks(r.reviewKey, d.launch)), string(profile)}
	return sign(r.reviewKey, append(parts, heldDefinitions(d.listing)...)...)
}

func heldDefinitions(listing *store.Listing) []string {
	var definitions []string
	for _, tool := range pins.Held(listing) {
		definitions = append(definitions, string(pins.Canonical(tool.JSON)))
	}
	return slices.Sorted(slices.Values(definitions))
}

func (r *roster) show(d draft) control.Review {
	chosen := d.offer.Proposals[d.basis]
	shown := control.Review{
		Choice: d.choice, Token: r.token(d), Name: plain.Line(d.offer.Name), Description: plain.Text(d.offer.Description),
		File: plain.Line(d.offer.path), Line: chosen.Line, Launch: d.launch,
		Facts: append(review.Facts(d.launch), review.Details(d.offer.Profile)...), Values: review.Values(d.launch, d.source),
		Tools: review.Tools(d.listing), Moved: d.movedSecrets(),
	}
	cautions := discovery.Cautions(d.launch)
	if plain.Text(d.offer.Description) != d.offer.Description || plain.HasHidden(d.offer.Name) {
		cautions = append(cautions, "The name or description holds hidden characters, which a model would read.")
	}
	for _, part := range chosen.Unstated {
		cautions = append(cautions, "The language model supplied this, and the file does not say it: "+part)
	}
	for _, caution := range cautions {
		shown.Cautions = append(shown.Cautions, plain.Line(caution))
	}
	for i, proposal := range d.offer.Proposals {
		shown.Proposals = append(shown.Proposals, control.Proposal{
			Summary: review.Summary(proposal.Launch), Source: plain.Line(proposal.Source), Line: proposal.Line, Chosen: i == d.basis,
		})
	}
	if d.before != nil {
		shown.Diff = review.Diff(d.before, d.launch, d.offer.Profile)
		for _, input := range d.launch.Inputs {
			if d.source(input) == control.FromFile {
				shown.Diff = append(shown.Diff, "+ A new value for "+plain.Line(input.Name))
			}
		}
		shown.Settled = len(shown.Diff) == 0 && len(shown.Tools) == 0 &&
			d.before.Basis == d.offer.fingerprints[d.basis] && d.before.Best == d.offer.fingerprints[0]
	}
	return shown
}
