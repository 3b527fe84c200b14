package window

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

// count is a number with its noun, such as "1,200 tools".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// moment is a local time, or empty for none. It is never relative, which would need a clock to stay true.
func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2 Jan 2006, 15:04")
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(only(parts, func(part string) bool { return part != "" }), " · ")
}

func phrase(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func sourceLine(file string, line int) string {
	return file + phrase(line > 0, fmt.Sprintf(", line %d", line))
}

func capital(word string) string {
	_, size := utf8.DecodeRuneInString(word)
	return strings.ToUpper(word[:size]) + word[size:]
}

// cause is a server's reason with no advice for the terminal, since the window has buttons.
func cause(s control.Server) string {
	return s.Why.Sentence()
}

// heading is a name short enough to leave room for what is below it.
func heading(name string) *ui.Label { return ui.Heading(plain.Short(name, 120)) }

func serverBadge(s control.Server) (string, ui.Tone) {
	switch {
	case s.State == control.Pending:
		return "New", ui.Warn
	case s.State == control.Changed:
		return "Changed", ui.Warn
	case s.Attention == control.ReviewTools:
		return "Tools held", ui.Warn
	case s.Attention == control.SignIn:
		return "Sign in", ui.Warn
	case s.Attention == control.Unlock:
		return "Locked", ui.Warn
	case s.State == control.NeedsAuth:
		return "Needs a value", ui.Warn
	case s.State == control.Ready:
		return "Ready", ui.Good
	case s.State == control.Failing:
		return "Failing", ui.Bad
	case s.State == control.Disabled:
		return "Off", ui.Muted
	}
	return capital(string(s.State)), ui.Muted
}

func serverItem(s control.Server) ui.Item {
	item := ui.Item{Key: s.ID, Title: cmp.Or(s.Name, s.ID)}
	item.Detail = dotted(phrase(item.Title != s.ID, s.ID), phrase(s.Tools > 0, count(s.Tools, "tool")))
	item.Badge, item.Tone = serverBadge(s)
	return item
}

// tellOutcome says how a server stands after a step that connected to it.
func (w *Window) tellOutcome(s control.Server) {
	if s.State == control.Ready {
		w.strip.say(fmt.Sprintf("%s is ready, with %s.", s.ID, count(s.Tools, "tool")))
		return
	}
	_, tone := serverBadge(s)
	w.strip.set(s.ID+": "+cmp.Or(cause(s), string(s.State)), tone)
}
