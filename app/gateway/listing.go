package gateway

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcptray/app/transport/wire"
)

// A kind is one of the lists of a server.
type kind int

const (
	tools kind = iota
	prompts
	resources
	templates
	kinds
)

// A kindSet has one bit for each kind.
type kindSet uint8

const allKinds = kindSet(1)<<kinds - 1

func (s kindSet) has(k kind) bool { return s&(1<<k) != 0 }

// The words of the protocol for each kind.
func (k kind) method() string {
	return [...]string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"}[k]
}
func (k kind) member() string {
	return [...]string{"tools", "prompts", "resources", "resourceTemplates"}[k]
}
func (k kind) key() string        { return [...]string{"name", "name", "uri", "uriTemplate"}[k] }
func (k kind) capability() string { return min(k, resources).member() }
func (k kind) notice() string     { return "notifications/" + k.capability() + "/list_changed" }

func (c *Catalogue) items(k kind) *[]Item {
	return [...]*[]Item{&c.Tools, &c.Prompts, &c.Resources, &c.Templates}[k]
}

var digestSeed = sync.OnceValue(maphash.MakeSeed)

func digest(text []byte) uint64 { return maphash.Bytes(digestSeed(), text) }

// A listing is a backend's catalogue made ready for clients. It never changes.
type listing struct {
	id, name, description string
	catalogue             *Catalogue // nil before the first connection
	withheld              map[string]string
	capabilities          wire.Object
	lists                 [kinds]list
}

type list struct {
	// entries holds withheld tools too, so that holding one renames no other.
	entries          []entry
	byKey, byExposed map[string]*entry
	digest           uint64 // of the entries that are shown

	mu   sync.Mutex
	runs map[style][]byte
}

type entry struct {
	Item
	exposed  string // its name on the merged endpoint
	quoted   []byte // Key as JSON
	withheld string
	digest   uint64

	parse    sync.Once
	mirrors  []wire.Mirror
	readOnly bool
}

// A style is a way to write entries out.
type style struct {
	merged, modern bool
}

func findListing(sorted []*listing, id string) *listing {
	if i, ok := slices.BinarySearchFunc(sorted, id, func(l *listing, id string) int { return cmp.Compare(l.id, id) }); ok {
		return sorted[i]
	}
	return nil
}

func (l *listing) shows(b Backend) bool {
	return l != nil && l.catalogue == b.Catalogue && l.name == b.Name && l.description == b.Description &&
		maps.Equal(l.withheld, b.Withheld)
}

func newListing(b Backend) *listing {
	l := &listing{id: b.ID, name: b.Name, description: b.Description, catalogue: b.Catalogue, withheld: b.Withheld}
	if b.Catalogue != nil {
		l.capabilities = wire.Fields(b.Catalogue.Capabilities)
		for k := range kinds {
			l.fill(k, *b.Catalogue.items(k))
		}
	}
	return l
}

func (l *listing) fill(k kind, items []Item) {
	list := &l.lists[k]
	list.entries, list.byKey = make([]entry, len(items)), make(map[string]*entry, len(items))
	keys := make([]string, len(items))
	for i, item := range items {
		e := &list.entries[i]
		e.Item, e.quoted, e.digest = item, wire.Quote(item.Key), digest(item.JSON)*(digest([]byte(l.id))|1)
		if reason, held := l.withheld[item.Key]; held && k == tools {
			e.withheld = cmp.Or(reason, "it is switched off")
		} else {
			list.digest += e.digest
		}
		keys[i], list.byKey[item.Key] = item.Key, e
	}
	if k == tools || k == prompts {
		list.byExposed = make(map[string]*entry, len(items))
		for i, name := range exposedNames(l.id, keys) {
			list.entries[i].exposed, list.byExposed[name] = name, &list.entries[i]
		}
	}
}

func (l *listing) offers(capability string) bool {
	return wire.IsObject(l.capabilities.Get(capability))
}

// run returns all the shown entries of a list, joined by commas. It is made once.
func (l *listing) run(k kind, s style) []byte {
	list := &l.lists[k]
	s.modern, s.merged = s.modern && k == tools, s.merged && k <= prompts // nothing else depends on them
	list.mu.Lock()
	defer list.mu.Unlock()
	if _, made := list.runs[s]; !made {
		if list.runs == nil {
			list.runs = map[style][]byte{}
		}
		list.runs[s] = list.join(k, s.modern, func(e *entry) string { return e.nameIn(s) })
	}
	return list.runs[s]
}

func (e *entry) nameIn(s style) string {
	if s.merged {
		return e.exposed
	}
	return e.Key
}

// join writes out entries under the keys that rename gives. An empty key leaves one out.
func (l *list) join(k kind, modern bool, rename func(*entry) string) []byte {
	size := 0
	for i := range l.entries {
		size += len(l.entries[i].JSON) + max(0, len(l.entries[i].exposed)-len(l.entries[i].Key)) + 1
	}
	run := make([]byte, 0, size)
	for i := range l.entries {
		if e := &l.entries[i]; e.withheld == "" {
			if key := rename(e); key != "" {
				run = append(e.definition(k, key, modern).Append(run), ',')
			}
		}
	}
	return wire.Flatten(run[:max(0, len(run)-1)])
}

// definition leaves out what would make a strict client refuse the whole list, with every server in it.
func (e *entry) definition(k kind, key string, modern bool) wire.Object {
	fields := slices.DeleteFunc(wire.Fields(e.JSON), func(m wire.Member) bool {
		return string(m.Value) == "null" && expectedType(string(m.Name)) != 0
	})
	if schema := fields.Get("outputSchema"); schema != nil && !modern && wire.Fields(schema).Text("type") != "object" {
		fields.Delete("outputSchema")
	}
	if key != e.Key {
		fields.Set(k.key(), wire.Quote(key))
	}
	return fields
}

// details reads, on first use, what a call needs to know of a tool.
func (e *entry) details() *entry {
	e.parse.Do(func() {
		fields := wire.Fields(e.JSON)
		e.readOnly = wire.Fields(fields.Get("annotations")).Is("readOnlyHint")
		if mirrors, err := wire.Mirrors(fields.Get("inputSchema")); err == nil {
			e.mirrors = mirrors
		}
	})
	return e
}

// stem is the part of a URI template before its first variable.
func (e *entry) stem() string {
	stem, _, _ := strings.Cut(e.Key, "{")
	return stem
}
