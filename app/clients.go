package app

import (
	"context"
	"slices"

	"mcptray/app/catalog"
	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/system/proc"
)

// clientCalls answers the calls about the MCP clients of this machine.
type clientCalls struct{ *parts }

func (p *parts) newClientManager(executable string) *clients.Manager {
	return clients.New(clients.Options{
		Home: p.home, Executable: executable, LookPath: p.spawner.LookPath, HomeID: p.installation.ID,
		Keyring: func(namespace string) clients.Secrets { return p.vault.In(namespace) }, Approved: p.approvedForClients,
	})
}

func (p *parts) approvedForClients() (approved []clients.Approved) {
	for _, s := range p.book.All() {
		if a := s.Approval; a != nil {
			approved = append(approved, clients.Approved{
				ID: s.ID, Name: a.Profile.Name, Launch: a.Launch, Values: a.Values, InForce: s.InForce(),
				Owners: s.OwnEntries, Projects: s.Projects,
			})
		}
	}
	return approved
}

// clientsFor finds clients' files by the caller's variables, such as CODEX_HOME, or else by the login shell's.
func (p *parts) clientsFor(ctx context.Context) *clients.Manager {
	return p.clients.WithGetenv(func(name string) string {
		value, found := proc.Lookup(control.CallerEnv(ctx), name)
		if !found {
			value, _ = p.spawner.LookupEnv(name)
		}
		return value
	})
}

// tooManyTools counts the tools that a client gets from mcptray outside any project, if that is more than it takes.
func (p *parts) tooManyTools(client clients.Status) int {
	if client.ToolCap == 0 || client.State != clients.Connected || p.profiles.Of(client.ID).Mode != "" {
		return 0
	}
	count := func(server string) int {
		return p.catalog.Snapshot().CountTools(catalog.Audience{Client: client.ID, Server: server})
	}
	tools := count("") + len(p.gateway.OwnTools)
	for _, entry := range client.InPlace {
		tools += count(entry.Server)
	}
	if tools <= client.ToolCap {
		return 0
	}
	return tools
}

func (c clientCalls) list(ctx context.Context, _ control.None) (control.ClientList, error) {
	offered, err := c.profiles.Offered()
	sessions := map[string]int{}
	for _, session := range c.gateway.Sessions() {
		sessions[session.Client]++
	}
	list := control.ClientList{Snippet: c.clients.Snippet()}
	for _, status := range c.clientsFor(ctx).List() {
		offer := status.State == clients.Available && !slices.Contains(offered, status.ID)
		list.Clients = append(list.Clients, control.ClientRow{
			Status: status, Offer: offer, Sessions: sessions[status.ID], TooManyTools: c.tooManyTools(status),
		})
		if err == nil && status.HasEntry() && !slices.Contains(offered, status.ID) {
			err = c.profiles.NoteOffered(status.ID) // so that removing our entry does not bring the offer back
		}
	}
	list.Profiles = c.profiles.All()
	return list, err
}

func (c clientCalls) dismiss(_ context.Context, id string) error {
	if err := clients.CheckID(id); err != nil {
		return err
	}
	defer c.hub.Changed(control.ClientsChanged)
	return c.profiles.NoteOffered(id)
}

func (c clientCalls) edit(ctx context.Context, edit control.ClientEdit) (clients.Change, error) {
	manager := c.clientsFor(ctx)
	switch {
	case edit.DryRun && edit.Remove:
		return manager.PlanRemove(edit.ID)
	case edit.DryRun:
		return manager.PlanAdd(edit.ID)
	}
	defer c.hub.Changed(control.ClientsChanged)
	if edit.Remove {
		return manager.Remove(edit.ID)
	}
	return manager.Add(edit.ID)
}

func (c clientCalls) restoreOriginals(ctx context.Context, wanted clients.Restoration) ([]clients.Change, error) {
	defer c.hub.Changed(control.ClientsChanged)
	return c.clientsFor(ctx).RestoreOriginals(wanted)
}
