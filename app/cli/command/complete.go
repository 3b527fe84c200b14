package command

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcptray/app/cli/terminal"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/discovery"
)

// AddCompletion adds cobra's own command, changed so that a mistyped shell is wrong usage.
func AddCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	if cmd, _, err := root.Find([]string{"completion"}); err == nil {
		cmd.Short, cmd.Args = "Print a script that completes commands and ids in your shell", NoSubcommand
		cmd.RunE = func(*cobra.Command, []string) error {
			return terminal.Misusef("name the shell: bash, zsh, fish or powershell")
		}
	}
}

func (run *Run) ServerFlag(cmd *cobra.Command, id *string, usage string) {
	cmd.Flags().StringVar(id, "server", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("server", run.CompleteServers)
}

func (run *Run) ClientFlag(cmd *cobra.Command, id *string, usage string) {
	cmd.Flags().StringVar(id, "client", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("client", run.CompleteClients)
}

func FirstArg(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return offered(nil, typed)
		}
		return complete(cmd, args, typed)
	}
}

// ServerThen completes a server's id, and then one of its names.
func (run *Run) ServerThen(names func(id string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return offered(names(args[0]), typed)
		}
		return FirstArg(run.CompleteServers)(cmd, args, typed)
	}
}

// offered leaves out any name that a shell might read as more than a word, since servers choose some.
func offered(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, typed) || plain.HasHidden(name) || strings.ContainsAny(name, " `$\\\"';&|<>(){}[]*?!~#")
	}), cobra.ShellCompDirectiveNoFileComp
}

// Peek asks a gateway that runs. Completion never starts one, nor waits long.
func Peek[In, Out any](run *Run, route control.Route[In, Out], in In) (out Out, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := run.prepare(ctx); err != nil {
		return out, err
	}
	return route.Call(ctx, run.Gateway.Control, in)
}

func CompleteFiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func (run *Run) CompleteServers(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	list, err := Peek(run, control.ListServers, control.None{})
	for _, server := range list.Servers {
		ids = append(ids, server.ID)
	}
	if err != nil {
		for _, server := range DescribedServers(run.Home.Descriptors) {
			ids = append(ids, server.ID)
		}
	}
	return offered(ids, typed)
}

// DescribedServers does without a gateway.
func DescribedServers(folder string) (servers []discovery.Server) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if extension := strings.ToLower(filepath.Ext(entry.Name())); extension == ".md" || extension == ".json" {
			servers = append(servers, discovery.Read(filepath.Join(folder, entry.Name())).Servers...)
		}
	}
	return servers
}

func (run *Run) CompleteClients(cmd *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if run.prepare(cmd.Context()) == nil {
		for _, client := range run.ClientManager().List() {
			if !slices.Contains(given, client.ID) {
				ids = append(ids, client.ID)
			}
		}
	}
	return offered(ids, typed)
}
