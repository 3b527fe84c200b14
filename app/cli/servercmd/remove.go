package servercmd

import (
	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func Remove(run *command.Run) *cobra.Command {
	cmd := run.ServerCommand("remove ID", "Revoke a server, and take its file out of ~/.mcp", func(args []string) error {
		server, err := command.Call(run, control.ShowServer, args[0])
		if err != nil {
			return err
		}
		loss := words.Only(server.Approved, " Its approval and credentials are deleted.")
		if err := run.Ask.Confirm("Remove %s?%s Its file is kept aside.", server.ID, loss); err != nil {
			return err
		}
		removal, err := command.Call(run, control.RemoveServer, server.ID)
		if err != nil {
			return err
		}
		return run.Out.Report(removal, func() { sayRemoval(run.Out, removal) })
	})
	cmd.Long = `Revoke the server, and move its file to ~/.mcp-removed. From a file with several servers
only its entry is taken, and a copy of the file as it was goes there.`
	cmd.SuggestFor = []string{"rm", "delete"}
	run.Ask.AddYesFlag(cmd)
	return cmd
}

func sayRemoval(out *terminal.Printer, r control.Removal) {
	out.Say("Removed %s.", r.ID)
	if r.Others > 0 {
		out.Say("%s keeps its %s. The file as it was: %s", r.File, words.Count(r.Others, "other server"), r.KeptAt)
	} else if r.KeptAt != "" {
		out.Say("Its file is kept as %s", r.KeptAt)
		out.Say("To have it again, move that back to %s and approve it.", r.File)
	}
}
