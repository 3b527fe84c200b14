// Package book keeps every server's approval.Server: it matches them with the descriptor folder, saves each
// change, and then publishes it. Read with Get and All, and write by giving a transition to Change.
//
// Book.changing is held from the start of a change until it has been published, which keeps changes in order.
// Book.mu guards only the map, so readers never wait for the disk. The subscriber may read the book, but not change it.
package book

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"mcptray/app/approval"
	"mcptray/app/store"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

// Book owns the servers of one home.
type Book struct {
	db      *store.Store
	key     approval.Key
	machine approval.Machine
	publish func([]approval.Server)
	// reportedChanged is as it stood when the book was opened.
	reportedChanged map[string]bool

	changing sync.Mutex
	files    []discovery.File
	answers  map[string]store.Answer
	// unsaved names the servers whose records differ from the disk's, since it was full.
	unsaved map[string]bool

	mu      sync.Mutex
	servers map[string]approval.Server
}

// Open reads what is stored. Publish gets the servers that each change has touched.
func Open(db *store.Store, key approval.Key, machine approval.Machine, publish func([]approval.Server)) (*Book, error) {
	b := &Book{db: db, key: key, machine: machine, publish: publish, servers: map[string]approval.Server{}, unsaved: map[string]bool{}}
	records, err := store.Servers.Load(db)
	if err != nil {
		return nil, err
	}
	for id, record := range records {
		b.servers[id] = approval.Server{ID: id, Record: recordOf(record), Machine: machine}
	}
	told, err := store.Told.Load(db)
	if err != nil {
		return nil, err
	}
	b.reportedChanged = reportedChanged(told)
	b.answers, err = store.Answers.Load(db)
	return b, err
}

func recordOf(stored store.Server) approval.Record {
	record := approval.Record{
		File: stored.File, Key: stored.Key, Approval: (*approval.Approval)(stored.Approval), Dismissed: stored.Dismissed,
		Clearing: stored.Clearing, Sharing: approval.Sharing(stored.Sharing), Choices: approval.Choices(stored.Choices),
	}
	if strings.Contains(stored.Refusal, "you revoked") || stored.Refusal == string(approval.Revoked) {
		record.Refusal = approval.Revoked
	} else if stored.Refusal != "" {
		record.Refusal = approval.Rejected
	}
	return record
}

func storedOf(r approval.Record) store.Server {
	return store.Server{
		File: r.File, Key: r.Key, Approval: (*store.Approval)(r.Approval), Refusal: string(r.Refusal),
		Dismissed: r.Dismissed, Clearing: r.Clearing, Sharing: string(r.Sharing), Choices: store.Choices(r.Choices),
	}
}

// Get returns the server with this id, or an error that suggests another.
func (b *Book) Get(id string) (approval.Server, error) {
	if s := b.lookUp(id); s.Exists() {
		return s, nil
	}
	for _, s := range b.All() {
		if s.Offer != nil && (strings.EqualFold(s.File, id) || s.ID == discovery.Slug(id)) {
			return approval.Server{}, fmt.Errorf("no server has the id %q; did you mean %q?", id, s.ID)
		}
	}
	return approval.Server{}, fmt.Errorf("no server has the id %q; %w", id, advice.Step{
		Terminal: "`mcptray list` shows the ids",
		Window:   "it may just have been removed",
	})
}

// Has reports whether an id is in use.
func (b *Book) Has(id string) bool { return b.lookUp(id).Exists() }

func (b *Book) lookUp(id string) approval.Server {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.servers[id]
}

// All returns the servers that exist, sorted by id.
func (b *Book) All() []approval.Server {
	all := slices.DeleteFunc(b.everyRecord(), func(s approval.Server) bool { return !s.Exists() })
	slices.SortFunc(all, func(a, b approval.Server) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// everyRecord includes the refusals of files that are gone.
func (b *Book) everyRecord() []approval.Server {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.servers))
}

// Change applies transitions in turn, and saves the outcome. If any of that fails, nothing changes.
func (b *Book) Change(id string, transitions ...approval.Transition) error {
	return b.change(id, false, transitions)
}

// Restrict is Change for what takes something away from a server, which must not wait
// for a full disk. If it cannot be saved it takes effect anyway, and the error is a store.Unsaved.
func (b *Book) Restrict(id string, transitions ...approval.Transition) error {
	return b.change(id, true, transitions)
}

func (b *Book) change(id string, evenUnsaved bool, transitions []approval.Transition) error {
	b.changing.Lock()
	defer b.changing.Unlock()
	s, err := b.Get(id)
	for i := 0; err == nil && i < len(transitions); i++ {
		s, err = transitions[i](s)
	}
	if err != nil {
		return err
	}
	if err = b.save(s); err != nil && !evenUnsaved {
		return err
	}
	b.adopt(s)
	if err != nil {
		b.unsaved[id] = true
		return store.Unsaved{Cause: err}
	}
	return nil
}

// save writes the records that differ from the disk's, with any that an earlier failure left behind.
func (b *Book) save(servers ...approval.Server) error {
	var changes []store.Change
	for _, s := range servers {
		if before := b.lookUp(s.ID); b.unsaved[s.ID] || before.ID != "" && !reflect.DeepEqual(before.Record, s.Record) {
			changes = append(changes, store.Servers.Put(s.ID, storedOf(s.Record)))
		}
	}
	if changes == nil {
		return nil
	}
	for id := range b.unsaved {
		changes = slices.Insert(changes, 0, store.Servers.Put(id, storedOf(b.lookUp(id).Record)))
	}
	err := b.db.Apply(changes...)
	if err == nil {
		clear(b.unsaved)
	}
	return err
}

// adopt makes changes in memory, and publishes them.
func (b *Book) adopt(servers ...approval.Server) {
	b.mu.Lock()
	for _, s := range servers {
		if b.servers[s.ID] = s; !s.Exists() && s.Refusal == "" && !b.unsaved[s.ID] {
			delete(b.servers, s.ID)
		}
	}
	b.mu.Unlock()
	if len(servers) > 0 {
		b.publish(servers)
	}
}

// Republish tells the subscriber of every server again, after a change to something else that bears on them all.
func (b *Book) Republish() {
	b.changing.Lock()
	defer b.changing.Unlock()
	b.publish(b.All())
}

// Flush saves what a full disk kept from being saved.
func (b *Book) Flush() (err error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	for id := range b.unsaved {
		err = errors.Join(err, b.save(b.lookUp(id)))
	}
	return err
}
