package window

import (
	"slices"
	"strings"

	"mcptray/tray/window/ui"
)

const (
	margin     = 20
	listWidth  = 260
	narrowList = 180
)

// page is the frame of every screen: its title and actions above its body.
func page(title string, body ui.Object, actions ...ui.Object) ui.Object {
	head := ui.Row(append([]ui.Object{ui.Grow(ui.Title(title))}, actions...)...)
	return ui.Column(0, ui.Pad(margin, ui.Gap, ui.Sized(0, 32, head)), ui.Rule(), ui.Grow(body))
}

// beside puts a list, under an optional search field, to the left of a pane.
func beside(search, list, pane ui.Object) ui.Object {
	return ui.Panes(ui.Adaptive(narrowList, listWidth, ui.Pad(10, 10, ui.Column(ui.Gap, search, ui.Grow(list)))), ui.Rule(), ui.Grow(pane))
}

// sheet is a pane of sections that scrolls. It keeps its place when the sections are replaced.
type sheet struct {
	*ui.Slot
	view    ui.Object
	rewind  func()
	subject string
}

func newSheet() *sheet {
	slot := ui.NewSlot()
	scroll := ui.Scroll(ui.Pad(margin, ui.Wide, slot.Box))
	return &sheet{Slot: slot, view: scroll, rewind: scroll.ScrollToTop}
}

// turnTo goes back to the top for a new subject.
func (s *sheet) turnTo(subject string) {
	if subject != s.subject {
		s.subject = subject
		s.rewind()
	}
}

func sections(objects ...ui.Object) ui.Object { return ui.Column(ui.Wide+ui.Tight, objects...) }

func tabs(chosen string, pick func(string), captions ...string) ui.Object {
	return ui.Row(each(captions, func(caption string) ui.Object {
		return ui.Tab(caption, caption == chosen, func() { pick(caption) })
	})...)
}

func each[T, U any](values []T, convert func(T) U) []U {
	converted := make([]U, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

func only[T any](values []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool { return !keep(value) })
}

func notices(tone ui.Tone, texts []string) ui.Object {
	return ui.Column(ui.Gap, each(texts, func(text string) ui.Object { return ui.Notice(tone, text) })...)
}

func searchField(name string, changed func()) *ui.Entry {
	entry := ui.NewEntry(name, name)
	entry.OnChanged = func(string) { changed() }
	return entry
}

// matching keeps the rows that hold every word of a search.
func matching(items []ui.Item, search string) []ui.Item {
	words := strings.Fields(strings.ToLower(search))
	return only(items, func(item ui.Item) bool {
		text := strings.ToLower(item.Key + " " + item.Title + " " + item.Detail + " " + item.Badge + " " + item.Terms)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
}

// fill gives a list its rows, and selects the first if the selected one is not among them.
func fill(list *ui.List, items []ui.Item) {
	if !slices.ContainsFunc(items, func(item ui.Item) bool { return item.Key == list.Selected }) {
		list.Selected = ""
		if len(items) > 0 {
			list.Selected = items[0].Key
		}
	}
	list.SetItems(items)
}
