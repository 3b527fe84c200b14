package app

import (
	"context"
	"slices"

	"mcptray/app/clients"
	"mcptray/app/control"
)

// clientCalls answers the calls about the MCP clients of this machine.
type clientCalls struct{ *parts }

func (c clientCalls) list(context.Context, control.None) (control.ClientList, error) {
	offered, err := c.profiles.Offered()
	sessions := map[string]int{}
	for _, session := range c.gateway.Sessions() {
		sessions[session.Client]++
	}
	list := control.ClientList{Snippet: c.clients.Snippet()}
	for _, status := range c.clients.List() {
		offer := status.State == clients.Available && !slices.Contains(offered, status.ID)
		list.Clients = append(list.Clients, control.ClientRow{Status: status, Offer: offer, Sessions: sessions[status.ID]})
		if err == nil && status.State == clients.Connected && !slices.Contains(offered, status.ID) {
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

func (c clientCalls) edit(_ context.Context, edit control.ClientEdit) (clients.Change, error) {
	switch {
	case edit.DryRun && edit.Remove:
		return c.clients.PlanRemove(edit.ID)
	case edit.DryRun:
		return c.clients.PlanAdd(edit.ID)
	}
	defer c.hub.Changed(control.ClientsChanged)
	if edit.Remove {
		return c.clients.Remove(edit.ID)
	}
	return c.clients.Add(edit.ID)
}

func (c clientCalls) restoreOriginals(_ context.Context, ids []string) ([]clients.Change, error) {
	defer c.hub.Changed(control.ClientsChanged)
	return c.clients.RestoreOriginals(ids...)
}
