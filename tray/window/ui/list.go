package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Item is what one row of a List shows.
type Item struct {
	// Key names the thing shown. It is empty for a row that is still loading.
	Key           string
	Title, Detail string
	// Terms are not shown, but a search finds them.
	Terms string
	Badge string
	Tone  Tone
	// Switch gives the row a switch, whose state is On.
	Switch, On bool
}

// List draws only the rows in view. Its selection and its callbacks go by key, never by
// position, so that a click acts on what the row showed.
type List struct {
	widget.List
	// Selected is the key of the marked row.
	Selected string
	// OnSelect hears of a click or an arrow key, OnOpen of a click or Enter,
	// and OnSwitch of a click on the switch or Space. Each may be nil.
	OnSelect, OnOpen func(key string)
	OnSwitch         func(key string, on bool)

	name   string
	item   func(int) Item
	cursor int
	// waiting is set while the keyboard is on a row that is still loading.
	waiting, focused bool
}

// NewList returns an empty list.
func NewList(name string) *List {
	l := &List{name: name}
	l.HideSeparators = true
	l.Length = func() int { return 0 }
	l.CreateItem = func() Object { return newListRow(l) }
	l.UpdateItem = func(i int, o Object) { o.(*listRow).show(i, l.item(i)) }
	l.ExtendBaseWidget(l)
	return l
}

// SetItems replaces the rows.
func (l *List) SetItems(items []Item) {
	for i, item := range items {
		if item.Key == l.Selected {
			l.cursor = i
		}
	}
	l.SetSource(len(items), func(i int) Item { return items[i] })
}

// SetSource replaces the rows with ones that are asked for as they come into view.
func (l *List) SetSource(count int, item func(int) Item) {
	l.Length, l.item = func() int { return count }, item
	if l.waiting {
		l.moveTo(l.cursor)
	}
	l.Refresh()
}

// Item returns a row.
func (l *List) Item(i int) Item { return l.item(i) }

// Reveal scrolls to the selected row.
func (l *List) Reveal() { l.ScrollTo(l.cursor) }

// Name implements Control.
func (l *List) Name() string { return l.name }

// CreateRenderer implements fyne.Widget.
func (l *List) CreateRenderer() fyne.WidgetRenderer {
	return withRing(l.List.CreateRenderer(), &l.focused, 3)
}

// FocusGained implements fyne.Focusable.
func (l *List) FocusGained() { l.focused = true; l.Refresh(); reveal(l) }

// FocusLost implements fyne.Focusable.
func (l *List) FocusLost() { l.focused = false; l.Refresh() }

// TypedKey implements fyne.Focusable.
func (l *List) TypedKey(key *fyne.KeyEvent) {
	page := max(1, int(l.Size().Height/(rowHeight+theme.Padding())))
	var current Item
	if l.cursor < l.Length() && l.item(l.cursor).Key == l.Selected {
		current = l.item(l.cursor)
	}
	switch {
	case key.Name == fyne.KeyHome, key.Name == fyne.KeyDown && l.Selected == "" && !l.waiting:
		l.moveTo(0)
	case key.Name == fyne.KeyEnd:
		l.moveTo(l.Length() - 1)
	case key.Name == fyne.KeyDown:
		l.moveTo(l.cursor + 1)
	case key.Name == fyne.KeyUp:
		l.moveTo(l.cursor - 1)
	case key.Name == fyne.KeyPageDown:
		l.moveTo(l.cursor + page)
	case key.Name == fyne.KeyPageUp:
		l.moveTo(l.cursor - page)
	case key.Name == fyne.KeySpace || isEnter(key):
		l.activate(current, key.Name == fyne.KeySpace)
	default:
		WindowKey(key)
	}
}

func (l *List) moveTo(i int) {
	if l.Length() > 0 {
		i = max(0, min(i, l.Length()-1))
		l.mark(i, l.item(i).Key)
		l.Reveal()
	}
}

func (l *List) mark(i int, key string) {
	l.cursor, l.waiting = i, key == ""
	if key != "" && key != l.Selected {
		if l.Selected = key; l.OnSelect != nil {
			l.OnSelect(key)
		}
	}
}

func (l *List) activate(item Item, onSwitch bool) {
	switch {
	case item.Key == "":
	case item.Switch && onSwitch:
		l.OnSwitch(item.Key, !item.On)
	case l.OnOpen != nil:
		l.OnOpen(item.Key)
	}
}

const (
	rowHeight   = 46
	switchWidth = 32
)

type listRow struct {
	widget.BaseWidget
	list  *List
	index int
	item  Item

	title, detail, badgeText *Label
	mark, badgeBack, track   *surface
	knob                     *canvas.Circle
	badge, toggle, content   Object
}

func newListRow(list *List) *listRow {
	r := &listRow{list: list}
	r.ExtendBaseWidget(r)
	return r
}

// MinSize spares the list from building a row only to measure it, which it does at each refresh.
func (r *listRow) MinSize() fyne.Size { return fyne.NewSize(120, rowHeight) }

func (r *listRow) CreateRenderer() fyne.WidgetRenderer {
	r.build()
	return widget.NewSimpleRenderer(r.content)
}

func (r *listRow) build() {
	if r.content != nil {
		return
	}
	r.title, r.detail, r.badgeText = Text("").Cut(), Hint("").Cut(), Hint("").Whole()
	r.mark, r.badgeBack = newSurface(theme.ColorNameSelection, radius, false), newSurface(Muted, 10, true)
	r.track, r.knob = newSurface(Muted, 9, false), &canvas.Circle{}
	r.badge = pill(r.badgeBack, r.badgeText)
	r.knob.Resize(fyne.NewSquareSize(14))
	r.toggle = Sized(switchWidth, 18, container.NewStack(r.track, container.NewWithoutLayout(r.knob)))
	r.content = container.NewStack(r.mark, Pad(10, 0, Row(Grow(Column(0, r.title, r.detail)), r.badge, r.toggle)))
}

func (r *listRow) show(index int, item Item) {
	r.build()
	r.index, r.item = index, item
	selected := item.Key != "" && item.Key == r.list.Selected
	if selected && !r.list.waiting {
		r.list.cursor = index
	}
	r.mark.Hidden, r.detail.Hidden = !selected, item.Detail == ""
	r.badge.(*fyne.Container).Hidden, r.toggle.(*fyne.Container).Hidden = item.Badge == "", !item.Switch
	r.title.put(item.Title)
	r.detail.put(item.Detail)
	if item.Badge != "" {
		r.badgeBack.color = item.Tone
		r.badgeText.In(item.Tone).put(item.Badge)
	}
	r.track.color, r.knob.FillColor = theme.ColorNameDisabled, theme.Color(theme.ColorNameBackground)
	r.knob.Move(fyne.NewPos(2, 2))
	if item.On {
		r.track.color = Accent
		r.knob.Move(fyne.NewPos(switchWidth-16, 2))
	}
	r.content.Refresh()
}

// Tapped implements fyne.Tappable.
func (r *listRow) Tapped(at *fyne.PointEvent) {
	item := r.item
	r.list.mark(r.index, item.Key)
	screen().Focus(r.list)
	r.list.focused = false // the ring is for those who use the keyboard
	r.list.Refresh()
	r.list.activate(item, at.Position.X > r.Size().Width-switchWidth-Loose)
}
