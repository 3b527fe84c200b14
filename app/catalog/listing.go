package catalog

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"mcptray/app/approval/pins"
	"mcptray/app/catalog/schema"
	"mcptray/app/control"
	"mcptray/app/transport/wire"
)

var digestSeed = sync.OnceValue(maphash.MakeSeed)

func digest(text []byte) uint64 { return maphash.Bytes(digestSeed(), text) }

// Listing is one server's lists made ready for clients.
type Listing struct {
	Policy
	// Lists is nil before the first connection.
	Lists *Lists
	// Instructions are the server's latest that were accepted.
	Instructions string

	asked        control.AskRule
	capabilities wire.Object
	tables       [Kinds]table
	// withholds is set if a tool is kept from every client, and hasApps if one has a user interface.
	withholds, hasApps bool
}

// A table is one list, indexed.
type table struct {
	// entries holds withheld ones too, so that holding one renames no other.
	entries          []Entry
	byKey, byExposed map[string]*Entry
	digest           uint64 // of the entries that are not withheld

	mu      sync.Mutex
	written map[style]writing
}

// A writing is a table's entries, joined by commas.
type writing struct {
	text []byte
	// starts has the place of each entry in text, and then where another would start. One that is left out takes no room.
	starts []int
}

// pick returns the runs of neighbouring entries that are wanted, without copying them.
func (w writing) pick(wanted func(entry int) bool) (runs [][]byte) {
	first := 0
	for i := range w.starts {
		if i == len(w.starts)-1 || !wanted(i) {
			if w.starts[i] > w.starts[first] {
				runs = append(runs, w.text[w.starts[first]:w.starts[i]-1])
			}
			first = i + 1
		}
	}
	return runs
}

// Withholding is why an entry is neither listed nor usable.
type Withholding uint8

// The reasons to withhold. Zero is none.
const (
	SwitchedOff Withholding = iota + 1
	Held
)

// Entry is a tool, prompt, resource or template.
type Entry struct {
	Item
	// Exposed is the name of a tool or prompt on the merged endpoint.
	Exposed  string
	Withheld Withholding
	digest   uint64
	app      appMeta

	parse    sync.Once
	mirrors  []wire.Mirror
	readOnly bool
}

// A style is a way to write entries out.
type style struct {
	merged, modern bool
}

func newListing(server *Server, lists *Lists) *Listing {
	l := &Listing{Policy: server.Policy, Lists: lists, withholds: len(server.ToolsOff) > 0, asked: control.ParseAsk(server.Ask)}
	if lists == nil {
		return l
	}
	l.capabilities, l.Instructions = wire.Fields(lists.Capabilities), lists.Instructions
	if d := lists.instructionsDefinition(); l.Instructions != "" && !server.pins.Accepts(d) {
		l.Instructions = string(wire.Unquote(server.accepted()[d.Subject]))
	}
	for k := range Kinds {
		l.fill(k, server.pins)
	}
	return l
}

func (l *Listing) fill(k Kind, accepted pins.Set) {
	items, t := l.Lists.Items[k], &l.tables[k]
	t.entries, t.byKey = make([]Entry, len(items)), make(map[string]*Entry, len(items))
	keys := make([]string, len(items))
	for i, item := range items {
		e := &t.entries[i]
		e.Item, e.digest = item, digest(item.JSON)*(digest([]byte(l.ID))|1)
		switch {
		case k == Tools && slices.Contains(l.ToolsOff, item.Key):
			e.Withheld = SwitchedOff
		case k <= Prompts && !accepted.Accepts(l.Lists.definition(k, item)):
			e.Withheld = Held
		default:
			t.digest += e.digest
		}
		if k == Tools {
			e.app = appMetaOf(item.JSON)
			l.withholds, l.hasApps = l.withholds || e.Withheld != 0, l.hasApps || e.app != appMeta{}
		}
		keys[i], t.byKey[item.Key] = item.Key, e
	}
	if k <= Prompts {
		t.byExposed = make(map[string]*Entry, len(items))
		for i, name := range exposedNames(l.ID, keys) {
			t.entries[i].Exposed, t.byExposed[name] = name, &t.entries[i]
		}
	}
}

// AsksBefore reports whether a call to a tool waits for the user.
func (l *Listing) AsksBefore(tool *Entry) bool {
	return len(l.Ask) > 0 && l.asked.Covers(tool.Key, tool.ReadOnly())
}

// Offers reports whether the server declares a capability, given as its path.
func (l *Listing) Offers(capability string, within ...string) bool {
	value := l.capabilities.Get(capability)
	for _, name := range within {
		value = wire.Fields(value).Get(name)
	}
	return wire.IsObject(value)
}

// OffersTasks reports whether the server has tasks, in either era's way.
func (l *Listing) OffersTasks() bool {
	return l.Offers("tasks") || l.Offers("extensions", wire.TasksExtension)
}

// Lacks reports whether the server is known to have no such list.
func (l *Listing) Lacks(k Kind) bool {
	return l.Lists != nil && !l.Offers(k.Capability()) && len(l.tables[k].entries) == 0
}

// writeAll returns all entries that are not withheld. One copy serves all views.
func (l *Listing) writeAll(k Kind, s style) writing {
	t := &l.tables[k]
	s.modern, s.merged = s.modern && k == Tools, s.merged && k <= Prompts // nothing else depends on them
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, made := t.written[s]; !made {
		if t.written == nil {
			t.written = map[style]writing{}
		}
		t.written[s] = t.write(func(e *Entry) wire.Object { return e.definition(k, s) })
	}
	return t.written[s]
}

// write joins the definitions that define gives. It leaves out those that are nil or withheld.
func (t *table) write(define func(*Entry) wire.Object) writing {
	size := 0
	for i := range t.entries {
		size += len(t.entries[i].JSON) + max(0, len(t.entries[i].Exposed)-len(t.entries[i].Key)) + 1
	}
	text, starts := make([]byte, 0, size), make([]int, 1, len(t.entries)+1)
	for i := range t.entries {
		if e := &t.entries[i]; e.Withheld == 0 {
			if fields := define(e); fields != nil {
				text = append(fields.Append(text), ',')
			}
		}
		starts = append(starts, len(text))
	}
	return writing{wire.Flatten(text[:max(0, len(text)-1)]), starts}
}

func (t *table) any(matches func(*Entry) bool) bool {
	for i := range t.entries {
		if matches(&t.entries[i]) {
			return true
		}
	}
	return false
}

// definition is the entry as a client gets it. A server's own entry keeps the input schemas that the server wrote,
// as the client would get them from it. The merged one must not let a model's API refuse every server for one.
func (e *Entry) definition(k Kind, s style) wire.Object {
	text := e.JSON
	if s.merged && k == Tools {
		text = schema.ForModels(text)
	}
	fields := wire.Fields(text)
	if output := fields.Get("outputSchema"); output != nil && !s.modern && wire.Fields(output).Text("type") != "object" {
		fields.Delete("outputSchema")
	}
	if s.merged && k <= Prompts {
		fields.Set("name", wire.Quote(e.Exposed))
	}
	return fields
}

// ReadOnly reports whether a tool has readOnlyHint.
func (e *Entry) ReadOnly() bool {
	e.parse.Do(e.parseTool)
	return e.readOnly
}

// Mirrors returns the arguments that a tool wants repeated in HTTP headers.
func (e *Entry) Mirrors() []wire.Mirror {
	e.parse.Do(e.parseTool)
	return e.mirrors
}

func (e *Entry) parseTool() {
	fields := wire.Fields(e.JSON)
	e.readOnly, _ = wire.ToolHints(fields)
	if mirrors, err := wire.Mirrors(fields.Get("inputSchema")); err == nil {
		e.mirrors = mirrors
	}
}

// stem is the part of a URI template before its first variable.
func (e *Entry) stem() string {
	stem, _, _ := strings.Cut(e.Key, "{")
	return stem
}
