package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/auth"
	"mcptray/discovery"
)

// approve records the approval, then connects.
func (r *roster) approve(ctx context.Context, request control.ApproveRequest) (control.Server, error) {
	if err := r.grant(ctx, request, false); err != nil {
		return control.Server{}, err
	}
	return r.connect(ctx, request.ID)
}

// grant goes in three steps, so that a crash between any two leaves nothing running
// unapproved and no keyring entry unknown: note the entries, write them, save the approval.
func (r *roster) grant(ctx context.Context, request control.ApproveRequest, off bool) error {
	r.rescan()
	s, done, err := r.turnAt(ctx, request.ID)
	if err != nil {
		return err
	}
	defer done()

	d, err := read(r, s.id, func(*server) (draft, error) { return r.confirm(s, request) })
	if err != nil {
		return err
	}
	d.off = off || d.before == nil && d.offer.Disabled
	approval, secrets, err := d.approval(request)
	if err != nil {
		return err
	}
	// What a revocation could not delete must not come back to life.
	if d.before == nil {
		if err := r.sweep(ctx, s); err != nil && slices.Contains(r.entries(s), auth.TokenEntry) {
			return fmt.Errorf("%s was not approved, because its revoked sign-in is still in the keyring: %w", s.id, err)
		}
	}
	if err = r.storeSecrets(ctx, s, d, secrets); err == nil {
		err = r.update(func() error {
			if _, err := r.confirm(s, request); err != nil {
				return err
			}
			return r.saveApproval(s, d, approval, len(secrets) > 0)
		})
	}
	if err != nil {
		r.sweepLater(s)
		return err
	}
	slog.Info("approved", "server", s.id)
	ctx = context.WithoutCancel(ctx)
	if d.moved {
		err = r.deleteEntries(ctx, s, signInEntries())
	}
	if err := cmp.Or(err, r.sweep(ctx, s)); err != nil {
		s.log.Add("mcptray: credentials that are no longer used are still in the keyring: " + err.Error())
	}
	return nil
}

func (r *roster) storeSecrets(ctx context.Context, s *server, d draft, secrets map[string]string) error {
	names := slices.Sorted(maps.Keys(secrets))
	if len(names) == 0 {
		return nil
	}
	err := r.vault.Check(ctx)
	if err == nil {
		err = r.update(func() error {
			record := s.record
			record.Keyring = with(record.Keyring, names...)
			if d.before == nil || d.same {
				return r.save(s, record)
			}
			// From here on the entries may hold values that the former launch must not get.
			record.Approval = new(*record.Approval)
			record.Approval.Secrets = without(record.Approval.Secrets, names...)
			r.renew(s)
			return r.save(s, record)
		})
	}
	for i := 0; err == nil && i < len(names); i++ {
		err = r.vault.Set(ctx, s.id, names[i], secrets[names[i]])
	}
	if err != nil {
		return fmt.Errorf("%s was not approved, because %s could not be stored: %w", s.id, join(without(names, clientIDName)), err)
	}
	return nil
}

func (r *roster) turnAt(ctx context.Context, id string) (*server, func(), error) {
	s, err := read(r, id, func(s *server) (*server, error) { return s, nil })
	if err != nil {
		return nil, nil, err
	}
	done, err := s.takeTurn(ctx)
	return s, done, err
}

// confirm makes the draft again, and checks that it is the one that the user saw.
func (r *roster) confirm(s *server, request control.ApproveRequest) (draft, error) {
	d, err := r.draft(s, request.Choice)
	if err != nil && s.offer.usable() {
		return d, err
	}
	if err != nil || r.servers[s.id] != s || r.token(d) != request.Token {
		return d, fmt.Errorf("%s: %w", s.id, control.ErrStale)
	}
	return d, nil
}

// approval returns the record of a draft, and the secrets that must be written for it.
func (d draft) approval(request control.ApproveRequest) (*store.Approval, map[string]string, error) {
	for name := range request.Values {
		if _, ok := inputNamed(d.launch, name); !ok {
			return nil, nil, unknownInput(request.ID, name, d.launch)
		}
	}
	approval := &store.Approval{
		Launch: d.launch, Profile: d.offer.Profile, Basis: d.offer.fingerprints[d.basis], Best: d.offer.fingerprints[0],
		Marks: d.marks, Values: map[string]string{}, At: time.Now().UTC().Truncate(time.Second),
	}
	approval.Launch.Inputs = slices.Clone(d.launch.Inputs)
	secrets := map[string]string{}
	for i, input := range d.launch.Inputs {
		approval.Launch.Inputs[i].Value = ""
		value := request.Values[input.Name]
		if value == "" && d.source(input) == control.FromFile {
			value = input.Value
		}
		switch {
		case value != "" && input.Secret:
			secrets[input.Name] = value
		case value != "":
			approval.Values[input.Name] = value
		case !input.Secret && d.source(input) == control.FromStore:
			approval.Values[input.Name] = d.before.Values[input.Name]
		}
	}
	if d.before != nil && (!d.moved || request.KeepSecrets) {
		approval.Secrets = slices.DeleteFunc(slices.Clone(d.before.Secrets), func(name string) bool {
			_, used := secretInput(d.launch, name)
			return !used
		})
	}
	approval.Secrets = with(approval.Secrets, slices.Collect(maps.Keys(secrets))...)
	if id, ok := pairedClientID(d.launch, approval.Secrets); ok {
		if !d.same || !slices.Contains(d.before.Secrets, clientIDName) {
			secrets[clientIDName] = id
		}
		approval.Secrets = with(approval.Secrets, clientIDName)
	}
	return approval, secrets, nil
}

// pairedClientID returns the OAuth client id if it is to be stored, which is when its secret is.
func pairedClientID(launch discovery.Launch, stored []string) (string, bool) {
	oauth := launch.OAuth
	if _, taken := inputNamed(launch, clientIDName); taken || oauth == nil || oauth.ClientID == "" || strings.Contains(oauth.ClientID, "${") {
		return "", false
	}
	return oauth.ClientID, slices.ContainsFunc(stored, func(name string) bool {
		return oauth.ClientSecret == discovery.Reference{Kind: discovery.KeyringReference, Name: name}.String()
	})
}

func (r *roster) saveApproval(s *server, d draft, approval *store.Approval, newSecrets bool) error {
	record := s.record
	record.Approval, record.Refusal, record.Dismissed = approval, "", ""
	record.Off = record.Off || d.off
	fresh := !d.same || newSecrets || !maps.Equal(d.before.Values, approval.Values)
	if fresh {
		record.Want = ""
	}
	if d.moved {
		record.SignIn = nil
	}
	// Another launch is another program, whose tools are pinned at its own first connection.
	listing, saveListing := (*store.Listing)(nil), store.Listings.Delete(s.id)
	if d.same && s.listing != nil {
		listing = pins.AcceptHeld(s.listing)
		saveListing = s.putListing(listing)
	}
	if err := r.save(s, record, saveListing); err != nil {
		return err
	}
	s.listing, s.carried, s.firstConnection = listing, nil, listing == nil
	if fresh {
		r.renew(s)
	}
	return nil
}

func unknownInput(id, name string, launch discovery.Launch) error {
	var names []string
	for _, input := range launch.Inputs {
		names = append(names, input.Name)
	}
	if len(names) == 0 {
		return fmt.Errorf("%s takes no values; write ${keyring:%s} in its descriptor where this one belongs, and approve that", id, name)
	}
	return fmt.Errorf("%s takes no value named %q; it takes %s", id, name, join(names))
}
