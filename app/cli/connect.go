package cli

import (
	"os"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/transport/bridge"
)

func (p *program) connectCommand() *cobra.Command {
	options := bridge.Options{Start: p.startGateway, In: os.Stdin, Out: os.Stdout}
	cmd := &cobra.Command{
		Use:   "connect",
		Short: "Be the stdio MCP server that a client launches",
		Args:  asInUse,
		RunE: p.action(func([]string) error {
			if atTerminal() {
				note("This speaks MCP on stdin and stdout, for a client to launch; `mcptray clients add` sets that up. Ctrl-D ends it.")
			}
			options.Socket = p.home.Socket()
			return bridge.Run(p.ctx, options)
		}),
	}
	p.clientFlag(cmd, &options.Client, "use the profile of the client with this `id`")
	p.serverFlag(cmd, &options.Server, "serve only the server with this `id`, under its own names")
	return cmd
}

func (p *program) endpointCommand() *cobra.Command {
	var showToken bool
	cmd := &cobra.Command{
		Use:   "endpoint",
		Short: "Print the socket and the loopback URL that serve MCP",
		Args:  asInUse,
		RunE: p.action(func([]string) error {
			endpoint, err := call(p, control.GetEndpoint, control.None{})
			if err != nil {
				return err
			}
			if !showToken {
				endpoint.Token = ""
			}
			return p.report(endpoint, func() {
				var t table
				t.row("Socket", endpoint.Socket)
				if endpoint.URL != "" {
					t.row("URL", endpoint.URL)
					t.row("Token", either(showToken, endpoint.Token, "hidden; add --show-token"))
				}
				p.sayTable(t)
			})
		}),
	}
	cmd.Flags().BoolVar(&showToken, "show-token", false, "also print the URL's bearer token")
	return cmd
}
