// Package pins remembers what the user accepted of all that a server tells models: its tools, prompts and
// instructions. Start with a nil Set, add to it with With, and ask it with Accepts. A Set is never changed in place.
package pins

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"mcptray/app/catalog/schema"
)

// keptDigests bounds the accepted versions of one subject. Each takes two digests.
const keptDigests = 32

// Kind is a sort of thing that is pinned.
type Kind string

// The kinds.
const (
	Tool         Kind = "tool"
	Prompt       Kind = "prompt"
	Instructions Kind = "instructions"
)

// Subject is one thing that is pinned. Instructions have no name.
type Subject struct {
	Kind Kind
	Name string
}

// Definition is a subject as a server lists it.
type Definition struct {
	Subject
	JSON []byte
}

// Change is a definition that waits for the user.
type Change struct {
	Definition
	// New is set if no version of the subject was ever accepted.
	New bool
	// Before is an accepted version, if one is still known.
	Before []byte
}

// Set holds the digests of each subject's accepted versions. There can be several at once,
// since a server may describe a tool differently to different clients.
type Set map[Subject][]string

// Accepts reports whether a definition means the same as one that was accepted.
func (s Set) Accepts(d Definition) bool {
	digests := s[d.Subject]
	// Most definitions come back byte for byte, which spares working out their meaning.
	return slices.Contains(digests, digest(d.JSON)) || slices.Contains(digests, digest(d.meaning()))
}

// With returns a set that also accepts these definitions.
func (s Set) With(definitions ...Definition) Set {
	next := make(Set, len(s))
	maps.Copy(next, s)
	for _, d := range definitions {
		if exact := digest(d.JSON); !slices.Contains(next[d.Subject], exact) {
			digests := slices.Concat(next[d.Subject], []string{exact, digest(d.meaning())})
			next[d.Subject] = digests[max(0, len(digests)-keptDigests):]
		}
	}
	return next
}

// meaning is the form in which two definitions are equal if they say the same.
func (d Definition) meaning() []byte {
	switch d.Kind {
	case Tool:
		return schema.Meaning(schema.Tool, d.JSON)
	case Prompt:
		return schema.Meaning(schema.Prompt, d.JSON)
	}
	return Canonical(d.JSON)
}

// Canonical rewrites a definition so that key order, spacing and escapes no longer show.
// Numbers stay as written, since rounding them would let two definitions pass for one.
func Canonical(definition []byte, options ...jsontext.Options) []byte {
	options = append(options, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	canonical, err := jsontext.AppendFormat(nil, definition, options...)
	if err != nil {
		return definition
	}
	return canonical
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return base64.RawStdEncoding.EncodeToString(sum[:])
}
