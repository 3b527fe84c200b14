// Package cli is the mcptray command line. It decides nothing: it shows what the gateway
// says, and passes on what the user answers.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/sandbox/confine"
	"mcptray/app/system/home"
)

const (
	exitFailed = 1
	exitUsage  = 2

	errorPrefix = "mcptray: "
)

// program is one run of the command line.
type program struct {
	identity func() control.Identity
	tray     Tray
	homeFlag string
	asJSON   bool
	yes      bool
	atLogin  bool

	// The rest is set just before a command runs.
	ctx      context.Context
	home     home.Home
	control  control.Client
	ownPaths ownPaths
	stdout   stickyWriter
}

// Main runs the command in os.Args and returns the exit status. It must be called
// on the main goroutine, which the tray needs.
func Main(identity func() control.Identity, tray Tray) int {
	confine.Enter()
	cobra.MousetrapHelpText = "" // a double click on Windows starts the tray
	cobra.EnableCommandSorting = false
	p := &program{identity: identity, tray: tray, stdout: stickyWriter{to: os.Stdout}}
	cmd, err := p.root().ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, errorPrefix+plain.Text(err.Error()))
	if errors.As(err, new(failure)) {
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "Usage: %s\nRun `%s --help` for more.\n", cmd.UseLine(), cmd.CommandPath())
	return exitUsage
}

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcptray",
		Short: "One local gateway for all your MCP servers",
		Long: `mcptray serves the MCP servers described in ~/.mcp to all your MCP clients,
once you have approved them. With no command it starts, and shows its tray icon.`,
		Example: `  mcptray add https://example.com/mcp --id example
  mcptray approve example
  mcptray clients add --all`,
		Args:          noSubcommand,
		RunE:          p.action(p.runDesktop),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&p.homeFlag, "home", "", "keep state in this `folder` (default $MCPTRAY_HOME or ~/.mcptray)")
	root.PersistentFlags().BoolVar(&p.asJSON, "json", false, "print the result as JSON")
	root.Flags().BoolVar(&p.atLogin, "at-login", false, "open no window, even if there is no tray yet")
	// Every client launches the bridge, which need not pay for the other commands.
	if len(os.Args) > 1 && os.Args[1] == "connect" {
		root.AddCommand(p.connectCommand())
		return root
	}

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Add servers:", p.addCommand(), p.searchCommand(), p.inspectCommand(), p.askCommand(),
		p.approveCommand(), p.rejectCommand(), p.revokeCommand(), p.removeCommand())
	group("Manage servers:", p.listCommand(), p.showCommand(), p.switchCommand(true), p.switchCommand(false),
		p.restartCommand(), p.outdatedCommand(), p.updateCommand(),
		p.cancelCommand(), p.configureCommand(), p.secretCommand(), p.loginCommand(), p.logoutCommand())
	group("Use tools:", p.toolsCommand(), p.callCommand())
	group("Connect clients:", p.clientsCommand(), p.connectCommand(), p.endpointCommand())
	group("Move to another computer:", p.exportCommand(), p.applyCommand())
	group("See what happens:", p.logsCommand(), p.activityCommand(), p.findingsCommand(), p.doctorCommand(),
		p.traceCommand(), p.bugreportCommand())
	group("Run mcptray:", p.serveCommand(), p.statusCommand(), p.windowCommand(), p.pauseCommand(true), p.pauseCommand(false),
		p.quitCommand(), p.settingsCommand(), p.autostartCommand(), p.uninstallCommand(), p.versionCommand())
	if runtime.GOOS == "windows" {
		group("Upgrade:", p.upgradeCommand())
	}
	p.acceptVersionFlag(root)
	addCompletion(root)
	addHelp(root)
	return root
}

// failure is an error of a command that was typed correctly. Any other error is wrong usage.
type failure struct{ error }

// misuse is wrong usage that only shows once a command runs.
type misuse struct{ error }

func misusef(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

type runner = func(*cobra.Command, []string) error

// action makes a command's function, whose context ends at Ctrl-C.
func (p *program) action(run func(args []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
		if !signal.Ignored(syscall.SIGHUP) { // as under nohup
			signals = append(signals, syscall.SIGHUP)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends the process at once
		return p.execute(ctx, run, args)
	}
}

func (p *program) execute(ctx context.Context, run func(args []string) error, args []string) error {
	err := p.prepare(ctx)
	if err == nil {
		err = run(args)
	}
	switch {
	case err == nil && p.stdout.err != nil:
		return failure{fmt.Errorf("cannot write the output: %w", p.stdout.err)}
	case err == nil, errors.As(err, new(misuse)):
		return err
	case errors.Is(err, context.Canceled):
		return failure{errors.New("cancelled")}
	}
	return failure{err}
}

func (p *program) prepare(ctx context.Context) (err error) {
	p.ctx, p.ownPaths = ctx, findOwnPaths()
	p.home, err = home.Resolve(p.homeFlag)
	p.control = control.Client{Socket: p.home.ControlSocket()}
	return err
}
