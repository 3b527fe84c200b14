package catalog

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"mcptray/app/approval/pins"
)

// knowledge is all that has been learnt of one server. Its maps are not changed in place.
type knowledge struct {
	variants Variants
	// pins is nil until the first connection.
	pins pins.Set
	// former has accepted definitions that the variants no longer hold, to show what has changed.
	former map[pins.Subject][]byte
	// personal is set if the variants come from an instance that ran with one client's project or variables.
	// Replaced has the definitions that accepted changes have taken the place of, since the gateway's start.
	personal bool
	replaced pins.Set
	// own has the lists of instances that differ from the variants, by the instance's number.
	own map[uint64]ownLists
	// incomplete is set while entries are missing that could not be stored, as they hold a secret.
	incomplete bool
	// revealsSecret tells those entries. It may be nil.
	revealsSecret func([]byte) bool
}

type ownLists struct {
	*Lists
	// stopped is set once the instance has. What it changed stays on show until the server is next started.
	stopped bool
}

func (k knowledge) stored() []*Lists {
	var all []*Lists
	for _, key := range slices.Sorted(maps.Keys(k.variants.Seen)) {
		all = append(all, k.variants.Seen[key])
	}
	return all
}

// accepted returns an accepted definition of each subject of which one is known.
func (k knowledge) accepted() map[pins.Subject][]byte {
	accepted := map[pins.Subject][]byte{}
	maps.Copy(accepted, k.former)
	for _, lists := range k.stored() {
		for _, d := range lists.definitions() {
			if k.pins.Accepts(d) {
				accepted[d.Subject] = d.JSON
			}
		}
	}
	return accepted
}

// withVariants replaces the variants. The first that are ever seen are pinned.
func (k knowledge) withVariants(variants Variants) knowledge {
	k.former, k.variants, k.incomplete = k.accepted(), variants, false
	first := k.pins == nil
	for _, lists := range k.stored() {
		if first {
			k.pins = k.pins.With(lists.definitions()...)
		}
		for _, d := range lists.definitions() {
			if k.pins.Accepts(d) {
				delete(k.former, d.Subject)
			}
		}
	}
	return k
}

// withOwn sets or, given nil lists, drops an instance's own lists.
func (k knowledge) withOwn(instance uint64, own ownLists) knowledge {
	k.own = maps.Collect(maps.All(k.own))
	if k.own[instance] = own; own.Lists == nil {
		delete(k.own, instance)
	}
	return k
}

func (k knowledge) withoutStopped() knowledge {
	k.own = maps.Clone(k.own)
	maps.DeleteFunc(k.own, func(_ uint64, own ownLists) bool { return own.stopped })
	return k
}

// accepting pins changes. An earlier version stays accepted only while some client is still listed it, or if the
// versions take turns, as they do where a server describes a tool by the project that it runs in.
func (k knowledge) accepting(changes []pins.Change) knowledge {
	var definitions []pins.Definition
	changed := map[pins.Subject]bool{}
	for _, change := range changes {
		takesTurns := k.personal && k.replaced.Accepts(change.Definition)
		definitions, changed[change.Subject] = append(definitions, change.Definition), !takesTurns
		if change.Before != nil {
			k.replaced = k.replaced.With(pins.Definition{Subject: change.Subject, JSON: change.Before})
		}
	}
	for _, d := range k.listedAnywhere() {
		if changed[d.Subject] && k.pins.Accepts(d) {
			definitions = append(definitions, d)
		}
	}
	k.pins = maps.Clone(k.pins)
	maps.DeleteFunc(k.pins, func(subject pins.Subject, _ []string) bool { return changed[subject] })
	k.pins = k.pins.With(definitions...)
	return k
}

func (k knowledge) listedAnywhere() (all []pins.Definition) {
	for _, lists := range k.stored() {
		all = append(all, lists.definitions()...)
	}
	for _, own := range k.own {
		all = append(all, own.definitions()...)
	}
	return all
}

// held returns each definition that is listed anywhere and was not accepted.
func (k knowledge) held() (changes []pins.Change) {
	for _, d := range k.listedAnywhere() {
		if !k.pins.Accepts(d) {
			changes = append(changes, pins.Change{Definition: d, New: k.pins[d.Subject] == nil})
		}
	}
	if changes == nil {
		return nil
	}
	accepted := k.accepted()
	for i := range changes {
		changes[i].Before = accepted[changes[i].Subject]
	}
	order := func(a, b pins.Change) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name), bytes.Compare(a.JSON, b.JSON))
	}
	slices.SortFunc(changes, order)
	return slices.CompactFunc(changes, func(a, b pins.Change) bool { return order(a, b) == 0 })
}
