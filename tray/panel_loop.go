//go:build windows || (darwin && cgo)

package tray

import (
	"context"

	"fyne.io/systray"

	"mcptray/app/control"
)

// An eventLoop calls ready once there is an icon, and ended when that goes. It returns after systray.Quit.
type eventLoop func(ready, ended func()) error

// runLoop gives this thread to the system's event loop, for as long as use takes on another.
func runLoop(ctx context.Context, loop eventLoop, identity control.Identity, use func(context.Context, screen) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result := make(chan error, 1)
	err := loop(func() {
		go func() {
			result <- use(ctx, &panel{identity: identity})
			systray.Quit()
		}()
	}, cancel)
	select {
	case err = <-result:
	default: // there was no icon, or the system is ending the session
	}
	return err
}
