package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
)

// Control is a widget that takes the keyboard.
type Control interface {
	fyne.CanvasObject
	fyne.Focusable
	// Name is its caption.
	Name() string
}

// revealed keeps a pane from scrolling back to its focused control when the window is raised.
var revealed Control

// reveal scrolls to a control that was given the focus.
func reveal(c Control) {
	if revealed == c {
		return
	}
	revealed = c
	var top float32
	for _, o := range pathTo(Front(), c) {
		if pane, ok := o.(*container.Scroll); ok {
			top -= pane.Content.Position().Y
			least := top + c.Size().Height + Loose - pane.Size().Height
			scrollTo(pane, min(max(pane.Offset.Y, least), top-Loose))
			return
		}
		top += o.Position().Y
	}
}

func scrollTo(pane *container.Scroll, y float32) {
	pane.ScrollToOffset(fyne.NewPos(0, max(0, min(y, pane.Content.Size().Height-pane.Size().Height))))
}

// FocusFirst gives the keyboard to the first control of a type under root, and reports whether there is one.
func FocusFirst[C Control](root Object) bool {
	for c := range All[C](root) {
		screen().Focus(c)
		return true
	}
	return false
}

// Focus gives a control the keyboard, and scrolls to it.
func Focus(c Control) {
	screen().Unfocus()
	revealed = nil
	screen().Focus(c)
}

// FocusInPlace gives a control the keyboard and scrolls nothing, unless the user is at work with it elsewhere.
func FocusInPlace(c Control) {
	if list, ok := screen().Focused().(*List); ok && list.focused || screen().Overlays().Top() != nil {
		return
	}
	revealed = c
	screen().Focus(c)
}

// WindowKey handles the keys that no control has a use for, and reports whether this was one.
// Escape closes a dialog, and the page keys scroll the pane in front.
func WindowKey(key *fyne.KeyEvent) bool {
	switch key.Name {
	case fyne.KeyEscape:
		for box := range All[*fyne.Container](Front()) {
			if dialog, ok := box.Layout.(*Dialog); ok {
				dialog.Close()
			}
		}
	case fyne.KeyPageDown, fyne.KeyPageUp:
		for pane := range All[*container.Scroll](Front()) {
			step := pane.Size().Height - 2*Loose
			if key.Name == fyne.KeyPageUp {
				step = -step
			}
			scrollTo(pane, pane.Offset.Y+step)
		}
	default:
		return false
	}
	return true
}

func isEnter(key *fyne.KeyEvent) bool { return key.Name == fyne.KeyReturn || key.Name == fyne.KeyEnter }

// ringed draws a ring around a widget that has the focus.
type ringed struct {
	fyne.WidgetRenderer
	ring    *canvas.Rectangle
	focused *bool
	// spread is how far outside the widget the ring lies.
	spread float32
}

func withRing(inner fyne.WidgetRenderer, focused *bool, spread float32) fyne.WidgetRenderer {
	return &ringed{inner, &canvas.Rectangle{StrokeWidth: 1.5, CornerRadius: radius + spread}, focused, spread}
}

func (r *ringed) Objects() []Object {
	if !*r.focused {
		return r.WidgetRenderer.Objects()
	}
	return append([]Object{r.ring}, r.WidgetRenderer.Objects()...)
}

func (r *ringed) Layout(size fyne.Size) {
	r.WidgetRenderer.Layout(size)
	r.ring.Move(fyne.NewSquareOffsetPos(-r.spread))
	r.ring.Resize(size.AddWidthHeight(2*r.spread, 2*r.spread))
}

func (r *ringed) Refresh() {
	r.ring.StrokeColor = theme.Color(Accent)
	r.WidgetRenderer.Refresh()
}
