package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

const dialogWidth = 600

// Dialog is a modal panel that is as tall as its content, and scrolls if the window is not.
type Dialog struct {
	// OnClosed is called once, however the dialog is closed.
	OnClosed func()

	popUp            *widget.PopUp
	pane             *container.Scroll
	body, fault, bar *Slot
	closed, busy     bool
}

// NewDialog shows a dialog. The keyboard starts at its first control.
func NewDialog(title string, body Object, buttons ...Object) *Dialog {
	d := &Dialog{body: NewSlot(), fault: NewSlot(), bar: NewSlot()}
	d.pane = Scroll(Pad(Wide, Tight, d.body.Box))
	frame := Column(12, Pad(Wide, 0, Heading(title)), Grow(d.pane), Pad(Wide, 0, Column(12, d.fault.Box, d.bar.Box)))
	d.popUp = widget.NewModalPopUp(container.New(d, Pad(0, Wide, frame)), screen())
	d.Set(body, buttons...)
	d.popUp.Show()
	FocusFirst[Control](d.popUp)
	return d
}

// Set replaces the body and the buttons, and adds a button that closes the dialog.
func (d *Dialog) Set(body Object, buttons ...Object) {
	if Row(buttons...) == nil {
		d.set(body, "Close")
	} else {
		d.set(body, "Cancel", buttons...)
	}
}

// SetWaiting is Set for work that closing the dialog cancels.
func (d *Dialog) SetWaiting(body Object) { d.set(body, "Cancel") }

// SetWithExit is Set with another caption for the button that closes the dialog.
func (d *Dialog) SetWithExit(caption string, body Object, buttons ...Object) {
	d.set(body, caption, buttons...)
}

// Rewind scrolls to the top.
func (d *Dialog) Rewind() { d.pane.ScrollToTop() }

func (d *Dialog) set(body Object, dismiss string, buttons ...Object) {
	d.body.Set(body)
	d.bar.Set(Row(append([]Object{Grow(nil), NewButton(dismiss, d.Close)}, buttons...)...))
	d.Fail(nil)
}

// Begin says that work is under way until Set or Fail is called. It returns false if some is already.
func (d *Dialog) Begin() bool {
	if d.busy {
		return false
	}
	d.busy = true
	d.fault.Set(Hint("Working…"))
	return true
}

// Fail shows an error above the buttons, or takes it away.
func (d *Dialog) Fail(err error) {
	d.busy = false
	d.fault.Set(Failure(err))
}

// Closed reports whether the dialog is gone.
func (d *Dialog) Closed() bool { return d.closed }

// Close takes the dialog away.
func (d *Dialog) Close() {
	if d.closed {
		return
	}
	d.closed = true
	d.popUp.Hide()
	if d.OnClosed != nil {
		d.OnClosed()
	}
}

// MinSize implements fyne.Layout.
func (d *Dialog) MinSize(objects []Object) fyne.Size {
	room := screen().Size().SubtractWidthHeight(2*Loose, 2*Loose)
	width := min(dialogWidth, room.Width)
	frame := heightAt(objects[0], width) - d.pane.MinSize().Height
	return fyne.NewSize(width, min(frame+max(d.pane.Content.MinSize().Height, d.pane.MinSize().Height), room.Height))
}

// Layout implements fyne.Layout.
func (d *Dialog) Layout(objects []Object, size fyne.Size) { objects[0].Resize(size) }
