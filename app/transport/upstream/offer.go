package upstream

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"mcptray/app/transport/wire"
)

// How much of the client's capabilities an offer shows.
const (
	allCapabilities = iota
	// bareCapabilities leaves out what each says in detail, such as sampling's "tools".
	bareCapabilities
	// firstCapabilities leaves only those that the first revision had.
	firstCapabilities
	noCapabilities
)

// An offer is what initialize proposes. A server should ignore what it does not know and name a revision of its own,
// but many refuse instead, and are then asked as an older client would ask. The zero value offers the most.
type offer struct {
	// age counts the revisions that have been given up.
	age   int
	shown int
}

func legacyRevisions() []string { return wire.Revisions()[1:] }

func (o offer) params(client Introduction) wire.Object {
	return wire.With("protocolVersion", wire.Quote(legacyRevisions()[o.age])).
		And("capabilities", o.capabilities(client)).And("clientInfo", o.info(client))
}

func (o offer) capabilities(client Introduction) []byte {
	if o.shown == allCapabilities {
		return client.Capabilities
	}
	names := [...][]string{
		bareCapabilities:  {"roots", "sampling", "elicitation"},
		firstCapabilities: {"roots", "sampling"},
		noCapabilities:    nil,
	}
	var shown wire.Object
	for _, name := range names[o.shown] {
		declared := wire.Fields(client.Capabilities).Get(name)
		switch details := wire.Fields(declared); {
		case declared == nil:
		case name == "roots" && details.Is("listChanged"):
			shown = shown.And(name, []byte(`{"listChanged":true}`))
		case name != "elicitation" || details.Get("form") != nil || details.Get("url") == nil: // bare, it means forms
			shown = shown.And(name, []byte("{}"))
		}
	}
	return shown.JSON()
}

func (o offer) info(client Introduction) []byte {
	if o.shown == allCapabilities {
		return client.Info
	}
	info := wire.Fields(client.Info)
	return wire.With("name", wire.Quote(info.Text("name"))).And("version", wire.Quote(info.Text("version"))).JSON()
}

// retreat makes the offer plainer after a refusal, and reports whether there was room for that.
func (o *offer) retreat(refusal error) bool {
	canAge, canHide := o.age < len(legacyRevisions())-1, o.shown < noCapabilities
	switch blamed := blame(refusal); {
	case blamed == nothingInTheOffer:
		return false
	case blamed == aMember && canHide:
		o.shown++
	case canAge && (blamed == theRevision || o.age < o.shown || !canHide):
		o.age++
	case canHide:
		o.shown++
	default:
		return false
	}
	return true
}

// A culprit is what a refusal of initialize points to.
type culprit int

const (
	nothingInTheOffer culprit = iota
	unsaid
	aMember
	theRevision
)

func blame(refusal error) culprit {
	status, isStatus := errors.AsType[*StatusError](refusal)
	_, isAnswer := errors.AsType[*wire.Error](refusal)
	aboutContent := []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}
	if isStatus && !slices.Contains(aboutContent, status.Code) || !isStatus && !isAnswer || wire.HasCode(refusal, wire.CodeNoMethod) {
		return nothingInTheOffer
	}
	switch words := (rejection{text: strings.ToLower(refusal.Error())}); {
	case words.says("field", "capabilit", "propert"):
		return aMember
	case words.says("version", "revision") || wire.HasCode(refusal, wire.CodeUnsupportedRevision):
		return theRevision
	}
	return unsaid
}
