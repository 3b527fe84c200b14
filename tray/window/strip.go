package window

import (
	"slices"
	"time"

	"fyne.io/fyne/v2/widget"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

const (
	noteTime = 6 * time.Second
	// longestNote keeps a server's error from filling the window. Its page has all of it.
	longestNote = 600
)

// strip is the foot of the window: the work under way, and the outcome of the last action.
type strip struct {
	w    *Window
	slot *ui.Slot
	jobs []*job
	note string
	tone ui.Tone
	// notes counts them, so that the timer of one does not take away the next.
	notes int
}

type job struct {
	title   string
	cancel  func()
	spinner *widget.Activity
	status  *ui.Label
}

func (j *job) report(p control.Progress) { j.status.SetText(p.Text) }

func (s *strip) running(title string) bool {
	return slices.ContainsFunc(s.jobs, func(j *job) bool { return j.title == title })
}

func (s *strip) start(title string, cancel func()) *job {
	j := &job{title: title, cancel: cancel, spinner: ui.Spinner(), status: ui.Hint("").Cut()}
	s.jobs = append(s.jobs, j)
	s.set("", ui.Normal)
	return j
}

func (s *strip) end(j *job) {
	j.cancel()
	j.spinner.Stop()
	s.jobs = slices.DeleteFunc(s.jobs, func(other *job) bool { return other == j })
	s.render()
}

// say tells of a success for a moment.
func (s *strip) say(text string) {
	s.set(text, ui.Good)
	note := s.notes
	s.w.after(noteTime, func() {
		if note == s.notes {
			s.set("", ui.Normal)
		}
	})
}

// fail shows an error until it is dismissed or the next action ends. Nil takes the last one away.
func (s *strip) fail(err error) {
	if err != nil {
		s.set(err.Error(), ui.Bad)
	} else if s.tone == ui.Bad {
		s.set("", ui.Normal)
	}
}

func (s *strip) set(note string, tone ui.Tone) {
	s.note, s.tone = plain.Short(note, longestNote), tone
	s.notes++
	s.render()
}

// render keeps the buttons to the left, since Approve moves into the right corner when the strip goes.
func (s *strip) render() {
	var rows []ui.Object
	for _, j := range s.jobs {
		rows = append(rows, ui.Row(j.spinner, ui.Text(plain.Short(j.title, 40)).Whole(), ui.NewButton("Cancel", j.cancel), ui.Grow(j.status)))
	}
	if s.note != "" {
		rows = append(rows, ui.Row(ui.NewButton("Dismiss", func() { s.set("", ui.Normal) }), ui.Grow(ui.Text(s.note).In(s.tone))))
	}
	if rows == nil {
		s.slot.Set(nil)
		return
	}
	s.slot.Set(ui.Column(0, ui.Rule(), ui.Shaded(ui.Pad(margin, ui.Gap, ui.Column(ui.Gap, rows...)))))
}
