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
	"mcptray/app/control"
	"mcptray/app/system/home"
)

const crashLog = "crash.log"

func (p *program) serveCommand() *cobra.Command {
	var disown bool
	cmd := &cobra.Command{
		Use:        "serve",
		SuggestFor: []string{"start", "run"},
		Short:      "Run the gateway in the foreground, without a tray icon",
		Args:       asInUse,
		RunE: p.action(func([]string) error {
			if disown {
				return p.disownGateway()
			}
			gateway, err := p.openGateway()
			if err != nil {
				return err
			}
			defer gateway.Close()
			p.serveUntilQuit(gateway)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&disown, disownFlag, false, "start it in the background, independent of this process")
	cmd.Flags().Lookup(disownFlag).Hidden = true
	return cmd
}

func (p *program) serveUntilQuit(gateway *app.App) {
	note("Watching %s and serving on %s. Ctrl-C or `mcptray quit` stops it.", p.home.Descriptors, p.home.Socket())
	select {
	case <-gateway.Done():
	case <-p.ctx.Done():
	}
}

// openGateway makes this process the gateway. It waits for one that is quitting,
// and fails with home.ErrLocked if one is running.
func (p *program) openGateway() (gateway *app.App, err error) {
	// Whoever reads our stderr may leave first. Ignoring the signal would pass that on to servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	options := app.Options{Home: p.home, Identity: p.identity(), TrayHost: p.trayHost}
	err = p.await(p.ctx, func() (bool, error) {
		if gateway, err = app.Start(options); !errors.Is(err, home.ErrLocked) {
			return true, err
		}
		running, unanswered := p.status(p.ctx)
		switch {
		case unanswered == nil:
			return false, fmt.Errorf("%w (pid %d); `mcptray quit` stops it", err, running.PID)
		case errors.Is(unanswered, control.ErrStuck):
			return false, unanswered
		}
		return false, nil
	})
	if err == nil {
		p.keepCrashes()
	}
	return gateway, err
}

func (p *program) trayHost() error {
	if err := p.tray.Available(); err != nil {
		return err
	}
	return p.tray.Host()
}

// keepCrashes saves the trace of a gateway whose stderr nobody reads. It can serve without.
func (p *program) keepCrashes() {
	if file, err := os.OpenFile(p.home.Path(crashLog), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		defer file.Close()
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
	}
}
