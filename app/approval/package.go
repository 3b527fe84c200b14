package approval

import (
	"fmt"

	"mcptray/app/control"
	"mcptray/app/launch/packages"
)

// Pinned returns the package of an approval and its lock. The lock is nil until the package has been looked up,
// and for a launch that runs no package. A nil approval has none.
func (a *Approval) Pinned() (packages.Request, *packages.Lock) {
	if a == nil {
		return packages.Request{}, nil
	}
	request, ok := packages.Recognize(a.Launch)
	if !ok {
		return request, nil
	}
	return request, a.Pin.LockFor(request)
}

// AdoptsPackage reports whether the server has run through its launcher until now, whose cache may hold its data.
func (a *Approval) AdoptsPackage() bool {
	if a.Pin == nil {
		return !a.InProject
	}
	return a.Pin.Adopts
}

// NewerVersion returns the version that the latest check found an update would take, or "".
func (a *Approval) NewerVersion() string {
	if a == nil || a.Pin == nil || a.Pin.Newer == "" {
		return ""
	}
	if _, lock := a.Pinned(); lock == nil {
		return ""
	}
	return a.Pin.Newer
}

// AdoptPackage follows the approval of a server that a client has been running by itself.
func AdoptPackage(s Server) (Server, error) {
	return OfApproved(func(s *Server) error {
		if s.Approval.Pin == nil {
			s.Approval.Pin = &packages.Pin{Adopts: true}
		}
		return nil
	})(s)
}

// Repin changes the pin of a request, unless the launch or its lock has changed since seen was read.
// Seen is nil for the first lock.
func Repin(request packages.Request, seen *packages.Lock, change func(*packages.Pin) *packages.Pin) Transition {
	return OfApproved(func(s *Server) error {
		present, lock := s.Approval.Pinned()
		if present.Key() != request.Key() || (lock == nil) != (seen == nil) || lock != nil && lock.Digest != seen.Digest {
			return fmt.Errorf("%s: %w", s.ID, control.ErrStale)
		}
		s.Approval.Pin = change(s.Approval.Pin)
		return nil
	})
}
