//go:build cgo

package tray

import (
	"context"

	"fyne.io/systray"

	"mcptray/app/control"
	"mcptray/assets"
)

func iconSupport() error { return nil }

func withScreen(ctx context.Context, identity control.Identity, use func(context.Context, screen) error) error {
	loop := func(ready, ended func()) error {
		systray.Run(ready, ended)
		return nil
	}
	return runLoop(ctx, loop, identity, use)
}

func setIcon(state assets.State) { systray.SetTemplateIcon(state.Template(), state.PNG()) }

// literal has nothing to escape, as macOS menus have no mnemonics.
func literal(label string) string { return label }
