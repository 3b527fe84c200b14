package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"mcptray/app/control"
)

func (p *program) outdatedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "outdated",
		Short: "List the installed version of each server's package, and any newer one",
		Args:  asInUse,
		RunE: p.action(func([]string) error {
			list, err := follow(p, control.Outdated, control.None{}, showProgress)
			if err != nil {
				return err
			}
			list.Servers = orEmpty(list.Servers)
			if err := p.report(list, func() { p.sayVersions(list.Servers) }); err != nil {
				return err
			}
			if i := slices.IndexFunc(list.Servers, func(v control.Versions) bool { return v.Error != "" }); i >= 0 {
				return fmt.Errorf("%s: %s", list.Servers[i].ID, list.Servers[i].Error)
			}
			return nil
		}),
	}
}

func (p *program) sayVersions(servers []control.Versions) {
	if len(servers) == 0 {
		p.say("No approved server runs a pinned npm or Python package.")
		return
	}
	t, next := table{{"ID", "PACKAGE", "INSTALLED", "NEWER", "NOTE"}}, ""
	for _, v := range servers {
		t.row(v.ID, v.Package, v.Installed, v.Newer, joined(v.Notes()...))
		if next == "" && v.HasUpdate() {
			next = v.ID
		}
	}
	p.sayTable(t)
	if next != "" {
		p.say("\nNext: review it with `mcptray update %s`", next)
	}
}
