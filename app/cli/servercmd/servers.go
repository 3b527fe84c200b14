// Package servercmd has the commands that add, approve, configure and move servers.
package servercmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func completeTools(run *command.Run, id string) (names []string) {
	detail, _ := command.Peek(run, control.ShowServer, id)
	for _, tool := range detail.ToolList {
		names = append(names, tool.Name)
	}
	return names
}

func List(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the servers and their state",
		Args:    command.AsInUse,
		RunE: run.Action(func([]string) error {
			list, err := command.Call(run, control.ListServers, control.None{})
			if err != nil {
				return err
			}
			list.Servers = terminal.OrEmpty(list.Servers)
			return run.Out.Report(list, func() { view.Servers(run, list.Servers) })
		}),
	}
}

func Reject(run *command.Run) *cobra.Command {
	return run.ServerCommand("reject ID", "Stop asking about a new server, a change or held tools", func(args []string) error {
		before, err := command.Call(run, control.ShowServer, args[0])
		if err != nil {
			return err
		}
		outcome := words.Either(before.Held > 0, "The changed tools of %s stay blocked, and the rest of it works.", "Rejected %s.")
		return run.Tell(control.Reject, outcome+" To change your mind, run `mcptray approve %[1]s`.")(args)
	})
}

func Revoke(run *command.Run) *cobra.Command {
	cmd := run.ServerCommand("revoke ID", "Withdraw an approval, stop the server and delete its credentials", func(args []string) error {
		if err := confirmLoss(run, args[0]); err != nil {
			return err
		}
		return run.Tell(control.Revoke, "Revoked %s: it is stopped, and its credentials are deleted.")(args)
	})
	cmd.Long = `Withdraw an approval, stop the server and delete its credentials. At a terminal it asks before
it deletes any. To stop a server and keep them, use "mcptray disable".`
	run.Ask.AddYesFlag(cmd)
	return cmd
}

// confirmLoss asks before a server's credentials are deleted. A script is not asked: it must always be able to revoke.
func confirmLoss(run *command.Run, id string) error {
	if !run.Ask.Interactive() {
		return nil
	}
	list, err := command.Call(run, control.ListSecrets, control.None{})
	var stored []string
	for _, s := range list.Secrets {
		if s.Server == id && !s.Missing && s.Kind != control.PlainValue {
			stored = append(stored, words.Either(s.Kind == control.SignInToken, "its sign-in", s.Name))
		}
	}
	if err != nil || len(stored) == 0 {
		return err
	}
	return run.Ask.Confirm("This deletes %s from the keyring; `mcptray disable %s` only stops it. Revoke %[2]s?", words.Joined(stored...), id)
}

func Switch(run *command.Run, on bool) *cobra.Command {
	use, word := "disable ID [TOOL]", "off"
	if on {
		use, word = "enable ID [TOOL]", "on"
	}
	cmd := run.ServerCommand(use, "Switch a server, or one of its tools, "+word, func(args []string) error {
		request, subject := control.SwitchRequest{ID: args[0], On: on}, args[0]
		if len(args) > 1 {
			if args[1] == "" {
				return terminal.Misusef("TOOL is empty; leave it out to switch the whole server")
			}
			request.Tool, subject = args[1], "the tool "+args[1]+" of "+args[0]
		}
		if _, err := command.Call(run, control.Switch, request); err != nil {
			return err
		}
		if !on {
			return run.Out.Done("Switched off %s.", subject)
		}
		detail, err := command.Call(run, control.ShowServer, request.ID) // being on is not yet being served
		if err != nil {
			return err
		}
		return view.ReportServer(run.Out, detail.Server, "Switched on %s.", subject)
	})
	cmd.ValidArgsFunction = run.ServerThen(func(id string) []string { return completeTools(run, id) })
	return cmd
}

func Restart(run *command.Run) *cobra.Command {
	return run.ServerCommand("restart ID", "Stop a server and connect to it again", func(args []string) error {
		server, err := command.Call(run, control.Restart, args[0])
		if err != nil {
			return err
		}
		if err := view.ReportServer(run.Out, server, "Restarted %s.", server.ID); err != nil || server.State == control.Ready {
			return err
		}
		return fmt.Errorf("%s did not come back; see `mcptray show %[1]s`", server.ID)
	})
}

func Cancel(run *command.Run) *cobra.Command {
	return run.ServerCommand("cancel ID", "Give up a start that takes too long", run.Tell(control.CancelStart, "Cancelled the start of %s."))
}
