package cli

import (
	"os"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/transport/bridge"
)

func connectCommand(run *command.Run) *cobra.Command {
	options := bridge.Options{In: os.Stdin, Out: os.Stdout}
	cmd := &cobra.Command{
		Use:   "connect",
		Short: "Be the stdio MCP server that a client launches",
		Args:  command.AsInUse,
		RunE: run.Action(func([]string) error {
			if terminal.IsAttached() {
				terminal.Note("This speaks MCP on stdin and stdout, for a client to launch; `mcptray clients add` sets that up. Ctrl-D ends it.")
			}
			options.Socket, options.Start = run.Home.Socket(), run.Gateway.Start
			return bridge.Run(run.Ctx, options)
		}),
	}
	run.ClientFlag(cmd, &options.Client, "use the profile of the client with this `id`")
	run.ServerFlag(cmd, &options.Server, "serve only the server with this `id`, under its own names")
	return cmd
}

func endpointCommand(run *command.Run) *cobra.Command {
	var showToken bool
	cmd := &cobra.Command{
		Use:   "endpoint",
		Short: "Print the socket and the loopback URL that serve MCP",
		Args:  command.AsInUse,
		RunE: run.Action(func([]string) error {
			endpoint, err := command.Call(run, control.GetEndpoint, control.None{})
			if err != nil {
				return err
			}
			if !showToken {
				endpoint.Token = ""
			}
			return run.Out.Report(endpoint, func() {
				var t terminal.Table
				t.Row("Socket", endpoint.Socket)
				if endpoint.URL != "" {
					t.Row("URL", endpoint.URL)
					t.Row("Token", words.Either(showToken, endpoint.Token, "hidden; add --show-token"))
				}
				run.Out.Table(t)
			})
		}),
	}
	cmd.Flags().BoolVar(&showToken, "show-token", false, "also print the URL's bearer token")
	return cmd
}
