package app

import (
	"context"
	"errors"
	"fmt"

	"mcptray/app/clients"
	"mcptray/app/control"
)

// uninstall goes on past a step that fails, but never purges after one: the keyring
// and the state may hold the only copy of what that step should have put back.
func (a *App) uninstall(ctx context.Context, purge bool) (done []string, err error) {
	restored, err := clientCalls{a.parts}.restoreOriginals(ctx, clients.Restoration{})
	for _, change := range restored {
		done = append(done, "Put the imported servers back into "+change.Path)
	}
	removed, removeErr := a.clientsFor(ctx).RemoveAll()
	for _, change := range removed {
		if change.Diff != "" {
			done = append(done, "Took our entry out of "+change.Path)
		}
	}
	if a.settings.All().Autostart {
		done = append(done, "Turned off start at login")
	}
	// An entry that was switched off in the system's settings goes too.
	err = errors.Join(err, removeErr, a.settings.Change(ctx, control.SettingsChange{Autostart: new(false)}))
	if err == nil && purge {
		for _, s := range a.book.All() {
			if s.Reserved() {
				err = errors.Join(err, decisions{a.parts}.revoke(ctx, s.ID))
				done = append(done, "Revoked "+s.ID+" and deleted its credentials")
			}
		}
		for _, id := range a.keeper.WithEntries() { // those of approvals that were never finished
			err = errors.Join(err, a.takeTurnAndSweep(ctx, id))
		}
		err = errors.Join(err, a.settings.Change(ctx, control.SettingsChange{ModelKey: new("")}))
	}
	if err != nil {
		return nil, fmt.Errorf("not everything could be undone; mend this and run it again: %w", err)
	}
	return done, nil
}
