package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"mcptray/app/clients/configfile"
	"mcptray/auth"
)

// Restoration chooses entries by the ids of their clients and servers. An empty list stands for all.
type Restoration struct {
	Clients []string `json:"clients,omitempty"`
	Servers []string `json:"servers,omitempty"`
}

// RestoreOriginals turns bridges back into the entries that they replaced, each with its present keys. It needs only
// the clients' files and the keyring. An entry that cannot be put back is kept for another try, and holds up no other.
func (m *Manager) RestoreOriginals(wanted Restoration) (changes []Change, err error) {
	for _, id := range wanted.Clients {
		if _, err := find(id); err != nil {
			return nil, err
		}
	}
	err = m.files.locked(func(ctx context.Context, book *ledger) error {
		var sites []site
		for i := range catalog {
			if c := &catalog[i]; isAsked(wanted.Clients, c.id) {
				sites = append(sites, m.locator.everSites(c, book)...)
			}
		}
		changes, err = perFile(sites, func(s site) string { return s.id + " " + s.path }, func(same []site) (Change, error) {
			return m.restore(ctx, book, same[0], wanted.Servers)
		})
		return err
	})
	return changes, err
}

// everSites adds to a client's sites those that the ledger has, which a variable that is no longer set may have named.
func (lc *locator) everSites(c *client, book *ledger) []site {
	sites := lc.sites(c)
	for _, path := range book.paths(c.id) {
		if !slices.ContainsFunc(sites, func(s site) bool { return s.path == path }) {
			sites = append(sites, site{client: c, path: path})
		}
	}
	return sites
}

func (m *Manager) restore(ctx context.Context, book *ledger, s site, servers []string) (Change, error) {
	recorded := slices.DeleteFunc(slices.Clone(book.Replaced), func(r replaced) bool {
		return r.Client != s.id || r.Path != s.path || !isAsked(servers, r.Server)
	})
	removed := book.removedFrom(s)
	if len(servers) > 0 {
		removed = nil
	}
	if len(recorded)+len(removed) == 0 {
		// Only the file itself can tell whether it has bridges that the ledger has lost.
		if d, _ := open(s); d == nil || len(m.bridges.inPlaceIn(d)) == 0 {
			return Change{}, nil
		}
	}
	d, err := openSettled(s)
	if err != nil {
		return Change{}, err
	}
	finished, failures := m.originals.undoBridges(ctx, d, recorded, servers)
	failures = append(failures, m.originals.restoreRemoved(ctx, d, removed)...)
	change := d.change("")
	if d.changed() {
		if change.Backup, err = m.files.save(d); err != nil {
			return Change{}, err
		}
	}
	book.Replaced = slices.DeleteFunc(book.Replaced, func(r replaced) bool { return slices.ContainsFunc(finished, r.is) })
	if err = m.files.writeLedger(book); err == nil {
		m.originals.forgetKept(ctx, finished)
		err = m.originals.forgetRemoved(ctx, book, d.putBack)
	}
	return change, errors.Join(append(failures, err)...)
}

// undoBridges gives the records that have served their purpose. They include those whose bridge the user has deleted.
func (og *originalsKeeper) undoBridges(
	ctx context.Context, d *draft, recorded []replaced, servers []string,
) (finished []replaced, failures []error) {
	var found []keptEntry
	var stuck []replaced
	recordOf := func(origin Origin, server string) replaced {
		return replaced{Client: d.id, Path: d.path, Project: origin.Project, Server: server}
	}
	fail := func(origin Origin, server string, err error) {
		stuck = append(stuck, recordOf(origin, server))
		failures = append(failures, fmt.Errorf("cannot put %q back into %s: %w", origin.Key, d.path, err))
	}
	for _, bridge := range og.bridges.inPlaceIn(d) {
		if !isAsked(servers, bridge.Server) {
			continue
		}
		record := recordOf(bridge.Origin, bridge.Server)
		known := slices.IndexFunc(recorded, record.is)
		if known >= 0 {
			record = recorded[known]
		}
		switch kept, err := og.loadKept(ctx, record); {
		case err == nil:
			kept.origin = bridge.Origin
			found, finished = append(found, kept), append(finished, record)
		case known < 0 && (errors.Is(err, auth.ErrNotFound) || errors.Is(err, auth.ErrNoKeyring)):
			// It was written by hand, and replaces nothing.
		case errors.Is(err, auth.ErrNotFound):
			fail(bridge.Origin, bridge.Server, errors.New("its copy is gone from the keyring; write it anew or delete it"))
		default:
			fail(bridge.Origin, bridge.Server, err)
		}
	}
	slices.SortFunc(found, func(a, b keptEntry) int { return cmp.Compare(b.Order, a.Order) })
	for _, kept := range found {
		if err := og.undoBridge(ctx, d, kept); err != nil {
			fail(kept.origin, kept.Server, err)
		}
	}
	if d.read != nil {
		finished = append(finished, recorded...)
	}
	return slices.DeleteFunc(finished, func(r replaced) bool { return slices.ContainsFunc(stuck, r.is) }), failures
}

// undoBridge keeps what was added to the entry since, and changes the draft only if it succeeds.
func (og *originalsKeeper) undoBridge(ctx context.Context, d *draft, kept keptEntry) error {
	launch, keys, err := og.presentKeys(ctx, kept)
	if err != nil {
		return err
	}
	_, err = d.changeEntry(kept.origin, func(part *configfile.File, entry configfile.Path) (*configfile.File, error) {
		environment := entry.Then(configfile.Step{Key: d.entryShape().environment()})
		variables, _ := part.Get(environment)
		for _, edit := range slices.Backward(kept.Edits) {
			edit.Path = slices.Concat(entry, edit.Path)
			if part, err = part.Revert(edit); err != nil {
				return nil, err
			}
		}
		restored, _ := part.Get(entry)
		for name, value := range named(variables) {
			if slices.Contains(kept.PassedOn, name) || fields(object(restored)).address() != "" {
				continue
			}
			if part, _, err = part.Set(environment.Then(configfile.Step{Key: name}), value); err != nil {
				return nil, err
			}
		}
		return og.withKeys(d, part, entry, launch, keys)
	})
	return err
}

// inPlaceIn lists the file's bridges to single servers of this home.
func (bs *bridges) inPlaceIn(d *draft) (bridges []InPlace) {
	for _, e := range d.entries() {
		b, ours := bs.bridgeIn(e)
		home := cmp.Or(b.home, bs.home.DefaultState())
		// A home that is gone may be this one, moved.
		if ours && e.Key != entryKey && b.server != "" && b.client == d.id && (sameFile(home, bs.home.State) || !exists(home)) {
			bridges = append(bridges, InPlace{e.Origin, b.server})
		}
	}
	return bridges
}
