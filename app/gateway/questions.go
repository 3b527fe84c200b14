package gateway

import (
	"context"
	"errors"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/transport/wire"
)

const maxQuestions = 256 // open for one client

var errClientGone = errors.New("the client has gone, or given up its request")

// A question is a request to a client: for sampling, elicitation or roots, or any other of a legacy server's.
type question struct {
	request *wire.Message
	// answered takes the client's reply, with the session's lock held. Nil means that none is wanted any more.
	answered func(reply *wire.Message)
	// from is the legacy server that waits for the reply, and serverKey stands for its id. Other questions have neither.
	from      *pool.Instance
	serverKey string

	// key is our id for it. Out is where a legacy client was sent it, and token the server's progress token.
	key   string
	out   Outlet
	token []byte
}

// questions holds all that one client has been asked and has not answered.
type questions struct {
	s    *Session
	open map[string]*question // by key
	// suspended has the calls that a modern client was sent away from, to fetch answers. The key is the requestState.
	suspended map[string]*suspension
}

// neededFor returns what a client must be able to do to answer a request, or 0 for an unknown one.
func neededFor(request *wire.Message) catalog.Abilities {
	switch {
	case request.Method == wire.Sample:
		return catalog.Sampling
	case request.Method == wire.ListRoots:
		return catalog.Roots
	case request.Method != wire.Elicit:
		return 0
	case request.Body.Text("mode") == "url":
		return catalog.Links
	}
	return catalog.Forms
}

// askLocked puts a question to the client, or answers it with an error. Carrier is the call that it came of, or nil.
func (qs *questions) askLocked(q *question, carrier *call) {
	s, who, need := qs.s, qs.s.legacy, neededFor(q.request)
	if carrier != nil {
		who = carrier.requester
	}
	q.key = s.g.newToken()
	qs.open[q.key] = q
	var err error
	switch {
	case s.ctx.Err() != nil:
		err = errClientGone
	case len(qs.open) > maxQuestions:
		err = errors.New("too many requests to the client are open")
	case need == 0 && (who.Modern || !s.initialized):
		err = noMethod(q.request.Method)
	case !who.can.Has(need), who.Modern && !carrier.takesInput:
		err = wire.Unsupported(q.request.Method)
	case who.Modern:
		carrier.carryLocked(q)
	default:
		err = qs.sendLocked(q, carrier)
	}
	if err != nil {
		qs.settleLocked(q, wire.NewFailure(nil, err))
	}
}

// sendLocked puts a question to a legacy client.
func (qs *questions) sendLocked(q *question, carrier *call) error {
	m := q.request
	m.ID = wire.Quote(q.key)
	if q.token = wire.Fields(m.Body.Get("_meta")).Get("progressToken"); q.token != nil {
		m.Body.EditMeta(func(meta *wire.Object) { meta.Set("progressToken", m.ID) })
	}
	switch {
	case carrier != nil && send(carrier.out, m):
		q.out = carrier.out
	case send(qs.s.Out, m):
		q.out = qs.s.Out
	default:
		return errors.New("the client has no stream open that could carry this request")
	}
	return nil
}

// ask is askLocked for a question of our own, and waits for its result.
func (qs *questions) ask(ctx context.Context, carrier *call, method string, params wire.Object) (result wire.Object, err error) {
	done := make(chan struct{})
	q := &question{request: wire.NewRequest(nil, method, params)}
	q.answered = func(reply *wire.Message) {
		if err = errClientGone; reply != nil {
			result, err = wire.Fields(reply.Body.JSON()), reply.Err()
		}
		close(done)
	}
	qs.s.locked(func() { qs.askLocked(q, carrier) })
	select {
	case <-done:
	case <-ctx.Done():
		qs.s.locked(func() { qs.withdrawLocked(func(other *question) bool { return other == q }, nil) })
	}
	return result, err
}

func (qs *questions) settleLocked(q *question, reply *wire.Message) {
	if qs.open[q.key] != nil {
		delete(qs.open, q.key)
		q.answered(reply)
	}
}

// withdrawLocked ends the chosen questions, whose answers are no longer wanted. The reason is JSON, or nil.
func (qs *questions) withdrawLocked(chosen func(*question) bool, reason []byte) {
	for _, q := range qs.open {
		if !chosen(q) {
			continue
		}
		params := wire.With("requestId", wire.Quote(q.key))
		if reason != nil {
			params = params.And("reason", reason)
		}
		if m := wire.NewNotification(wire.Cancelled, params); q.out != nil && !send(q.out, m) {
			send(qs.s.Out, m)
		}
		qs.settleLocked(q, nil)
	}
}

// answeredLocked takes a legacy client's reply.
func (qs *questions) answeredLocked(reply *wire.Message) {
	switch q := qs.open[string(wire.Unquote(reply.ID))]; {
	case q == nil || q.out == nil:
	case reply.Fault != nil:
		qs.settleLocked(q, wire.NewFailure(nil, reply.Err()))
	default:
		qs.settleLocked(q, reply)
	}
}

func (qs *questions) progressedLocked(m *wire.Message) {
	if q := qs.open[m.Body.Text("progressToken")]; q != nil && q.token != nil && q.from != nil {
		m.Body.Set("progressToken", q.token)
		q.from.Conn().Post(m)
	}
}

// refuseAllLocked tells servers that the client will not answer.
func (qs *questions) refuseAllLocked() {
	for _, q := range qs.open {
		qs.settleLocked(q, wire.NewFailure(nil, errClientGone))
	}
	for _, su := range qs.suspended {
		su.endLocked(nil)
	}
}
