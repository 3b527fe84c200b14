package packages

import (
	"context"
	"time"
)

// Pin is what an approval keeps about its package. It is stored, and never changed in place.
type Pin struct {
	// Key is that of the request that the locks are for. They are void for any other.
	Key  string `json:"key,omitempty"`
	Lock *Lock  `json:"lock,omitempty"`
	// Previous is the lock that a rollback goes to.
	Previous *Lock `json:"previous,omitempty"`
	// Newer is the version that an update would have taken at the time of Checked.
	Newer   string    `json:"newer,omitempty"`
	Checked time.Time `json:"checked,omitzero"`
	// Adopts is set, until there is a lock, for a server that its launcher has been running.
	Adopts bool `json:"adopts,omitempty"`
}

// LockFor gives the lock if it serves this request, and else nil. A nil Pin has none.
func (p *Pin) LockFor(request Request) *Lock {
	if p == nil || p.Key != request.Key() {
		return nil
	}
	return p.Lock
}

// With gives the pin after an update or a rollback to next.
func (p *Pin) With(next Lock) *Pin {
	return &Pin{Key: p.Key, Lock: &next, Previous: p.Lock, Checked: p.Checked}
}

// Seen gives the pin after a check that found next. A version that the user went back from is not news.
func (p *Pin) Seen(next Lock, now time.Time) *Pin {
	seen := *p
	seen.Newer, seen.Checked = "", now
	if next.Version != p.Lock.Version && (p.Previous == nil || next.Version != p.Previous.Version) {
		seen.Newer = next.Version
	}
	return &seen
}

// Approval is what FirstLock needs to know of one.
type Approval struct {
	At time.Time
	// Adopts is set if the server ran through its launcher until now.
	Adopts bool
	// Saved gives the lock that another start has saved meanwhile, or nil.
	Saved func() *Lock
	Save  func(Lock) error
}

// FirstLock makes and saves an approval's lock. Of several starts at once, all get the same.
func (p *Package) FirstLock(ctx context.Context, approval Approval) (lock Lock, err error) {
	if err := p.guards.pinning.take(ctx); err != nil {
		return Lock{}, err
	}
	defer p.guards.pinning.release()
	if saved := approval.Saved(); saved != nil {
		return *saved, nil
	}
	if approval.Adopts {
		lock, err = p.Adopt(ctx, approval.At)
	} else {
		lock, err = p.Resolve(ctx, Choice{Approved: approval.At})
	}
	if err != nil {
		return Lock{}, err
	}
	return lock, approval.Save(lock)
}

// Folder gives the tree that a server's package runs from, or "" if there is none yet.
func (s *Store) Folder(serverID string, request Request) string {
	shelf := s.shelfOf(serverID, request)
	// The record is replaced whole, so reading it needs no guard.
	if record, err := shelf.read(); err == nil && record.Current.Name != "" {
		return shelf.path(record.Current.Name)
	}
	return ""
}
