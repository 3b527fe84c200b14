package ui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"mcptray/app/control/plain"
)

// captionLimit bounds the captions of controls, which cannot wrap.
const captionLimit = 48

// Button is pressed by a click, Space or Enter.
type Button struct {
	widget.Button
	focused, deliberate bool
}

// NewButton returns an ordinary button.
func NewButton(caption string, press func()) *Button {
	b := &Button{}
	b.Text, b.OnTapped = plain.Short(caption, captionLimit), press
	b.ExtendBaseWidget(b)
	return b
}

// Primary marks the button as the next step.
func (b *Button) Primary() *Button { b.Importance = widget.HighImportance; return b }

// Danger marks the button as one that removes something.
func (b *Button) Danger() *Button { b.Importance = widget.DangerImportance; return b }

// Quiet takes the button's background away.
func (b *Button) Quiet() *Button { b.Importance = widget.LowImportance; return b }

// Deliberate makes the button ignore Enter, which is too easily left over from a form.
func (b *Button) Deliberate() *Button { b.deliberate = true; return b }

// If disables the button unless the condition holds.
func (b *Button) If(enabled bool) *Button {
	if !enabled {
		b.Disable()
	}
	return b
}

// Name implements Control.
func (b *Button) Name() string { return b.Text }

// MinSize leaves more room at the sides than Fyne does.
func (b *Button) MinSize() fyne.Size { return b.Button.MinSize().AddWidthHeight(Gap+Tight, 0) }

// CreateRenderer implements fyne.Widget.
func (b *Button) CreateRenderer() fyne.WidgetRenderer {
	return withRing(b.Button.CreateRenderer(), &b.focused, 3)
}

// FocusGained implements fyne.Focusable.
func (b *Button) FocusGained() { b.focused = true; b.Refresh(); reveal(b) }

// FocusLost implements fyne.Focusable.
func (b *Button) FocusLost() { b.focused = false; b.Refresh() }

// TypedKey implements fyne.Focusable.
func (b *Button) TypedKey(key *fyne.KeyEvent) {
	if !WindowKey(key) && (key.Name == fyne.KeySpace || isEnter(key) && !b.deliberate) {
		b.Tapped(nil)
	}
}

// Check is a check box.
type Check struct{ widget.Check }

// NewCheck returns a box that keeps its own state. Changed may be nil.
func NewCheck(caption string, on bool, changed func(bool)) *Check {
	c := &Check{}
	c.Text, c.Checked, c.OnChanged = plain.Short(caption, captionLimit), on, changed
	c.ExtendBaseWidget(c)
	return c
}

// Toggle is a box that shows a state kept elsewhere. A click only asks for the other state.
func Toggle(caption string, on bool, ask func(bool)) *Check {
	c := NewCheck(caption, on, nil)
	c.OnChanged = func(wanted bool) {
		c.Checked = on
		ask(wanted)
	}
	return c
}

// Name implements Control.
func (c *Check) Name() string { return c.Text }

// FocusGained implements fyne.Focusable.
func (c *Check) FocusGained() { c.Check.FocusGained(); reveal(c) }

// TypedKey implements fyne.Focusable.
func (c *Check) TypedKey(key *fyne.KeyEvent) { WindowKey(key) }

// Option is one entry of a Choice.
type Option[T comparable] struct {
	Value   T
	Caption string
}

// Choice is a drop-down list.
type Choice struct {
	widget.Select
	name string
}

// NewChoice returns a list that shows a value kept elsewhere. Picking only asks for another.
func NewChoice[T comparable](name string, value T, ask func(T), options ...Option[T]) *Choice {
	c := &Choice{name: name}
	for _, option := range options {
		caption := plain.Short(option.Caption, captionLimit)
		c.Options = append(c.Options, caption)
		if option.Value == value {
			c.Selected = caption
		}
	}
	current := c.Selected
	// Fyne takes the width from the placeholder.
	c.PlaceHolder = current + " "
	c.OnChanged = func(picked string) {
		c.Selected = current
		ask(options[slices.Index(c.Options, picked)].Value)
	}
	c.ExtendBaseWidget(c)
	return c
}

// Name implements Control.
func (c *Choice) Name() string { return c.name }

// FocusGained implements fyne.Focusable.
func (c *Choice) FocusGained() { c.Select.FocusGained(); reveal(c) }

// TypedKey implements fyne.Focusable.
func (c *Choice) TypedKey(key *fyne.KeyEvent) {
	if !WindowKey(key) {
		c.Select.TypedKey(key)
	}
}

// Entry is a text field.
type Entry struct {
	widget.Entry
	name   string
	secret bool
	// rows is how many lines a field of several shows.
	rows int
}

// NewEntry returns an empty field of one line.
func NewEntry(name, placeholder string) *Entry {
	e := &Entry{name: name}
	e.PlaceHolder = plain.Short(placeholder, longestLine)
	e.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	e.ExtendBaseWidget(e)
	return e
}

// Concealed hides what is typed, if secret is set.
func (e *Entry) Concealed(secret bool) *Entry { e.Password, e.secret = secret, secret; return e }

// Value is the text without the spaces that pasting leaves around it.
func (e *Entry) Value() string { return strings.TrimSpace(e.Text) }

// Secret reports whether the field was made for a secret, even while the user has revealed it.
func (e *Entry) Secret() bool { return e.secret }

// Lines makes it a field of several lines, for code.
func (e *Entry) Lines(rows int) *Entry {
	e.MultiLine, e.Wrapping, e.TextStyle.Monospace = true, fyne.TextWrapOff, true
	e.rows = rows
	e.SetMinRowsVisible(rows)
	return e
}

// Name implements Control.
func (e *Entry) Name() string { return e.name }

// AcceptsTab lets Tab leave a field of several lines.
func (e *Entry) AcceptsTab() bool { return false }

// FocusGained implements fyne.Focusable.
func (e *Entry) FocusGained() { e.Entry.FocusGained(); reveal(e) }

// TypedKey implements fyne.Focusable.
func (e *Entry) TypedKey(key *fyne.KeyEvent) {
	if e.MultiLine && key.Name != fyne.KeyEscape || !WindowKey(key) {
		e.Entry.TypedKey(key)
	}
}

// TypedShortcut lets the window's shortcuts work while the field has the focus.
func (e *Entry) TypedShortcut(shortcut fyne.Shortcut) {
	e.Entry.TypedShortcut(shortcut)
	if _, custom := shortcut.(*desktop.CustomShortcut); custom {
		if window, ok := screen().(fyne.Shortcutable); ok {
			window.TypedShortcut(shortcut)
		}
	}
}
