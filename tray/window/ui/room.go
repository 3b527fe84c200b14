package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// narrowBelow is the width under which the side bar and the lists give up room.
const narrowBelow = 860

// Narrow reports whether the window is short of width, as on a small screen at twice the scale.
func Narrow() bool { return screen().Size().Width < narrowBelow }

// Adaptive gives an object one width in a Narrow window, and another in any other.
func Adaptive(narrow, wide float32, o Object) Object {
	return container.New(adaptive{narrow: narrow, wide: wide}, o)
}

type adaptive struct {
	sized
	narrow, wide float32
}

func (a adaptive) MinSize(objects []Object) fyne.Size {
	width := a.wide
	if Narrow() {
		width = a.narrow
	}
	return objects[0].MinSize().Max(fyne.NewSize(width, 0))
}

// Frame holds a window's content, and hears of each new size. Its least size is fixed,
// since Fyne would grow the window for its content, even past the edge of the screen.
func Frame(least fyne.Size, resized func(), content Object) Object {
	return container.New(&frame{least: least, resized: resized}, content)
}

type frame struct {
	least, size fyne.Size
	resized     func()
}

func (f *frame) MinSize([]Object) fyne.Size { return f.least }

func (f *frame) Layout(objects []Object, size fyne.Size) {
	objects[0].Resize(size)
	if size != f.size {
		f.size = size
		f.resized()
	}
}
