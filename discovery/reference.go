package discovery

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcptray/discovery/variable"
)

// ReferenceKind says where a reference's value comes from.
type ReferenceKind string

// The kinds of reference, spelled as in a descriptor.
const (
	KeyringReference   ReferenceKind = "keyring"
	InputReference     ReferenceKind = "input"
	EnvReference       ReferenceKind = "env"
	UserHomeReference  ReferenceKind = "userHome"
	WorkspaceReference ReferenceKind = "workspaceFolder"
)

// Reference is a value that a launch leaves open. The two folders have no Name.
type Reference struct {
	Kind ReferenceKind `json:"kind"`
	Name string        `json:"name,omitempty"`
}

// String gives the reference as it is written in a descriptor.
func (r Reference) String() string {
	if r.Name == "" {
		return "${" + string(r.Kind) + "}"
	}
	return "${" + string(r.Kind) + ":" + r.Name + "}"
}

func (r Reference) isInput() bool { return r.Kind == KeyringReference || r.Kind == InputReference }

// Use is a reference with the part of the launch that receives its value.
type Use struct {
	Reference
	// Where is a phrase such as "header Authorization" or "argument 3".
	Where string `json:"where"`
}

// References lists every use of a reference, in a fixed order.
func (l Launch) References() []Use {
	var uses []Use
	l.each(func(at slot, value string) {
		for _, found := range findReferences(at.withHome(value)) {
			if use := (Use{referenceOf(found), at.String()}); len(uses) == 0 || uses[len(uses)-1] != use {
				uses = append(uses, use)
			}
		}
	})
	return uses
}

// uses reports whether a reference of one of the kinds stands in that kind of slot.
func (l Launch) uses(where slotKind, kinds ...ReferenceKind) (used bool) {
	l.each(func(at slot, value string) {
		for _, found := range findReferences(value) {
			used = used || (where == anySlot || where == at.kind) && slices.Contains(kinds, referenceOf(found).Kind)
		}
	})
	return used
}

// AsWritten returns the launch with the file's own placeholders, such as {owner}, in place of their references.
// It is only for display.
func (l Launch) AsWritten() Launch {
	var pairs []string
	for _, input := range l.Inputs {
		if isMark(input.Hint) {
			pairs = append(pairs, input.reference().String(), input.Hint)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return l.rewrite(func(_ slot, value string) string { return replacer.Replace(value) })
}

func (i Input) reference() Reference {
	if i.Secret {
		return Reference{KeyringReference, i.Name}
	}
	return Reference{InputReference, i.Name}
}

// ParseReference gives the reference that a text consists of.
func ParseReference(text string) (Reference, bool) {
	v, _ := variable.Whole(text)
	return referenceOf(v), isReference(v)
}

// HasReference reports whether a text leaves a value open.
func HasReference(text string) bool { return len(findReferences(text)) > 0 }

var (
	isWord      = matcher(`^\w+$`)
	isInputName = matcher(`^[\w.-]+$`)
)

// referenceOf gives the reference that a variable spells, or else the zero value.
func referenceOf(v variable.Variable) Reference {
	scope, folder := ReferenceKind(v.Scope), ReferenceKind(v.Body)
	named := Reference{scope, v.Name}
	switch {
	case v.Syntax == variable.EnvColon && isWord(v.Name),
		v.Syntax == variable.Scoped && named.isInput() && isInputName(v.Name):
		return named
	case v.Syntax == variable.Braced && (folder == UserHomeReference || folder == WorkspaceReference):
		return Reference{Kind: folder}
	}
	return Reference{}
}

func isReference(v variable.Variable) bool { return referenceOf(v).Kind != "" }

func isSecretReference(v variable.Variable) bool { return referenceOf(v).Kind == KeyringReference }

func findReferences(text string) []variable.Variable { return variable.Find(text, isReference) }

// blank overwrites each variable with as many zeros, which fit into any part of a URL and keep every offset.
func blank(text string, found []variable.Variable) string {
	return variable.Replace(text, found, func(v variable.Variable) string { return strings.Repeat("0", len(v.Text)) })
}

func blankReferences(text string) string { return blank(text, findReferences(text)) }

type slotKind int

const (
	commandSlot slotKind = iota
	argumentSlot
	folderSlot
	envSlot
	urlSlot
	headerSlot
	settingSlot
	anySlot
)

// slot is one string of a launch.
type slot struct {
	kind  slotKind
	name  string
	index int
}

const (
	clientSecretName = "OAuth client secret"
	redirectName     = "OAuth redirect URL"
	healthName       = "health check"
)

func (s slot) String() string {
	switch s.kind {
	case argumentSlot:
		return "argument " + strconv.Itoa(s.index+1)
	case envSlot:
		return "environment variable " + s.name
	case headerSlot:
		return "header " + s.name
	default:
		return s.name
	}
}

// isLocal reports whether the string goes to a process rather than to a URL.
func (s slot) isLocal() bool { return s.kind <= envSlot }

// withHome spells a leading ~ as the reference that it stands for.
func (s slot) withHome(value string) string {
	if s.isLocal() && (value == "~" || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, `~\`)) {
		return Reference{Kind: UserHomeReference}.String() + value[1:]
	}
	return value
}

// rewrite returns a deep copy in which each string that may hold references has gone through change.
func (l Launch) rewrite(change func(slot, string) string) Launch {
	setting := func(kind slotKind, name string, value *string) {
		if *value != "" {
			*value = change(slot{kind: kind, name: name}, *value)
		}
	}
	table := func(kind slotKind, values map[string]string) map[string]string {
		values = maps.Clone(values)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = change(slot{kind: kind, name: name}, values[name])
		}
		return values
	}
	// Variables come first, so that their inputs get their names.
	l.Env = table(envSlot, l.Env)
	setting(commandSlot, "command", &l.Command)
	l.Args = slices.Clone(l.Args)
	for i, argument := range l.Args {
		l.Args[i] = change(slot{kind: argumentSlot, index: i}, argument)
	}
	setting(folderSlot, "working folder", &l.Dir)
	setting(folderSlot, "env file", &l.EnvFile)
	setting(urlSlot, "URL", &l.URL)
	l.Headers = table(headerSlot, l.Headers)
	if l.OAuth != nil {
		l.OAuth = new(*l.OAuth)
		l.OAuth.Scopes = slices.Clone(l.OAuth.Scopes)
		setting(settingSlot, "OAuth client id", &l.OAuth.ClientID)
		setting(settingSlot, clientSecretName, &l.OAuth.ClientSecret)
		setting(urlSlot, "OAuth token endpoint", &l.OAuth.TokenURL)
		setting(urlSlot, "OAuth authorization endpoint", &l.OAuth.AuthURL)
		setting(urlSlot, "OAuth device endpoint", &l.OAuth.DeviceURL)
		setting(settingSlot, redirectName, &l.OAuth.RedirectURL)
	}
	if l.Health != nil {
		l.Health = new(*l.Health)
		setting(urlSlot, healthName, &l.Health.Endpoint)
	}
	l.Inputs = slices.Clone(l.Inputs)
	return l
}

func (l Launch) each(visit func(slot, string)) {
	l.rewrite(func(at slot, value string) string {
		visit(at, value)
		return value
	})
}
