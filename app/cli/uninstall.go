package cli

import (
	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/control"
)

func uninstallCommand(run *command.Run) *cobra.Command {
	var purge bool
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Undo what mcptray did to your clients and your login, and quit",
		Args:  command.AsInUse,
		RunE:  run.Action(func([]string) error { return runUninstall(run, purge) }),
	}
	cmd.Flags().BoolVar(&purge, "purge", false, "also delete all approvals, credentials and state")
	run.Ask.AddYesFlag(cmd)
	return cmd
}

func runUninstall(run *command.Run, purge bool) error {
	run.Out.Say("This takes mcptray out of your clients, puts back the servers that an import removed,\nturns off start at login, and quits.")
	if purge {
		run.Out.Say("It also deletes every credential that mcptray keeps in the keyring, and %s.", run.Home.State)
	}
	if err := run.Ask.Confirm("Uninstall?"); err != nil {
		return err
	}
	done, err := command.Call(run, control.Uninstall, purge)
	if err != nil {
		return err
	}
	run.Out.List("Done", done)
	if _, err = run.Gateway.Stop(run.Ctx); err == nil && purge {
		err = run.Home.Remove()
	}
	if err != nil {
		return err
	}
	return run.Out.Report(struct {
		Done []string `json:"done"`
	}{terminal.OrEmpty(done)}, func() {
		run.Out.Say("\nmcptray has stopped. Your descriptors stay in %s.\nRestart your MCP clients, or an open one starts it again. You can then delete the program.", run.Home.Descriptors)
	})
}
