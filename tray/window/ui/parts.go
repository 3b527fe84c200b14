package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const factWidth = 112

// surface is a rectangle that follows the theme.
type surface struct {
	widget.BaseWidget
	shape  canvas.Rectangle
	color  fyne.ThemeColorName
	tinted bool
}

func newSurface(color fyne.ThemeColorName, corner float32, tinted bool) *surface {
	s := &surface{color: color, tinted: tinted}
	s.shape.CornerRadius = corner
	s.ExtendBaseWidget(s)
	return s
}

func (s *surface) CreateRenderer() fyne.WidgetRenderer {
	s.paint()
	return widget.NewSimpleRenderer(&s.shape)
}

func (s *surface) Refresh() { s.paint(); s.BaseWidget.Refresh() }

func (s *surface) paint() {
	if s.shape.FillColor = theme.Color(s.color); s.tinted {
		s.shape.FillColor = tint(s.color, s.shape.FillColor)
	}
}

// Rule is a thin line between panes.
func Rule() Object { return widget.NewSeparator() }

// Shaded sets an object on the background of the side bar.
func Shaded(o Object) Object {
	return container.NewStack(newSurface(theme.ColorNameHeaderBackground, 0, false), o)
}

// Card sets objects apart on a panel. It is nil if they all are.
func Card(objects ...Object) Object {
	return panel(newSurface(theme.ColorNameInputBackground, radius, false), Column(Gap, objects...))
}

func panel(back *surface, content Object) Object {
	if content == nil {
		return nil
	}
	return container.NewStack(back, Pad(12, 10, content))
}

// Badge is a state in a word or two. It is nil for no text.
func Badge(text string, tone Tone) Object {
	if text == "" {
		return nil
	}
	return pill(newSurface(tone, 10, true), Hint(text).In(tone).Whole())
}

func pill(back *surface, label *Label) *fyne.Container {
	return container.NewStack(back, Pad(Gap, 1, label))
}

// Notice is a message in a tone, with what can be done about it. It is nil for no text.
func Notice(tone Tone, text string, actions ...Object) Object {
	if text == "" {
		return nil
	}
	return toned(tone, Column(Gap, Text(text), Flow(actions...)))
}

// Advice is a Notice with what to do about it, and beside that a button, which may be nil.
func Advice(tone Tone, text, remedy string, button Object) Object {
	return toned(tone, Row(Grow(Column(0, Text(text), When(remedy != "", Hint(remedy)))), button))
}

func toned(tone Tone, message Object) Object {
	icon := theme.InfoIcon()
	switch tone {
	case Good:
		icon = theme.ConfirmIcon()
	case Warn:
		icon = theme.WarningIcon()
	case Bad:
		icon = theme.ErrorIcon()
	}
	sign := canvas.NewImageFromResource(theme.NewColoredResource(icon, tone)) // a widget.Icon that is hidden misses a change of theme
	sign.FillMode = canvas.ImageFillContain
	sign.SetMinSize(fyne.NewSquareSize(theme.IconInlineSize()))
	return panel(newSurface(tone, radius, true), TopRow(sign, Grow(message)))
}

// Failure is the Notice of an error, or nil.
func Failure(err error, actions ...Object) Object {
	if err == nil {
		return nil
	}
	return Notice(Bad, err.Error(), actions...)
}

// Section is objects under a caption. It is nil if they all are.
func Section(caption string, objects ...Object) Object {
	body := Column(Gap, objects...)
	return When(body != nil, Column(Gap, Strong(caption), body))
}

// Paragraph is Text, or nil for none.
func Paragraph(text string) Object { return When(text != "", Text(text)) }

// Fact is a value beside its name, or nil for no value.
func Fact(name string, value *Label) Object {
	return When(value.text != "", TopRow(Sized(factWidth, 0, Text(name).In(Muted)), Grow(value)))
}

// Field is an entry under its name.
func Field(entry *Entry, hint string) Object {
	return Column(Tight, Text(entry.name), entry, When(hint != "", Hint(hint)))
}

// Explained is a check box with a sentence under it.
func Explained(check *Check, hint string) Object {
	return Column(0, Row(check), Row(Sized(19, 0, Grow(nil)), Grow(Hint(hint))))
}

// Diff colours the lines that start with "+" or "-". It is nil for no lines.
func Diff(lines []string) Object {
	var runs []Object
	for len(lines) > 0 {
		tone, n := diffTone(lines[0]), 1
		for n < len(lines) && diffTone(lines[n]) == tone {
			n++
		}
		runs, lines = append(runs, Code(strings.Join(lines[:n], "\n")).In(tone)), lines[n:]
	}
	return Card(Column(0, runs...))
}

func diffTone(line string) Tone {
	switch {
	case strings.HasPrefix(line, "+"):
		return Good
	case strings.HasPrefix(line, "-"):
		return Bad
	}
	return Muted
}

// Empty fills a pane that has nothing to show, and says what to do next.
func Empty(title, advice string, actions ...Object) Object {
	var buttons Object
	if row := Row(actions...); row != nil {
		buttons = Pad(0, Gap, container.NewCenter(row))
	}
	message := Column(Gap, Heading(title).Centered(), Text(advice).In(Muted).Centered(), buttons)
	return container.New(middle{}, message)
}

// middle centres a message of a width that is easy to read.
type middle struct{}

func (middle) MinSize(objects []Object) fyne.Size { return fyne.NewSize(objects[0].MinSize().Width, 0) }

func (middle) Layout(objects []Object, size fyne.Size) {
	width := min(size.Width-2*Wide, 400)
	own := fyne.NewSize(width, heightAt(objects[0], width))
	objects[0].Resize(own)
	objects[0].Move(fyne.NewPos(float32(int(size.Width-width)/2), float32(max(0, int(size.Height-own.Height)*2/5))))
}

// Spinner shows that work goes on, until it is stopped.
func Spinner() *widget.Activity {
	spinner := widget.NewActivity()
	spinner.Start()
	return spinner
}

// Tab is a button that picks one of several views.
func Tab(caption string, chosen bool, pick func()) Object {
	return highlight(chosen, NewButton(caption, pick).Quiet())
}

// Link is an entry of the side bar. The badge may be nil.
func Link(caption string, icon fyne.Resource, badge Object, chosen bool, pick func()) Object {
	button := NewButton(caption, pick).Quiet()
	button.Icon, button.Alignment = icon, widget.ButtonAlignLeading
	if Narrow() { // there is room only for the icon, and a dot for the badge
		button.Text = ""
		dot := Pad(0, Tight, TopRow(Grow(nil), Sized(Gap, Gap, newSurface(Warn, Tight, false))))
		return container.NewStack(highlight(chosen, button), Column(0, When(badge != nil, dot), Grow(nil)))
	}
	return container.NewStack(highlight(chosen, button), Pad(Gap, 0, Row(Grow(nil), badge)))
}

func highlight(chosen bool, o Object) Object {
	back := newSurface(theme.ColorNameSelection, radius, false)
	back.Hidden = !chosen
	return container.NewStack(o, back)
}
