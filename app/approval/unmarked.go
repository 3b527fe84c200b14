package approval

import (
	"slices"
	"time"

	"mcptray/discovery"
)

// FileHistory stands in for the mark of a file's bytes, which an approval of 0.1.0 lacks.
type FileHistory struct {
	// Saved is when the file was last written.
	Saved time.Time
	// ChangeReported is set if the user was told that the launch had changed, and has not answered.
	ChangeReported bool
}

// seemsUntouched tells an edit of the file from a new way to read it, for an approval with no mark.
// A file that only claims to be old gains nothing, since the launch that runs is always the approved one.
func (s Server) seemsUntouched(history FileHistory) bool {
	if history.ChangeReported || s.changeRejected() {
		return false // whatever its date: a file that is moved or copied into place may keep an old one
	}
	a := s.Approval
	if history.Saved.Before(a.At) {
		return true
	}
	// The approval's time was cut to whole seconds, so within that second only the content can tell which came first.
	startsTheSame := func(p discovery.Proposal) bool {
		return p.Command == a.Launch.Command && slices.Equal(p.Args, a.Launch.Args) && p.URL == a.Launch.URL
	}
	return history.Saved.Before(a.At.Add(time.Second)) &&
		(slices.Contains(s.Offer.fingerprints, a.Basis) || slices.ContainsFunc(s.Offer.Proposals, startsTheSame))
}
