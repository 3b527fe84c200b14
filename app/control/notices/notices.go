// Package notices decides which desktop notifications are sent. Call Consider whenever a server may have changed.
//
// Notices.telling is held while matters are gathered and told, and is taken before Notices.mu, which guards the timer.
package notices

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/approval"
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

// Matter is something that waits for the user.
type Matter struct {
	control.Server
	// Question tells one change of a server from the next, and stays the same for as long as the change does.
	Question string
}

func (m Matter) key() string { return m.ID + " " + string(m.Attention) + " " + m.Question }

// Options is what notices are made of.
type Options struct {
	Store *store.Store
	Hub   *events.Hub
	// Quiet reports whether the user has turned notifications off.
	Quiet func() bool
	// Matters lists what waits for the user, and the servers of which that cannot be told just now.
	Matters func() (waiting []Matter, unsettled []string)
}

// Open reads what the user has been told. Nothing is told until Start.
func Open(options Options) (*Notices, error) {
	told, err := store.Told.Load(options.Store)
	return &Notices{Options: options, told: told, stopped: true}, err
}

// Notices tells the user of each matter once, however often the gateway restarts.
type Notices struct {
	Options

	mu      sync.Mutex
	timer   *time.Timer
	due     time.Time
	stopped bool

	telling  sync.Mutex
	told     []string
	burst    []Matter
	burstEnd time.Time
	bursts   int
	// unsent waits for a tray.
	unsent []control.Notice

	denials denials
}

// Consider looks at the matters shortly. It may be called with any lock held.
func (n *Notices) Consider() {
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

// Start begins the telling, once the servers' files have been read. Before that nothing seems to wait,
// so all that the user was told would be forgotten, and told again.
func (n *Notices) Start() {
	n.mu.Lock()
	n.stopped = false
	n.mu.Unlock()
	n.Consider()
}

// Stop ends the telling.
func (n *Notices) Stop() {
	n.telling.Lock()
	defer n.telling.Unlock()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stopped = true
}

func (n *Notices) tell() {
	n.telling.Lock()
	defer n.telling.Unlock()
	n.mu.Lock()
	stopped := n.stopped
	n.timer = nil
	n.mu.Unlock()
	if stopped {
		return
	}
	n.unsent = slices.DeleteFunc(n.unsent, n.Hub.Notify)
	waiting, unsettled := n.Matters()
	wasTold, keep := setOf(n.told), setOf(unsettled)
	told := slices.DeleteFunc(slices.Clone(n.told), func(key string) bool {
		id, _, _ := strings.Cut(key, " ")
		return !keep[id]
	})
	var news []Matter
	for _, m := range waiting {
		if wasTold[m.key()] {
			told = append(told, m.key())
		} else {
			news = append(news, m)
		}
	}
	if len(news) > 0 && (n.Quiet() || n.send(news, waiting)) {
		for _, m := range news {
			told = append(told, m.key())
		}
	}
	if told = approval.With(told); !slices.Equal(told, n.told) {
		n.told = told
		if err := n.Store.Apply(store.Told.Put(told)); err != nil {
			slog.Warn("a notification may be repeated", "error", err)
		}
	}
}

func (n *Notices) send(news, waiting []Matter) bool {
	if time.Now().After(n.burstEnd) {
		n.burst = nil
		n.bursts++
	}
	stillWaiting := map[string]bool{}
	for _, m := range waiting {
		stillWaiting[m.key()] = true
	}
	burst := append(slices.DeleteFunc(slices.Clone(n.burst), func(m Matter) bool { return !stillWaiting[m.key()] }), news...)
	notice := word(burst)
	notice.Tag = fmt.Sprint("servers-", n.bursts)
	if !n.Hub.Notify(notice) {
		return false // a tray that starts later will be told
	}
	n.burst, n.burstEnd = burst, time.Now().Add(burstWindow)
	return true
}

// Warn tells of something that concerns the user's safety, as soon as there is a tray, and even if it is quiet.
func (n *Notices) Warn(notice control.Notice) {
	n.telling.Lock()
	n.unsent = append(n.unsent, notice)
	n.telling.Unlock()
	n.Consider()
}

func setOf(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

func word(matters []Matter) control.Notice {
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
		return control.Notice{Title: fmt.Sprintf("%d MCP servers need you", len(matters)), Body: strings.Join(names, ", "), Open: destination(first.Server)}
	}
	notice := control.Notice{Open: destination(first.Server)}
	switch {
	case first.State == control.Pending:
		notice.Title, notice.Body = "New MCP server: "+name, "Nothing runs until you approve it."
		if !strings.EqualFold(first.Name, first.ID) {
			notice.Body += " It calls itself " + plain.Short(first.Name, 60) + "."
		}
	case first.State == control.Unreadable:
		notice.Title, notice.Body = "The file of "+name+" cannot be used", plain.Short(first.Why.Sentence(), 200)
	case first.State == control.Changed:
		notice.Title, notice.Body = name+" changed", "It is stopped until you review the change."
	case first.Attention == control.ReviewTools:
		notice.Title, notice.Body = name+" changed its tools", "The changes are blocked until you accept them."
	case first.Attention == control.SignIn:
		notice.Title, notice.Body = "Sign in to "+name, "Its tools do not work until you do."
	case first.Attention == control.Unlock:
		notice.Title, notice.Body = name+" cannot reach the keyring", plain.Short(first.Why.Sentence(), 200)
	default:
		notice.Title, notice.Body = name+" needs a value", plain.Short(strings.Join(first.Needs, ", "), 200)
	}
	return notice
}

// title is the id, since a file can give itself any name.
func title(s control.Server) string { return plain.Short(s.ID, 60) }

func destination(s control.Server) control.Destination {
	if s.AwaitsReview() {
		return control.Destination{Screen: control.ReviewScreen, Subject: s.ID}
	}
	return control.Destination{Screen: control.ServersScreen, Subject: s.ID}
}

// Alert shows what the findings cache has already thinned out.
func (n *Notices) Alert(alert pattern.Alert) {
	if n.Quiet() {
		return
	}
	titles := map[pattern.AlertKind]string{
		pattern.Watched: "A watched finding was seen", pattern.Regression: "A resolved finding is back", pattern.NewCritical: "New critical finding",
	}
	body := plain.Short(alert.Finding.Sources[0].Server+": "+alert.Finding.Message, 200)
	if alert.More > 0 {
		body += fmt.Sprintf(" (and %d more)", alert.More)
	}
	n.Hub.Notify(control.Notice{
		Tag: "findings-" + string(alert.Kind), Title: titles[alert.Kind], Body: body,
		Open: control.Destination{Screen: control.FindingsScreen, Subject: alert.Finding.URI.String()},
	})
}
