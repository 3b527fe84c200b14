package approval

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"mcptray/discovery"
)

// Key makes hashes that a program which can only write descriptors cannot aim at.
type Key string

// Sign returns the keyed hash of some texts.
func (k Key) Sign(parts ...string) string {
	mac := hmac.New(sha256.New, []byte(k))
	for _, part := range parts {
		_, _ = fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// marks hashes each secret that a launch has in plain text. A mark is too short to give its secret away.
func (k Key) marks(launch discovery.Launch) map[string]string {
	marks := map[string]string{}
	for _, input := range launch.Inputs {
		if input.Value != "" {
			marks[input.Name] = k.Sign(input.Name, input.Value)[:8]
		}
	}
	return marks
}

// Offer is one server as its file describes it now.
type Offer struct {
	Path, Digest string
	// Server has no proposals if the file is unreadable.
	discovery.Server
	Problems []string

	key          Key
	fileMark     string
	fingerprints []string
	// read is how many proposals the reader found.
	read int
}

// NewOffer takes one server of a file. The key must last as long as the approvals do.
func NewOffer(key Key, file discovery.File, server discovery.Server) *Offer {
	o := &Offer{
		Path: file.Path, Digest: file.Digest, Server: server, Problems: file.Problems,
		key: key, fileMark: key.Sign("file", file.Digest)[:10], read: len(server.Proposals),
	}
	for _, proposal := range server.Proposals {
		o.fingerprints = append(o.fingerprints, proposal.Fingerprint())
	}
	return o
}

// Usable reports whether there is anything to approve. A nil offer has nothing.
func (o *Offer) Usable() bool { return o != nil && len(o.Proposals) > 0 }

// Describes reports whether the offer was made of this very reading of a file.
func (o *Offer) Describes(file discovery.File, server discovery.Server) bool {
	return o != nil && o.Digest == file.Digest && o.read == len(server.Proposals) && slices.Equal(o.Problems, file.Problems)
}

// Proposes reports whether a launch is among the proposals.
func (o *Offer) Proposes(launch discovery.Launch) bool {
	return o != nil && slices.Contains(o.fingerprints, launch.Fingerprint())
}

// keeps reports whether a usable offer still says what was approved.
func (o *Offer) keeps(a *Approval) bool {
	basis := slices.Index(o.fingerprints, a.Basis)
	if basis < 0 || o.fingerprints[0] != a.Best {
		return false
	}
	if o.fileMark == a.FileMark {
		return true
	}
	for name, mark := range o.key.marks(o.Proposals[basis].Launch) {
		if a.Marks[name] != mark {
			return false
		}
	}
	return true
}

// WithOffer takes what the file says now, or nil if it is gone.
// History is asked only about an approval of 0.1.0, which has no mark of the file's bytes.
func (s Server) WithOffer(o *Offer, history func() FileHistory) Server {
	s.Offer = o
	if o == nil || o.Digest == "" || s.Approval == nil {
		return s
	}
	a := *s.Approval
	untouched := a.FileMark == o.fileMark || a.FileMark == "" && s.seemsUntouched(history())
	if !untouched && !s.InForce() {
		return s
	}
	if !slices.Contains(o.fingerprints, a.Basis) { // this release reads the same bytes in another way
		kept := *o
		kept.Proposals = slices.Concat([]discovery.Proposal{{Launch: a.Launch, Source: "as approved"}}, o.Proposals)
		if a.Basis = a.Launch.Fingerprint(); !o.Usable() {
			kept.Profile = a.Profile
		}
		kept.fingerprints = slices.Concat([]string{a.Basis}, o.fingerprints)
		s.Offer = &kept
	}
	a.FileMark, a.Best = o.fileMark, s.Offer.fingerprints[0]
	s.Approval = &a
	return s
}
