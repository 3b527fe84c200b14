package approval

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/app/launch/packages"
	"mcptray/app/launch/sandbox"
	"mcptray/discovery"
)

// Draft is an approval that has not been given yet. The review shows it, and
// approving makes it again, so that the two can be compared by their token.
type Draft struct {
	Choice control.Choice
	Offer  *Offer
	// Basis indexes the offer's proposals. Launch is that one with any correction and carried secrets.
	Basis  int
	Launch discovery.Launch
	// Before is the approval that it would replace, and Held has the changes that it would accept.
	Before *Approval
	Held   []pins.Change
	// Same is set if the launch is the one in force, and Moved if its credentials would go elsewhere.
	Same, Moved bool
	Sharing     Sharing
	// HasOwnEntry is set if a client's own entry leads to the server, or will.
	HasOwnEntry bool
	// Obstacle is what keeps the launch's package from being pinned on this computer. The caller fills it in.
	Obstacle packages.Obstacle
	// Policy is ProposedPolicy with the choice's change.
	Policy, ProposedPolicy sandbox.Policy
	Machine                Machine
	// Given and Lock are the values and the lock that a set-up brings. They are only shown.
	Given map[string]string
	Lock  *packages.Lock

	marks map[string]string
}

// Draft prepares the approval of a choice. Held is what the server's tools wait for.
func (s Server) Draft(choice control.Choice, held []pins.Change) (Draft, error) {
	o := s.Offer
	if !o.Usable() {
		return Draft{}, fmt.Errorf("%s cannot be approved: %s", s.ID, s.Row(Observed{}).Reason)
	}
	if choice.Proposal < 0 || choice.Proposal > len(o.Proposals) {
		return Draft{}, fmt.Errorf("%s has no proposal %d; choose one from 1 to %d", s.ID, choice.Proposal, len(o.Proposals))
	}
	d := Draft{Choice: choice, Offer: o, Basis: max(choice.Proposal-1, 0), Before: s.Approval, Sharing: s.Sharing, Machine: s.Machine}
	d.HasOwnEntry = len(s.OwnEntries) > 0
	edit := choice.Edit
	if choice.Proposal == 0 && d.Before != nil && d.Before.Best == o.fingerprints[0] {
		if i := slices.Index(o.fingerprints, d.Before.Basis); i >= 0 {
			if d.Basis = i; edit == nil && d.Before.Launch.Fingerprint() != d.Before.Basis {
				edit = &d.Before.Launch // the earlier correction
			}
		}
	}
	proposed := o.Proposals[d.Basis].Launch
	d.Launch, d.marks = s.withCarried(proposed), o.key.marks(proposed)
	if edit != nil {
		d.Launch = withValues(discovery.Normalize(*edit), d.Launch)
		if err := d.Launch.Validate(); err != nil {
			return Draft{}, fmt.Errorf("the correction cannot be used: %w", err)
		}
	}
	if d.Before != nil {
		d.Same = d.Launch.Fingerprint() == d.Before.Launch.Fingerprint()
		d.Moved = Destinations(d.Launch) != Destinations(d.Before.Launch)
	}
	if d.Same { // under another launch they stay held, and are asked about when it lists them
		d.Held = held
	}
	var err error
	d.ProposedPolicy = d.proposePolicy()
	if d.Policy = d.ProposedPolicy; choice.Access != nil {
		d.Policy, err = s.Machine.changed(s.ID, d.Policy, d.Launch.Command != "", *choice.Access)
	}
	return d, err
}

// Token changes with anything that the review shows.
func (d Draft) Token(key Key) string {
	profile, _ := json.Marshal(d.Offer.Profile)
	parts := []string{d.Choice.ID, d.Offer.Path, d.Offer.Digest, d.Launch.Fingerprint(), fmt.Sprint(key.marks(d.Launch)), string(profile)}
	policy, _ := json.Marshal(d.Policy)
	parts = append(parts, string(policy))
	return key.Sign(append(parts, definitionsOf(d.Held)...)...)
}

func definitionsOf(held []pins.Change) []string {
	var definitions []string
	for _, change := range held {
		definitions = append(definitions, string(pins.Canonical(change.JSON)))
	}
	return slices.Sorted(slices.Values(definitions))
}

// SameChoice reports whether the draft takes the same proposal of the same ones as the approval before it.
func (d Draft) SameChoice() bool {
	return d.Before != nil && d.Before.Basis == d.Offer.fingerprints[d.Basis] && d.Before.Best == d.Offer.fingerprints[0]
}

// Source says where an input's value would come from. A secret that the file has
// held since the last approval does not overwrite one that the user set since.
func (d Draft) Source(input discovery.Input) control.ValueSource {
	stored := d.Before.Supplies(input)
	knownInFile := stored && !d.Moved && d.marks[input.Name] != "" && d.marks[input.Name] == d.Before.Marks[input.Name]
	switch {
	case input.Value != "" && !knownInFile:
		return control.FromFile
	case stored && (!d.Moved || !input.Secret):
		return control.FromStore
	}
	return control.FromUser
}

// MovedSecrets names the stored secrets that would go to a new party if they were kept.
func (d Draft) MovedSecrets() []string {
	if !d.Moved {
		return nil
	}
	return slices.DeleteFunc(Without(d.Before.Secrets, ClientIDName), func(name string) bool {
		input, used := SecretInput(d.Launch, name)
		return !used || input.Value != ""
	})
}

// Grant is a draft that the user has agreed to.
type Grant struct {
	Draft
	Approval *Approval
	// Secrets must be written to the keyring before the approval is saved.
	Secrets map[string]string
	// Restarts is set if running instances would have another launch, or other values.
	Restarts bool
}

// Grant adds the values that the user gave.
func (d Draft) Grant(request control.ApproveRequest, now time.Time) (Grant, error) {
	for name := range request.Values {
		if _, ok := inputNamed(d.Launch, name); !ok {
			return Grant{}, unknownInput(request.ID, name, d.Launch)
		}
	}
	a := &Approval{
		Launch: d.Launch, Profile: d.Offer.Profile, FileMark: d.Offer.fileMark, Marks: d.marks,
		Basis: d.Offer.fingerprints[d.Basis], Best: d.Offer.fingerprints[0],
		Values: map[string]string{}, At: now.UTC().Truncate(time.Second), InProject: d.Before == nil || d.Before.InProject,
		Sandbox: d.Policy,
	}
	a.Launch.Inputs = slices.Clone(d.Launch.Inputs)
	secrets := map[string]string{}
	for i, input := range d.Launch.Inputs {
		a.Launch.Inputs[i].Value = ""
		value := request.Values[input.Name]
		if value == "" && d.Source(input) == control.FromFile {
			value = input.Value
		}
		switch {
		case value != "" && input.Secret:
			secrets[input.Name] = value
		case value != "":
			a.Values[input.Name] = value
		case !input.Secret && d.Source(input) == control.FromStore:
			a.Values[input.Name] = d.Before.Values[input.Name]
		}
	}
	if d.Before != nil && (!d.Moved || request.KeepSecrets) {
		a.Secrets = slices.DeleteFunc(slices.Clone(d.Before.Secrets), func(name string) bool {
			_, used := SecretInput(d.Launch, name)
			return !used
		})
	}
	a.Secrets = With(a.Secrets, slices.Collect(maps.Keys(secrets))...)
	if id, ok := pairedClientID(d.Launch, a.Secrets); ok {
		if !d.Same || !slices.Contains(d.Before.Secrets, ClientIDName) {
			secrets[ClientIDName] = id
		}
		a.Secrets = With(a.Secrets, ClientIDName)
	}
	restarts := !d.Same || len(secrets) > 0 || !maps.Equal(d.Before.Values, a.Values) || !d.Before.Sandbox.Equal(d.Policy)
	return Grant{Draft: d, Approval: a, Secrets: secrets, Restarts: restarts}, nil
}

// pairedClientID returns the OAuth client id if it is to be stored, which is when its secret is.
func pairedClientID(launch discovery.Launch, stored []string) (string, bool) {
	oauth := launch.OAuth
	if _, taken := inputNamed(launch, ClientIDName); taken || oauth == nil || oauth.ClientID == "" || discovery.HasReference(oauth.ClientID) {
		return "", false
	}
	return oauth.ClientID, oauth.ClientSecret != "" && slices.ContainsFunc(stored, func(name string) bool {
		return oauth.ClientSecret == discovery.Reference{Kind: discovery.KeyringReference, Name: name}.String()
	})
}
