package app

import (
	"context"
	"errors"
	"slices"

	"mcptray/app/approval"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/auth"
)

// signIns answers the calls that sign in to remote servers, and out.
type signIns struct{ *parts }

func (c signIns) login(ctx context.Context, request control.LoginRequest) (control.Server, error) {
	s, err := c.inForce(request.ID)
	if err != nil {
		return control.Server{}, err
	}
	remote, err := c.launcherOf(s).Remote(ctx, control.CallerEnv(ctx))
	if err != nil {
		return control.Server{}, err
	}
	err = remote.Login(ctx, func(prompt auth.Prompt) {
		control.Report(ctx, control.Progress{Text: "Waiting for the sign-in to " + s.ID, URL: prompt.URL, UserCode: plain.Line(prompt.UserCode)})
	}, auth.LoginOptions{Device: request.Device})
	if err == nil {
		err = c.userChanged(s.ID, "")
	}
	if err != nil {
		return control.Server{}, err
	}
	return c.connect(ctx, s.ID)
}

func (c signIns) logout(ctx context.Context, id string) error {
	s, err := c.book.Get(id)
	if err != nil {
		return err
	} else if s.Approval == nil {
		return s.NotApproved()
	}
	_, signIn := c.keeper.Account(id).State()
	if err := c.tellIssuer(ctx, s); err != nil || signIn == nil {
		return err
	}
	a := s.Approval
	if oauth := a.Launch.OAuth; oauth != nil && oauth.AuthURL == "" && oauth.DeviceURL == "" &&
		slices.Contains(a.Secrets, approval.ClientSecretName(a.Launch)) {
		return c.userChanged(id, "") // client credentials fetch another token by themselves
	}
	return c.userChanged(id, approval.WantSignIn)
}

// tellIssuer ends a sign-in. An issuer that cannot be told is worth only a warning.
func (c signIns) tellIssuer(ctx context.Context, s approval.Server) error {
	remote, err := c.launcherOf(s).Remote(ctx, control.CallerEnv(ctx))
	if err != nil {
		return err
	}
	if err = remote.Logout(ctx); errors.Is(err, auth.ErrNotRevoked) {
		c.pool.Log(s.ID, "mcptray: "+err.Error())
		control.Report(ctx, control.Progress{Text: s.ID + ": " + err.Error(), Warning: true})
		return nil
	}
	return err
}

// userChanged drops the connections that were made as the former user.
func (c signIns) userChanged(id string, want approval.Want) error {
	c.keeper.Account(id).Want(want)
	return c.book.Change(id, approval.Restart)
}
