package app

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcptray/app/control"
	"mcptray/app/gateway"
	"mcptray/app/store"
	"mcptray/app/store/activity"
	"mcptray/discovery"
)

// server joins what a file says, what the user decided and how it is going.
// The roster's lock guards every field but those that lock themselves.
type server struct {
	id string
	// offer is nil while the file is gone.
	offer *offer
	// Neither record nor listing is changed in place: a new one is saved, then swapped in.
	record  store.Server
	listing *store.Listing
	// changed is set while the file differs from the approval.
	changed bool

	// generation counts the reasons there have been to stop running instances.
	generation uint64
	served     bool
	status     gateway.Status
	connecting int
	// firstConnection is set from an approval until its connection has succeeded or failed.
	firstConnection bool
	retry           *time.Timer
	tries           int
	access          *access
	health          *control.Health
	stopHealth      context.CancelFunc
	// carried holds the secrets that `add` left out of the file, for the approval of that launch.
	carried *discovery.Launch

	log activity.Lines
	// turn is held by whoever is changing the server's keyring entries.
	turn chan struct{}
}

// offer is one server as its file describes it now.
type offer struct {
	path, digest string
	// Server has no proposals if the file is unreadable.
	discovery.Server
	fingerprints []string
	problems     []string
}

func (o *offer) usable() bool { return o != nil && len(o.Proposals) > 0 }

// differs reports whether the file has left what was approved.
func (s *server) differs(key string) bool {
	approval := s.record.Approval
	if approval == nil || !s.offer.usable() {
		return false
	}
	basis := slices.Index(s.offer.fingerprints, approval.Basis)
	if basis < 0 || s.offer.fingerprints[0] != approval.Best {
		return true
	}
	for name, mark := range marks(key, s.offer.Proposals[basis].Launch) {
		if approval.Marks[name] != mark {
			return true
		}
	}
	return false
}

// marks hashes each secret that a launch has in plain text. A mark is too short
// to give its secret away, and cannot be aimed at by a writer who lacks the key.
func marks(key string, launch discovery.Launch) map[string]string {
	marked := map[string]string{}
	for _, input := range launch.Inputs {
		if input.Value != "" {
			marked[input.Name] = sign(key, input.Name, input.Value)[:8]
		}
	}
	return marked
}

func sign(key string, parts ...string) string {
	mac := hmac.New(sha256.New, []byte(key))
	for _, part := range parts {
		_, _ = fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// inForce reports whether the file is there and says what was approved.
func (s *server) inForce() bool { return s.record.Approval != nil && s.offer.usable() && !s.changed }

// reserved reports whether the id must stay with its file even while that is gone.
func (s *server) reserved() bool {
	return s.record.Approval != nil || len(s.record.Keyring) > 0 || s.record.ForgetFindings
}

// basis returns the proposal that the approval came from, while that approval is in force.
func (s *server) basis() discovery.Launch {
	if !s.inForce() {
		return discovery.Launch{}
	}
	return s.offer.Proposals[slices.Index(s.offer.fingerprints, s.record.Approval.Basis)].Launch
}

// plainSecrets names the approved secrets that the file still spells out.
func (s *server) plainSecrets() []string {
	var names []string
	for _, input := range s.basis().Inputs {
		if input.Value != "" {
			names = append(names, input.Name)
		}
	}
	return names
}

// unsupplied names the required inputs that have no value yet.
func unsupplied(approval *store.Approval) []string {
	var names []string
	for _, input := range approval.Launch.Inputs {
		if !input.Optional && !supplied(approval, input) {
			names = append(names, input.Name)
		}
	}
	return names
}

func supplied(approval *store.Approval, input discovery.Input) bool {
	if approval == nil {
		return false
	} else if input.Secret {
		return slices.Contains(approval.Secrets, input.Name)
	}
	return approval.Values[input.Name] != ""
}

// question identifies the change that the user is being asked about, so that it is asked once.
func (s *server) question(key string) string {
	var parts []string
	switch {
	case s.changed:
		parts = append(slices.Clone(s.offer.fingerprints), fmt.Sprint(marks(key, s.offer.Proposals[0].Launch)))
	case s.listing != nil && len(s.listing.Held) > 0:
		parts = heldDefinitions(s.listing)
	default:
		return ""
	}
	return sign(key, parts...)[:16]
}

// takeTurn waits until nobody else is changing the server's keyring entries.
func (s *server) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case s.turn <- struct{}{}:
		return func() { <-s.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// with and without treat a slice as a set, and never change the one that they are given.
func with(set []string, names ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, names))))
}

func without(set []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(set), func(name string) bool { return slices.Contains(names, name) })
}

func join(names []string) string { return strings.Join(names, ", ") }
