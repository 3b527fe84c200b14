package bridge

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"mcptray/app/transport/hello"
	"mcptray/app/transport/wire"
)

// A ledger knows which requests wait for a reply, and what a new gateway must be told.
type ledger struct {
	mu sync.Mutex
	// open maps the key of a request's id to the id.
	open map[string][]byte
	// lasting maps what a message sets, such as one subscription, to the message.
	lasting map[string]json.RawMessage
}

// listenKey starts the subject of a subscriptions/listen, which lasts while the request is open.
const listenKey = "subscriptions/listen "

func (l *ledger) sent(batch *wire.Message) {
	batch.Each(func(m *wire.Message) {
		switch {
		case m.Kind == wire.Request && m.ID != nil:
			l.add(m.ID)
			l.remember(m)
		case m.Method == "notifications/cancelled":
			l.settle(m.Body.Get("requestId"))
		}
	})
}

// withdraw takes back the requests of a message that did not go out, and reports whether any still waits.
func (l *ledger) withdraw(batch *wire.Message) (waiting bool) {
	batch.Each(func(m *wire.Message) {
		if m.Kind == wire.Request && l.settle(m.ID) {
			waiting = true
		}
	})
	return waiting
}

func (l *ledger) received(batch *wire.Message) {
	batch.Each(func(m *wire.Message) {
		if m.IsReply() {
			l.settle(m.ID)
		}
	})
}

func (l *ledger) add(id []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[string][]byte{}
	}
	l.open[wire.Key(id)] = bytes.Clone(id)
}

func (l *ledger) settle(id []byte) (wasOpen bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := wire.Key(id)
	_, wasOpen = l.open[key]
	delete(l.open, key)
	delete(l.lasting, listenKey+key)
	return wasOpen
}

func (l *ledger) remember(m *wire.Message) {
	if !hello.Lasting(m) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lasting == nil {
		l.lasting = map[string]json.RawMessage{}
	}
	switch m.Method {
	case "subscriptions/listen":
		l.lasting[listenKey+wire.Key(m.ID)] = bytes.Clone(m.Raw)
	case "resources/unsubscribe":
		delete(l.lasting, "resources/subscribe"+m.Body.Text("uri"))
	default:
		l.lasting[m.Method+m.Body.Text("uri")] = bytes.Clone(m.Raw)
	}
}

// state returns the lasting messages. Sorted by method, they begin with initialize.
func (l *ledger) state() (messages []json.RawMessage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, subject := range slices.Sorted(maps.Keys(l.lasting)) {
		messages = append(messages, l.lasting[subject])
	}
	return messages
}

// owed reports whether any request but a subscription waits for its reply.
func (l *ledger) owed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key := range l.open {
		if l.lasting[listenKey+key] == nil {
			return true
		}
	}
	return false
}

// takeUnanswered returns the open requests, but for subscriptions, which the next gateway takes up.
func (l *ledger) takeUnanswered() (ids [][]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, id := range l.open {
		if l.lasting[listenKey+key] == nil {
			ids = append(ids, id)
			delete(l.open, key)
		}
	}
	return ids
}
