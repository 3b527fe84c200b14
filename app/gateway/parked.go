package gateway

import (
	"slices"
	"sync"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

// A task outlasts its client's connection, so the instance that works on it is kept for the client to come back to.
const (
	parkedLife = time.Hour
	// collectedLife is for an instance whose tasks have all been collected, which a client may ask for once more.
	collectedLife = 30 * time.Second
	maxParked     = 16
)

// A taskOwner is what is the same when a client connects again.
type taskOwner struct{ client, server, folder string }

func (s *Session) taskOwner() taskOwner { return taskOwner{s.Client, s.Server, s.Folder} }

// parking is one instance's tasks while they have no client.
type parking struct {
	owner  taskOwner
	server string
	lease  *pool.Lease
	tasks  []*task
	expiry *time.Timer
}

// parkedTasks has its own lock, which is taken after a session's.
type parkedTasks struct {
	mu  sync.Mutex
	all []*parking // oldest first
}

// parkLocked takes the links that have tasks out of a session that is ending.
func (ts *tasks) parkLocked() {
	s, byLink := ts.s, map[*link][]*task{}
	for _, t := range ts.byID {
		byLink[t.link] = append(byLink[t.link], t)
	}
	clear(ts.byID)
	for l, own := range byLink {
		if s.links[l.server] == l {
			delete(s.links, l.server)
		}
		life := collectedLife
		if slices.ContainsFunc(own, func(t *task) bool { return !t.collected }) {
			life = parkedLife
		}
		s.g.parked.add(&parking{owner: s.taskOwner(), server: l.server, lease: l.lease, tasks: own}, life)
	}
}

// adoptLocked takes over the instance that has a task of the client's earlier connection, if there is one.
func (ts *tasks) adoptLocked(exposed string) {
	s := ts.s
	p := s.g.parked.take(func(p *parking) bool {
		return p.owner == s.taskOwner() && slices.ContainsFunc(p.tasks, func(t *task) bool { return t.exposed == exposed })
	})
	if p == nil {
		return
	}
	l := &link{session: s, server: p.server, lease: p.lease}
	l.lease.Redirect(l)
	if s.links[p.server] == nil {
		s.links[p.server], s.viewStale = l, true
	}
	for _, t := range p.tasks {
		if ts.byID[t.exposed] == nil {
			ts.byID[t.exposed] = &task{id: t.id, exposed: t.exposed, link: l, collected: t.collected}
			ts.renames = ts.renames || t.exposed != t.id
		}
	}
}

func (parked *parkedTasks) add(p *parking, life time.Duration) {
	p.lease.Redirect(nobody{})
	parked.mu.Lock()
	defer parked.mu.Unlock()
	p.expiry = time.AfterFunc(life, func() {
		if parked.take(func(other *parking) bool { return other == p }) != nil {
			p.lease.Release()
		}
	})
	if parked.all = append(parked.all, p); len(parked.all) > maxParked {
		parked.all[0].expiry.Stop()
		parked.all[0].lease.Release()
		parked.all = slices.Delete(parked.all, 0, 1)
	}
}

// take removes and returns the latest parking that is wanted, or nil.
func (parked *parkedTasks) take(wanted func(*parking) bool) *parking {
	parked.mu.Lock()
	defer parked.mu.Unlock()
	for i, p := range slices.Backward(parked.all) {
		if wanted(p) {
			p.expiry.Stop()
			parked.all = slices.Delete(parked.all, i, i+1)
			return p
		}
	}
	return nil
}

func (parked *parkedTasks) releaseAll() {
	for {
		p := parked.take(func(*parking) bool { return true })
		if p == nil {
			return
		}
		p.lease.Release()
	}
}

// nobody hears an instance while it has no client.
type nobody struct{}

func (nobody) Listed(*pool.Instance, catalog.KindSet)            {}
func (nobody) Notified(*pool.Instance, *wire.Message, pool.Call) {}
func (nobody) Stopped(*pool.Instance)                            {}

func (nobody) Asked(in *pool.Instance, request *wire.Message, _ pool.Call) {
	in.Conn().Post(wire.NewFailure(request.ID, errClientGone))
}
