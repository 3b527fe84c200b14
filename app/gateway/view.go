package gateway

import (
	"slices"
	"strings"
	"sync"

	"mcptray/app/transport/wire"
)

const maxViews = 256

// An audience is all the sessions that are shown the same.
type audience struct {
	client string
	// server is the one server of a per-server endpoint, or "" for the merged one.
	server string
}

// A view is what one audience may see and use. It never changes.
type view struct {
	audience
	listings []*listing
	scope    Scope
	// allowed holds the allowed tools of the servers that the profile limits.
	allowed  map[string]map[string]bool
	builtins []Builtin
	search   bool
	digests  [templates]uint64 // templates count with resources, as their notice does

	mu   sync.Mutex
	runs map[listStyle][][]byte
}

type listStyle struct {
	kind
	style
}

func (g *Gateway) viewFor(s *session) *view {
	v := g.views[s.audience]
	if v == nil {
		if len(g.views) >= maxViews {
			clear(g.views)
		}
		v = newView(s.audience, s.profile, g.listings, g.Builtins)
		g.views[s.audience] = v
	}
	return v
}

func newView(a audience, profile Profile, all []*listing, builtins []Builtin) *view {
	v := &view{audience: a, scope: profile.Servers, allowed: map[string]map[string]bool{}, runs: map[listStyle][][]byte{}}
	switch {
	case v.merged():
		v.builtins = builtins
	case v.sees(a.server):
		v.scope = Scope{a.server}
	default:
		v.scope = Scope{}
	}
	for server, names := range profile.Tools {
		v.allowed[server] = map[string]bool{}
		for _, name := range names {
			v.allowed[server][name] = true
		}
	}
	count := len(v.builtins)
	for _, l := range all {
		if v.sees(l.id) {
			v.listings = append(v.listings, l)
			count += v.tally(l, profile.ToolCap > 0)
		}
	}
	pastCap := profile.Mode == "" && profile.ToolCap > 0 && count > profile.ToolCap
	if v.search = v.merged() && (profile.Mode == SearchTools || pastCap); v.search {
		v.digests[tools] = 1
	}
	return v
}

// tally adds a server to the digests. If asked to, it counts the tools that it shows.
func (v *view) tally(l *listing, counting bool) (count int) {
	v.digests[prompts] += l.lists[prompts].digest
	v.digests[resources] += l.lists[resources].digest + l.lists[templates].digest
	if !counting && v.allowed[l.id] == nil {
		v.digests[tools] += l.lists[tools].digest
		return 0
	}
	for i := range l.lists[tools].entries {
		if e := &l.lists[tools].entries[i]; v.showsTool(l, e) {
			v.digests[tools] += e.digest
			count++
		}
	}
	return count
}

func (v *view) merged() bool { return v.server == "" }

func (v *view) sees(server string) bool { return v.scope == nil || slices.Contains(v.scope, server) }

// only returns the server of a per-server endpoint, if it is served to this client.
func (v *view) only() *listing { return findListing(v.listings, v.server) }

func (v *view) allows(l *listing, tool string) bool {
	allowed := v.allowed[l.id]
	return allowed == nil || allowed[tool]
}

func (v *view) showsTool(l *listing, e *entry) bool { return e.withheld == "" && v.allows(l, e.Key) }

// list returns one of the lists, as runs of entries.
func (v *view) list(k kind, modern bool) [][]byte {
	key := listStyle{k, style{merged: v.merged(), modern: modern}}
	v.mu.Lock()
	defer v.mu.Unlock()
	runs, made := v.runs[key]
	switch {
	case made:
		return slices.Clip(runs)
	case k == tools:
		runs = v.toolRuns(key.style)
	case k == prompts || !v.merged():
		for _, l := range v.listings {
			runs = append(runs, l.run(k, key.style))
		}
	default:
		runs = v.resourceRuns(k)
	}
	v.runs[key] = runs
	return slices.Clip(runs)
}

func (v *view) toolRuns(s style) (runs [][]byte) {
	for _, l := range v.listings {
		switch {
		case v.search:
		case v.allowed[l.id] == nil:
			runs = append(runs, l.run(tools, s))
		default:
			runs = append(runs, l.lists[tools].join(tools, s.modern, func(e *entry) string {
				if !v.allows(l, e.Key) {
					return ""
				}
				return e.nameIn(s)
			}))
		}
	}
	if v.search {
		runs = append(runs, wire.Flatten([]byte(searchTools)))
	}
	for _, builtin := range v.builtins {
		runs = append(runs, wire.Flatten(slices.Clone(builtin.Definition)))
	}
	return runs
}

// A destination is the server that a request is for, and what it names there.
type destination struct {
	listing *listing
	key     string // the server's own name or URI
	entry   *entry // nil for what the server has not listed
}

// named finds a tool or prompt. The listing is nil if the name leads to no server.
func (v *view) named(k kind, name []byte) destination {
	if !v.merged() {
		l := v.only()
		if l == nil {
			return destination{}
		}
		if e := l.lists[k].byKey[string(name)]; e != nil {
			return destination{l, e.Key, e}
		}
		return destination{listing: l, key: string(name)}
	}
	server, own, _ := strings.Cut(string(name), separator)
	prefixed := findListing(v.listings, server)
	candidates := v.listings
	if prefixed != nil && prefixed.lists[k].byExposed[string(name)] != nil {
		candidates = []*listing{prefixed}
	}
	for _, l := range candidates {
		if e := l.lists[k].byExposed[string(name)]; e != nil {
			return destination{l, e.Key, e}
		}
	}
	return destination{listing: prefixed, key: own}
}
