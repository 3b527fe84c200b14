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

// asSentence gives a clause its capital and its full stop.
func asSentence(clause string) string {
	return capital(clause) + phrase(clause != "" && !strings.HasSuffix(clause, "."), ".")
}

// heading is a name short enough to leave room for what is below it.
func heading(name string) *ui.Label { return ui.Heading(plain.Short(name, 120)) }

func serverBadge(s control.Server) (string, ui.Tone) {
	switch {
	case s.Connecting:
		return "Starting", ui.Accent
	case s.State == control.Pending:
		return "New", ui.Warn
	case s.State == control.Changed:
		return "Changed", ui.Warn
	case s.Attention == control.ReviewTools, s.State == control.Ready && s.Held > 0:
		return "Tool change", ui.Warn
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
	case s.State == control.Unreadable:
		return "Unreadable", ui.Warn
	case s.Why.Cause == control.AllPaused:
		return "Paused", ui.Muted
	case s.State == control.Disabled:
		return "Off", ui.Muted
	}
	return capital(string(s.State)), ui.Muted
}

// serverItem calls a server by its id, as the tray, the CLI and its tools' names do.
func serverItem(s control.Server) ui.Item {
	place := cmp.Or(s.Host, phrase(s.State != control.Unreadable, "Local program"))
	item := ui.Item{Key: s.ID, Title: s.ID, Detail: dotted(phrase(s.Tools > 0, count(s.Tools, "tool")), place), Terms: s.Name}
	item.Detail = dotted(phrase(s.Newer != "", "Update available"), item.Detail)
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
	w.strip.set(s.ID+": "+cmp.Or(s.Why.Sentence(), string(s.State)), tone)
	if w.current != control.ServersScreen {
		w.strip.offer("Show server", func() { w.goTo(control.ServersScreen, s.ID) })
	}
}
