// Package command has what all commands share: the run that they are part of, calls to the gateway,
// checks of arguments, and completion.
//
// A command's constructor takes the Run, and gives cobra the result of Run.Action. A Run has no lock,
// since nothing changes it once the action has begun.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"mcptray/app/cli/background"
	"mcptray/app/cli/terminal"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/system/home"
)

// Run is one run of the command line.
type Run struct {
	Identity func() control.Identity
	Out      *terminal.Printer
	Ask      terminal.Asker
	// HomeFlag is the flag --home.
	HomeFlag string

	// The rest is set just before an action begins.
	Ctx     context.Context
	Home    home.Home
	Gateway *background.Gateway
}

// Failure is an error of a command that was typed correctly. Any other error is wrong usage.
type Failure struct{ error }

// Action makes a command's function, whose context ends at Ctrl-C.
func (run *Run) Action(do func(args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
		if !signal.Ignored(syscall.SIGHUP) { // as under nohup
			signals = append(signals, syscall.SIGHUP)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends the process at once
		return run.execute(ctx, do, args)
	}
}

func (run *Run) execute(ctx context.Context, do func(args []string) error, args []string) error {
	err := run.prepare(ctx)
	if err == nil {
		err = do(args)
	}
	switch {
	case err == nil && run.Out.Err() != nil:
		return Failure{fmt.Errorf("cannot write the output: %w", run.Out.Err())}
	case err == nil, errors.As(err, new(terminal.Misuse)):
		return err
	case errors.Is(err, context.Canceled):
		return Failure{errors.New("cancelled")}
	}
	return Failure{err}
}

func (run *Run) prepare(ctx context.Context) (err error) {
	run.Ctx, run.Ask.Ctx = ctx, ctx
	run.Home, err = home.Resolve(run.HomeFlag)
	run.Gateway = background.Of(run.Home, func() string { return run.Identity().Version })
	return err
}

// ClientManager reads and edits clients' configs without a gateway.
func (run *Run) ClientManager() *clients.Manager { return clients.New(clients.Options{Home: run.Home}) }

// ClientCommand makes a command whose arguments are ids of clients.
func (run *Run) ClientCommand(use, short string, do func(ids []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: AsInUse, ValidArgsFunction: run.CompleteClients, RunE: run.Action(do)}
}

// ServerCommand makes a command whose first argument is a server's id.
func (run *Run) ServerCommand(use, short string, do func(args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: AsInUse, ValidArgsFunction: FirstArg(run.CompleteServers), RunE: run.Action(do)}
}
