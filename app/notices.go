package app

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/approval/pins"
	"mcptray/app/control"
	"mcptray/app/control/events"
	"mcptray/app/control/plain"
	"mcptray/app/store"
	"mcptray/pattern"
)

const (
	// A notice waits for this much quiet, but no longer than maxNoticeDelay.
	noticeDelay    = 60 * time.Millisecond
	maxNoticeDelay = time.Second
	// Matters that follow a notice within burstWindow replace it with one for them all.
	burstWindow = 2 * time.Second
	namedInBody = 5
)

// matter is something that waits for the user.
type matter struct {
	control.Server
	// key stays the same for as long as the question does.
	key string
}

// notices tells the user of each matter once, however often the gateway restarts.
type notices struct {
	store    *store.Store
	hub      *events.Hub
	settings *settings
	matters  func() (waiting []matter, unsettled []string)

	mu      sync.Mutex
	timer   *time.Timer
	due     time.Time
	stopped bool

	telling  sync.Mutex
	told     []string
	burst    []matter
	burstEnd time.Time
	bursts   int
}

// consider looks at the matters shortly. It may be called with any lock held.
func (n *notices) consider() {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.stopped:
	case n.timer == nil:
		n.timer, n.due = time.AfterFunc(noticeDelay, n.tell), time.Now().Add(maxNoticeDelay)
	case time.Now().Before(n.due) && n.timer.Stop():
		n.timer.Reset(noticeDelay)
	}
}

func (n *notices) stop() {
	n.telling.Lock()
	defer n.telling.Unlock()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stopped = true
}

func (n *notices) tell() {
	n.telling.Lock()
	defer n.telling.Unlock()
	n.mu.Lock()
	stopped := n.stopped
	n.timer = nil
	n.mu.Unlock()
	if stopped {
		return
	}
	waiting, unsettled := n.matters()
	wasTold, keep := pins.Set(n.told), pins.Set(unsettled)
	told := slices.DeleteFunc(slices.Clone(n.told), func(key string) bool {
		id, _, _ := strings.Cut(key, " ")
		return !keep[id]
	})
	var news []matter
	for _, m := range waiting {
		if wasTold[m.key] {
			told = append(told, m.key)
		} else {
			news = append(news, m)
		}
	}
	if len(news) > 0 && (n.settings.get().Quiet || n.send(news, waiting)) {
		for _, m := range news {
			told = append(told, m.key)
		}
	}
	if told = with(told); !slices.Equal(told, n.told) {
		n.told = told
		if err := n.store.Apply(store.Told.Put(told)); err != nil {
			slog.Warn("a notification may be repeated", "error", err)
		}
	}
}

func (n *notices) send(news, waiting []matter) bool {
	if time.Now().After(n.burstEnd) {
		n.burst = nil
		n.bursts++
	}
	stillWaiting := map[string]bool{}
	for _, m := range waiting {
		stillWaiting[m.key] = true
	}
	burst := append(slices.DeleteFunc(slices.Clone(n.burst), func(m matter) bool { return !stillWaiting[m.key] }), news...)
	notice := word(burst)
	notice.Tag = fmt.Sprint("servers-", n.bursts)
	if !n.hub.Notify(notice) {
		return false // a tray that starts later will be told
	}
	n.burst, n.burstEnd = burst, time.Now().Add(burstWindow)
	return true
}

func word(matters []matter) control.Notice {
	first := matters[0]
	name := title(first.Server)
	if len(matters) > 1 {
		var names []string
		for _, m := range matters[:min(len(matters), namedInBody)] {
			names = append(names, title(m.Server))
		}
		if more := len(matters) - len(names); more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		return control.Notice{Title: fmt.Sprintf("%d MCP servers need you", len(matters)), Body: join(names), Open: destination(first.Server)}
	}
	notice := control.Notice{Open: destination(first.Server)}
	switch {
	case first.State == control.Pending:
		notice.Title, notice.Body = "New MCP server: "+name, "Nothing runs until you approve it."
	case first.State == control.Changed:
		notice.Title, notice.Body = name+" changed", "It is stopped until you review the change."
	case first.Attention == control.ReviewTools:
		notice.Title, notice.Body = name+" changed its tools", "They are held until you review them."
	case first.Attention == control.SignIn:
		notice.Title, notice.Body = "Sign in to "+name, "Its tools do not work until you do."
	case first.Attention == control.Unlock:
		notice.Title, notice.Body = name+" cannot reach the keyring", plain.Short(first.Reason, 200)
	default:
		notice.Title, notice.Body = name+" needs a value", plain.Short(join(first.Needs), 200)
	}
	return notice
}

// title adds the id, since a file can give itself any name.
func title(s control.Server) string {
	if strings.EqualFold(s.Name, s.ID) {
		return plain.Short(s.Name, 60)
	}
	return plain.Short(s.Name, 40) + " (" + plain.Short(s.ID, 40) + ")"
}

func destination(s control.Server) control.Destination {
	if s.AwaitsReview() {
		return control.Destination{Screen: control.ReviewScreen, Subject: s.ID}
	}
	return control.Destination{Screen: control.ServersScreen, Subject: s.ID}
}

// alert shows what the findings cache has already thinned out.
func (n *notices) alert(alert pattern.Alert) {
	if n.settings.get().Quiet {
		return
	}
	titles := map[pattern.AlertKind]string{
		pattern.Watched: "A watched finding was seen", pattern.Regression: "A resolved finding is back", pattern.NewCritical: "New critical finding",
	}
	body := plain.Short(alert.Finding.Sources[0].Server+": "+alert.Finding.Message, 200)
	if alert.More > 0 {
		body += fmt.Sprintf(" (and %d more)", alert.More)
	}
	n.hub.Notify(control.Notice{
		Tag: "findings-" + string(alert.Kind), Title: titles[alert.Kind], Body: body,
		Open: control.Destination{Screen: control.FindingsScreen, Subject: alert.Finding.URI.String()},
	})
}

// matters lists what waits for the user, and the servers of which that cannot be told just now.
func (r *roster) matters() (waiting []matter, unsettled []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sorted() {
		switch row := r.row(s); {
		case r.importing[s.record.File]:
		case row.Attention != "" && !row.Off:
			waiting = append(waiting, matter{row, s.id + " " + string(row.Attention) + " " + s.question(r.markKey)})
		case s.offer != nil && (row.State == control.Unreadable || row.State == control.Disabled || row.State == control.Failing):
			unsettled = append(unsettled, s.id)
		}
	}
	return waiting, unsettled
}
