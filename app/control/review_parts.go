package control

import (
	"strings"

	"mcptray/app/catalog/wildcard"
)

// Lead is what a review begins with: what the server will be able to do, with which credentials, and who gets it.
func (r Review) Lead() []Fact {
	lead := append([]Fact{}, r.Abilities...)
	for _, fact := range []Fact{{"Credentials", r.Credentials}, {"Offered to", r.Audience}} {
		if fact.Value != "" {
			lead = append(lead, fact)
		}
	}
	return lead
}

// Required names the values that the user must give before the server can start.
func (r Review) Required() (names []string) {
	for _, value := range r.Values {
		if value.Source == FromUser && !value.Optional {
			names = append(names, value.Name)
		}
	}
	return names
}

// Caution is a warning with what can be done about it.
type Caution struct {
	Text   string `json:"text"`
	Remedy string `json:"remedy"`
	Button Button `json:"button,omitempty"`
}

// Button is the step that an interface with buttons offers beside a remedy.
type Button string

// The buttons.
const (
	EditLaunch   Button = "edit"
	OpenFile     Button = "open-file"
	CheckAgain   Button = "check-again"
	ShowSettings Button = "settings" // the server's page
)

// PathKind says what a value names on the disk, so that it can be browsed for.
type PathKind string

// The kinds of path.
const (
	FolderPath PathKind = "folder"
	FilePath   PathKind = "file"
)

// ChangedPart is one part of a definition, before and after. Was is empty for a new part, and Now for one that went.
type ChangedPart struct {
	Label string `json:"label"`
	Was   Marked `json:"was,omitempty"`
	Now   Marked `json:"now,omitempty"`
}

// Marked is a text, whole, in which the changed words are told from the others.
type Marked []Words

// Words is a stretch of text.
type Words struct {
	Text    string `json:"text"`
	Changed bool   `json:"changed,omitempty"`
}

// Bracketed puts the changed words between «», for where there is no colour.
func (m Marked) Bracketed() string {
	var text strings.Builder
	for _, words := range m {
		if words.Changed {
			text.WriteString("«" + words.Text + "»")
		} else {
			text.WriteString(words.Text)
		}
	}
	return text.String()
}

// Title says what happened to the tool.
func (c ToolChange) Title() string {
	if c.New {
		return "New tool: " + c.Name
	}
	return "Changed tool: " + c.Name
}

// Lines words the change where there is no colour. Each line starts with words of ours.
func (c ToolChange) Lines() (lines []string) {
	for _, part := range c.Parts {
		switch {
		case c.New:
			lines = append(lines, part.Label+": "+part.Now.Bracketed())
		case len(part.Was) == 0:
			lines = append(lines, part.Label+", added: "+part.Now.Bracketed())
		case len(part.Now) == 0:
			lines = append(lines, part.Label+", removed: "+part.Was.Bracketed())
		default:
			lines = append(lines, part.Label+" was: "+part.Was.Bracketed(), part.Label+" now: "+part.Now.Bracketed())
		}
	}
	return lines
}

// Allows reports whether the profile lets its client use the server with this id.
func (p Profile) Allows(id string) bool {
	return p.Servers == nil || wildcard.Parse(p.Servers).Picks(id)
}
