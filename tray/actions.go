package tray

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/pkg/browser"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/auth"
	"mcptray/tray/menu"
	"mcptray/tray/opener"
)

// click carries out an action, and tells the user if it failed.
func (t *tray) click(ctx context.Context, action menu.Action) {
	failure, about, err := t.perform(ctx, action)
	if err != nil && ctx.Err() == nil && !errors.Is(err, context.Canceled) {
		slog.Warn(failure, "error", err)
		t.tell(about, failure, err.Error())
	}
}

// perform also returns the heading for its error, and the place that the action is about.
func (t *tray) perform(ctx context.Context, action menu.Action) (failure string, about control.Destination, err error) {
	switch a := action.(type) {
	case menu.Approve:
		return "Could not approve " + a.ID, reviewOf(a.ID), t.approve(ctx, a)
	case menu.Reject:
		return "Could not reject " + a.ID, reviewOf(a.ID), t.reject(ctx, a)
	case menu.Answer:
		_, err = control.AnswerCall.Call(ctx, t.Control, control.CallAnswer(a))
		return "Could not answer the call", control.Destination{Screen: control.ActivityScreen}, err
	case menu.SignIn:
		return "Could not sign in to " + a.ID, detailsOf(a.ID), t.signIn(ctx, a.ID)
	case menu.Restart:
		return "Could not restart " + a.ID, detailsOf(a.ID), t.restart(ctx, a.ID)
	case menu.Switch:
		_, err = control.Switch.Call(ctx, t.Control, control.SwitchRequest(a))
		return "Could not switch " + a.ID, detailsOf(a.ID), err
	case menu.AccessAction:
		request := a.Request()
		_, err = control.ChangeAccess.Call(ctx, t.Control, request)
		return "Could not change what " + request.ID + " may reach", detailsOf(request.ID), err
	case menu.Connect:
		return "Could not connect " + a.Name, clientOf(a.Client), t.connect(ctx, a)
	case menu.Dismiss:
		_, err = control.DismissOffer.Call(ctx, t.Control, a.Client)
		return "Could not dismiss the offer", clientOf(a.Client), err
	case menu.Pause:
		return t.set(ctx, "Could not pause or resume", control.SettingsChange{Paused: &a.On})
	case menu.Autostart:
		return t.set(ctx, "Could not change start at login", control.SettingsChange{Autostart: &a.On})
	case menu.Open:
		return "Could not open the window", control.Destination(a), OpenWindow(ctx, t.Control, t.Home, control.Destination(a))
	case menu.OpenFolder:
		if err = t.Home.Ensure(); err == nil {
			err = browser.OpenURL(t.Home.Descriptors) // each system's opener takes a path
		}
		return "Could not open " + t.Home.Descriptors, detailsOf(""), err
	case menu.OpenFile:
		return "Could not open " + a.Path, detailsOf(""), opener.Text(a.Path)
	case menu.Quit:
		_, _ = control.Quit.Call(ctx, t.Control, control.None{}) // it may be gone before it answers
		t.quit()
	}
	return "", about, nil
}

func reviewOf(id string) control.Destination {
	return control.Destination{Screen: control.ReviewScreen, Subject: id}
}

func detailsOf(id string) control.Destination {
	return control.Destination{Screen: control.ServersScreen, Subject: id}
}

func clientOf(id string) control.Destination {
	return control.Destination{Screen: control.ClientsScreen, Subject: id}
}

// tell replaces what was last told about the same place.
func (t *tray) tell(about control.Destination, title, body string) {
	t.notifier.Show(control.Notice{Tag: fmt.Sprint("click ", about), Title: plain.Short(title, 100), Body: plain.Short(body, 400), Open: about})
}

func (t *tray) approve(ctx context.Context, shown menu.Approve) error {
	server, err := control.Approve.Call(ctx, t.Control, control.ApproveRequest{Choice: shown.Choice, Token: shown.Token})
	if err == nil {
		t.tellUnlessReady(server, "is approved, but not ready")
	}
	return err
}

// tellUnlessReady leaves a server that waits for the user to the gateway's own notice.
func (t *tray) tellUnlessReady(server control.Server, outcome string) {
	if server.State != control.Ready && server.Attention == "" {
		t.tell(detailsOf(server.ID), server.ID+" "+outcome, server.Why.Sentence())
	}
}

func (t *tray) reject(ctx context.Context, shown menu.Reject) error {
	review, err := control.GetReview.Call(ctx, t.Control, shown.Choice)
	if err != nil {
		return err
	}
	if review.Token != shown.Token {
		return errors.New("it changed after it was shown; review it again")
	}
	_, err = control.Reject.Call(ctx, t.Control, shown.ID)
	return err
}

func (t *tray) restart(ctx context.Context, id string) error {
	server, err := control.Restart.Call(ctx, t.Control, id)
	if err == nil && server.State != control.Ready {
		t.tell(detailsOf(id), id+" is still not ready", server.Why.Sentence())
	}
	return err
}

// signIn takes over from an earlier one, whose page the user may have closed.
func (t *tray) signIn(ctx context.Context, id string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.mu.Lock()
	if earlier := t.signIns[id]; earlier != nil {
		earlier()
	}
	t.signIns[id] = func() { cancel(nil) }
	t.mu.Unlock()

	server, err := control.Login.Follow(ctx, t.Control, control.LoginRequest{ID: id}, func(progress control.Progress) {
		if progress.UserCode != "" {
			t.tell(detailsOf(id), "Sign in to "+id, "Enter the code "+progress.UserCode+" in your browser.")
		}
		if progress.URL == "" {
			return
		}
		if err := auth.OpenBrowser(progress.URL); err != nil {
			cancel(fmt.Errorf("%w; click here, and Sign in there shows the link", err))
		}
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	t.tellUnlessReady(server, "is signed in, but not ready")
	return nil
}

func (t *tray) connect(ctx context.Context, shown menu.Connect) error {
	change, err := planConnection(ctx, t.Control, shown.Client)
	if err != nil {
		return err
	}
	if change.Diff != shown.Diff {
		return errors.New("its settings changed after the edit was shown, so they were left alone; look at it again")
	}
	if change, err = control.EditClient.Call(ctx, t.Control, control.ClientEdit{ID: shown.Client}); err != nil {
		return err
	}
	t.tell(clientOf(shown.Client), shown.Name+" is connected", cmp.Or(change.Note, "It can use every approved server."))
	return nil
}

func (t *tray) set(ctx context.Context, failure string, change control.SettingsChange) (string, control.Destination, error) {
	_, err := control.SetSettings.Call(ctx, t.Control, change)
	return failure, control.Destination{Screen: control.SettingsScreen}, err
}
