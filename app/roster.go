package app

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcptray/app/control"
	"mcptray/app/control/events"
	"mcptray/app/gateway"
	"mcptray/app/store"
	"mcptray/app/system/proc"
	"mcptray/auth"
	"mcptray/discovery"
)

// roster is the approval state machine. It alone decides what the gateway may serve.
//
// Every change goes through update: it is saved first, then made in memory, then passed to the
// gateway. The keyring, the network and the gateway are never called with the lock held.
type roster struct {
	// ctx ends when the application does, and work counts what is running in the background.
	ctx  context.Context
	work *sync.WaitGroup

	store    *store.Store
	vault    *auth.Vault
	spawner  *proc.Spawner
	gateway  *gateway.Gateway
	hub      *events.Hub
	settings *settings
	findings *findings
	notices  *notices
	places   places
	rescan   func()
	// markKey lasts as long as the home. reviewKey lasts for one run.
	markKey, reviewKey string

	// publishing keeps the gateway's picture in the order of the changes.
	publishing sync.Mutex
	mu         sync.Mutex
	servers    map[string]*server
	files      []discovery.File
	answers    map[string]store.Answer
	touched    map[*server]bool
	// importing names the files that are written and approved in one go, of which the user needs no notice.
	importing map[string]bool
	// generations is shared, so that an id that is revoked and approved again never repeats one.
	generations uint64
}

// places are the folders that the roster knows.
type places struct {
	user, descriptors string
	// noWorkspace is an empty folder, for a client that did not say where it works.
	noWorkspace string
}

func (r *roster) load() error {
	records, err := store.Servers.Load(r.store)
	if err != nil {
		return err
	}
	listings, err := store.Listings.Load(r.store)
	if err != nil {
		return err
	}
	r.servers, r.touched, r.importing, r.reviewKey = map[string]*server{}, map[*server]bool{}, map[string]bool{}, rand.Text()
	for id, record := range records {
		s := r.newServer(id, record)
		if listing, ok := listings[id]; ok {
			s.listing = &listing
		}
	}
	r.answers, err = store.Answers.Load(r.store)
	return err
}

func (r *roster) newServer(id string, record store.Server) *server {
	s := &server{id: id, record: record, turn: make(chan struct{}, 1)}
	r.servers[id] = s
	return s
}

// update runs change under the lock, then tells the gateway and the watchers of each server that it touched.
func (r *roster) update(change func() error) error {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	r.mu.Lock()
	err := change()
	var backends []gateway.Backend
	var withdrawn []string
	for s := range r.touched {
		s.changed = s.differs(r.markKey)
		wasServed := s.served
		if s.served = s.inForce() && !s.record.Off; s.served != wasServed {
			r.restart(s)
		}
		if s.served {
			backends = append(backends, r.backend(s))
			r.findings.sources.Store(s.id, r.accessOf(s))
		} else if wasServed {
			r.findings.sources.Delete(s.id)
			withdrawn = append(withdrawn, s.id)
		}
		r.tend(s)
	}
	touched := len(r.touched) > 0
	clear(r.touched)
	r.mu.Unlock()

	for _, id := range withdrawn {
		r.gateway.Remove(id)
	}
	if len(backends) > 0 {
		r.gateway.Set(backends...)
	}
	if touched {
		r.announce()
	}
	return err
}

// announce tells the watchers that the servers changed.
func (r *roster) announce() {
	r.hub.Changed(control.ServersChanged)
	r.notices.consider()
}

// save replaces a server's record, together with any other changes.
func (r *roster) save(s *server, record store.Server, more ...store.Change) error {
	if err := r.store.Apply(append(more, store.Servers.Put(s.id, record))...); err != nil {
		return err
	}
	s.record, r.touched[s] = record, true
	return nil
}

// edit saves a change to the record of an approved server.
func (r *roster) edit(id string, change func(*server, *store.Server) error) error {
	return r.update(func() error {
		s, err := r.approved(id)
		if err != nil {
			return err
		}
		record := s.record
		record.Approval = new(*record.Approval)
		if err := change(s, &record); err != nil {
			return err
		}
		return r.save(s, record)
	})
}

// restart makes the gateway stop a server's instances, and forgets how they fared.
func (r *roster) restart(s *server) {
	r.generations++
	s.generation, s.status, r.touched[s] = r.generations, gateway.Status{}, true
	s.stopTending()
}

// renew is restart for a server whose launch or credentials are no longer the same.
func (r *roster) renew(s *server) {
	s.access = nil
	r.restart(s)
}

// read calls look with the lock held.
func read[T any](r *roster, id string, look func(*server) (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := r.find(id)
	if err != nil {
		return *new(T), err
	}
	return look(s)
}

func (r *roster) find(id string) (*server, error) {
	if r.taken(id) {
		return r.servers[id], nil
	}
	for _, s := range r.sorted() {
		if s.offer != nil && (strings.EqualFold(s.record.File, id) || s.id == discovery.Slug(id)) {
			return nil, fmt.Errorf("no server has the id %q; did you mean %q?", id, s.id)
		}
	}
	return nil, fmt.Errorf("no server has the id %q; `mcptray list` shows the ids", id)
}

func (r *roster) approved(id string) (*server, error) {
	s, err := r.find(id)
	if err == nil && s.record.Approval == nil {
		err = fmt.Errorf("%s is not approved; run `mcptray approve %[1]s` first", id)
	}
	return s, err
}

func (r *roster) sorted() []*server {
	return slices.SortedFunc(maps.Values(r.servers), func(a, b *server) int { return strings.Compare(a.id, b.id) })
}

// background runs work that nobody waits for, unless the application is closing.
func (r *roster) background(what string, work func(context.Context) error) {
	if r.ctx.Err() != nil {
		return
	}
	r.work.Go(func() {
		if err := work(r.ctx); err != nil && r.ctx.Err() == nil {
			slog.Warn("could not "+what, "error", err)
		}
	})
}
