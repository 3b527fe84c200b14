package clientcmd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/catalog/wildcard"
	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

type profileEdit struct {
	servers, tools    []string
	mode              string
	allServers, reset bool
	readOnly          *bool // nil leaves it as it is
}

func profileCommand(run *command.Run) *cobra.Command {
	var edit profileEdit
	var readOnly bool
	var cmd *cobra.Command
	cmd = run.ClientCommand("profile [ID]", "Show or limit what a client may use", func(ids []string) error {
		if cmd.Flags().Changed("read-only") {
			edit.readOnly = &readOnly
		}
		return runProfile(run, ids, edit)
	})
	cmd.Long = `Show or limit what a client may use. ID is what its bridge was given as --client.
What you leave out stays as it is. Among servers and tools, * is any text, and a leading ! leaves out what matches.`
	cmd.Example = `  mcptray clients profile cursor --servers files,git
  mcptray clients profile cursor --tools git=git_log,git_diff
  mcptray clients profile cursor --tools 'github=get_*,list_*,!*secret*'
  mcptray clients profile cursor --read-only
  mcptray clients profile cursor --mode search`
	cmd.Flags().StringSliceVar(&edit.servers, "servers", nil, "allow only the servers with these `ids`; '' for none")
	_ = cmd.RegisterFlagCompletionFunc("servers", run.CompleteServers)
	cmd.Flags().BoolVar(&edit.allServers, "all-servers", false, "allow every server, also future ones")
	cmd.Flags().StringArrayVar(&edit.tools, "tools", nil, "allow only some of a server's tools, as `SERVER=TOOL,...`; SERVER=* for all")
	command.ChoiceFlag(cmd, &edit.mode, "mode", "list every tool, or a few that search the rest, or search only past the client's cap", "all", "search", "auto")
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "allow only the tools that are marked read-only")
	cmd.Flags().BoolVar(&edit.reset, "reset", false, "lift all limits")
	cmd.MarkFlagsMutuallyExclusive("servers", "all-servers")
	return cmd
}

func runProfile(run *command.Run, ids []string, edit profileEdit) error {
	changing := edit.servers != nil || edit.tools != nil || edit.mode != "" || edit.allServers || edit.reset || edit.readOnly != nil
	if changing && len(ids) == 0 {
		return terminal.Misusef("ID is missing")
	}
	list, err := command.Call(run, control.ListClients, control.None{})
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		return run.Out.Report(struct {
			Profiles []control.Profile `json:"profiles"`
		}{terminal.OrEmpty(list.Profiles)}, func() { sayProfiles(run.Out, list.Profiles...) })
	}

	profile := control.Profile{Client: ids[0]}
	if i := slices.IndexFunc(list.Profiles, func(set control.Profile) bool { return set.Client == ids[0] }); i >= 0 && !edit.reset {
		profile = list.Profiles[i]
	}
	if changing {
		if profile, err = edit.apply(profile); err == nil {
			_, err = command.Call(run, control.SetProfile, profile)
		}
		if err != nil {
			return err
		}
		noteUnknownNames(run, profile, list.Clients)
	}
	return run.Out.Report(profile, func() { sayProfiles(run.Out, profile) })
}

func (e profileEdit) apply(profile control.Profile) (control.Profile, error) {
	if e.servers != nil || e.allServers {
		profile.Servers = e.servers
	}
	if e.readOnly != nil {
		profile.ReadOnly = *e.readOnly
	}
	if e.mode != "" {
		profile.Mode = words.Only(e.mode != "auto", e.mode)
	}
	given := map[string][]string{}
	for _, limit := range e.tools {
		server, tools, ok := strings.Cut(limit, "=")
		if !ok || server == "" || wildcard.IsPattern(server) {
			return profile, terminal.Misusef("--tools takes SERVER=TOOL,TOOL, where SERVER is one server's id")
		}
		given[server] = terminal.OrEmpty(given[server])
		for tool := range strings.FieldsFuncSeq(tools, func(r rune) bool { return r == ',' || r == ' ' }) {
			given[server] = append(given[server], wildcard.TrimPrefix(tool, server+"__")) // as clients see it
		}
	}
	profile.Tools = maps.Collect(maps.All(profile.Tools))
	maps.Copy(profile.Tools, given)
	maps.DeleteFunc(profile.Tools, func(_ string, tools []string) bool { return wildcard.Parse(tools).PicksAll() })
	return profile, nil
}

// noteUnknownNames catches slips. They are no errors, since a profile may come before its client or server.
func noteUnknownNames(run *command.Run, profile control.Profile, known []control.ClientRow) {
	if !slices.ContainsFunc(known, func(c control.ClientRow) bool { return c.ID == profile.Client }) {
		terminal.Note("%s is no known client; this holds for one that runs `mcptray connect --client %[1]s`.", profile.Client)
	}
	list, err := command.Call(run, control.ListServers, control.None{})
	for _, id := range slices.AppendSeq(slices.Clone(profile.Servers), maps.Keys(profile.Tools)) {
		if err == nil && !slices.ContainsFunc(list.Servers, func(s control.Server) bool { return wildcard.Matches(id, s.ID) }) {
			terminal.Note("No server has the id %s yet.", id)
		}
	}
	for id, tools := range profile.Tools {
		server, _ := command.Call(run, control.ShowServer, id) // an unknown one has no tools to compare with
		for _, name := range tools {
			if len(server.ToolList) > 0 && !slices.ContainsFunc(server.ToolList, func(t control.Tool) bool { return wildcard.Matches(name, t.Name) }) {
				terminal.Note("%s has no tool named %s; `mcptray show %[1]s` lists its tools.", id, name)
			}
		}
	}
}

func sayProfiles(out *terminal.Printer, profiles ...control.Profile) {
	if len(profiles) == 0 {
		out.Say("No client has a profile, so each may use every server.")
	}
	for _, profile := range profiles {
		out.Say("%s", profile.Client)
		var t terminal.Table
		t.Field("Servers", words.Either(profile.Servers == nil, "all", cmp.Or(words.Joined(profile.Servers...), "none")))
		for _, server := range slices.Sorted(maps.Keys(profile.Tools)) {
			t.Field("Tools of "+server, cmp.Or(words.Joined(profile.Tools[server]...), "none"))
		}
		t.Field("Read-only", words.Only(profile.ReadOnly, "yes"))
		t.Field("Mode", cmp.Or(profile.Mode, "auto"))
		out.Table(t)
	}
}
