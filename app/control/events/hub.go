// Package events tells watchers what changed. Publishing never blocks: each watcher has one
// event in the making, into which changes are merged until the watcher is ready for it.
package events

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcptray/app/control"
)

// pace is the least time between two events for one watcher.
const pace = 50 * time.Millisecond

// Hub is ready at its zero value.
type Hub struct {
	mu       sync.Mutex
	watchers []*watcher
}

type watcher struct {
	control.WatchRequest
	next control.Event
	wake chan struct{}
}

// Watch passes events to send until ctx ends, and calls attached once the watcher can be reached.
func (h *Hub) Watch(ctx context.Context, request control.WatchRequest, attached func(), send func(control.Event)) error {
	w := &watcher{WatchRequest: request, wake: make(chan struct{}, 1)}
	h.mu.Lock()
	if request.Role != "" && h.find(request.Role) != nil {
		h.mu.Unlock()
		return fmt.Errorf("a %s is open already", request.Role)
	}
	h.watchers = append(h.watchers, w)
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.watchers = slices.DeleteFunc(h.watchers, func(other *watcher) bool { return other == w })
	}()
	attached()
	for event := (control.Event{Topics: request.Topics}); ; {
		send(event)
		if len(event.Topics) > 0 {
			time.Sleep(pace)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-w.wake:
		}
		h.mu.Lock()
		event, w.next = w.next, control.Event{}
		h.mu.Unlock()
	}
}

// Changed tells those who asked for the topic.
func (h *Hub) Changed(topic control.Topic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.watchers {
		if slices.Contains(w.Topics, topic) && !slices.Contains(w.next.Topics, topic) {
			w.next.Topics = append(w.next.Topics, topic)
			w.signal()
		}
	}
}

// Notify hands a notice to the tray, and reports whether there is one.
func (h *Hub) Notify(notice control.Notice) bool {
	return h.tell(control.TrayRole, func(next *control.Event) {
		next.Notices = append(slices.DeleteFunc(next.Notices, func(n control.Notice) bool { return n.Tag == notice.Tag }), notice)
	})
}

// Show hands a destination to the window, and reports whether there is one.
func (h *Hub) Show(destination control.Destination) bool {
	return h.tell(control.WindowRole, func(next *control.Event) { next.Show = &destination })
}

// Has reports whether a watcher has the role.
func (h *Hub) Has(role control.Role) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.find(role) != nil
}

func (h *Hub) tell(role control.Role, add func(*control.Event)) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.find(role)
	if w != nil {
		add(&w.next)
		w.signal()
	}
	return w != nil
}

func (h *Hub) find(role control.Role) *watcher {
	for _, w := range h.watchers {
		if w.Role == role {
			return w
		}
	}
	return nil
}

func (w *watcher) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
