package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/discovery"
)

// addCompletion adds cobra's own command, changed so that a mistyped shell is wrong usage.
func addCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	if cmd, _, err := root.Find([]string{"completion"}); err == nil {
		cmd.Short, cmd.Args = "Print a script that completes commands and ids in your shell", noSubcommand
		cmd.RunE = func(*cobra.Command, []string) error { return misusef("name the shell: bash, zsh, fish or powershell") }
	}
}

func (p *program) serverFlag(cmd *cobra.Command, id *string, usage string) {
	cmd.Flags().StringVar(id, "server", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("server", p.completeServers)
}

func (p *program) clientFlag(cmd *cobra.Command, id *string, usage string) {
	cmd.Flags().StringVar(id, "client", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("client", p.completeClients)
}

func firstArg(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return offered(nil, typed)
		}
		return complete(cmd, args, typed)
	}
}

// serverThen completes a server's id, and then one of its names.
func (p *program) serverThen(names func(id string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return offered(names(args[0]), typed)
		}
		return firstArg(p.completeServers)(cmd, args, typed)
	}
}

// offered leaves out any name that a shell might read as more than a word, since servers choose some.
func offered(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, typed) || plain.HasHidden(name) || strings.ContainsAny(name, " `$\\\"';&|<>(){}[]*?!~#")
	}), cobra.ShellCompDirectiveNoFileComp
}

// peek asks a gateway that runs. Completion never starts one, nor waits long.
func peek[In, Out any](p *program, route control.Route[In, Out], in In) (out Out, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := p.prepare(ctx); err != nil {
		return out, err
	}
	return route.Call(ctx, p.control, in)
}

func completeFiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func (p *program) completeServers(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	list, err := peek(p, control.ListServers, control.None{})
	for _, server := range list.Servers {
		ids = append(ids, server.ID)
	}
	if err != nil {
		for _, server := range describedServers(p.home.Descriptors) {
			ids = append(ids, server.ID)
		}
	}
	return offered(ids, typed)
}

// describedServers does without a gateway.
func describedServers(folder string) (servers []discovery.Server) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if extension := strings.ToLower(filepath.Ext(entry.Name())); extension == ".md" || extension == ".json" {
			servers = append(servers, discovery.Read(filepath.Join(folder, entry.Name())).Servers...)
		}
	}
	return servers
}

func (p *program) completeTools(id string) (names []string) {
	detail, _ := peek(p, control.ShowServer, id)
	for _, tool := range detail.ToolList {
		names = append(names, tool.Name)
	}
	return names
}

func (p *program) completeSecrets(id string) (names []string) {
	list, _ := peek(p, control.ListSecrets, control.None{})
	for _, secret := range list.Secrets {
		if secret.Server == id && secret.Kind != control.SignInToken {
			names = append(names, secret.Name)
		}
	}
	return names
}

func (p *program) completeClients(cmd *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if p.prepare(cmd.Context()) == nil {
		for _, client := range p.clientManager().List() {
			if !slices.Contains(given, client.ID) {
				ids = append(ids, client.ID)
			}
		}
	}
	return offered(ids, typed)
}
