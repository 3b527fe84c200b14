package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/app/system/atomicfile"
	"mcptray/auth"
	"mcptray/discovery"
)

// listSecrets reads only our own records, so it works with the keyring locked.
func (r *roster) listSecrets() control.SecretList {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := control.SecretList{Secrets: []control.Secret{}}
	for _, s := range r.sorted() {
		approval := s.record.Approval
		if approval == nil {
			continue
		}
		inputs := approval.Launch.Inputs
		if implied, ok := secretInput(approval.Launch, auth.DefaultSecretName); ok && !slices.Contains(inputs, implied) &&
			approval.Launch.OAuth != nil && approval.Launch.OAuth.ClientSecret == "" && (supplied(approval, implied) || s.record.Want == wantClientSecret) {
			inputs = append(slices.Clone(inputs), implied)
		}
		for _, input := range inputs {
			kind := control.PlainValue
			if input.Secret {
				kind = control.KeyringSecret
			}
			list.Secrets = append(list.Secrets, control.Secret{
				Server: s.id, Name: input.Name, Kind: kind, Missing: !supplied(approval, input), InFile: slices.Contains(s.plainSecrets(), input.Name),
			})
		}
		if token := s.record.SignIn; token != nil || s.record.Want == wantSignIn {
			token = cmp.Or(token, &store.SignIn{})
			list.Secrets = append(list.Secrets, control.Secret{
				Server: s.id, Name: string(control.SignInToken), Kind: control.SignInToken, Missing: s.record.Want == wantSignIn,
				Issuer: token.Issuer, Expires: token.Expires, Refreshable: token.Refreshable,
			})
		}
	}
	return list
}

// inputOf finds the input that the user means, whatever its case.
func inputOf(id, name string, launch discovery.Launch) (discovery.Input, error) {
	if input, ok := inputNamed(launch, name); ok {
		return input, nil
	}
	for _, input := range launch.Inputs {
		if strings.EqualFold(input.Name, name) {
			return input, nil
		}
	}
	if input, ok := secretInput(launch, strings.ToUpper(name)); ok {
		return input, nil
	}
	if name == string(control.SignInToken) {
		return discovery.Input{}, fmt.Errorf("a sign-in is made with `mcptray login %s`, and deleted with `mcptray logout %[1]s`", id)
	}
	return discovery.Input{}, unknownInput(id, name, launch)
}

func (r *roster) setSecret(ctx context.Context, request control.SecretRequest) (control.Server, error) {
	if request.Value == "" {
		return control.Server{}, errors.New("the value is empty, so nothing was stored; `mcptray secret delete` removes one")
	} else if strings.ContainsRune(request.Value, 0) {
		return control.Server{}, errors.New("the value holds a NUL byte, so nothing was stored; give it as UTF-8 text")
	}
	if err := r.changeInput(ctx, request); err != nil {
		return control.Server{}, err
	}
	return r.connect(ctx, request.ID)
}

func (r *roster) deleteSecret(ctx context.Context, request control.SecretRequest) error {
	request.Value = ""
	return r.changeInput(ctx, request)
}

// changeInput stores an input's value, or deletes it if that is empty, and restarts the server.
func (r *roster) changeInput(ctx context.Context, request control.SecretRequest) error {
	r.rescan()
	s, done, err := r.turnAt(ctx, request.ID)
	if err != nil {
		return err
	}
	defer done()
	input, err := read(r, request.ID, func(*server) (discovery.Input, error) {
		if _, err := r.approved(request.ID); err != nil {
			return discovery.Input{}, err
		}
		return inputOf(request.ID, request.Name, s.record.Approval.Launch)
	})
	if err == nil && input.Secret {
		err = r.vault.Check(ctx)
	}
	if err == nil && input.Secret && request.Value != "" {
		err = r.edit(request.ID, func(_ *server, record *store.Server) error {
			record.Keyring = with(record.Keyring, input.Name)
			return nil
		})
		if err == nil {
			err = r.vault.Set(ctx, s.id, input.Name, request.Value)
		}
	}
	if err != nil {
		return err
	}
	err = r.edit(request.ID, func(s *server, record *store.Server) error {
		approval := record.Approval
		approval.Secrets, approval.Values = without(approval.Secrets, input.Name), maps.Collect(maps.All(approval.Values))
		delete(approval.Values, input.Name)
		if request.Value != "" && input.Secret {
			approval.Secrets = with(approval.Secrets, input.Name)
		} else if request.Value != "" {
			approval.Values[input.Name] = request.Value
		}
		record.Want = ""
		r.renew(s)
		return nil
	})
	if err != nil || !input.Secret {
		return err
	}
	return r.sweep(context.WithoutCancel(ctx), s)
}

// scrubFile is the only change that the application ever makes to an existing descriptor.
func (r *roster) scrubFile(ctx context.Context, id string) error {
	a, err := r.inForceAccess(id)
	if err != nil {
		return err
	}
	var launch discovery.Launch
	var names []string
	file, err := read(r, id, func(s *server) (*offer, error) {
		launch, names = s.basis(), s.plainSecrets()
		return s.offer, nil
	})
	if err != nil {
		return err
	} else if len(names) == 0 {
		return fmt.Errorf("the descriptor of %s holds no secret in plain text", id)
	}
	for _, name := range names {
		// The file may be the only other copy.
		if _, err := r.vault.Get(ctx, id, name); err != nil {
			return fmt.Errorf("the file was left alone, because %s cannot be read from the keyring: %w", name, err)
		}
	}
	data, err := file.content()
	if err != nil {
		return err
	}
	if data, err = discovery.ReplaceSecrets(data, launch); err != nil {
		return err
	}
	if err := atomicfile.Write(file.path, data, 0o600); err != nil {
		return err
	}
	r.rescan()
	return a.note(func(record *store.Server) bool {
		record.Approval = new(*record.Approval)
		record.Approval.Marks = nil
		return true
	})
}
