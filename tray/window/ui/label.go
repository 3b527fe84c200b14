package ui

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"mcptray/app/control/plain"
)

// longestLine is more characters than a line has room for.
const longestLine = 320

type fitting int

const (
	wrapped fitting = iota
	cut
	natural
)

// Label is plain text that wraps to its width, with no padding of its own. Fyne's label takes
// quadratic time to wrap, which would let one long argument in a descriptor freeze the window.
type Label struct {
	widget.BaseWidget
	text  string
	tone  Tone
	font  font
	fit   fitting
	align fyne.TextAlign
	marks marks
	// lines is text as fitted to width, or nil if that is still to be done.
	lines []string
	width float32
}

func newLabel(text string, tone Tone, f font) *Label {
	l := &Label{text: plain.Text(text), tone: tone, font: f}
	l.ExtendBaseWidget(l)
	return l
}

// Text is running text.
func Text(text string) *Label { return newLabel(text, Normal, font{size: theme.SizeNameText}) }

// Strong is bold text.
func Strong(text string) *Label {
	return newLabel(text, Normal, font{theme.SizeNameText, fyne.TextStyle{Bold: true}})
}

// Hint is small, quiet text.
func Hint(text string) *Label { return newLabel(text, Muted, font{size: theme.SizeNameCaptionText}) }

// Code is text in which every character counts.
func Code(text string) *Label { return newLabel(text, Normal, codeFont()) }

// Heading names what a pane shows.
func Heading(text string) *Label {
	return newLabel(text, Normal, font{theme.SizeNameSubHeadingText, fyne.TextStyle{Bold: true}})
}

// Title names a screen.
func Title(text string) *Label {
	return newLabel(text, Normal, font{theme.SizeNameHeadingText, fyne.TextStyle{Bold: true}})
}

// In sets the tone.
func (l *Label) In(tone Tone) *Label { l.tone = tone; return l }

// Centered centres each line.
func (l *Label) Centered() *Label { l.align = fyne.TextAlignCenter; return l }

// Whole makes the label as wide as its text, which must be short.
func (l *Label) Whole() *Label { l.fit = natural; return l }

// Cut keeps the label on one line, with an ellipsis. It is never for what is being approved.
func (l *Label) Cut() *Label { l.fit = cut; return l }

// String returns all of the text.
func (l *Label) String() string { return l.text }

// SetText replaces the text.
func (l *Label) SetText(text string) { l.put(text); l.Refresh() }

func (l *Label) put(text string) {
	if text = plain.Text(text); text != l.text {
		l.text, l.lines = text, nil
	}
}

func (l *Label) fitted() []string {
	width := l.Size().Width
	if l.lines != nil && width == l.width {
		return l.lines
	}
	l.width = width
	switch {
	case l.fit == natural:
		l.lines = []string{l.text}
	case width <= Wide: // not laid out yet
		l.lines = []string{""}
	case l.fit == cut:
		l.lines = []string{l.font.shorten(plain.Short(l.text, longestLine), width)}
	default:
		l.lines = l.font.wrap(l.text, width)
	}
	return l.lines
}

// CreateRenderer implements fyne.Widget.
func (l *Label) CreateRenderer() fyne.WidgetRenderer { return &labelRenderer{label: l} }

type labelRenderer struct {
	label *Label
	texts []fyne.CanvasObject
	// objects has the marks behind the texts.
	objects []fyne.CanvasObject
}

func (r *labelRenderer) Destroy()                     {}
func (r *labelRenderer) Objects() []fyne.CanvasObject { return r.objects }
func (r *labelRenderer) Refresh()                     { r.Layout(r.label.Size()) }

func (r *labelRenderer) MinSize() fyne.Size {
	l := r.label
	size := fyne.NewSize(Wide, l.font.lineHeight()*float32(len(l.fitted())))
	if l.fit == natural {
		size.Width = l.font.width(l.text)
	}
	return size
}

func (r *labelRenderer) Layout(size fyne.Size) {
	l := r.label
	// Code keeps the order of its arguments, whatever script the first one is in.
	mirrored := !l.font.style.Monospace && startsRightToLeft(l.text)
	var behind []Object
	drawn, offset := 0, 0
	for row, line := range l.fitted() {
		pieces, at := visualOrder(line, mirrored), fyne.NewPos(0, l.font.lineHeight()*float32(row))
		for _, p := range pieces {
			own, align := fyne.NewSize(size.Width, l.font.lineHeight()), l.align
			if len(pieces) > 1 {
				own.Width, align = l.font.width(p.text), fyne.TextAlignLeading
			}
			r.place(drawn, p.text, at, own, align)
			behind = append(behind, l.marks.shapes(p, offset, at, l.font)...)
			drawn, at.X = drawn+1, at.X+own.Width
		}
		if offset += len(line); offset < len(l.text) && l.text[offset] == '\n' {
			offset++
		}
	}
	r.texts = r.texts[:drawn]
	r.objects = slices.Concat(behind, r.texts)
}

func (r *labelRenderer) place(i int, content string, at fyne.Position, size fyne.Size, align fyne.TextAlign) {
	l := r.label
	if i == len(r.texts) {
		r.texts = append(r.texts, &canvas.Text{TextSize: theme.Size(l.font.size), TextStyle: l.font.style})
	}
	text := r.texts[i].(*canvas.Text)
	text.Move(at)
	text.Resize(size)
	// A refresh throws the drawn glyphs away.
	if ink := theme.Color(l.tone); text.Text != content || text.Color != ink || text.Alignment != align {
		text.Text, text.Color, text.Alignment = content, ink, align
		text.Refresh()
	}
}

type font struct {
	size  fyne.ThemeSizeName
	style fyne.TextStyle
}

func codeFont() font { return font{theme.SizeNameText, fyne.TextStyle{Monospace: true}} }

func (f font) lineHeight() float32 { return float32(math.Ceil(float64(theme.Size(f.size)) * 1.45)) }

func (f font) width(text string) float32 {
	return fyne.MeasureText(text, theme.Size(f.size), f.style).Width
}

// room counts the leading characters that fit, and is at least one unless there are none.
func (f font) room(text []rune, width float32) int {
	// Fyne remembers the widths of single characters, so their sum is a cheap first guess.
	n := 0
	for sum := float32(0); n < min(len(text), longestLine); n++ {
		if sum += f.width(string(text[n])); sum > width && n > 0 {
			break
		}
	}
	for n > 1 && f.width(string(text[:n])) > width {
		n--
	}
	return n
}

func (f font) shorten(text string, width float32) string {
	if f.width(text) <= width {
		return text
	}
	runes := []rune(text)
	const keptOfName = 5
	end := "…"
	if len(runes) > keptOfName && !slices.Contains(runes, ' ') { // long names tend to differ at their ends
		end += string(runes[len(runes)-keptOfName:])
	}
	return string(runes[:f.room(runes, width-f.width(end))]) + end
}

// wrap breaks after a space where it can. It drops nothing but line breaks.
func (f font) wrap(text string, width float32) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		for rest := []rune(paragraph); ; {
			line := rest[:f.room(rest, width)]
			if len(line) == len(rest) {
				lines = append(lines, string(line))
				break
			}
			if slices.Contains(line[len(line)/3:], ' ') {
				shown := string(line)
				line = line[:utf8.RuneCountInString(shown[:strings.LastIndexByte(shown, ' ')+1])]
			}
			lines, rest = append(lines, string(line)), rest[len(line):]
		}
	}
	return lines
}
