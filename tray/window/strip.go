package window

import (
	"fmt"
	"slices"
	"time"

	"fyne.io/fyne/v2/widget"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/tray/window/ui"
)

const (
	noteTime    = 6 * time.Second
	stripHeight = 33
	// A note of shortNote bytes is sure to be seen whole. One of longestNote is as much as a dialog should hold.
	shortNote   = 60
	longestNote = 8000
)

// strip is the foot of the window: the work under way, and the outcome of the last action.
type strip struct {
	w    *Window
	slot *ui.Slot
	jobs []*job
	note string
	tone ui.Tone
	// step is the button that goes with the note, or nil.
	step ui.Object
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
	if len(note) > longestNote {
		note = plain.Short(note, longestNote)
	}
	s.note, s.tone, s.step = note, tone, nil
	s.notes++
	s.render()
}

// offer puts a button beside the note that was just set.
func (s *strip) offer(caption string, do func()) {
	s.step = ui.NewButton(caption, func() { s.set("", ui.Normal); do() })
	s.render()
}

// leaveScreen takes away an error or a warning, which belongs to the screen where it arose.
func (s *strip) leaveScreen() {
	if s.tone != ui.Good && s.note != "" {
		s.set("", ui.Normal)
	}
}

// render always takes one line, so that no button above it moves when a message comes or goes.
func (s *strip) render() {
	var row []ui.Object
	message := ui.Text(s.note).In(s.tone).Cut()
	if len(s.jobs) > 0 {
		j := s.jobs[len(s.jobs)-1]
		title := plain.Short(j.title, 40) + phrase(len(s.jobs) > 1, fmt.Sprintf(" (and %d more)", len(s.jobs)-1))
		if row = []ui.Object{j.spinner, ui.Text(title).Whole(), ui.NewButton("Cancel", j.cancel).Quiet()}; s.note == "" {
			message = j.status
		}
	}
	note := s.note
	whole := ui.NewButton("Read all", func() {
		ui.NewDialog("Message", ui.Column(ui.Gap, ui.Text(note), ui.Flow(s.w.copyButton("Copy", note))))
	})
	row = append(row, ui.Grow(message), s.step, ui.When(len(note) > shortNote, whole.Quiet()),
		ui.When(note != "", ui.NewButton("Dismiss", func() { s.set("", ui.Normal) }).Quiet()))
	s.slot.Set(ui.Column(0, ui.Rule(), ui.Shaded(ui.Pad(margin, 1, ui.Sized(0, stripHeight, ui.Row(row...))))))
}
