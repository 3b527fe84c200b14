package upstream

import (
	"context"
	"errors"
	"time"

	"mcptray/app/system/retry"
	"mcptray/app/transport/wire"
)

const (
	acknowledgeWait = 2 * time.Second
	relistenPause   = 100 * time.Millisecond
)

// Topic is a resource or a task whose changes can be subscribed to.
type Topic struct {
	// Filter is the member of a subscriptions/listen request that lists such topics.
	Filter string
	// Key is the URI or the task's id.
	Key string
}

// The filters.
const (
	ResourceFilter = "resourceSubscriptions"
	TaskFilter     = "taskIds"
)

// A watch is the server's one subscription to a topic, whoever wants it.
type watch struct {
	users int
	ready chan struct{} // closed once err is known
	err   error
	stop  context.CancelFunc
	ended chan struct{}
}

// Subscribe asks for the updates of a topic, until the returned function is called.
func (c *Conn) Subscribe(ctx context.Context, topic Topic) (unsubscribe func(), err error) {
	c.mu.Lock()
	w := c.watches[topic]
	if w == nil || w.users == 0 {
		previous := w
		life, stop := context.WithCancel(c.ctx)
		w = &watch{ready: make(chan struct{}), stop: stop, ended: make(chan struct{})}
		c.watches[topic] = w
		go c.runWatch(life, topic, w, previous)
	}
	w.users++
	c.mu.Unlock()
	unsubscribe = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if w.users--; w.users == 0 {
			w.stop()
		}
	}
	select {
	case <-w.ready:
		err = w.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		unsubscribe()
		return nil, err
	}
	return unsubscribe, nil
}

func (c *Conn) runWatch(life context.Context, topic Topic, w, previous *watch) {
	if previous != nil {
		<-previous.ended // or its unsubscribe could overtake our subscribe
	}
	ready := func(err error) { w.err = err; close(w.ready) }
	switch {
	case c.greeting.Load().Modern():
		c.keepSubscribed(life, wire.With(topic.Filter, wire.Array(wire.Quote(topic.Key))), false, ready)
		c.renewListChanges()
	case topic.Filter == TaskFilter:
		ready(nil) // a legacy server tells of its tasks unasked
		<-life.Done()
	default:
		_, err := c.Request(life, wire.Subscribe, wire.With("uri", wire.Quote(topic.Key)))
		ready(err)
		if <-life.Done(); err == nil && c.ctx.Err() == nil {
			ctx, cancel := context.WithTimeout(c.ctx, acknowledgeWait)
			defer cancel()
			_, _ = c.Request(ctx, wire.Unsubscribe, wire.With("uri", wire.Quote(topic.Key))) // stray updates reach no one
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watches[topic] == w {
		delete(c.watches, topic)
	}
	close(w.ended)
}

// keepSubscribed holds a subscriptions/listen request open until life ends. It calls ready once.
func (c *Conn) keepSubscribed(life context.Context, filter wire.Object, forLists bool, ready func(error)) {
	first, backoff := true, retry.Backoff{First: relistenPause, Last: maxRetry}
	backoff.Loop(life, func() (done bool) {
		for {
			ctx, cancel := context.WithCancel(life)
			if forLists {
				c.mu.Lock()
				c.renew = cancel
				c.mu.Unlock()
			}
			ended, err := c.openListen(ctx, filter)
			if first {
				first, done = false, err != nil
				ready(err)
			} else if err == nil && forLists {
				c.link.Load().suspectChanges()
			}
			if err == nil {
				<-ended
			}
			renewed := ctx.Err() != nil && life.Err() == nil
			if cancel(); done || !renewed || !retry.Sleep(life, relistenPause) {
				return done
			}
		}
	})
	if first {
		ready(life.Err())
	}
}

// openListen returns once the server has agreed, with a channel that tells when the stream ends.
func (c *Conn) openListen(ctx context.Context, filter wire.Object) (<-chan error, error) {
	agreed, ended := make(chan bool, 1), make(chan error, 1)
	go func() {
		_, err := c.request(ctx, wire.Listen, wire.With("notifications", filter.JSON()), func(honoured []byte) {
			agreed <- len(wire.Fields(honoured)) > 0
		})
		ended <- err
	}()
	select {
	case ok := <-agreed:
		if ok {
			return ended, nil
		}
	case err := <-ended:
		if err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the server does not offer this subscription")
}

func (c *Conn) acknowledge(m *wire.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.waiters[wire.Serial(wire.Fields(m.Body.Get("_meta")).Get(wire.MetaSubscription))]
	if w != nil && w.acknowledged != nil {
		w.acknowledged(m.Body.Get("notifications"))
		w.acknowledged = nil
	}
}

// endListen takes the cancellation with which a modern server may end a subscription, in place of a reply.
func (c *Conn) endListen(m *wire.Message) {
	serial := wire.Serial(m.Body.Get("requestId"))
	if w := c.takeWaiter(serial); w != nil {
		c.link.Load().abandon(serial)
		w.done <- outcome{err: errors.New("the server has ended the subscription")}
	}
}

func (c *Conn) listenForListChanges(ctx context.Context, greeting *Greeting) {
	var filter wire.Object
	for _, list := range [...]string{"tools", "prompts", "resources"} {
		if greeting.Can(list, "listChanged") {
			filter = filter.And(list+"ListChanged", []byte("true"))
		}
	}
	if filter == nil {
		return
	}
	waiting, ready := context.WithTimeout(ctx, acknowledgeWait)
	defer ready()
	go c.keepSubscribed(c.ctx, filter, true, func(error) { ready() }) // without it, lists are still read now and then
	<-waiting.Done()
}

// renewListChanges makes up for go-sdk's server, which forgets a connection's wish for
// list changes when any other subscription on it ends.
func (c *Conn) renewListChanges() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.renew != nil && !c.Remote() {
		c.renew()
	}
}

// suspectChanges has the lists read again, after a time in which a notice could have been lost.
func (l *link) suspectChanges() {
	for _, notice := range [...]string{wire.ToolsChanged, wire.PromptsChanged, wire.ResourcesChanged} {
		l.receive(wire.NewNotification(notice, nil), 0)
	}
}
