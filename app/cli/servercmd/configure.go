package servercmd

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/system/home"
)

func Configure(run *command.Run) *cobra.Command {
	var options control.ServerOptions
	var followTools, allProjects bool
	var projects, notFor []string
	var ask []string
	var access accessFlags
	var cmd *cobra.Command
	cmd = run.ServerCommand("configure ID", "Set how a server is shared, where it is offered and what it may reach", func(args []string) (err error) {
		if options.ID = args[0]; cmd.Flags().Changed("follow-tools") {
			options.FollowTools = &followTools
		}
		if cmd.Flags().Changed("not-for") {
			options.NotFor = &notFor
		}
		if cmd.Flags().Changed("ask") {
			if options.Ask, err = askedTools(ask); err != nil {
				return err
			}
		}
		if allProjects {
			options.Projects = &[]string{}
		} else if cmd.Flags().Changed("projects") {
			if options.Projects, err = projectFolders(run, projects); err != nil {
				return err
			}
		}
		if err := changeAccess(run, options.ID, access); err != nil {
			return err
		}
		if _, err := command.Call(run, control.Configure, options); err != nil {
			return err
		}
		detail, err := command.Call(run, control.ShowServer, options.ID)
		if err != nil {
			return err
		}
		return run.Out.Done("Configured %s.%s", options.ID, words.Only(options.Sharing != "" && detail.SharingReason != "", " "+detail.SharingReason))
	})
	cmd.Example = `  mcptray configure git --sharing project
  mcptray configure shop-db --projects ~/shop
  mcptray configure shop-db --ask writes
  mcptray configure cloud --read ~/.aws --network sts.amazonaws.com:443
  mcptray configure notes --follow-tools=false`
	command.ChoiceFlag(cmd, &options.Sharing, "sharing", "run one process for all, or one for each", "shared", "project", "client")
	cmd.Flags().BoolVar(&followTools, "follow-tools", false, "accept new and redefined tools without asking")
	cmd.Flags().StringSliceVar(&projects, "projects", nil, "offer it only to clients that work in these `folders`")
	cmd.Flags().BoolVar(&allProjects, "all-projects", false, "offer it everywhere")
	cmd.Flags().StringSliceVar(&notFor, "not-for", nil, "keep it from the `clients` with these ids; \"\" is none")
	cmd.Flags().StringSliceVar(&ask, "ask", nil, "have calls to these `tools` wait for you: writes, none, or names and patterns")
	cmd.MarkFlagsMutuallyExclusive("projects", "all-projects")
	access.addTo(cmd)
	cmd.MarkFlagsOneRequired(append([]string{"ask", "sharing", "follow-tools", "projects", "all-projects", "not-for"}, accessFlagNames...)...)
	return cmd
}

func askedTools(given []string) (*[]string, error) {
	for i := range given {
		given[i] = strings.TrimSpace(given[i])
	}
	switch {
	case slices.Equal(given, []string{"none"}):
		return &[]string{}, nil
	case len(given) == 0 || slices.Contains(given, "") || slices.Contains(given, "none"):
		return nil, terminal.Misusef("--ask takes writes, names and patterns of tools, or none by itself")
	}
	return &given, nil
}

// projectFolders returns the folders as the gateway will know them: whole, and with links followed.
func projectFolders(run *command.Run, given []string) (*[]string, error) {
	if len(given) == 0 {
		return nil, terminal.Misusef("--projects takes one or more folders; --all-projects offers it everywhere")
	}
	folders := make([]string, len(given))
	for i, folder := range given {
		whole, err := filepath.Abs(home.Expand(folder, run.Home.User))
		if err == nil {
			folders[i], err = filepath.EvalSymlinks(whole)
		}
		if err != nil {
			return nil, fmt.Errorf("the project %s cannot be used: %w; name a folder that exists", folder, err)
		}
	}
	return &folders, nil
}
