// Package menu turns the gateway's state into the tray menu, as plain data.
package menu

import (
	"mcptray/app/control"
	"mcptray/assets"
)

// Menu is all that the tray shows.
type Menu struct {
	Icon    assets.State
	Summary string
	Items   []Item
}

// Kind is how an item is drawn.
type Kind int

// The kinds of item.
const (
	Plain Kind = iota // a command, a submenu, or text that must be easy to read
	Note              // dimmed text
	Check
	Separator
)

// Item is one row. Its label is plain text, in which no character is a mnemonic.
type Item struct {
	Kind  Kind
	Label string
	// Key names what the row stands for, where the label does not. A row may be redrawn
	// in place only while its key stays the same.
	Key      string
	Checked  bool
	Action   Action
	Children []Item
}

// Action is what a click does. It holds all that the click needs, as it was when the row was made.
type Action interface{ action() }

// The actions.
type (
	Approve Shown
	Reject  Shown
	SignIn  struct{ ID string }
	Restart struct{ ID string }
	Switch  control.SwitchRequest
	// Connect makes the edit that Diff showed.
	Connect    struct{ Client, Name, Diff string }
	Dismiss    struct{ Client string }
	Open       control.Destination
	OpenFolder struct{}
	OpenFile   struct{ Path string }
	Pause      struct{ On bool }
	Autostart  struct{ On bool }
	Quit       struct{}
)

// Shown identifies a review.
type Shown struct {
	control.Choice
	Token string
}

func (Approve) action()    {}
func (Reject) action()     {}
func (SignIn) action()     {}
func (Restart) action()    {}
func (Switch) action()     {}
func (Connect) action()    {}
func (Dismiss) action()    {}
func (Open) action()       {}
func (OpenFolder) action() {}
func (OpenFile) action()   {}
func (Pause) action()      {}
func (Autostart) action()  {}
func (Quit) action()       {}

func separator() Item { return Item{Kind: Separator} }

func note(label string) Item { return Item{Kind: Note, Label: label} }

func link(label string, screen control.Screen, subject string) Item {
	return Item{Label: label, Action: Open{Screen: screen, Subject: subject}}
}

func keyed(key string, item Item) Item {
	item.Key = key
	return item
}
