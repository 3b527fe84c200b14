package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"mcptray/app/control/plain"
)

// Log shows lines of code, wrapped. It draws only those in view, and follows
// the end unless the user has scrolled away from it.
type Log struct {
	widget.List
	// FromTop is for a text that is read from its start, and so never follows.
	FromTop     bool
	lines, rows []string
	// wraps has the rows of each line at the present width.
	wraps   map[string][]string
	focused bool
}

// NewLog returns an empty log.
func NewLog() *Log {
	l := &Log{}
	l.HideSeparators = true
	l.Length = func() int { return len(l.rows) }
	l.CreateItem = func() Object { return Code("").Whole() }
	l.UpdateItem = func(i int, o Object) { o.(*Label).SetText(l.rows[i]) }
	l.OnSelected = l.Unselect
	l.ExtendBaseWidget(l)
	return l
}

// Lines returns what is shown.
func (l *Log) Lines() []string { return l.lines }

// SetLines replaces the text.
func (l *Log) SetLines(lines []string) {
	following := l.following()
	l.lines = lines
	l.rewrap(following)
}

// Resize implements fyne.CanvasObject.
func (l *Log) Resize(size fyne.Size) {
	following := l.following()
	if size.Width != l.Size().Width {
		l.wraps = nil
	}
	l.List.Resize(size)
	l.rewrap(following)
}

func (l *Log) step() float32 { return codeFont().lineHeight() + theme.Padding() }

func (l *Log) end() float32 { return l.step()*float32(len(l.rows)) - theme.Padding() - l.Size().Height }

func (l *Log) following() bool { return !l.FromTop && l.GetScrollOffset() >= l.end()-l.step() }

func (l *Log) rewrap(follow bool) {
	width := l.Size().Width - Wide
	if width <= 0 {
		return
	}
	known := l.wraps
	l.rows, l.wraps = nil, make(map[string][]string, len(l.lines))
	for _, line := range l.lines {
		rows, ok := known[line]
		if !ok {
			const hanging = "    "
			rows = codeFont().wrap(plain.Text(line), width-codeFont().width(hanging))
			for i := 1; i < len(rows); i++ {
				rows[i] = hanging + rows[i]
			}
		}
		l.rows, l.wraps[line] = append(l.rows, rows...), rows
	}
	l.Refresh()
	if follow {
		l.ScrollToOffset(l.end())
	}
}

// Name implements Control.
func (l *Log) Name() string { return "Log" }

// CreateRenderer implements fyne.Widget.
func (l *Log) CreateRenderer() fyne.WidgetRenderer {
	return withRing(l.List.CreateRenderer(), &l.focused, 3)
}

// FocusGained implements fyne.Focusable.
func (l *Log) FocusGained() { l.focused = true; l.Refresh() }

// FocusLost implements fyne.Focusable.
func (l *Log) FocusLost() { l.focused = false; l.Refresh() }

// TypedKey implements fyne.Focusable.
func (l *Log) TypedKey(key *fyne.KeyEvent) {
	by := map[fyne.KeyName]float32{
		fyne.KeyUp: -l.step(), fyne.KeyPageUp: -l.Size().Height, fyne.KeyHome: -l.end(),
		fyne.KeyDown: l.step(), fyne.KeyPageDown: l.Size().Height, fyne.KeyEnd: l.end(),
	}
	l.ScrollToOffset(min(l.GetScrollOffset()+by[key.Name], l.end()))
}
