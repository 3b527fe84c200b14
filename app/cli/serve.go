package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"mcptray/app"
	"mcptray/app/cli/background"
	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/control"
	"mcptray/app/system/home"
)

func (d *desktop) serveCommand() *cobra.Command {
	var disown bool
	cmd := &cobra.Command{
		Use:        "serve",
		SuggestFor: []string{"start", "run"},
		Short:      "Run the gateway in the foreground, without a tray icon",
		Args:       command.AsInUse,
		RunE: d.Action(func([]string) error {
			if disown {
				return d.Gateway.Disown()
			}
			gateway, err := d.openGateway()
			if err != nil {
				return err
			}
			defer gateway.Close()
			d.serveUntilQuit(gateway)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&disown, background.DisownFlag, false, "start it in the background, independent of this process")
	cmd.Flags().Lookup(background.DisownFlag).Hidden = true
	return cmd
}

func (d *desktop) serveUntilQuit(gateway *app.App) {
	terminal.Note("Watching %s and serving on %s. Ctrl-C or `mcptray quit` stops it.", d.Home.Descriptors, d.Home.Socket())
	select {
	case <-gateway.Done():
	case <-d.Ctx.Done():
	}
}

// openGateway makes this process the gateway. It waits for one that is quitting,
// and fails with home.ErrLocked if one is running.
func (d *desktop) openGateway() (gateway *app.App, err error) {
	// Whoever reads our stderr may leave first. Ignoring the signal would pass that on to servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	options := app.Options{Home: d.Home, Identity: d.Identity(), TrayHost: d.trayHost}
	err = d.Gateway.Await(d.Ctx, func() (bool, error) {
		if gateway, err = app.Start(options); !errors.Is(err, home.ErrLocked) {
			return true, err
		}
		running, unanswered := d.Gateway.Status(d.Ctx)
		switch {
		case unanswered == nil:
			return false, fmt.Errorf("%w (pid %d); `mcptray quit` stops it", err, running.PID)
		case errors.Is(unanswered, control.ErrStuck):
			return false, unanswered
		}
		return false, nil
	})
	if err == nil {
		d.keepCrashes()
	}
	return gateway, err
}

func (d *desktop) trayHost() error {
	if err := d.tray.Available(); err != nil {
		return err
	}
	return d.tray.Host()
}

// keepCrashes saves the trace of a gateway whose stderr nobody reads. It can serve without.
func (d *desktop) keepCrashes() {
	if file, err := os.OpenFile(d.Home.Path(background.CrashLog), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		defer file.Close()
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
	}
}
