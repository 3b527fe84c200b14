package gateway

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mcptray/app/transport/wire"
)

const (
	// maxWaiting bounds the bytes of the calls that wait for one instance.
	maxWaiting   = 2 * wire.MaxMessage
	levelTimeout = 2 * time.Second
)

// A gate holds calls back while an instance is not fit to take them.
type gate struct {
	// unchecked is set while the host has not seen the tools that the server may have now.
	unchecked bool
	// holds counts the other reasons to wait.
	holds int
	level logLevel // the lowest that the server has been asked for

	waiting      []*call
	waitingBytes int
	// releasing is set while the queue is being sent on, which new calls must not overtake.
	releasing bool
}

func (in *instance) passable() bool { return in.ready && !in.unchecked && in.holds == 0 }

// admits reports whether a call can be sent now. If not, it sets about making that so.
func (in *instance) admits(c *call, to destination, released *instance) bool {
	if !in.ready {
		return false
	}
	in.lowerLevel(c.level)
	if in.unchecked && !in.listing || released != in && c.method == "tools/call" && in.differs(to.key) {
		in.relist(1<<tools, true)
	}
	return in.passable() && (!in.releasing || released == in)
}

// differs reports whether the host has judged another instance's definition of a tool, not this one's.
func (in *instance) differs(tool string) bool {
	return !in.lists.agree(in.backend.judged, tool) || !in.lists.agree(in.backend.judging, tool)
}

func (in *instance) enqueue(c *call, m *wire.Message) error {
	if in.waitingBytes+len(m.Raw) > maxWaiting {
		return fmt.Errorf("too much is waiting for %s; try again when it has started", in.id)
	}
	c.keep(m)
	c.waitsFor, in.waiting, in.waitingBytes = in, append(in.waiting, c), in.waitingBytes+len(c.request)
	in.release()
	return nil
}

func (in *instance) unqueue(c *call) {
	if i := slices.Index(in.waiting, c); i == 0 {
		in.waiting[0], in.waiting = nil, in.waiting[1:]
	} else {
		in.waiting = slices.Delete(in.waiting, i, i+1)
	}
	c.waitsFor, in.waitingBytes = nil, in.waitingBytes-len(c.request)
}

func (in *instance) takeWaiting() []*call {
	waiting := slices.Clone(in.waiting)
	for _, c := range waiting {
		in.unqueue(c)
	}
	return waiting
}

// release routes the waiting calls again, in order, once they can pass or must go elsewhere.
func (in *instance) release() {
	movable := func() bool { return len(in.waiting) > 0 && (in.passable() || in.retired) && in.ctx.Err() == nil }
	if in.releasing || !movable() {
		return
	}
	in.releasing = true
	in.g.tasks.Go(func() {
		in.g.mu.Lock()
		defer in.g.mu.Unlock()
		for movable() {
			c := in.waiting[0]
			in.unqueue(c)
			in.g.mu.Unlock()
			c.retry(in)
			in.g.mu.Lock()
		}
		in.releasing = false
		in.review()
	})
}

// hold closes the gate until the returned function is first called, with the lock.
func (in *instance) hold() (open func()) {
	in.holds++
	opened := false
	return func() {
		if !opened {
			opened = true
			in.holds--
			in.release()
		}
	}
}

// take notes that a call is being sent.
func (in *instance) take(c *call) {
	c.sentTo, c.serial, c.sentUnder = in, in.conn.NextSerial(), in.lists
	in.calls[c.serial] = c
	in.join(c.session, c.peer)
}

// lowerLevel has a legacy server log as much as its keenest client wants. Each client gets only its part.
func (in *instance) lowerLevel(level logLevel) {
	if level == 0 || !in.ready || in.modern || in.ctx.Err() != nil || in.level != 0 && in.level <= level {
		return
	}
	if in.level = level; !in.greeting.Can("logging") {
		return
	}
	open := in.hold()
	in.g.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(in.ctx, levelTimeout)
		defer cancel()
		_, _ = in.conn.Request(ctx, "logging/setLevel", wire.With("level", level.json())) // calls go on without logs
		in.g.mu.Lock()
		defer in.g.mu.Unlock()
		open()
	})
}
