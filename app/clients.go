package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/control/events"
	"mcptray/app/gateway"
	"mcptray/app/store"
)

// clientele is the MCP clients of this machine: their configs, and what each may use.
type clientele struct {
	manager *clients.Manager
	store   *store.Store
	hub     *events.Hub
	gateway *gateway.Gateway

	changing sync.Mutex
	// profiles is replaced whole, since calls read it without a lock.
	profiles atomic.Pointer[map[string]control.Profile]
}

// Profile returns what a client may use.
func (c *clientele) Profile(client string) gateway.Profile {
	profile := (*c.profiles.Load())[client]
	return gateway.Profile{Servers: profile.Servers, Tools: profile.Tools, Mode: gateway.ToolMode(profile.Mode), ToolCap: c.manager.ToolCap(client)}
}

func (c *clientele) setProfile(_ context.Context, profile control.Profile) error {
	if profile.Client == "" {
		return errors.New("a profile needs a client's id; `mcptray clients list` shows them")
	}
	if !slices.Contains([]gateway.ToolMode{"", gateway.AllTools, gateway.SearchTools}, gateway.ToolMode(profile.Mode)) {
		return fmt.Errorf("there is no tool mode called %q; choose all or search", profile.Mode)
	}
	c.changing.Lock()
	defer c.changing.Unlock()
	profiles, change := maps.Clone(*c.profiles.Load()), store.Profiles.Put(profile.Client, profile)
	profiles[profile.Client] = profile
	if profile.Servers == nil && len(profile.Tools) == 0 && profile.Mode == "" {
		delete(profiles, profile.Client)
		change = store.Profiles.Delete(profile.Client)
	}
	if err := c.store.Apply(change); err != nil {
		return err
	}
	c.profiles.Store(&profiles)
	c.gateway.ProfilesChanged()
	c.hub.Changed(control.ClientsChanged)
	return nil
}

func (c *clientele) list(context.Context, control.None) (control.ClientList, error) {
	offered, err := store.Offered.Load(c.store)
	sessions := map[string]int{}
	for _, session := range c.gateway.Sessions() {
		sessions[session.Client]++
	}
	list := control.ClientList{Snippet: c.manager.Snippet()}
	for _, status := range c.manager.List() {
		offer := status.State == clients.Available && !slices.Contains(offered, status.ID)
		list.Clients = append(list.Clients, control.ClientRow{Status: status, Offer: offer, Sessions: sessions[status.ID]})
		if err == nil && status.State == clients.Connected && !slices.Contains(offered, status.ID) {
			err = c.noteOffered(status.ID) // so that removing our entry does not bring the offer back
		}
	}
	profiles := *c.profiles.Load()
	for _, id := range slices.Sorted(maps.Keys(profiles)) {
		list.Profiles = append(list.Profiles, profiles[id])
	}
	return list, err
}

func (c *clientele) noteOffered(id string) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	offered, err := store.Offered.Load(c.store)
	if err != nil {
		return err
	}
	return c.store.Apply(store.Offered.Put(with(offered, id)))
}

func (c *clientele) dismiss(_ context.Context, id string) error {
	if err := clients.CheckID(id); err != nil {
		return err
	}
	defer c.hub.Changed(control.ClientsChanged)
	return c.noteOffered(id)
}

func (c *clientele) edit(_ context.Context, edit control.ClientEdit) (clients.Change, error) {
	switch {
	case edit.DryRun && edit.Remove:
		return c.manager.PlanRemove(edit.ID)
	case edit.DryRun:
		return c.manager.PlanAdd(edit.ID)
	}
	defer c.hub.Changed(control.ClientsChanged)
	if edit.Remove {
		return c.manager.Remove(edit.ID)
	}
	return c.manager.Add(edit.ID)
}

func (c *clientele) restoreOriginals(_ context.Context, ids []string) ([]clients.Change, error) {
	defer c.hub.Changed(control.ClientsChanged)
	return c.manager.RestoreOriginals(ids...)
}
