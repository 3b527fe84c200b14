package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// CreateRenderer implements fyne.Widget.
func (e *Entry) CreateRenderer() fyne.WidgetRenderer {
	over := &wheel{entry: e}
	over.ExtendBaseWidget(over)
	return &wheelRenderer{e.Entry.CreateRenderer(), over}
}

// wheel lies over a field and passes the mouse wheel to the pane around it. Fyne's field would swallow it.
type wheel struct {
	widget.BaseWidget
	entry *Entry
}

func (*wheel) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(container.NewWithoutLayout())
}

// Scrolled implements fyne.Scrollable.
func (w *wheel) Scrolled(turn *fyne.ScrollEvent) {
	for _, o := range pathTo(Front(), w.entry) {
		if pane, ok := o.(*container.Scroll); ok {
			pane.Scrolled(turn)
			return
		}
	}
}

type wheelRenderer struct {
	fyne.WidgetRenderer
	over *wheel
}

// Objects leaves the wheel to a field that has more lines than it shows.
func (r *wheelRenderer) Objects() []Object {
	own := r.WidgetRenderer.Objects()
	if e := r.over.entry; e.MultiLine && strings.Count(e.Text, "\n") >= e.rows {
		return own
	}
	return append(own[:len(own):len(own)], r.over)
}

func (r *wheelRenderer) Layout(size fyne.Size) {
	r.WidgetRenderer.Layout(size)
	r.over.Resize(size)
}
