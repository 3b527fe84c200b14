package ui

import (
	"sort"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"

	"mcptray/app/control/plain"
)

// markAlpha is how much of its tone a mark has.
const markAlpha = 0x55

// Stretch is a part of a text.
type Stretch struct {
	Text   string
	Marked bool
}

// marks has the byte ranges of a label's text that are highlighted, in order.
type marks struct {
	ranges [][2]int
	tone   Tone
}

// Highlighted is running text in which some stretches have a tone behind them.
func Highlighted(tone Tone, stretches []Stretch) *Label {
	var text strings.Builder
	found := marks{tone: tone}
	for _, stretch := range stretches {
		start := text.Len()
		if text.WriteString(plain.Text(stretch.Text)); stretch.Marked {
			found.ranges = append(found.ranges, [2]int{start, text.Len()})
		}
	}
	l := Text(text.String())
	l.marks = found
	return l
}

// shapes returns what lies behind a piece that is drawn at a place. Its line starts at an offset of the text.
func (m marks) shapes(p piece, offset int, at fyne.Position, f font) (shapes []Object) {
	start := offset + p.start
	first := sort.Search(len(m.ranges), func(i int) bool { return m.ranges[i][1] > start })
	for _, marked := range m.ranges[first:] {
		from, to := max(marked[0]-start, 0), min(marked[1]-start, len(p.text))
		if from >= to {
			break
		} else if p.level%2 == 1 { // it is one word
			from, to = 0, len(p.text)
		}
		left := f.width(p.text[:from])
		shape := &canvas.Rectangle{FillColor: faint(theme.Color(m.tone), markAlpha), CornerRadius: 2}
		shape.Move(at.AddXY(left, 1))
		shape.Resize(fyne.NewSize(f.width(p.text[:to])-left, f.lineHeight()-2))
		shapes = append(shapes, shape)
	}
	return shapes
}
