package app

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"maps"
	"reflect"
	"slices"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/app/gateway"
	"mcptray/app/store"
	"mcptray/discovery"
	"mcptray/pattern"
)

const crashLoop = 3

// backend is what the gateway is told of a served server. All of it comes from the approval, none from the file.
func (r *roster) backend(s *server) gateway.Backend {
	approval := s.record.Approval
	backend := gateway.Backend{
		ID: s.id, Name: cmp.Or(approval.Profile.Name, s.id), Description: approval.Profile.Description,
		Generation: s.generation, Resolve: r.accessOf(s).target, Withheld: s.withheld(), Unavailable: r.unavailable(s),
	}
	backend.Sharing, _ = s.sharing()
	if s.listing != nil {
		backend.Catalogue = &s.listing.Catalogue
	}
	return backend
}

// unavailable says why there is no point in starting a served server.
func (r *roster) unavailable(s *server) string {
	if r.settings.get().Paused {
		return "mcptray is paused; the user can resume it from the tray or with `mcptray resume`"
	}
	if len(unsupplied(s.record.Approval)) > 0 {
		want, _ := s.wanted()
		return s.id + " is not set up: " + want.reason
	}
	return ""
}

func (s *server) withheld() map[string]string {
	withheld := map[string]string{}
	if s.listing != nil {
		for _, name := range s.listing.Held {
			withheld[name] = "it is new or its definition changed, so it is held until the user runs `mcptray approve " + s.id + "`"
		}
	}
	for _, name := range s.record.ToolsOff {
		withheld[name] = "the user switched it off"
	}
	return withheld
}

// sharings goes from the most shared to the least.
func sharings() []gateway.Sharing {
	return []gateway.Sharing{gateway.Shared, gateway.PerProject, gateway.PerClient}
}

func (s *server) sharing() (sharing gateway.Sharing, reason string) {
	sharing = cmp.Or(s.record.Sharing, gateway.Shared)
	if sharing == gateway.Shared && usesWorkspace(s.record.Approval.Launch) {
		return gateway.PerProject, "its launch uses ${workspaceFolder}"
	}
	return sharing, s.record.SharingReason
}

func usesWorkspace(launch discovery.Launch) bool {
	return slices.ContainsFunc(launch.References(), func(use discovery.Use) bool { return use.Kind == discovery.WorkspaceReference })
}

// current returns a served server, unless the news is from an instance that was told to stop.
func (r *roster) current(id string, generation uint64) *server {
	if s := r.servers[id]; s != nil && s.served && s.generation == generation {
		return s
	}
	return nil
}

// Listed pins the tools at the first connection, and compares them with the pins after that.
func (r *roster) Listed(id string, generation uint64, live gateway.Catalogue) {
	_ = r.update(func() error {
		s := r.current(id, generation)
		if s == nil || s.listing != nil && reflect.DeepEqual(s.listing.Catalogue, live) {
			return nil
		}
		var listing *store.Listing
		if s.listing == nil || s.record.FollowTools {
			listing = pins.Accept(live)
		} else {
			listing = pins.Compare(s.listing, live)
		}
		// Tools are held whether or not that can be saved.
		s.listing, r.touched[s] = listing, true
		if err := r.store.Apply(s.putListing(listing)); err != nil {
			slog.Warn("a catalogue was not saved", "server", id, "error", err)
		}
		return nil
	})
}

// putListing saves a listing less whatever repeats one of the server's secrets, as
// a resource's URI may. Such a server is asked for its lists again at each start.
func (s *server) putListing(listing *store.Listing) store.Change {
	stored := *listing
	if s.access != nil {
		veil := s.access.currentVeil()
		leaks := func(text []byte) bool {
			found := veil.reveals(text)
			stored.Partial = stored.Partial || found
			return found
		}
		for _, items := range []*[]gateway.Item{&stored.Tools, &stored.Prompts, &stored.Resources, &stored.Templates} {
			*items = slices.DeleteFunc(slices.Clone(*items), func(item gateway.Item) bool { return leaks(item.JSON) })
		}
		stored.Former = maps.Clone(stored.Former)
		maps.DeleteFunc(stored.Former, func(_ string, definition json.RawMessage) bool { return leaks(definition) })
		stored.Dropped = slices.DeleteFunc(slices.Clone(stored.Dropped), func(note string) bool { return leaks([]byte(note)) })
		if leaks([]byte(stored.Instructions)) {
			stored.Instructions = ""
		}
		if leaks(stored.ServerInfo) {
			stored.ServerInfo = nil
		}
	}
	return store.Listings.Put(s.id, stored)
}

// StatusChanged takes only the inner lock, since the gateway may call it from within an update.
func (r *roster) StatusChanged(id string, generation uint64, status gateway.Status) {
	r.mu.Lock()
	s := r.current(id, generation)
	if s == nil {
		r.mu.Unlock()
		return
	}
	before := s.status
	if s.status = status; before.Failures > 0 && status.Failures == 0 {
		s.tries = 0
	}
	_, waiting := s.wanted()
	r.tend(s)
	r.mu.Unlock()
	if status.Err != nil && status.Failures > before.Failures && !waiting {
		slog.Warn("a server failed", "server", id, "failures", status.Failures)
		if status.Failures >= crashLoop {
			r.findings.observe(id, pattern.CrashLoop, status.Err.Error())
		}
	}
	r.announce()
}

// Isolate only ever shares a server less.
func (r *roster) Isolate(id string, sharing gateway.Sharing, reason string) {
	err := r.edit(id, func(s *server, record *store.Server) error {
		if now, _ := s.sharing(); slices.Index(sharings(), sharing) > slices.Index(sharings(), now) {
			record.Sharing, record.SharingReason = sharing, reason
		}
		return nil
	})
	if err != nil {
		slog.Warn("a server's sharing was not changed", "server", id, "error", err)
	}
}

// Logged keeps a line for `logs`.
func (r *roster) Logged(id, line string) {
	r.mu.Lock()
	s := r.servers[id]
	r.mu.Unlock()
	if s != nil {
		s.log.Add(line)
		r.hub.Changed(control.LogsChanged)
	}
}
