// Package cli is the mcptray command line. It decides nothing: it shows what the gateway
// says, and passes on what the user answers.
//
// This package has the commands that run mcptray itself. The others are in a package for each subject,
// whose name ends in cmd, and whose exported functions each make the command of their name.
package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"mcptray/app/cli/clientcmd"
	"mcptray/app/cli/command"
	"mcptray/app/cli/debugcmd"
	"mcptray/app/cli/findingcmd"
	"mcptray/app/cli/servercmd"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/toolcmd"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/launch/sandbox/confine"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command in os.Args and returns the exit status. It must be called
// on the main goroutine, which the tray needs.
func Main(identity func() control.Identity, tray Tray) int {
	confine.Enter()
	cobra.MousetrapHelpText = "" // a double click on Windows starts the tray
	cobra.EnableCommandSorting = false
	cmd, err := root(&command.Run{Identity: identity, Out: terminal.NewPrinter()}, tray).ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, terminal.ErrorPrefix+plain.Text(err.Error()))
	if errors.As(err, new(command.Failure)) {
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "Usage: %s\nRun `%s --help` for more.\n", cmd.UseLine(), cmd.CommandPath())
	return exitUsage
}

func root(run *command.Run, tray Tray) *cobra.Command {
	desk := &desktop{Run: run, tray: tray}
	root := &cobra.Command{
		Use:   "mcptray",
		Short: "One local gateway for all your MCP servers",
		Long: `mcptray serves the MCP servers described in ~/.mcp to all your MCP clients,
once you have approved them. With no command it starts, and shows its tray icon.`,
		Example: `  mcptray add https://example.com/mcp --id example
  mcptray approve example
  mcptray clients add --all`,
		Args:          command.NoSubcommand,
		RunE:          run.Action(desk.runDesktop),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&run.HomeFlag, "home", "", "keep state in this `folder` (default $MCPTRAY_HOME or ~/.mcptray)")
	root.PersistentFlags().BoolVar(&run.Out.AsJSON, "json", false, "print the result as JSON")
	root.Flags().BoolVar(&desk.atLogin, "at-login", false, "open no window, even if there is no tray yet")
	// Every client launches the bridge, which need not pay for the other commands.
	if len(os.Args) > 1 && os.Args[1] == "connect" {
		root.AddCommand(connectCommand(run))
		return root
	}

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Add servers:", servercmd.Add(run), servercmd.Search(run), servercmd.Inspect(run), servercmd.Ask(run),
		servercmd.Approve(run), servercmd.Reject(run), servercmd.Revoke(run), servercmd.Remove(run))
	group("Manage servers:", servercmd.List(run), servercmd.Show(run), servercmd.Switch(run, true), servercmd.Switch(run, false),
		servercmd.Restart(run), servercmd.Outdated(run), servercmd.Update(run),
		servercmd.Cancel(run), servercmd.Configure(run), servercmd.Secret(run), servercmd.Login(run), servercmd.Logout(run))
	group("Use tools:", toolcmd.Tools(run), toolcmd.Call(run))
	group("Connect clients:", clientcmd.Clients(run), connectCommand(run), endpointCommand(run))
	group("Move to another computer:", servercmd.Export(run), servercmd.Apply(run))
	group("See what happens:", debugcmd.Logs(run), debugcmd.Activity(run), findingcmd.Findings(run), debugcmd.Doctor(run),
		debugcmd.Trace(run), debugcmd.Bugreport(run))
	group("Run mcptray:", desk.serveCommand(), statusCommand(run), desk.windowCommand(), pauseCommand(run, true), pauseCommand(run, false),
		quitCommand(run), settingsCommand(run), autostartCommand(run), uninstallCommand(run), versionCommand(run))
	if runtime.GOOS == "windows" {
		group("Upgrade:", upgradeCommand(run))
	}
	acceptVersionFlag(run, root)
	command.AddCompletion(root)
	command.AddHelp(root)
	return root
}
