package launch

import (
	"cmp"
	"context"
	"errors"

	"mcptray/app/approval"
	"mcptray/app/system/proc"
	"mcptray/auth"
	"mcptray/discovery"
)

// values finds what a launch's references stand for, in one start.
type values struct {
	Launcher
	ctx    context.Context
	caller Caller
	// personal is set once something of the caller's has been used, and failure once a secret could not be read.
	personal bool
	failure  error
}

// fill expands the approved launch, with secrets from the keyring and never from the file.
func (v *values) fill() (discovery.Launch, error) {
	filled, err := v.Approval.Launch.Expand(v.lookUp)
	if err == nil && filled.OAuth != nil {
		if filled.OAuth.ClientSecret == "" {
			filled.OAuth.ClientSecret, _ = v.secret(auth.DefaultSecretName)
		}
		if id, ok := v.secret(approval.ClientIDName); ok {
			filled.OAuth.ClientID = id
		}
	}
	if err == nil && v.personal && !v.caller.OwnEntry && (len(v.Approval.Secrets) > 0 || v.Account.HoldsToken()) {
		err = v.checkRecipient()
	}
	return filled, cmp.Or(v.failure, err)
}

// checkRecipient keeps a client's variables, which a project's own settings may set, from choosing who gets a credential.
func (v *values) checkRecipient() error {
	approved := v.Approval.Launch
	parts := discovery.Launch{Command: approved.Command, URL: approved.URL, OAuth: approved.OAuth, Inputs: approved.Inputs}
	theirs, err := v.fillWithoutSecrets(parts)
	if err != nil {
		return err
	}
	usual, err := (&values{Launcher: v.Launcher, caller: Caller{Project: v.caller.Project}}).fillWithoutSecrets(parts)
	if err != nil || theirs.Command != usual.Command || approval.Destinations(theirs) != approval.Destinations(usual) {
		return errors.New("a variable of this client's would choose the program or host that gets the stored credentials; " +
			"set it to the same in your login shell, or write its value into the server's file")
	}
	return nil
}

func (v *values) fillWithoutSecrets(launch discovery.Launch) (discovery.Launch, error) {
	return launch.Expand(func(reference discovery.Reference) (string, bool) {
		if reference.Kind == discovery.KeyringReference {
			return "-", true
		}
		return v.lookUp(reference)
	})
}

func (v *values) lookUp(reference discovery.Reference) (value string, ok bool) {
	switch reference.Kind {
	case discovery.KeyringReference:
		return v.secret(reference.Name)
	case discovery.InputReference:
		value, ok = v.Approval.Values[reference.Name]
	case discovery.EnvReference:
		if value, ok = proc.Lookup(v.caller.Env, reference.Name); ok {
			v.personal = true
		} else {
			value, ok = v.Spawner.LookupEnv(reference.Name)
		}
		v.Account.Learn(v.Approval.Launch, reference, value)
	case discovery.UserHomeReference:
		return v.Home.User, true
	case discovery.WorkspaceReference:
		folder, err := v.workspace(v.caller)
		v.failure, v.personal = cmp.Or(v.failure, err), v.personal || v.caller.Project != ""
		return folder, err == nil
	}
	return value, ok
}

func (v *values) secret(name string) (value string, found bool) {
	if v.failure == nil {
		value, found, v.failure = v.Account.Read(v.ctx, v.Approval, name)
	}
	return value, found
}
