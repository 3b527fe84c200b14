package servercmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/view"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/discovery"
	"mcptray/discovery/registry"
)

func Add(run *command.Run) *cobra.Command {
	var request control.AddRequest
	var extra additions
	cmd := &cobra.Command{
		Use:   "add [URL | NAME | FILE.mcpb | -- COMMAND [ARG...]]",
		Short: "Write a descriptor from a URL, a command, pasted JSON or a registry name",
		Long: `Write a descriptor into ~/.mcp. The server runs only once you approve it.
With no argument, read JSON, an "mcp add" line or a README from stdin, which may hold secrets.`,
		Example: `  mcptray add https://example.com/mcp
  mcptray add --id files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  mcptray add 'uvx mcp-server-time'
  mcptray add io.github.example/weather
  mcptray add < servers.json`,
		ValidArgsFunction: command.CompleteFiles,
	}
	cmd.RunE = run.Action(func(args []string) error {
		added := extra.addTo(discovery.Launch{})
		request.Env, request.Headers = added.Env, added.Headers
		noteSecrets(added)
		list, err := add(run, request, args, cmd.ArgsLenAtDash())
		if err != nil {
			return err
		}
		return run.Out.Report(list, func() {
			for _, server := range list.Servers {
				run.Out.Say("Added %s, in %s.", server.ID, server.File)
				sayRegistryStatus(run, server.ID)
				view.SayNextStep(run.Out, server)
			}
		})
	})
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; if it belongs to the server's command, put -- before that command", err)
	})
	cmd.Flags().StringVar(&request.ID, "id", "", "the server's `id`, which names its file and its tools")
	cmd.Flags().StringVar(&request.Description, "description", "", "`text` that tells a model what the server is for")
	extra.addFlags(cmd)
	return cmd
}

func sayRegistryStatus(run *command.Run, id string) {
	// The server has been added, so a failure to ask about it is none of this command's.
	if detail, err := command.Call(run, control.ShowServer, id); err == nil && detail.Profile.RegistryStatus() != "" {
		run.Out.Say("Take care: the registry marks it as %s", plain.Line(detail.Profile.RegistryStatus()))
	}
}

func add(run *command.Run, request control.AddRequest, args []string, dash int) (control.ServerList, error) {
	if len(args) == 1 && dash < 0 && discovery.IsBundleName(args[0]) {
		path, err := filepath.Abs(args[0])
		if strings.Contains(args[0], "://") || request.Description != "" || len(request.Env)+len(request.Headers) > 0 {
			err = terminal.Misusef("a bundle is added from a file on this computer, and takes no flag but --id")
		}
		if err != nil {
			return control.ServerList{}, err
		}
		return command.Call(run, control.AddBundle, control.BundleRequest{Path: path, ID: request.ID})
	}
	if err := describe(run, &request, args, dash); err != nil {
		return control.ServerList{}, err
	}
	return command.Call(run, control.AddServer, request)
}

// describe puts into the request what the arguments or stdin say. dash counts the arguments before "--", or is -1.
func describe(run *command.Run, request *control.AddRequest, args []string, dash int) error {
	switch {
	case dash > 0, dash < 0 && len(args) == 2 && strings.Contains(args[1], "://"):
		return terminal.Misusef("name the server with --id; a command goes after --, with all its arguments")
	case len(args) == 0 || len(args) == 1 && args[0] == "-":
		if terminal.IsAttached() {
			terminal.Note("Paste the server's JSON, command or URL, then press Ctrl-D on an empty line (Ctrl-Z, Enter on Windows):")
		}
		text, err := run.Ask.File("-", discovery.MaxSize)
		if request.Text = discovery.Text(text); err == nil && strings.TrimSpace(request.Text) == "" {
			return terminal.Misusef("there is nothing to add; give a URL, a command or a registry name, or pass text on stdin")
		}
		return err
	case dash == 0 || len(args) > 1:
		var err error
		if request.Command, err = anchored(args); err != nil {
			return err
		}
		noteSecrets(discovery.FromCommand(request.Command).Proposals[0].Launch)
		return nil
	}
	return describeLine(run, request, args[0])
}

func describeLine(run *command.Run, request *control.AddRequest, line string) error {
	if info, err := os.Stat(line); err == nil && info.Mode().IsRegular() && isDocument(line) {
		return terminal.Misusef("%s is a file; use `mcptray add < FILE`, or copy it into %s", line, run.Home.Descriptors)
	}
	request.Text = line
	servers, _ := discovery.FromText(line) // the gateway says why it is unusable, unless it is a registry name
	for _, server := range servers {
		noteSecrets(server.Proposals[0].Launch)
	}
	if len(servers) == 1 && !registry.IsName(line) {
		// A plain command line is treated as one after "--".
		launch := servers[0].Proposals[0].Launch
		if words := append([]string{launch.Command}, launch.Args...); plain.Command(words...) == strings.TrimSpace(line) {
			command, err := anchored(words)
			request.Text, request.Command = "", command
			return err
		}
	}
	return nil
}

// noteSecrets does not refuse them: they have been typed by now, and pasted lines often hold one.
func noteSecrets(launch discovery.Launch) {
	if name := plainSecretIn(launch); name != "" {
		terminal.Note("%s stays out of the file, but may now be in your shell's history; text on stdin is not.", name)
	}
}

func isDocument(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".md", ".json", ".jsonc", ".toml", ".yaml", ".yml", ".txt":
		return true
	}
	return false
}

// anchored makes the relative paths in a command absolute, since the server will not run in this folder.
// A bare word is taken for a path only if it names a file and has an extension, as "server.py" does.
func anchored(words []string) ([]string, error) {
	command := make([]string, len(words))
	for i, word := range words {
		command[i] = word
		info, err := os.Stat(word)
		if err != nil || filepath.IsAbs(word) {
			continue
		}
		if strings.HasPrefix(word, ".") || info.Mode().IsRegular() && (filepath.Base(word) != word || i > 0 && filepath.Ext(word) != "") {
			if command[i], err = filepath.Abs(word); err != nil {
				return nil, err
			}
		}
	}
	return command, nil
}

func Search(run *command.Run) *cobra.Command {
	var limit uint16
	cmd := &cobra.Command{
		Use:   "search WORD...",
		Short: "Look for servers in the MCP registry",
		Args:  command.AsInUse,
		RunE: run.Action(func(words []string) error {
			found, err := command.Call(run, control.SearchRegistry, control.RegistryQuery{Text: strings.Join(words, " "), Limit: int(limit)})
			if err != nil {
				return err
			}
			return run.Out.Report(found, func() {
				if len(found.Servers) == 0 {
					run.Out.Say("No server matches. The registry looks at names only, so try one short word.")
					return
				}
				t := terminal.Table{{"NAME", "VERSION", "DESCRIPTION"}}
				for _, entry := range found.Servers {
					t.Row(entry.Name, plain.Short(entry.Version, 20), plain.Short(entry.Summary(), 80))
				}
				run.Out.Table(t)
				run.Out.Say("\nNext: add one with `mcptray add NAME`")
			})
		}),
	}
	cmd.Flags().Uint16VarP(&limit, "limit", "n", 20, "list this `many` servers")
	return cmd
}
