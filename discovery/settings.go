package discovery

import (
	"slices"
	"strconv"

	"mcptray/discovery/variable"
)

// Setting is one string of a launch.
type Setting struct {
	// Name is a variable's or header's own name, "arg1" for the first argument, or a phrase such as "URL".
	Name, Value string
	at          slot
}

func (s slot) settingName() string {
	if s.kind == argumentSlot {
		return "arg" + strconv.Itoa(s.index+1)
	}
	return s.name
}

// Settings lists the strings of a launch, in a fixed order.
func (l Launch) Settings() []Setting {
	var settings []Setting
	l.each(func(at slot, value string) { settings = append(settings, Setting{at.settingName(), value, at}) })
	return settings
}

// WithSettings returns a copy in which each setting has the value that change gives.
func (l Launch) WithSettings(change func(Setting) string) Launch {
	return l.rewrite(func(at slot, value string) string { return change(Setting{at.settingName(), value, at}) })
}

// Argument gives the setting's index in Launch.Args, if it is an argument.
func (s Setting) Argument() (index int, ok bool) { return s.at.index, s.at.kind == argumentSlot }

// IsAddress reports whether the setting is a URL that we connect to.
func (s Setting) IsAddress() bool { return s.at.kind == urlSlot }

// MayBeSecret is false for the command and its folder, which the review always shows.
func (s Setting) MayBeSecret() bool { return s.at.kind != commandSlot && s.at.kind != folderSlot }

// Inputs lists the setting's references to inputs.
func (s Setting) Inputs() []variable.Variable {
	return variable.Find(s.Value, func(v variable.Variable) bool { return referenceOf(v).isInput() })
}

// Spell escapes the value of one of the setting's inputs as Expand does. It gives "" where the value cannot stand.
func (s Setting) Spell(input variable.Variable, value string) string {
	part := urlPartAt(blankReferences(s.Value), input.Start, s.IsAddress())
	spelled, _ := escapeFor(s.at, part, referenceOf(input).Kind, value)
	return spelled
}

// isLiteral reports whether a string is to be taken as it is written, but for our own references.
func (l Launch) isLiteral(at slot) bool { return slices.Contains(l.Literal, at.settingName()) }

func (n *normalizer) literal(at slot, value string) string {
	return variable.Replace(value, findReferences(value), func(v variable.Variable) string {
		return n.reference(place{slot: at}, v)
	})
}
