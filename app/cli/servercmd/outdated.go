package servercmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
)

func Outdated(run *command.Run) *cobra.Command {
	return &cobra.Command{
		Use:   "outdated",
		Short: "List the installed version of each server's package, and any newer one",
		Args:  command.AsInUse,
		RunE: run.Action(func([]string) error {
			list, err := command.Call(run, control.Outdated, control.None{})
			if err != nil {
				return err
			}
			list.Servers = terminal.OrEmpty(list.Servers)
			if err := run.Out.Report(list, func() { sayVersions(run.Out, list.Servers) }); err != nil {
				return err
			}
			if i := slices.IndexFunc(list.Servers, func(v control.Versions) bool { return v.Error != "" }); i >= 0 {
				return fmt.Errorf("%s: %s", list.Servers[i].ID, list.Servers[i].Error)
			}
			return nil
		}),
	}
}

func sayVersions(out *terminal.Printer, servers []control.Versions) {
	if len(servers) == 0 {
		out.Say("No approved server runs a pinned npm or Python package.")
		return
	}
	t, next := terminal.Table{{"ID", "PACKAGE", "INSTALLED", "NEWER", "NOTE"}}, ""
	for _, v := range servers {
		t.Row(v.ID, v.Package, v.Installed, v.Newer, words.Joined(v.Notes()...))
		if next == "" && v.HasUpdate() {
			next = v.ID
		}
	}
	out.Table(t)
	if next != "" {
		out.Say("\nNext: review it with `mcptray update %s`", next)
	}
}
