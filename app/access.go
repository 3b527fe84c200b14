package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcptray/app/pool/health"
	"mcptray/app/store"
	"mcptray/app/transport/upstream"
	"mcptray/auth"
	"mcptray/auth/redact"
	"mcptray/discovery"
)

// access turns one approval into a way to reach the server. It is replaced when the
// launch or a secret changes, and outlives restarts, so that a token is refreshed only once.
type access struct {
	roster   *roster
	server   *server
	approval *store.Approval
	// refused is set while a good answer from the server would be news.
	refused atomic.Bool

	mu sync.Mutex
	// sessions has one entry, unless the URL or a header names the workspace.
	sessions map[string]*auth.Session
	// secrets is every value read so far, and veil is nil or hides just those.
	secrets []string
	veil    *veil
}

func (r *roster) accessOf(s *server) *access {
	if s.access == nil {
		s.access = &access{roster: r, server: s, approval: s.record.Approval, sessions: map[string]*auth.Session{}}
		s.access.refused.Store(s.record.Want != "")
	}
	return s.access
}

func (a *access) target(ctx context.Context, workspace string) (upstream.Target, error) {
	launch, err := a.expand(ctx, workspace)
	if err != nil {
		return upstream.Target{}, err
	}
	target := upstream.Target{
		Command: launch.Command, Args: launch.Args, Dir: launch.Dir, Env: launch.Env,
		SSE: launch.Transport == discovery.SSE, Mask: a.mask, MaskJSON: a.maskJSON,
	}
	if launch.URL != "" {
		session := a.session(launch, workspace)
		client := *session.Client()
		client.Transport = watchful{client.Transport, a}
		target.URL, target.Client = session.Endpoint(), &client
	}
	return target, nil
}

// expand fills in the approved launch, with secrets from the keyring and never from the file.
func (a *access) expand(ctx context.Context, workspace string) (discovery.Launch, error) {
	var failure error
	secret := func(name string) (string, bool) {
		if failure != nil || !slices.Contains(a.approval.Secrets, name) {
			return "", false
		}
		value, err := a.roster.vault.Get(ctx, a.server.id, name)
		if err != nil && !errors.Is(err, auth.ErrNotFound) {
			failure = err
		}
		if name != clientIDName {
			a.learn(value)
		}
		return value, err == nil
	}
	launch, err := a.approval.Launch.Expand(func(reference discovery.Reference) (string, bool) {
		if reference.Kind == discovery.KeyringReference {
			return secret(reference.Name)
		}
		return a.lookup(reference, workspace)
	})
	if err == nil && launch.OAuth != nil {
		if launch.OAuth.ClientSecret == "" {
			launch.OAuth.ClientSecret, _ = secret(auth.DefaultSecretName)
		}
		if id, ok := secret(clientIDName); ok {
			launch.OAuth.ClientID = id
		}
	}
	return launch, cmp.Or(failure, err)
}

// lookup gives the value of any reference but one to the keyring.
func (a *access) lookup(reference discovery.Reference, workspace string) (string, bool) {
	switch reference.Kind {
	case discovery.InputReference:
		value, ok := a.approval.Values[reference.Name]
		return value, ok
	case discovery.EnvReference:
		value, ok := a.roster.spawner.LookupEnv(reference.Name)
		if a.isSecret(reference) {
			a.learn(value)
		}
		return value, ok
	case discovery.UserHomeReference:
		return a.roster.places.user, true
	case discovery.WorkspaceReference:
		return cmp.Or(workspace, a.roster.places.noWorkspace), true
	}
	return "", false
}

// isSecret judges an environment variable by its own name and by the place where it is used.
func (a *access) isSecret(variable discovery.Reference) bool {
	return redact.SecretName(variable.Name) || slices.ContainsFunc(a.approval.Launch.References(), func(use discovery.Use) bool {
		return use.Reference == variable && redact.SecretName(use.Where)
	})
}

func (a *access) healthAddress() (string, error) {
	// Only the origin of the URL matters, and no secret can be part of that or goes with the check.
	approved := a.approval.Launch
	launch, err := discovery.Launch{URL: approved.URL, Command: approved.Command, Health: approved.Health, Inputs: approved.Inputs}.Expand(
		func(reference discovery.Reference) (string, bool) {
			if reference.Kind == discovery.KeyringReference {
				return "-", true
			}
			return a.lookup(reference, "")
		})
	if err != nil {
		return "", err
	}
	return health.Address(launch.URL, launch.Health.Endpoint)
}

// clientIDName is the keyring entry of an OAuth client id that comes with a secret.
const clientIDName = "oauth:client-id"

// clientSecretName is the name under which a launch's OAuth client secret is kept.
func clientSecretName(launch discovery.Launch) string {
	if launch.OAuth != nil {
		if name, ok := strings.CutPrefix(launch.OAuth.ClientSecret, "${keyring:"); ok {
			return strings.TrimSuffix(name, "}")
		}
	}
	return auth.DefaultSecretName
}

// secretInput finds a secret that a launch takes. One with a client id takes a client secret, named or not.
func secretInput(launch discovery.Launch, name string) (discovery.Input, bool) {
	if input, ok := inputNamed(launch, name); ok {
		return input, input.Secret
	}
	return discovery.Input{Name: name, Secret: true}, name == auth.DefaultSecretName && launch.OAuth != nil && launch.OAuth.ClientSecret == ""
}
