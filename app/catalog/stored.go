package catalog

import (
	"encoding/json"
	"slices"

	"mcptray/app/approval/pins"
	"mcptray/app/store"
	"mcptray/app/transport/upstream"
)

// record returns what is stored of a server. It leaves out whatever repeats one of the server's
// secrets, as a resource's URI may. Such a server is asked for its lists again when the gateway starts.
func (k knowledge) record() store.Listing {
	record := store.Listing{Matter: uint8(k.variants.Matter), Pinned: k.pins != nil, Incomplete: k.incomplete}
	safe := func(text []byte) json.RawMessage {
		if k.revealsSecret != nil && k.revealsSecret(text) {
			record.Incomplete = true
			return nil
		}
		return text
	}
	for key, lists := range k.variants.Seen {
		record.Variants = append(record.Variants, variantRecord(key, lists, safe))
	}
	for subject, digests := range k.pins {
		if safe([]byte(subject.Name)) != nil {
			pin := store.Pin{Kind: string(subject.Kind), Name: subject.Name, Digests: digests, Former: safe(k.former[subject])}
			record.Pins = append(record.Pins, pin)
		}
	}
	return record
}

func variantRecord(key Abilities, lists *Lists, safe func([]byte) json.RawMessage) store.Variant {
	variant := store.Variant{
		Abilities: uint8(key), Protocol: lists.Protocol, Eras: store.Eras(lists.Eras),
		ServerInfo: safe(lists.ServerInfo), Capabilities: lists.Capabilities,
		Instructions: string(safe([]byte(lists.Instructions))),
		Unanswered:   uint8(lists.Unanswered), Publishes: lists.Publishes, DroppedTools: lists.DroppedTools,
		Dropped: slices.DeleteFunc(slices.Clone(lists.Dropped), func(note string) bool { return safe([]byte(note)) == nil }),
	}
	for k, items := range variant.Lists() {
		for _, item := range lists.Items[k] {
			if safe(item.JSON) != nil {
				*items = append(*items, store.Item{Key: item.Key, JSON: item.JSON})
			}
		}
	}
	return variant
}

func knowledgeOf(record store.Listing) knowledge {
	k := knowledge{
		variants: Variants{Matter: Abilities(record.Matter), Seen: map[Abilities]*Lists{}},
		former:   map[pins.Subject][]byte{}, incomplete: record.Incomplete,
	}
	for _, variant := range record.Variants {
		k.variants.Seen[Abilities(variant.Abilities)] = listsOf(variant)
	}
	if record.Pinned {
		k.pins = pins.Set{}
	}
	for _, pin := range record.Pins {
		subject := pins.Subject{Kind: pins.Kind(pin.Kind), Name: pin.Name}
		if k.pins[subject] = pin.Digests; pin.Former != nil {
			k.former[subject] = pin.Former
		}
	}
	return k
}

func listsOf(variant store.Variant) *Lists {
	lists := &Lists{
		Protocol: variant.Protocol, Eras: upstream.Eras(variant.Eras), Instructions: variant.Instructions,
		ServerInfo: variant.ServerInfo, Capabilities: variant.Capabilities, Publishes: variant.Publishes,
		Unanswered: KindSet(variant.Unanswered), Dropped: variant.Dropped, DroppedTools: variant.DroppedTools,
	}
	for k, items := range variant.Lists() {
		for _, item := range *items {
			lists.Items[k] = append(lists.Items[k], Item{Key: item.Key, JSON: item.JSON})
		}
	}
	return lists
}

// knowledgeOfFormat1 reads a listing of format 1. That format pinned only tools, so
// the prompts and instructions that it was serving count as accepted.
func knowledgeOfFormat1(record store.Listing1) knowledge {
	const declared = Sampling | Forms | Links | Roots // what every server was told of its client
	lists := listsOf(record.Variant)
	lists.mendAll()
	k := knowledge{
		variants: Variants{Matter: AllAbilities, Seen: map[Abilities]*Lists{declared: lists}},
		pins:     pins.Set{}, former: map[pins.Subject][]byte{}, incomplete: record.Partial,
	}
	for name, digest := range record.Pins {
		k.pins[pins.Subject{Kind: pins.Tool, Name: name}] = []string{digest}
	}
	accepted := slices.DeleteFunc(lists.definitions(), func(d pins.Definition) bool {
		return d.Kind == pins.Tool && slices.Contains(record.Held, d.Name)
	})
	for name, text := range record.Former {
		d := pins.Definition{Subject: pins.Subject{Kind: pins.Tool, Name: name}, JSON: text}
		accepted, k.former[d.Subject] = append(accepted, d), text
	}
	k.pins = k.pins.With(accepted...)
	return k
}

func load(db *store.Store) (map[string]knowledge, error) {
	records, err := store.Listings.Load(db)
	if err != nil {
		return nil, err
	}
	earlier, err := store.Listings1.Load(db)
	known := map[string]knowledge{}
	for id, record := range earlier {
		known[id] = knowledgeOfFormat1(record)
	}
	for id, record := range records {
		known[id] = knowledgeOf(record)
	}
	return known, err
}
