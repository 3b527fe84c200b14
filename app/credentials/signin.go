package credentials

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"net/http"
	"slices"

	"mcptray/app/approval"
	"mcptray/app/store"
	"mcptray/app/transport/wire"
	"mcptray/auth"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// maxSessions bounds the spellings of one server's URL and headers that are remembered.
const maxSessions = 64

type sessionKey [sha256.Size]byte

func signInEntries() []string { return []string{auth.TokenEntry, auth.ClientEntry} }

// SignIn describes a token in the keyring.
type SignIn = store.SignIn

// State returns what the server wants of the user, and its sign-in if it has one.
func (a *Account) State() (approval.Want, *SignIn) {
	record := a.current()
	return approval.Want(record.Want), record.SignIn
}

// HoldsToken reports whether a token may be in the keyring.
func (a *Account) HoldsToken() bool { return slices.Contains(a.current().Keyring, auth.TokenEntry) }

// Want notes what the server wants, or that it is worth another try.
func (a *Account) Want(want approval.Want) {
	_ = a.amend(func(record *store.Account) error { // if it is not saved, the next refusal says it again
		record.Want = string(want)
		return nil
	})
}

// Renew follows a change of launch or secret: what the server said of the former ones no longer counts.
func (a *Account) Renew() {
	a.mu.Lock()
	clear(a.sessions)
	a.mu.Unlock()
	a.Want("")
}

// DeleteSignIn follows a move to another origin. The caller has the turn.
func (a *Account) DeleteSignIn(ctx context.Context) error {
	a.ForgetSignIn()
	return a.delete(ctx, signInEntries())
}

// ForgetSignIn ends every use of the sign-in, and stops those under way from storing one.
func (a *Account) ForgetSignIn() {
	_ = a.amend(func(record *store.Account) error { // the entries are what counts, and they go next
		a.signOuts++
		clear(a.sessions)
		record.SignIn, record.Want = nil, ""
		return nil
	})
}

func (a *Account) tokens() (tokens []string) {
	a.mu.Lock()
	sessions := slices.Collect(maps.Values(a.sessions))
	a.mu.Unlock()
	for _, session := range sessions {
		tokens = append(tokens, session.Secrets()...)
	}
	return tokens
}

// Remote is a remote server's credentials in use.
type Remote struct {
	account *Account
	session *auth.Session
	key     sessionKey
}

// Remote takes an approved launch, and the same with its references filled in. Instances
// that are given the same share one session, so that a token is refreshed only once.
func (a *Account) Remote(approved, filled discovery.Launch) Remote {
	config := auth.Config{
		Server: a.server, URL: filled.URL, Headers: filled.Headers, SecretName: approval.ClientSecretName(approved),
		MetadataURL: a.keeper.MetadataURL(), Vault: a.keeper.Vault, Base: a.keeper.Network,
	}
	if oauth := filled.OAuth; oauth != nil {
		config.OAuth = auth.Client{
			ID: oauth.ClientID, Secret: oauth.ClientSecret, TokenURL: oauth.TokenURL, AuthURL: oauth.AuthURL,
			DeviceURL: oauth.DeviceURL, RedirectURL: oauth.RedirectURL, Scopes: oauth.Scopes, Grant: oauth.Grant,
		}
	}
	address := discovery.Launch{URL: filled.URL, Headers: filled.Headers, OAuth: filled.OAuth}
	key := sha256.Sum256(append(wire.Marshal(address), config.MetadataURL...))
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sessions[key] == nil {
		if len(a.sessions) >= maxSessions {
			clear(a.sessions)
		}
		signOuts := a.signOuts
		config.Stored = a.record.Keyring
		config.BeforeStore = func(name string) error {
			return a.amendSignIn(signOuts, func(record *store.Account) { record.Keyring = approval.With(record.Keyring, name) })
		}
		config.OnChange = func(status auth.Status) {
			_ = a.amendSignIn(signOuts, func(record *store.Account) { record.SignIn = signInOf(status) }) // it is only shown
		}
		a.sessions[key] = auth.NewSession(config)
	}
	return Remote{a, a.sessions[key], key}
}

func (a *Account) amendSignIn(signOuts int, change func(*store.Account)) error {
	return a.amend(func(record *store.Account) error {
		if a.signOuts != signOuts {
			return errors.New("the approval of " + a.server + " was withdrawn")
		}
		change(record)
		return nil
	})
}

func signInOf(status auth.Status) *SignIn {
	if !status.SignedIn {
		return nil
	}
	return &SignIn{Issuer: status.Issuer, Expires: status.Expires, Refreshable: status.Refreshable}
}

// Client returns where to send requests, and a client that adds the credentials to them.
func (r Remote) Client() (endpoint string, client *http.Client) {
	client = new(*r.session.Client())
	client.Transport = watchful{client.Transport, r}
	return r.session.Endpoint(), client
}

// Login signs in. Prompt gets the link for the user to visit.
func (r Remote) Login(ctx context.Context, prompt func(auth.Prompt), options auth.LoginOptions) error {
	if err := r.session.Login(ctx, prompt, options); err != nil {
		if ctx.Err() == nil {
			r.noteRefusal(err)
		}
		return advice.Step{Terminal: r.account.Masker.Text(err.Error()), Window: r.account.Masker.Text(advice.InWindow(err))}
	}
	return r.changedUser()
}

// Logout deletes the tokens. After auth.ErrNotRevoked they are deleted too, but the issuer does not know it.
func (r Remote) Logout(ctx context.Context) error {
	err := r.session.Logout(ctx)
	if err == nil || errors.Is(err, auth.ErrNotRevoked) {
		_ = r.changedUser() // the tokens are gone whether or not that is saved
	}
	return err
}

// changedUser drops the other sessions, which may hold the former user's token.
func (r Remote) changedUser() error {
	signIn := signInOf(r.session.Status())
	return r.account.amend(func(record *store.Account) error {
		maps.DeleteFunc(r.account.sessions, func(key sessionKey, _ *auth.Session) bool { return key != r.key })
		record.SignIn = signIn
		return nil
	})
}

// noteRefusal records an error that only the user can mend.
func (r Remote) noteRefusal(err error) {
	var want approval.Want
	switch {
	case errors.Is(err, auth.ErrClientSecretNeeded):
		want = approval.WantClientSecret
	case errors.Is(err, auth.ErrSignInRequired):
		want = approval.WantSignIn
	case errors.Is(err, auth.ErrRejected):
		want = approval.WantCredential
	default:
		return
	}
	a, news := r.account, false
	a.refused.Store(true)
	_ = a.amend(func(record *store.Account) error { // as in Want
		if news = a.sessions[r.key] == r.session && record.Want != string(want); news {
			record.Want = string(want)
		}
		return nil
	})
	if news {
		a.keeper.Observer.Refused(a.server, want, a.Masker.Text(err.Error()))
	}
}

// watchful sees every answer of a remote server, so that what it wants is known at once.
type watchful struct {
	next http.RoundTripper
	Remote
}

func (w watchful) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err != nil {
		w.noteRefusal(err)
	} else if response.StatusCode == http.StatusOK && w.account.refused.Swap(false) {
		if want, _ := w.account.State(); want != approval.WantSignIn { // more scopes may be wanted while other calls succeed
			w.account.Want("")
		}
	}
	return response, err
}
