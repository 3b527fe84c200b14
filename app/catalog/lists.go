package catalog

import (
	"bytes"
	"slices"
	"strings"

	"mcptray/app/approval/pins"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

// Kind is one of the lists of a server.
type Kind int

// The kinds. Kinds is their number.
const (
	Tools Kind = iota
	Prompts
	Resources
	Templates
	Kinds
)

// KindSet has one bit for each kind.
type KindSet uint8

// AllKinds holds every kind.
const AllKinds = KindSet(1)<<Kinds - 1

// Has reports whether the kind is in the set.
func (s KindSet) Has(k Kind) bool { return s&(1<<k) != 0 }

// Method is the request for the list.
func (k Kind) Method() string {
	return [...]string{wire.ListTools, wire.ListPrompts, wire.ListResources, wire.ListTemplates}[k]
}

// Notice is the notification that the list has changed. Templates share that of resources.
func (k Kind) Notice() string {
	return [...]string{wire.ToolsChanged, wire.PromptsChanged, wire.ResourcesChanged, wire.ResourcesChanged}[k]
}

// Member is where a result holds the list.
func (k Kind) Member() string {
	return [...]string{"tools", "prompts", "resources", "resourceTemplates"}[k]
}

// KeyMember is the member that tells one entry from another.
func (k Kind) KeyMember() string { return [...]string{"name", "name", "uri", "uriTemplate"}[k] }

// Capability is what a server declares if it has the list.
func (k Kind) Capability() string { return min(k, Resources).Member() }

// Item is one entry of a list, under the server's own name or URI.
type Item struct {
	Key  string
	JSON []byte
}

func (i Item) equal(other Item) bool { return bytes.Equal(i.JSON, other.JSON) }

// Lists is all that an instance of a server offers, but for its pattern:// resources.
// It is not changed once the catalog has it.
type Lists struct {
	Protocol                 string
	ServerInfo, Capabilities []byte
	Instructions             string
	Items                    [Kinds][]Item
	// Eras spares later starts the probe for the server's revisions.
	Eras upstream.Eras
	// Unanswered is the lists that timed out, which no later call is made to wait for.
	Unanswered KindSet
	// Publishes says that the server lists pattern:// resources.
	Publishes bool
	// Dropped says which entries were unusable, and why. DroppedTools counts the tools among them.
	Dropped      []string
	DroppedTools int
	// Folder is where the instance runs. A definition that names it is the same definition in every project.
	Folder string
}

// SameOffer reports whether a client would be offered the same by both.
func (l *Lists) SameOffer(other *Lists) bool {
	for k := range Kinds {
		if !slices.EqualFunc(l.Items[k], other.Items[k], Item.equal) {
			return false
		}
	}
	return l.Instructions == other.Instructions
}

func (l *Lists) equal(other *Lists) bool {
	return l.SameOffer(other) && l.Eras == other.Eras && l.Unanswered == other.Unanswered &&
		l.Publishes == other.Publishes && slices.Equal(l.Dropped, other.Dropped) &&
		bytes.Equal(l.Capabilities, other.Capabilities) && bytes.Equal(l.ServerInfo, other.ServerInfo)
}

// Find returns the definition of an entry, or nil.
func (l *Lists) Find(k Kind, key string) []byte {
	if i := slices.IndexFunc(l.Items[k], func(item Item) bool { return item.Key == key }); i >= 0 {
		return l.Items[k][i].JSON
	}
	return nil
}

const anyFolder = "${workspaceFolder}"

// withoutFolder returns JSON as it would be in any project.
func (l *Lists) withoutFolder(text []byte) []byte {
	quoted := wire.Quote(l.Folder)
	if folder := quoted[1 : len(quoted)-1]; len(folder) > 1 && bytes.Contains(text, folder) {
		return bytes.ReplaceAll(text, folder, []byte(anyFolder))
	}
	return text
}

// forAnyProject returns the lists without the name of their folder in what is pinned.
func (l *Lists) forAnyProject() *Lists {
	general := *l
	for k := range Resources {
		general.Items[k] = slices.Clone(l.Items[k])
		for i, item := range l.Items[k] {
			general.Items[k][i].JSON = l.withoutFolder(item.JSON)
		}
	}
	if general.Folder = ""; len(l.Folder) > 1 {
		general.Instructions = strings.ReplaceAll(l.Instructions, l.Folder, anyFolder)
	}
	return &general
}

func (l *Lists) definition(k Kind, item Item) pins.Definition {
	kind := [...]pins.Kind{pins.Tool, pins.Prompt}[k]
	return pins.Definition{Subject: pins.Subject{Kind: kind, Name: item.Key}, JSON: l.withoutFolder(item.JSON)}
}

func (l *Lists) instructionsDefinition() pins.Definition {
	subject := pins.Subject{Kind: pins.Instructions}
	return pins.Definition{Subject: subject, JSON: l.withoutFolder(wire.Quote(l.Instructions))}
}

// definitions returns all that is pinned of the lists.
func (l *Lists) definitions() (all []pins.Definition) {
	for k := range Resources {
		for _, item := range l.Items[k] {
			all = append(all, l.definition(k, item))
		}
	}
	if l.Instructions != "" {
		all = append(all, l.instructionsDefinition())
	}
	return all
}

// changedLike returns l with the changes that lead from before to after, where l agrees with before.
func (l *Lists) changedLike(before, after *Lists) *Lists {
	next := *l
	for k := range Kinds {
		was, is, own := byKey(before.Items[k]), byKey(after.Items[k]), byKey(l.Items[k])
		next.Items[k] = nil
		for _, item := range l.Items[k] {
			if !item.equal(was[item.Key]) {
				next.Items[k] = append(next.Items[k], item)
			} else if successor, stays := is[item.Key]; stays {
				next.Items[k] = append(next.Items[k], successor)
			}
		}
		for _, item := range after.Items[k] {
			if was[item.Key].JSON == nil && own[item.Key].JSON == nil {
				next.Items[k] = append(next.Items[k], item)
			}
		}
	}
	if l.Instructions == before.Instructions {
		next.Instructions = after.Instructions
	}
	return &next
}

func byKey(items []Item) map[string]Item {
	indexed := make(map[string]Item, len(items))
	for _, item := range items {
		indexed[item.Key] = item
	}
	return indexed
}
