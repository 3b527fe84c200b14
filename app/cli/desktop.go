package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/system/home"
)

// runDesktop is the gateway and its icon, or as much of that as is not running yet.
func (p *program) runDesktop([]string) error {
	if running, err := p.status(p.ctx); err == nil && running.API != control.API {
		if err := p.retire(running); err != nil {
			return err
		}
	}
	gateway, err := p.openGateway()
	if errors.Is(err, home.ErrLocked) {
		return p.joinDesktop()
	} else if err != nil {
		return err
	}
	defer gateway.Close()

	if err = p.tray.Available(); err == nil {
		note("Watching %s. Quit from the tray menu, or with Ctrl-C.", p.home.Descriptors)
		err = p.runOwnTray(gateway.Done())
	}
	if err != nil {
		note("Serving headless, with no tray icon: %s.", err)
		p.serveUntilQuit(gateway)
	}
	return nil
}

// joinDesktop gives a running gateway its icon or, if it has one, opens the window.
func (p *program) joinDesktop() error {
	running, err := p.status(p.ctx)
	if err != nil {
		return err
	}
	if err := p.tray.Available(); err != nil {
		return p.done("mcptray is already running (pid %d). No icon or window can be shown from here: %s.", running.PID, err)
	}
	if running.Tray && p.atLogin {
		return nil
	} else if running.Tray {
		return p.openWindow(control.Destination{})
	}
	note("mcptray is already running (pid %d); showing its tray icon.", running.PID)
	return p.runTray(p.ctx, p.startGateway)
}

// runOwnTray ends with the gateway in this process. A tray that still waits for a taskbar would not hear it quit.
func (p *program) runOwnTray(quit <-chan struct{}) error {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	go func() {
		select {
		case <-quit:
			cancel()
		case <-ctx.Done():
		}
	}()
	return p.runTray(ctx, nil)
}

func (p *program) runTray(ctx context.Context, revive func(context.Context) error) error {
	if hidden := p.tray.Host(); hidden != nil && !p.atLogin {
		note("No icon can be shown: %s. Running `mcptray` again opens the window.", hidden)
		go p.standInForIcon()
	} else if settings, err := control.GetSettings.Call(p.ctx, p.control, control.None{}); err == nil && !settings.Welcomed && !p.atLogin {
		go p.standInForIcon() // a newcomer does not know that there is an icon to look for
	}
	return p.tray.Run(ctx, TrayOptions{Control: p.control, Home: p.home, Identity: p.identity(), Revive: revive})
}

// standInForIcon opens the window, since this start would otherwise show nothing.
func (p *program) standInForIcon() {
	if err := p.openWindow(control.Destination{}); err != nil && p.ctx.Err() == nil {
		note("%s", err)
	}
}

func (p *program) openWindow(to control.Destination) error {
	return p.tray.OpenWindow(p.ctx, p.control, p.home, to)
}

func (p *program) windowCommand() *cobra.Command {
	var screens []string
	for _, screen := range []control.Screen{control.WelcomeScreen, control.ReviewScreen, control.ServersScreen, control.CredentialsScreen,
		control.ClientsScreen, control.FindingsScreen, control.ActivityScreen, control.SettingsScreen} {
		screens = append(screens, string(screen))
	}
	return &cobra.Command{
		Use:       "window [SCREEN] [ID]",
		Short:     "Open the window",
		Example:   "  mcptray window\n  mcptray window review files",
		Args:      asInUse,
		ValidArgs: screens,
		RunE: p.action(func(args []string) error {
			if len(args) > 0 {
				if err := checkOneOf(args[0], screens); err != nil {
					return err
				}
			}
			if err := p.tray.Available(); err != nil {
				return fmt.Errorf("cannot open the window: %w; run this on your desktop, or use the other commands", err)
			}
			if _, err := call(p, control.GetSettings, control.None{}); err != nil { // starts or replaces the gateway
				return err
			}
			args = append(args, "", "")
			return p.openWindow(control.Destination{Screen: control.Screen(args[0]), Subject: args[1]})
		}),
	}
}
