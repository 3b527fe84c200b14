package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/store"
	"mcptray/auth"
	"mcptray/discovery"
	"mcptray/pattern"
)

func (a *access) session(launch discovery.Launch, workspace string) *auth.Session {
	if !usesWorkspace(discovery.Launch{URL: a.approval.Launch.URL, Headers: a.approval.Launch.Headers}) {
		workspace = ""
	}
	config := auth.Config{
		Server: a.server.id, URL: launch.URL, Headers: launch.Headers, SecretName: clientSecretName(a.approval.Launch),
		MetadataURL: a.roster.settings.get().ClientMetadataURL, Vault: a.roster.vault,
		Stored: a.roster.entries(a.server), BeforeStore: a.beforeStore, OnChange: a.signInChanged,
	}
	if oauth := launch.OAuth; oauth != nil {
		config.OAuth = auth.Client{
			ID: oauth.ClientID, Secret: oauth.ClientSecret, TokenURL: oauth.TokenURL, AuthURL: oauth.AuthURL,
			DeviceURL: oauth.DeviceURL, Scopes: oauth.Scopes, Grant: oauth.Grant,
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sessions[workspace] == nil {
		a.sessions[workspace] = auth.NewSession(config)
	}
	return a.sessions[workspace]
}

func (a *access) signIn(ctx context.Context) (*auth.Session, error) {
	if a.approval.Launch.URL == "" {
		return nil, errors.New(a.server.id + " is a local command, which has no sign-in; `mcptray secret list` shows its credentials")
	}
	launch, err := a.expand(ctx, "")
	if err != nil {
		return nil, err
	}
	return a.session(launch, ""), nil
}

func (a *access) logout(ctx context.Context) error {
	session, err := a.signIn(ctx)
	if err != nil {
		return err
	}
	if err = session.Logout(ctx); errors.Is(err, auth.ErrNotRevoked) {
		a.roster.Logged(a.server.id, "mcptray: "+err.Error())
		control.Report(ctx, control.Progress{Text: a.server.id + ": " + err.Error(), Warning: true})
		return nil
	}
	return err
}

// note changes the part of the record that the gateway has no use for, if this access's approval still stands.
func (a *access) note(change func(*store.Server) (changed bool)) error {
	r, s := a.roster, a.server
	r.mu.Lock()
	defer r.mu.Unlock()
	record := s.record
	if record.Approval == nil || destinations(record.Approval.Launch) != destinations(a.approval.Launch) {
		return errors.New("the approval of " + s.id + " was withdrawn")
	}
	if !change(&record) {
		return nil
	}
	defer r.announce()
	return r.save(s, record)
}

func (a *access) beforeStore(name string) error {
	return a.note(func(record *store.Server) bool {
		known := slices.Contains(record.Keyring, name)
		record.Keyring = with(record.Keyring, name)
		return !known
	})
}

func (a *access) signInChanged(status auth.Status) {
	_ = a.note(func(record *store.Server) bool {
		record.SignIn = nil
		if status.SignedIn {
			record.SignIn = &store.SignIn{Issuer: status.Issuer, Expires: status.Expires, Refreshable: status.Refreshable}
		}
		return true
	})
}

// refusedWith records an error that only the user can mend.
func (a *access) refusedWith(err error) {
	var want string
	switch {
	case errors.Is(err, auth.ErrClientSecretNeeded):
		want = wantClientSecret
	case errors.Is(err, auth.ErrSignInRequired):
		want = wantSignIn
	case errors.Is(err, auth.ErrRejected):
		want = wantCredential
	default:
		return
	}
	a.refused.Store(true)
	var failed bool
	_ = a.note(func(record *store.Server) bool {
		news := record.Want != want && a.server.access == a
		// Not having signed in yet is no failure.
		failed = news && (want != wantSignIn || a.server.listing != nil)
		record.Want = want
		return news
	})
	if failed {
		a.roster.findings.observe(a.server.id, pattern.SignInFailed, a.mask(err.Error()))
	}
}

// watchful sees every answer of a remote server, also those to calls that the roster never hears of.
type watchful struct {
	next   http.RoundTripper
	access *access
}

func (w watchful) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err != nil {
		w.access.refusedWith(err)
	} else if response.StatusCode == http.StatusOK && w.access.refused.Swap(false) {
		_ = w.access.note(func(record *store.Server) bool {
			// A sign-in may be wanted for more scopes while other calls succeed.
			mended := record.Want != "" && record.Want != wantSignIn
			record.Want = ""
			return mended
		})
	}
	return response, err
}

func (r *roster) inForceAccess(id string) (*access, error) {
	r.rescan()
	return read(r, id, func(s *server) (*access, error) {
		if !s.inForce() {
			return nil, fmt.Errorf("%s is %s; approve it first with `mcptray approve %[1]s`", id, r.row(s).State)
		}
		return r.accessOf(s), nil
	})
}

func (r *roster) login(ctx context.Context, request control.LoginRequest) (control.Server, error) {
	a, err := r.inForceAccess(request.ID)
	if err != nil {
		return control.Server{}, err
	}
	session, err := a.signIn(ctx)
	if err != nil {
		return control.Server{}, err
	}
	err = session.Login(ctx, func(prompt auth.Prompt) {
		control.Report(ctx, control.Progress{Text: "Waiting for the sign-in to " + request.ID, URL: prompt.URL, UserCode: plain.Line(prompt.UserCode)})
	}, auth.LoginOptions{Device: request.Device})
	if err != nil {
		if ctx.Err() == nil {
			a.refusedWith(err)
		}
		return control.Server{}, errors.New(a.mask(err.Error()))
	}
	a.signInChanged(session.Status())
	if err := r.signInEnded(request.ID, ""); err != nil {
		return control.Server{}, err
	}
	return r.connect(ctx, request.ID)
}

func (r *roster) logout(ctx context.Context, id string) error {
	var wasSignedIn bool
	a, err := read(r, id, func(s *server) (*access, error) {
		if _, err := r.approved(id); err != nil {
			return nil, err
		}
		wasSignedIn = s.record.SignIn != nil
		return r.accessOf(s), nil
	})
	if err != nil {
		return err
	}
	if err := a.logout(ctx); err != nil || !wasSignedIn {
		return err
	}
	a.signInChanged(auth.Status{})
	if oauth := a.approval.Launch.OAuth; oauth != nil && oauth.AuthURL == "" && oauth.DeviceURL == "" &&
		slices.Contains(a.approval.Secrets, clientSecretName(a.approval.Launch)) {
		return r.signInEnded(id, "") // client credentials fetch another token by themselves
	}
	return r.signInEnded(id, wantSignIn)
}

// signInEnded drops the connections that were made as the former user.
func (r *roster) signInEnded(id, want string) error {
	return r.edit(id, func(s *server, record *store.Server) error {
		record.Want = want
		r.restart(s)
		return nil
	})
}
