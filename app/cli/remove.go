package cli

import (
	"github.com/spf13/cobra"

	"mcptray/app/control"
)

func (p *program) removeCommand() *cobra.Command {
	cmd := p.serverCommand("remove ID", "Revoke a server, and take its file out of ~/.mcp", func(args []string) error {
		server, err := call(p, control.ShowServer, args[0])
		if err != nil {
			return err
		}
		loss := only(server.Approved, " Its approval and credentials are deleted.")
		if err := p.confirm("Remove %s?%s Its file is kept aside.", server.ID, loss); err != nil {
			return err
		}
		removal, err := call(p, control.RemoveServer, server.ID)
		if err != nil {
			return err
		}
		return p.report(removal, func() { p.sayRemoval(removal) })
	})
	cmd.Long = `Revoke the server, and move its file to ~/.mcp-removed. From a file with several servers
only its entry is taken, and a copy of the file as it was goes there.`
	cmd.SuggestFor = []string{"rm", "delete"}
	p.yesFlag(cmd)
	return cmd
}

func (p *program) sayRemoval(r control.Removal) {
	p.say("Removed %s.", r.ID)
	if r.Others > 0 {
		p.say("%s keeps its %s. The file as it was: %s", r.File, count(r.Others, "other server"), r.KeptAt)
	} else if r.KeptAt != "" {
		p.say("Its file is kept as %s", r.KeptAt)
		p.say("To have it again, move that back to %s and approve it.", r.File)
	}
}
