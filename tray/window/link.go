package window

import (
	"context"
	"errors"
	"slices"
	"time"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

const (
	retryPause = 500 * time.Millisecond
	// eventPause merges a storm of events into a few readings a second.
	eventPause = 200 * time.Millisecond
)

// HandOver passes a destination to a window that is open already, and reports whether one is.
func HandOver(ctx context.Context, client control.Client, to control.Destination) bool {
	shown, err := control.ShowWindow.Call(ctx, client, to)
	return err == nil && shown
}

// link keeps the window attached to the gateway's events.
type link struct {
	w *Window
	// up is set while the gateway answers and the screens are shown.
	up bool
	// wanted is where to go once the overview is known.
	wanted  *control.Destination
	changed []control.Topic
	resting bool
}

// follow runs on a goroutine of its own until the window closes.
func (l *link) follow() {
	w := l.w
	request := control.WatchRequest{Role: control.WindowRole, Topics: []control.Topic{
		control.ServersChanged, control.FindingsChanged, control.ActivityChanged,
		control.LogsChanged, control.ClientsChanged, control.SettingsChanged, control.WaitingChanged,
	}}
	for destination := w.Destination; w.ctx.Err() == nil; {
		attached := false
		err := w.Client.Watch(w.ctx, request, func(event control.Event) {
			if !attached {
				attached, destination = true, control.Destination{}
				w.post(w.overview.reload)
			}
			w.post(func() { l.hear(event) })
		})
		if err == nil || !attached && HandOver(w.ctx, w.Client, destination) {
			w.post(w.frame.Close)
			return
		}
		w.post(func() { l.fail(err) })
		select {
		case <-w.ctx.Done():
		case <-time.After(retryPause):
		}
	}
}

func (l *link) hear(event control.Event) {
	if event.Show != nil {
		l.w.frame.RequestFocus()
		// A bare request to show must not take the user away from what they are doing.
		if event.Show.Screen != "" {
			l.lead(*event.Show)
		}
	}
	for _, topic := range event.Topics {
		if !slices.Contains(l.changed, topic) {
			l.changed = append(l.changed, topic)
		}
	}
	l.flush()
}

// lead goes to a destination with a fresh overview, which is sure to know of its subject.
func (l *link) lead(to control.Destination) {
	l.wanted = &to
	l.w.overview.reload()
}

func (l *link) flush() {
	if l.resting || len(l.changed) == 0 {
		return
	}
	l.w.refresh(l.changed)
	l.changed, l.resting = nil, true
	l.w.after(eventPause, func() {
		l.resting = false
		l.flush()
	})
}

// arrive shows the screens, once there is an overview for them.
func (l *link) arrive() {
	if !l.up {
		l.up = true
		l.w.root.Set(l.w.main)
		if l.w.current != "" {
			l.w.refresh(nil)
		}
	}
	if l.wanted != nil {
		to := *l.wanted
		if l.wanted = nil; !Known(to.Screen) {
			to = l.w.choose()
		}
		l.w.goTo(to.Screen, to.Subject)
		if to.Screen == control.ActivityScreen { // where the notice of a waiting call leads
			l.w.prompt.again()
		}
	}
}

func (l *link) fail(err error) {
	title, advice := "Reconnecting to "+l.w.Title, "It is not running. This window carries on by itself once it is."
	if errors.Is(err, control.ErrOtherVersion) || !l.up && !errors.Is(err, control.ErrNotRunning) {
		advice = err.Error()
	}
	l.up = false
	l.w.root.Show(func() ui.Object { return ui.Empty(title, advice, ui.NewButton("Start "+l.w.Title, l.start).Primary()) }, advice)
}

func (l *link) start() {
	background(l.w, func() (control.None, error) { return control.None{}, l.w.Start() }, func(_ control.None, err error) {
		if err != nil {
			ui.NewDialog(l.w.Title+" could not be started", ui.Text(err.Error()))
		}
	})
}
