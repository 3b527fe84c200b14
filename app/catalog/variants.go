package catalog

import (
	"maps"
	"math/bits"
	"slices"

	"mcptray/app/transport/wire"
)

// Variants is what a server lists to clients with different abilities. Most servers have one.
type Variants struct {
	// Matter holds the abilities that make a difference, or that are not known to make none.
	Matter Abilities
	// Seen is keyed by the abilities that matter. It is not changed in place.
	Seen map[Abilities]*Lists
}

// widest returns the key of the variant for the ablest client.
func (v Variants) widest() (widest Abilities) {
	for _, key := range slices.Sorted(maps.Keys(v.Seen)) {
		if bits.OnesCount8(uint8(key)) >= bits.OnesCount8(uint8(widest)) {
			widest = key
		}
	}
	return widest
}

// pick returns the lists for a client, or nil if nothing is known. For abilities that no instance has had yet,
// it takes the widest variant, and changes it as the server did when each missing ability alone was missing.
func (v Variants) pick(can Abilities) *Lists {
	if seen := v.Seen[can&v.Matter]; seen != nil {
		return seen
	}
	widest := v.widest()
	lists := v.Seen[widest]
	for missing := range (widest &^ can).Each {
		if without := v.Seen[widest&^missing]; without != nil {
			lists = lists.changedLike(v.Seen[widest], without)
		}
	}
	return lists
}

// with returns the variants after an instance has listed something else than pick gave.
func (v Variants) with(can Abilities, lists *Lists) Variants {
	if len(v.Seen) == 0 {
		v.Matter = AllAbilities
	}
	key := can & v.Matter
	next := Variants{Matter: v.Matter, Seen: map[Abilities]*Lists{}}
	for other, theirs := range v.Seen {
		if before := v.Seen[key]; before != nil && other != key {
			theirs = theirs.changedLike(before, lists) // the server itself has changed, so it has for all clients
		}
		next.Seen[other] = theirs
	}
	next.Seen[key] = lists
	return next
}

// Survey finds out what a server lists to whom. Look starts it for a client with the given abilities.
// That takes two starts, and one more for each ability only if those two differ.
func Survey(look func(Abilities) (*Lists, error)) (Variants, error) {
	full, err := look(AllAbilities)
	if err != nil {
		return Variants{}, err
	}
	bare, err := look(0)
	if err != nil { // it needs something of its client, or cannot be started twice in a row
		return Variants{Matter: AllAbilities, Seen: map[Abilities]*Lists{AllAbilities: full}}, nil //nolint:nilerr // usable
	}
	full = full.withCapabilitiesOf(bare)
	if bare.SameOffer(full) {
		return Variants{Seen: map[Abilities]*Lists{0: full}}, nil
	}
	var matter Abilities
	seen := map[Abilities]*Lists{}
	for ability := range AllAbilities.Each {
		if ability == Modern && (!full.Eras.Modern || !full.Eras.Legacy) {
			continue
		}
		if without, err := look(AllAbilities &^ ability); err == nil && !without.SameOffer(full) {
			matter, seen[ability] = matter|ability, without
		}
	}
	if matter == 0 { // any one of several abilities is enough
		matter = AllAbilities
	}
	variants := Variants{Matter: matter, Seen: map[Abilities]*Lists{}}
	for ability, without := range seen {
		variants.Seen[matter&^ability] = without
	}
	variants.Seen[matter], variants.Seen[0] = full, bare
	return variants, nil
}

// withCapabilitiesOf adds what a server of both eras declares only in the other one.
func (l *Lists) withCapabilitiesOf(other *Lists) *Lists {
	if !l.Eras.Legacy || !l.Eras.Modern {
		return l
	}
	declared := wire.Fields(other.Capabilities)
	for _, member := range wire.Fields(l.Capabilities) {
		declared.Set(string(member.Name), member.Value)
	}
	both := *l
	both.Capabilities = declared.JSON()
	return &both
}
