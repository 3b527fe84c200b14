package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcptray/app/control"
	"mcptray/auth/advice"
)

func (f File) checkProfiles() error {
	for _, client := range slices.Sorted(maps.Keys(f.Profiles)) {
		p := f.Profiles[client]
		if client == "" {
			return fmt.Errorf("a profile has no client's id; %w", advice.Step{
				Terminal: "`mcptray clients list` shows them",
				Window:   "add one in the file, or take the profile out",
			})
		} else if !slices.Contains([]string{"", "all", "search"}, p.Mode) {
			return fmt.Errorf(`the "mode" of the profile %.200q must be "all" or "search"`, client)
		}
		for server, tools := range p.Tools {
			if tools == nil {
				return fmt.Errorf("the profile %.200q has null for the tools of %.200q; list them, or write []", client, server)
			}
		}
	}
	return nil
}

// WantedProfiles returns the profiles, sorted by client.
func (f File) WantedProfiles() (profiles []control.Profile) {
	for _, client := range slices.Sorted(maps.Keys(f.Profiles)) {
		p := f.Profiles[client]
		profiles = append(profiles, control.Profile{Client: client, Servers: p.Servers, Tools: p.Tools, Mode: p.Mode, ReadOnly: p.ReadOnly})
	}
	return profiles
}

// Tightened returns the present profile with those of the wanted one's limits on which it says nothing.
func Tightened(present, wanted control.Profile) control.Profile {
	tools := maps.Collect(maps.All(wanted.Tools))
	maps.Copy(tools, present.Tools)
	if present.Servers != nil {
		wanted.Servers = present.Servers
	}
	wanted.Tools, wanted.Mode, wanted.ReadOnly = tools, cmp.Or(present.Mode, wanted.Mode), present.ReadOnly || wanted.ReadOnly
	return wanted
}

// ProfileFacts words a profile. The default one has no facts.
func ProfileFacts(p control.Profile) []control.Fact {
	var all facts
	if p.Servers != nil {
		all.add("Servers", cmp.Or(list(p.Servers), "none"))
	}
	for _, server := range slices.Sorted(maps.Keys(p.Tools)) {
		all.add("Tools of "+server, cmp.Or(list(p.Tools[server]), "none"))
	}
	all.addIf(p.ReadOnly, "Read-only", "only tools that are marked so")
	all.add("Mode", strings.NewReplacer("search", "a search, whose calls the client's own rules for single tools do not cover").Replace(p.Mode))
	return all
}
