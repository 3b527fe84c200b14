package cli

import (
	"context"

	"mcptray/app/control"
	"mcptray/app/system/home"
)

// Tray is the icon and the window, as the command line uses them. The entry point supplies it.
type Tray struct {
	// Available says why nothing can be shown from this process, or returns nil.
	Available func() error
	// Host says why the desktop has no place for an icon, or returns nil.
	Host func() error
	// Run shows the icon until ctx ends or the gateway quits. It must be called on the main goroutine.
	Run        func(context.Context, TrayOptions) error
	OpenWindow func(context.Context, control.Client, home.Home, control.Destination) error
}

// TrayOptions says which gateway an icon stands for.
type TrayOptions struct {
	Control  control.Client
	Home     home.Home
	Identity control.Identity
	// Revive starts a lost gateway again. If it is nil, the tray ends with the gateway.
	Revive func(context.Context) error
}
