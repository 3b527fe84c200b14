package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/credentials"
	"mcptray/app/system/atomicfile"
	"mcptray/auth"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// secrets answers the calls about the values that servers are given.
type secrets struct{ *parts }

// list reads only our own records, so it works with the keyring locked.
func (c secrets) list() control.SecretList {
	list := control.SecretList{Secrets: []control.Secret{}}
	for _, s := range c.book.All() {
		a := s.Approval
		if a == nil {
			continue
		}
		want, signIn := c.keeper.Account(s.ID).State()
		inputs := a.Launch.Inputs
		implied, takesOne := approval.SecretInput(a.Launch, auth.DefaultSecretName)
		if takesOne && !slices.Contains(inputs, implied) && (a.Supplies(implied) || want == approval.WantClientSecret) {
			inputs = append(slices.Clone(inputs), implied)
		}
		for _, input := range inputs {
			kind := control.PlainValue
			if input.Secret {
				kind = control.KeyringSecret
			}
			list.Secrets = append(list.Secrets, control.Secret{
				Server: s.ID, Name: input.Name, Kind: kind, Missing: !a.Supplies(input), InFile: slices.Contains(s.PlainSecrets(), input.Name),
			})
		}
		if signIn != nil || want == approval.WantSignIn {
			signIn = cmp.Or(signIn, &credentials.SignIn{})
			list.Secrets = append(list.Secrets, control.Secret{
				Server: s.ID, Name: string(control.SignInToken), Kind: control.SignInToken, Missing: want == approval.WantSignIn,
				Issuer: signIn.Issuer, Expires: signIn.Expires, Refreshable: signIn.Refreshable,
			})
		}
	}
	return list
}

func (c secrets) set(ctx context.Context, request control.SecretRequest) (control.Server, error) {
	if request.Value == "" {
		return control.Server{}, fmt.Errorf("the value is empty, so nothing was stored; %w", advice.Step{
			Terminal: "`mcptray secret delete` removes one",
			Window:   "delete one under Credentials",
		})
	} else if strings.ContainsRune(request.Value, 0) {
		return control.Server{}, errors.New("the value holds a NUL byte, so nothing was stored; give it as UTF-8 text")
	}
	if err := c.change(ctx, request); err != nil {
		return control.Server{}, err
	}
	return c.connect(ctx, request.ID)
}

func (c secrets) delete(ctx context.Context, request control.SecretRequest) error {
	request.Value = ""
	return c.change(ctx, request)
}

// change stores an input's value, or deletes it if that is empty, and restarts the server.
func (c secrets) change(ctx context.Context, request control.SecretRequest) error {
	s, done, err := c.turnAt(ctx, request.ID)
	if err != nil {
		return err
	}
	defer done()
	account := c.keeper.Account(s.ID)
	input, err := s.Input(request.Name)
	switch {
	case err != nil || !input.Secret:
	case request.Value == "":
		err = c.vault.Check(ctx)
	default:
		err = account.Write(ctx, map[string]string{input.Name: request.Value}, nil)
	}
	if err != nil {
		return err
	}
	account.Renew()
	if err := c.book.Change(s.ID, approval.SetValue(input, request.Value)); err != nil || !input.Secret {
		return err
	}
	return c.sweep(context.WithoutCancel(ctx), s.ID)
}

// scrub is the only change that the application ever makes to an existing descriptor.
func (c secrets) scrub(ctx context.Context, id string) error {
	s, err := c.inForce(id)
	if err != nil {
		return err
	} else if len(s.PlainSecrets()) == 0 {
		return fmt.Errorf("the file of %s holds no secret in plain text", id)
	}
	for _, name := range s.PlainSecrets() { // the file may be the only other copy
		if _, err := c.vault.Get(ctx, id, name); err != nil {
			return fmt.Errorf("the file was left alone, because %s cannot be read from the keyring: %w", name, err)
		}
	}
	data, err := contentOf(s.Offer)
	if err != nil {
		return err
	}
	if data, err = discovery.ReplaceSecrets(data, s.Basis()); err != nil {
		return err
	}
	if err := atomicfile.Write(s.Offer.Path, data, 0o600); err != nil {
		return err
	}
	c.watcher.Rescan()
	return c.book.Change(id, approval.OfApproved(func(s *approval.Server) error {
		s.Approval.Marks = nil
		return nil
	}))
}

func (p *parts) inForce(id string) (approval.Server, error) {
	s, err := p.current(id)
	if err == nil && !s.InForce() {
		err = fmt.Errorf("%s is %s; approve it first %w", id, p.row(s).State, advice.Step{
			Terminal: "with `mcptray approve " + id + "`",
			Window:   "under Review",
		})
	}
	return s, err
}

// contentOf reads an offer's file again, and fails if it is no longer the one that was parsed.
func contentOf(o *approval.Offer) ([]byte, error) {
	data, err := discovery.Load(o.Path)
	if err == nil && discovery.Parse(o.Path, data).Digest != o.Digest {
		err = errors.New("the file has just changed; try again")
	}
	return data, err
}
