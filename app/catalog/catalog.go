// Package catalog knows what each server offers, and what each client may see of it.
//
// The application says which servers are served (Serve, Withdraw), and the pool what they list (Surveyed, Listed).
// The gateway takes a Snapshot and makes a View of it for each client. Snapshots, views and lists never change, so
// calls read them without waiting. Catalog.mu orders the writers, and no callback runs while it is held.
package catalog

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"mcptray/app/approval/pins"
	"mcptray/app/store"
)

// Catalog owns the lists and pins of all servers, served or not.
type Catalog struct {
	db       *store.Store
	changed  func()
	snapshot atomic.Pointer[Snapshot]

	mu    sync.Mutex
	known map[string]knowledge
}

// Open reads what is stored. Changed is called after each new snapshot.
func Open(db *store.Store, changed func()) (*Catalog, error) {
	known, err := load(db)
	c := &Catalog{db: db, changed: changed, known: known}
	c.snapshot.Store(&Snapshot{searcher: new(searcher)})
	return c, err
}

// Snapshot returns the catalog as it is now.
func (c *Catalog) Snapshot() *Snapshot { return c.snapshot.Load() }

// edit lets change alter a copy of the snapshot, and publishes that if change reports true.
func (c *Catalog) edit(change func(next *Snapshot) bool) {
	if c.editLocked(change) {
		c.changed()
	}
}

func (c *Catalog) editLocked(change func(next *Snapshot) bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := *c.Snapshot()
	next.servers = slices.Clone(next.servers)
	changed := change(&next)
	if changed {
		c.snapshot.Store(&next)
	}
	return changed
}

// Serve shows servers to clients, or changes their policy.
func (c *Catalog) Serve(policies ...Policy) {
	c.edit(func(next *Snapshot) bool {
		for _, policy := range policies {
			k := c.known[policy.ID]
			if policy.FollowChanges && k.held() != nil {
				k = k.accepting(k.held())
				logUnsaved(policy.ID, c.save(policy.ID, k))
			}
			c.known[policy.ID] = k
			next.put(newServer(policy, k))
		}
		return len(policies) > 0
	})
}

// Withdraw hides a server from clients. What is known of it stays.
func (c *Catalog) Withdraw(id string) {
	c.edit(func(next *Snapshot) bool { return next.remove(id) })
}

// SetProfiles says what each client may use. The map must not change afterwards.
func (c *Catalog) SetProfiles(profiles map[string]Profile) {
	c.edit(func(next *Snapshot) bool {
		next.profiles = profiles
		return true
	})
}

// learn replaces what is known of a server. It returns the error of saving, which does not undo
// the change: a tool must be held whether or not that can be written down.
func (c *Catalog) learn(next *Snapshot, id string, k knowledge, save bool) (err error) {
	server := next.Server(id)
	if server != nil && server.FollowChanges && k.held() != nil {
		k, save = k.accepting(k.held()), true
	}
	if c.known[id] = k; server != nil {
		next.put(newServer(server.Policy, k))
	}
	if save {
		err = c.save(id, k)
	}
	return err
}

func (c *Catalog) save(id string, k knowledge) error {
	return c.db.Apply(store.Listings.Put(id, k.record()), store.Listings1.Delete(id))
}

func logUnsaved(id string, err error) {
	if err != nil {
		slog.Warn("a server's lists were not saved", "server", id, "error", err)
	}
}

// Source is the instance, or the survey, that lists come from.
type Source struct {
	Server   string
	Instance uint64
	// Stopped reports whether it has been told to stop, after which it has no say.
	Stopped func() bool
	// RevealsSecret tells the entries that must not be stored.
	RevealsSecret func([]byte) bool
}

// Surveyed replaces all that a server is known to list.
func (c *Catalog) Surveyed(from Source, variants Variants) {
	variants.Seen = maps.Clone(variants.Seen)
	for key, lists := range variants.Seen {
		variants.Seen[key] = lists.forAnyProject()
	}
	c.edit(func(next *Snapshot) bool {
		if from.Stopped() {
			return false
		}
		k := c.known[from.Server].withoutStopped().withVariants(variants)
		k.revealsSecret = from.RevealsSecret
		logUnsaved(from.Server, c.learn(next, from.Server, k, true))
		return true
	})
}

// Report is what one instance lists.
type Report struct {
	Lists     *Lists
	Abilities Abilities
	// Typical is set if the next instance would list the same, since no call of one client can have changed this one.
	Typical bool
	// Personal is set if it runs with one client's project or variables. Its resources are then that client's alone.
	Personal bool
}

// Listed compares an instance's lists with the pins. It returns the lists that its clients are to be shown.
func (c *Catalog) Listed(from Source, report Report) (shown *Lists) {
	shown = report.Lists
	c.edit(func(next *Snapshot) bool {
		if from.Stopped() {
			return false
		}
		before := c.known[from.Server]
		k, expected, news := before, before.variants.pick(report.Abilities), false
		if expected != nil {
			shown = shown.withCapabilitiesOf(expected)
		}
		if report.Typical {
			general := shown.forAnyProject()
			if report.Personal {
				general.Items[Resources], general.Items[Templates] = nil, nil
				if expected != nil {
					copy(general.Items[Resources:], expected.Items[Resources:])
				}
			}
			k = k.withoutStopped()
			if news = expected == nil || !general.equal(expected); news {
				k, expected = k.withVariants(k.variants.with(report.Abilities, general)), general
				k.personal = report.Personal
			}
		}
		own := ownLists{Lists: shown}
		if expected != nil && shown.equal(expected) {
			shown, own = expected, ownLists{} // one copy serves all instances
		}
		k = k.withOwn(from.Instance, own)
		if !news && maps.Equal(k.own, before.own) {
			return false
		}
		k.revealsSecret = from.RevealsSecret
		logUnsaved(from.Server, c.learn(next, from.Server, k, news))
		return true
	})
	return shown
}

// Stopped notes that an instance has ended.
func (c *Catalog) Stopped(from Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := c.known[from.Server]
	if own, differs := k.own[from.Instance]; differs {
		c.known[from.Server] = k.withOwn(from.Instance, ownLists{own.Lists, true})
	}
}

// Accept pins the changes that the user was shown, and no others.
func (c *Catalog) Accept(id string, changes []pins.Change) (err error) {
	c.edit(func(next *Snapshot) bool {
		if len(changes) == 0 {
			return false
		}
		k := c.known[id].accepting(changes)
		if err = c.save(id, k); err == nil {
			err = c.learn(next, id, k, false)
		}
		return err == nil
	})
	return err
}

// Outdate drops the lists of a server whose launch has changed. Its pins stay, so no change passes unseen.
func (c *Catalog) Outdate(id string) {
	c.edit(func(next *Snapshot) bool {
		k := c.known[id].withVariants(Variants{})
		k.own = nil
		logUnsaved(id, c.learn(next, id, k, true))
		return true
	})
}

// Forget drops a server's lists and pins.
func (c *Catalog) Forget(id string) (err error) {
	c.edit(func(next *Snapshot) bool {
		if _, known := c.known[id]; !known {
			return false
		}
		err = c.db.Apply(store.Listings.Delete(id), store.Listings1.Delete(id))
		_ = c.learn(next, id, knowledge{}, false) // it saves nothing
		return true
	})
	return err
}

// Summary is a server's lists as the user is shown them.
type Summary struct {
	// Lists is for the ablest client. It is nil before the first connection.
	Lists *Lists
	Held  []pins.Change
	// Incomplete is set until entries that could not be stored have been listed again.
	Incomplete bool
}

// Summary describes a server, served or not.
func (c *Catalog) Summary(id string) Summary {
	server := c.Snapshot().Server(id)
	if server == nil {
		c.mu.Lock()
		server = newServer(Policy{ID: id}, c.known[id])
		c.mu.Unlock()
	}
	return Summary{Lists: server.variants.Seen[server.variants.widest()], Held: server.held(), Incomplete: server.incomplete}
}
