package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/control"
	"mcptray/app/system/home"
)

// desktop runs the gateway in this process, and shows its icon and window.
type desktop struct {
	*command.Run
	tray Tray
	// atLogin is the flag --at-login.
	atLogin bool
}

// runDesktop is the gateway and its icon, or as much of that as is not running yet.
func (d *desktop) runDesktop([]string) error {
	if running, err := d.Gateway.Status(d.Ctx); err == nil && running.API != control.API {
		if err := d.Gateway.Retire(d.Ctx, running); err != nil {
			return err
		}
	}
	gateway, err := d.openGateway()
	if errors.Is(err, home.ErrLocked) {
		return d.joinDesktop()
	} else if err != nil {
		return err
	}
	defer gateway.Close()

	if err = d.tray.Available(); err == nil {
		terminal.Note("Watching %s. Quit from the tray menu, or with Ctrl-C.", d.Home.Descriptors)
		err = d.runOwnTray(gateway.Done())
	}
	if err != nil {
		terminal.Note("Serving headless, with no tray icon: %s.", err)
		d.serveUntilQuit(gateway)
	}
	return nil
}

// joinDesktop gives a running gateway its icon or, if it has one, opens the window.
func (d *desktop) joinDesktop() error {
	running, err := d.Gateway.Status(d.Ctx)
	if err != nil {
		return err
	}
	if err := d.tray.Available(); err != nil {
		return d.Out.Done("mcptray is already running (pid %d). No icon or window can be shown from here: %s.", running.PID, err)
	}
	if running.Tray && d.atLogin {
		return nil
	} else if running.Tray {
		return d.openWindow(control.Destination{})
	}
	terminal.Note("mcptray is already running (pid %d); showing its tray icon.", running.PID)
	return d.runTray(d.Ctx, d.Gateway.Start)
}

// runOwnTray ends with the gateway in this process. A tray that still waits for a taskbar would not hear it quit.
func (d *desktop) runOwnTray(quit <-chan struct{}) error {
	ctx, cancel := context.WithCancel(d.Ctx)
	defer cancel()
	go func() {
		select {
		case <-quit:
			cancel()
		case <-ctx.Done():
		}
	}()
	return d.runTray(ctx, nil)
}

func (d *desktop) runTray(ctx context.Context, revive func(context.Context) error) error {
	if hidden := d.tray.Host(); hidden != nil && !d.atLogin {
		terminal.Note("No icon can be shown: %s. Running `mcptray` again opens the window.", hidden)
		go d.standInForIcon()
	} else if settings, err := control.GetSettings.Call(d.Ctx, d.Gateway.Control, control.None{}); err == nil && !settings.Welcomed && !d.atLogin {
		go d.standInForIcon() // a newcomer does not know that there is an icon to look for
	}
	return d.tray.Run(ctx, TrayOptions{Control: d.Gateway.Control, Home: d.Home, Identity: d.Identity(), Revive: revive})
}

// standInForIcon opens the window, since this start would otherwise show nothing.
func (d *desktop) standInForIcon() {
	if err := d.openWindow(control.Destination{}); err != nil && d.Ctx.Err() == nil {
		terminal.Note("%s", err)
	}
}

func (d *desktop) openWindow(to control.Destination) error {
	return d.tray.OpenWindow(d.Ctx, d.Gateway.Control, d.Home, to)
}

func (d *desktop) windowCommand() *cobra.Command {
	var screens []string
	for _, screen := range []control.Screen{control.WelcomeScreen, control.ReviewScreen, control.ServersScreen, control.CredentialsScreen,
		control.ClientsScreen, control.FindingsScreen, control.ActivityScreen, control.SettingsScreen} {
		screens = append(screens, string(screen))
	}
	return &cobra.Command{
		Use:       "window [SCREEN] [ID]",
		Short:     "Open the window",
		Example:   "  mcptray window\n  mcptray window review files",
		Args:      command.AsInUse,
		ValidArgs: screens,
		RunE: d.Action(func(args []string) error {
			if len(args) > 0 {
				if err := command.CheckOneOf(args[0], screens); err != nil {
					return err
				}
			}
			if err := d.tray.Available(); err != nil {
				return fmt.Errorf("cannot open the window: %w; run this on your desktop, or use the other commands", err)
			}
			if _, err := command.Call(d.Run, control.GetSettings, control.None{}); err != nil { // starts or replaces the gateway
				return err
			}
			args = append(args, "", "")
			return d.openWindow(control.Destination{Screen: control.Screen(args[0]), Subject: args[1]})
		}),
	}
}
