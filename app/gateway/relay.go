package gateway

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

// maxAttempts bounds how often a call that has not run is given to another instance.
const maxAttempts = 4

// A journey is a call's way to its server.
type journey struct {
	// link is the client's tie to that server. A call about a task is given the task's.
	link *link
	// request is a copy of the message, kept if it may have to be sent later, or again.
	request  []byte
	attempts int
	sentTo   *pool.Instance
	serial   uint64
	// sentUnder is the definition that the tool had when the call was sent.
	sentUnder []byte
	// asking is set while the call waits for the user, and allowed is the tool that the user let it run.
	asking  bool
	allowed guardedTool
}

// A refusal is an error for which the policy or the client is to blame, not the server.
type refusal struct{ error }

// relay checks a request against the policy, and sends it to its server or makes it wait.
// FirstInLine is set for one that has done its waiting.
func (c *call) relay(m *wire.Message, firstInLine bool) {
	var err error
	c.session.locked(func() {
		if !c.done {
			err = c.placeLocked(m, firstInLine)
		}
	})
	if refused, ok := errors.AsType[refusal](err); ok {
		c.refuse(refused.error)
	} else if err != nil {
		c.fail(err)
	}
}

func (c *call) placeLocked(m *wire.Message, firstInLine bool) error {
	s, params := c.session, slices.Clone(m.Body)
	c.link = nil
	to, err := c.find(c, &params, s.viewLocked())
	if to.Listing == nil {
		return refusal{err}
	}
	if c.server = to.Listing.ID; c.link == nil {
		c.link = s.linkLocked(c.server)
	}
	l, unlisted := c.link, errors.Is(err, errUnlisted)
	if reason := l.lease.Unavailable(); reason != nil {
		return refusal{reason}
	}
	in := l.lease.Current()
	var lists *catalog.Lists
	var checked bool
	if in != nil {
		lists, checked = in.Lists()
	}
	if checked && lists != to.Listing.Lists && l == s.links[c.server] {
		s.viewStale = true // the call is judged by what the instance that would run it has listed
		return c.placeLocked(m, firstInLine)
	}
	switch {
	case unlisted && (checked || in == nil && to.Listing.Lists != nil):
		return refusal{unknownTool(m.Body.Text("name"))}
	case err != nil && !unlisted:
		return refusal{err}
	case !checked || !in.Logs(c.level) || l.rootsPending != nil || l.draining && !firstInLine:
		return l.enqueueLocked(c, m, firstInLine)
	case c.Modern && !in.Modern() && params.Get("requestState") != nil:
		return refusal{errInputTooLate}
	case c.needsConsentLocked(to):
		return c.askUserLocked(m, to)
	}
	if in.Conn().Remote() || in.Modern() && !c.Modern { // an expired session or a wish for input sends it again
		c.keep(m)
	} else {
		c.request = nil
	}
	outgoing := *m
	outgoing.Body = params
	if err := c.sendLocked(in, &outgoing, to.Entry); !errors.Is(err, pool.ErrNotSent) {
		return err
	}
	return l.enqueueLocked(c, m, firstInLine)
}

func (c *call) keep(m *wire.Message) {
	if c.request == nil {
		c.request = bytes.Clone(m.Raw)
	}
}

// sendLocked takes the entry of the tool or prompt that m names, if there is one.
func (c *call) sendLocked(in *pool.Instance, m *wire.Message, entry *catalog.Entry) (err error) {
	s := c.session
	c.translate(&m.Body, in.Modern())
	fitRootsInInput(&m.Body, in.Target())
	var mirrors []wire.Mirror
	if entry != nil && in.Conn().Remote() {
		mirrors, c.sentUnder = entry.Mirrors(), entry.JSON
	}
	if c.serial, err = in.Send(c.link.lease, c, m, mirrors); err != nil {
		return err
	}
	c.sentTo = in
	if s.relayed++; len(s.used) == 0 || s.used[len(s.used)-1] != c.server {
		s.used = append(slices.DeleteFunc(s.used, func(id string) bool { return id == c.server }), c.server)
	}
	return nil
}

// relayAgain routes a call that is known not to have run.
func (c *call) relayAgain(firstInLine bool) {
	var request []byte
	c.session.locked(func() { request, c.sentTo = c.request, nil })
	c.relay(wire.Parse(request), firstInLine)
}

// tryElsewhere is relayAgain after an instance has let the call down.
func (c *call) tryElsewhere(firstInLine bool) {
	var tired bool
	c.session.locked(func() {
		c.attempts++
		tired = c.attempts > maxAttempts || c.request == nil
	})
	if tired {
		c.fail(errors.New("the server keeps stopping before it takes the call; see `mcptray list`"))
	} else {
		c.relayAgain(firstInLine)
	}
}

// Progressed passes on a server's progress under the client's own token.
func (c *call) Progressed(m *wire.Message) {
	c.session.locked(func() {
		if c.token != nil && c.suspension == nil && !c.done {
			m.Body.Set("progressToken", c.token)
			send(c.out, m)
		}
	})
}

// Failed takes the news that the server will not reply.
func (c *call) Failed(err error) {
	defer c.failOnPanic()
	if errors.Is(err, pool.ErrNotSent) {
		c.tryElsewhere(false)
	} else {
		c.fail(err)
	}
}

// Replied takes the server's reply.
func (c *call) Replied(in *pool.Instance, reply *wire.Message) {
	defer c.failOnPanic()
	switch {
	case in.Modern() && !c.Modern && reply.Body.Text("resultType") == "input_required":
		gatherInput(c, reply.Clone().Body)
	case in.Modern() && in.Conn().Remote() && c.name == wire.CallTool && reply.Code() == wire.CodeHeaderMismatch:
		c.retryIfRedefined(in, reply.Clone())
	default:
		if isError(reply) { // few servers say what they lacked
			addToError(reply, in.Refused(c.start))
		}
		c.finish(ending{reply: reply, from: in})
	}
}

// retryIfRedefined deals with a call that was refused for its headers, which come of the tool's schema.
// Unless the schema has changed, the error may be the tool's own, and the call may have run.
func (c *call) retryIfRedefined(in *pool.Instance, refusal *wire.Message) {
	c.work(func(ctx context.Context) {
		err := in.ListAgain(ctx)
		if lists, _ := in.Lists(); err == nil && !bytes.Equal(lists.Find(catalog.Tools, c.subject), c.sentUnder) {
			c.tryElsewhere(false)
		} else {
			c.finish(ending{reply: refusal, from: in})
		}
	})
}
