// Package profiles owns what the user chose for each client: what it may use, and whether to offer connecting it.
// One lock orders the changes, each of which is saved and then handed to the catalog.
package profiles

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"mcptray/app/catalog"
	"mcptray/app/control"
	"mcptray/app/store"
	"mcptray/auth/advice"
)

const allTools, searchTools = "all", "search"

// Profiles holds those of one home.
type Profiles struct {
	db      *store.Store
	catalog *catalog.Catalog

	mu       sync.Mutex
	byClient map[string]store.Profile
}

// Open reads what is stored, and tells the catalog.
func Open(db *store.Store, c *catalog.Catalog) (*Profiles, error) {
	stored, err := store.Profiles.Load(db)
	p := &Profiles{db: db, catalog: c, byClient: stored}
	p.publishLocked()
	return p, err
}

func (p *Profiles) publishLocked() {
	enforced := map[string]catalog.Profile{}
	for client, profile := range p.byClient {
		enforced[client] = catalog.Profile{
			Servers: profile.Servers, Tools: profile.Tools, Search: profile.Mode == searchTools, ReadOnly: profile.ReadOnly,
		}
	}
	p.catalog.SetProfiles(enforced)
}

// Of returns a client's profile, which by default allows everything.
func (p *Profiles) Of(client string) control.Profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	return control.Profile(p.byClient[client])
}

// All returns the profiles that were set, sorted by client.
func (p *Profiles) All() (all []control.Profile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, client := range slices.Sorted(maps.Keys(p.byClient)) {
		all = append(all, control.Profile(p.byClient[client]))
	}
	return all
}

// Set replaces a client's profile.
func (p *Profiles) Set(profile control.Profile) error {
	if profile.Client == "" {
		return fmt.Errorf("a profile needs a client's id; %w", advice.Step{
			Terminal: "`mcptray clients list` shows them",
			Window:   "type one first",
		})
	} else if profile.Mode != "" && profile.Mode != allTools && profile.Mode != searchTools {
		return fmt.Errorf("there is no tool mode called %q; choose all or search", profile.Mode)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	isDefault := profile.Servers == nil && len(profile.Tools) == 0 && profile.Mode == "" && !profile.ReadOnly
	change := store.Profiles.Put(profile.Client, store.Profile(profile))
	if isDefault {
		change = store.Profiles.Delete(profile.Client)
	}
	if err := p.db.Apply(change); err != nil {
		return err
	}
	if p.byClient[profile.Client] = store.Profile(profile); isDefault {
		delete(p.byClient, profile.Client)
	}
	p.publishLocked()
	return nil
}

// Offered names the clients that are not to be offered for connecting again.
func (p *Profiles) Offered() ([]string, error) { return store.Offered.Load(p.db) }

// NoteOffered adds a client to those.
func (p *Profiles) NoteOffered(client string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	offered, err := p.Offered()
	if err != nil || slices.Contains(offered, client) {
		return err
	}
	return p.db.Apply(store.Offered.Put(append(offered, client)))
}
