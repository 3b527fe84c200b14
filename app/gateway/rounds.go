package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcptray/app/system/retry"
	"mcptray/app/transport/wire"
)

// A legacy server asks a client for input in the middle of a call. A modern one ends the
// call with "input_required" and is called again. This file turns each into the other.

const (
	// suspensionLife is how long a modern client has to come back with input.
	suspensionLife = time.Hour
	maxRounds      = 32
	// busyPause follows a result that wants no input, only another try.
	busyPause = 100 * time.Millisecond
)

var errInputTooLate = &wire.Error{Code: wire.CodeInvalidParams, Message: "the request that this input was for has ended"}

// inputRounds is what a call needs while its client and its server are of different eras.
type inputRounds struct {
	// suspension is set while a modern client is away to fetch answers.
	suspension *suspension
	// toCarry holds the questions that have come since it left, and held the reply, if that has.
	toCarry []*question
	held    *ending
	// successor is the suspended call that has taken this one's place.
	successor *call
	// rounds counts how often a modern server has wanted input from a legacy client.
	rounds int
}

// A suspension is the questions that a modern client has been sent away with.
type suspension struct {
	call      *call
	state     string
	questions []*question
	expiry    *time.Timer
}

// carryLocked has a modern client's call bring it a question.
func (c *call) carryLocked(q *question) {
	if c.toCarry = append(c.toCarry, q); c.suspension == nil {
		c.suspendLocked()
	}
}

// suspendLocked answers the client's request with the questions that the call has to carry.
func (c *call) suspendLocked() {
	s := c.session
	su := &suspension{call: c, state: s.g.newToken(), questions: c.toCarry}
	var wanted wire.Object
	for _, q := range su.questions {
		wanted = wanted.And(q.key, wire.With("method", wire.Quote(q.request.Method)).And("params", q.request.Body.JSON()).JSON())
	}
	c.suspension, c.toCarry, s.questions.suspended[su.state] = su, nil, su
	su.expiry = time.AfterFunc(suspensionLife, func() {
		s.locked(func() { su.endLocked(nil) })
		c.cancel(wire.Quote("the client did not bring the input"))
	})
	result := wire.With("resultType", []byte(`"input_required"`)).And("inputRequests", wanted.JSON())
	Answer(c.out, wire.NewResult(c.id, result.And("requestState", wire.Quote(su.state))))
}

// endLocked settles each question with the client's response, or with an error if there is none.
func (su *suspension) endLocked(responses wire.Object) {
	qs := &su.call.session.questions
	su.expiry.Stop()
	delete(qs.suspended, su.state)
	for _, q := range su.questions {
		if response := responses.Get(q.key); wire.IsObject(response) {
			qs.settleLocked(q, wire.NewResult(nil, wire.Fields(response)))
		} else {
			qs.settleLocked(q, wire.NewFailure(nil, errClientGone))
		}
	}
}

// resume takes a request that comes back with input, and reports whether it was one.
// The suspended call then goes on, and its reply answers the new request.
func resume(next *call, m *wire.Message) bool {
	s, state := next.session, m.Body.Text("requestState")
	if !strings.HasPrefix(state, s.g.tag) {
		return false
	}
	var c *call
	var held *ending
	s.locked(func() {
		su := s.questions.suspended[state]
		if su == nil || su.call.name != next.name || su.call.done || !next.closeLocked() {
			return
		}
		c, held = su.call, su.call.held
		su.endLocked(wire.Fields(m.Body.Get("inputResponses")))
		c.out, c.id, c.token, c.suspension, next.successor = next.out, next.id, next.token, nil, c
		c.toCarry = slices.DeleteFunc(c.toCarry, func(q *question) bool { return s.questions.open[q.key] == nil })
		if held == nil && len(c.toCarry) > 0 {
			c.suspendLocked()
		}
	})
	if c == nil {
		next.refuse(errInputTooLate)
	} else if held != nil {
		c.finish(*held)
	}
	return true
}

// gatherInput asks a legacy client for what a modern server wants, and calls the server again.
func gatherInput(c *call, result wire.Object) {
	c.session.locked(func() { c.sentTo = nil })
	c.work(func(ctx context.Context) {
		responses, err := askAll(ctx, c, wire.Fields(result.Get("inputRequests")))
		if err != nil {
			c.fail(err)
			return
		}
		c.session.locked(func() {
			m := wire.Parse(c.request)
			m.Body.Delete("inputResponses", "requestState")
			if responses != nil {
				m.Body.Set("inputResponses", responses.JSON())
			}
			if state := result.Get("requestState"); state != nil {
				m.Body.Set("requestState", state)
			}
			c.request = m.JSON()
		})
		c.relayAgain(false)
	})
}

func askAll(ctx context.Context, c *call, wanted wire.Object) (responses wire.Object, err error) {
	if c.rounds++; c.rounds > maxRounds || len(wanted) > maxQuestions {
		return nil, errors.New("the server keeps asking for more input")
	}
	if len(wanted) == 0 {
		retry.Sleep(ctx, busyPause)
	}
	for _, member := range wanted {
		request := wire.Fields(member.Value)
		params := wire.Fields(request.Get("params"))
		if params.Text("mode") == "url" && params.Get("elicitationId") == nil {
			params.Set("elicitationId", wire.Quote(c.session.g.newToken())) // 2025-11-25 requires one
		}
		response, err := c.session.questions.ask(ctx, c, request.Text("method"), params)
		if err != nil {
			return nil, fmt.Errorf("the server needs input that the client did not give: %w", err)
		}
		responses = append(responses, wire.Member{Name: member.Name, Value: response.JSON()})
	}
	return responses, ctx.Err()
}
