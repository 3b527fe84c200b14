package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"mcptray/app/catalog/wildcard"
	"mcptray/app/transport/wire"
)

// Audience says who looks at the catalog.
type Audience struct {
	// Client names the profile.
	Client string
	// Server is the one server of a per-server endpoint, or "" for the merged one.
	Server    string
	Project   string
	Abilities Abilities
}

// Merged reports whether all servers are shown together.
func (a Audience) Merged() bool { return a.Server == "" }

// View is what one client may see and use.
type View struct {
	Audience
	// Listings is sorted by id.
	Listings []*Listing
	// Scope is the servers whose findings the client may learn of. Nil is all, with imported reports.
	Scope []string
	// Search is set if tools are found by a search instead of being listed.
	Search bool
	// ReadOnly is set if the client has only the tools that are marked read-only.
	ReadOnly bool
	// Digests tells whether tools, prompts or resources differ between two views.
	Digests [Templates]uint64

	snapshot *Snapshot
	// allowed holds the allowed tools of the servers that the profile limits.
	allowed    map[string]*wildcard.List
	sharedApps func() map[string]bool
}

// View returns what an audience sees. Own gives the lists of its own instance of a server, or nil.
func (s *Snapshot) View(a Audience, own func(server string) *Lists) *View {
	profile := s.profiles[a.Client]
	v := &View{Audience: a, snapshot: s, Search: profile.Search && a.Merged(), ReadOnly: profile.ReadOnly}
	v.allowed = make(map[string]*wildcard.List, len(profile.Tools))
	v.sharedApps = sync.OnceValue(v.findSharedApps)
	for server, names := range profile.Tools {
		v.allowed[server] = wildcard.Parse(names)
	}
	servers := wildcard.Parse(profile.Servers)
	limited, scope := profile.Servers != nil || !a.Merged(), []string{}
	for _, server := range s.servers {
		allowed := profile.Servers == nil || servers.Picks(server.ID)
		if !allowed || slices.Contains(server.NotFor, a.Client) || !server.offeredTo(a) || !a.Merged() && a.Server != server.ID {
			limited = true
			continue
		}
		if scope = append(scope, server.ID); !a.Merged() || !slices.Contains(server.OwnEntries, a.Client) {
			v.add(server.listing(own(server.ID), a.Abilities))
		}
	}
	if limited {
		v.Scope = scope
	}
	if v.Search {
		v.Digests[Tools] = 1
	}
	if v.ReadOnly && v.Merged() {
		v.Digests[Tools]++ // it has fewer of the gateway's own tools
	}
	return v
}

func (v *View) add(l *Listing) {
	v.Listings = append(v.Listings, l)
	v.Digests[Prompts] += l.tables[Prompts].digest
	v.Digests[Resources] += l.tables[Resources].digest + l.tables[Templates].digest
	if !v.picksTools(l) {
		v.Digests[Tools] += l.tables[Tools].digest
		return
	}
	for i := range l.tables[Tools].entries {
		if e := &l.tables[Tools].entries[i]; v.lists(l, e) {
			v.Digests[Tools] += e.digest
		}
	}
}

// Shows reports whether the view was made of this snapshot, for this audience.
func (v *View) Shows(s *Snapshot, a Audience) bool { return v.snapshot == s && v.Audience == a }

// Listing returns a server that the client may use, or nil.
func (v *View) Listing(id string) *Listing {
	i, found := slices.BinarySearchFunc(v.Listings, id, func(l *Listing, id string) int { return cmp.Compare(l.ID, id) })
	if !found {
		return nil
	}
	return v.Listings[i]
}

// Only returns the server of a per-server endpoint, if it is served to this client.
func (v *View) Only() *Listing { return v.Listing(v.Server) }

// IsOwnEntry reports whether the client reaches a server through the entry that it had before mcptray.
func (v *View) IsOwnEntry(l *Listing) bool {
	return !v.Merged() && slices.Contains(l.OwnEntries, v.Client)
}

// Allows reports whether the client may know of a tool. One that is not listed is judged by its name alone,
// and cannot be called until it is.
func (v *View) Allows(l *Listing, tool string) bool {
	if v.ReadOnly {
		if e := l.tables[Tools].byKey[tool]; e != nil && !e.ReadOnly() {
			return false
		}
	}
	allowed := v.allowed[l.ID]
	return (allowed == nil || allowed.Picks(tool)) && (!l.Withheld.Withholds(tool) || v.IsOwnEntry(l))
}

// KeepsTools reports whether any tool of a server is kept from the client, or waits for the user.
func (v *View) KeepsTools(l *Listing) bool {
	guarded := v.ReadOnly || len(l.Ask) > 0
	return guarded || l.withholds || v.allowed[l.ID] != nil || !l.Withheld.IsZero() && !v.IsOwnEntry(l)
}

// picksTools reports whether the client's list of a server's tools may differ from everyone's.
func (v *View) picksTools(l *Listing) bool {
	return v.ReadOnly || v.allowed[l.ID] != nil || !l.Withheld.IsZero() || l.hasApps && v.Merged()
}

// lists reports whether a tool is in the client's list. One that is only for apps would reach the
// model of a client that knows no apps.
func (v *View) lists(l *Listing, e *Entry) bool {
	return e.Withheld == 0 && v.Allows(l, e.Key) && (!e.ForAppsOnly() || !v.Merged() || v.Abilities.Has(Apps))
}

// List returns one of the lists, as runs of entries that are joined by commas and never change.
func (v *View) List(k Kind) (runs [][]byte) {
	s := style{merged: v.Merged(), modern: v.Abilities.Has(Modern)}
	switch {
	case k == Tools && v.Search:
		return nil
	case k >= Resources && v.Merged():
		return v.mergedResources(k)
	}
	for _, l := range v.Listings {
		switch tools := &l.tables[Tools]; {
		case k != Tools || !v.picksTools(l):
			runs = append(runs, l.writeAll(k, s).text)
		case !l.hasApps:
			runs = append(runs, l.writeAll(k, s).pick(func(i int) bool { return v.lists(l, &tools.entries[i]) })...)
		default:
			runs = append(runs, tools.write(func(e *Entry) wire.Object {
				if !v.lists(l, e) {
					return nil
				}
				return v.withOwnApp(l, e, e.definition(Tools, s))
			}).text)
		}
	}
	return runs
}

// Destination is the server that a request is for, and what it names there.
type Destination struct {
	// Listing is nil if the request leads to no server.
	Listing *Listing
	// Key is the server's own name or URI.
	Key string
	// Entry is nil for what the server has not listed.
	Entry *Entry
}

// Named finds a tool or prompt by the name that the client knows.
func (v *View) Named(k Kind, name string) Destination {
	if !v.Merged() {
		l := v.Only()
		if l == nil {
			return Destination{}
		}
		return Destination{l, name, l.tables[k].byKey[name]}
	}
	server, own, _ := strings.Cut(name, separator)
	prefixed := v.Listing(server)
	candidates := v.Listings // a shortened name need not begin with its server's id
	if prefixed != nil && prefixed.tables[k].byExposed[name] != nil {
		candidates = []*Listing{prefixed}
	}
	for _, l := range candidates {
		if e := l.tables[k].byExposed[name]; e != nil {
			return Destination{l, e.Key, e}
		}
	}
	return Destination{Listing: prefixed, Key: own}
}

// CountTools says how many of the servers' tools are listed to an audience.
func (s *Snapshot) CountTools(a Audience) (count int) {
	v := s.View(a, func(string) *Lists { return nil })
	for _, l := range v.Listings {
		for i := range l.tables[Tools].entries {
			if v.lists(l, &l.tables[Tools].entries[i]) {
				count++
			}
		}
	}
	return count
}
