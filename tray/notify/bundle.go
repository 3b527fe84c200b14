//go:build bundle

// This file is built into the macOS app bundle. It names no system, so that .ci/cross can vet it without a Mac.

package notify

import (
	"context"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"

	"mcptray/app/control"
)

// toolkit is never run, so it opens no window and leaves the event loop to the menu bar icon.
// With no id it keeps no files; macOS knows us by the bundle's.
var toolkit = sync.OnceValue(func() fyne.App { return app.NewWithID("") })

// post speaks as the app, and the first time macOS asks the user whether it may. macOS allows that only to a process
// that has an event loop and is signed with the bundle's id, so no helper program can do it for us.
func (*Notifier) post(_ context.Context, notice control.Notice) error {
	toolkit().SendNotification(fyne.NewNotification(notice.Title, notice.Body))
	return nil
}
