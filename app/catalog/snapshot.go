package catalog

import (
	"cmp"
	"slices"
	"sync"

	"mcptray/app/approval/pins"
	"mcptray/app/clients/toolrule"
)

// Policy is what the user decided about who sees a server.
type Policy struct {
	ID, Name, Description string
	ToolsOff              []string
	// Ask picks the tools whose calls wait for the user, as in control.ServerOptions.
	Ask []string
	// FollowChanges accepts new and changed definitions without asking.
	FollowChanges bool
	// Shared is set if one instance serves several clients, which are then all listed the same.
	Shared bool
	// Projects, unless it is empty, holds the only folders in which the server is offered.
	Projects []string
	// NotFor names the clients that are not offered the server.
	NotFor []string
	// OwnEntries names the clients that reach the server through an entry of their own.
	OwnEntries []string
	// Withheld says which tools are kept from every other client, and NotIn in which projects they do not get the server.
	Withheld toolrule.Rule
	NotIn    []string
}

// Profile is what one client may use.
type Profile struct {
	// Servers picks the allowed servers, as package wildcard does. Nil allows all.
	Servers []string
	// Tools picks the allowed tools of a server. A server with no entry allows all.
	Tools map[string][]string
	// Search lists a few tools that find the rest, in place of them all.
	Search bool
	// ReadOnly allows only the tools that have readOnlyHint.
	ReadOnly bool
}

// Snapshot is the served servers and the clients' profiles at one time.
type Snapshot struct {
	servers  []*Server // sorted by id
	profiles map[string]Profile
	searcher *searcher
}

func (s *Snapshot) position(id string) (int, bool) {
	return slices.BinarySearchFunc(s.servers, id, func(server *Server, id string) int { return cmp.Compare(server.ID, id) })
}

// Server returns a served server, or nil.
func (s *Snapshot) Server(id string) *Server {
	if i, found := s.position(id); found {
		return s.servers[i]
	}
	return nil
}

// IDs names the served servers.
func (s *Snapshot) IDs() []string {
	ids := make([]string, len(s.servers))
	for i, server := range s.servers {
		ids[i] = server.ID
	}
	return ids
}

// DependsOnProject reports whether a client's project decides which servers it sees.
func (s *Snapshot) DependsOnProject() bool {
	return slices.ContainsFunc(s.servers, func(server *Server) bool { return len(server.Projects)+len(server.NotIn) > 0 })
}

func (s *Snapshot) put(server *Server) {
	if i, found := s.position(server.ID); found {
		s.servers[i] = server
	} else {
		s.servers = slices.Insert(s.servers, i, server)
	}
}

func (s *Snapshot) remove(id string) bool {
	i, found := s.position(id)
	if found {
		s.servers = slices.Delete(s.servers, i, i+1)
	}
	return found
}

// Server is one served server in a snapshot.
type Server struct {
	Policy
	knowledge
	held func() []pins.Change

	// mu guards the two caches.
	mu       sync.Mutex
	picked   map[Abilities]*Lists
	listings map[*Lists]*Listing
}

func newServer(policy Policy, k knowledge) *Server {
	return &Server{
		Policy: policy, knowledge: k, held: sync.OnceValue(k.held),
		picked: map[Abilities]*Lists{}, listings: map[*Lists]*Listing{},
	}
}

// listing prepares the lists of a client's own instance or, given nil, those that it is expected to get.
func (s *Server) listing(own *Lists, can Abilities) *Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Shared {
		can = SharedAbilities
	}
	if own == nil {
		if s.picked[can] == nil {
			s.picked[can] = s.variants.pick(can)
		}
		own = s.picked[can]
	}
	if s.listings[own] == nil {
		if len(s.listings) >= maxCachedListings {
			clear(s.listings)
		}
		s.listings[own] = newListing(s, own)
	}
	return s.listings[own]
}

// maxCachedListings keeps instances that come and go from filling a cache that a view never needs for long.
const maxCachedListings = 64
