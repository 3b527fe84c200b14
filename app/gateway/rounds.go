package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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

// A suspension is a legacy server's requests that a modern client has been sent away with.
type suspension struct {
	session *session
	state   string
	method  string
	asks    map[string]*ask
	// call is the request that the server is in the middle of, or nil if none has been sent.
	call   *call
	expiry *time.Timer
}

func takesInput(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}

// carry has a modern client's call bring it a request.
func (c *call) carry(a *ask) error {
	if !takesInput(c.method) {
		return unable(a.request.Method)
	}
	if c.asks = append(c.asks, a); c.suspension == nil {
		c.suspension = c.suspend()
		c.suspension.call = c
	}
	return nil
}

// takeParkedAsks answers a call with the requests that were waiting for one, before it is sent.
func (c *call) takeParkedAsks(in *instance) bool {
	if len(in.asks) == 0 || !takesInput(c.method) || in.soleClient() != c.session {
		return false
	}
	for _, a := range in.asks {
		switch {
		case !a.parked:
		case c.modern && c.can&hasRoots != 0:
			a.parked, c.asks = false, append(c.asks, a)
		default:
			a.settle(wire.NewFailure(nil, unable(a.request.Method)))
		}
	}
	if c.asks == nil {
		return false
	}
	in.backend.isolate("it asks for the client's roots")
	c.suspend()
	return c.conclude()
}

// suspend answers the client's request with the call's asks.
func (c *call) suspend() *suspension {
	s := c.session
	su := &suspension{session: s, state: s.g.newToken(), method: c.method, asks: map[string]*ask{}}
	var wanted wire.Object
	for _, a := range c.asks {
		key := s.g.newToken()
		su.asks[key] = a
		wanted = wanted.And(key, wire.With("method", wire.Quote(a.request.Method)).And("params", a.request.Body.JSON()).JSON())
	}
	c.asks, s.suspensions[su.state] = nil, su
	su.expiry = s.g.later(suspensionLife, func() {
		if su.end(nil); su.call != nil {
			s.g.tasks.Go(func() { su.call.cancel(wire.Quote("the client did not bring the input")) })
		}
	})
	result := wire.With("resultType", []byte(`"input_required"`)).And("inputRequests", wanted.JSON())
	answer(c.out, wire.NewResult(c.id, result.And("requestState", wire.Quote(su.state))))
	return su
}

// end gives the server the client's answers, and an error for each that is missing.
func (su *suspension) end(responses wire.Object) {
	su.expiry.Stop()
	delete(su.session.suspensions, su.state)
	for key, a := range su.asks {
		response := responses.Get(key)
		if !wire.IsObject(response) {
			a.settle(wire.NewFailure(nil, errClientGone))
			continue
		}
		if su.call == nil && !a.done {
			a.holdCalls()
		}
		a.settle(wire.NewResult(nil, wire.Fields(response)))
	}
}

// resume takes a request that comes back with input for a suspension, and reports whether it was one.
func (c *call) resume(m *wire.Message) bool {
	s, state := c.session, m.Body.Text("requestState")
	if !strings.HasPrefix(state, s.g.tag) {
		return false
	}
	s.g.mu.Lock()
	su := s.suspensions[state]
	if su == nil || su.method != c.method || su.call != nil && su.call.done {
		s.g.mu.Unlock()
		c.refuse(wire.Errorf(wire.CodeInvalidParams, "the request that this input was for has ended"))
		return true
	}
	su.end(wire.Fields(m.Body.Get("inputResponses")))
	first, v := su.call, s.view
	var held *ending
	if first != nil && c.conclude() {
		held = first.continueAs(c)
	}
	s.g.mu.Unlock()
	switch {
	case held != nil:
		first.finish(*held)
	case first == nil:
		m.Body.Delete("requestState", "inputResponses")
		c.route(wire.Parse(m.JSON()), v)
	}
	return true
}

// continueAs makes a suspended call the answer to the client's new request. It returns its ending, if it has one.
func (c *call) continueAs(next *call) *ending {
	c.out, c.id, c.token, c.suspension = next.out, next.id, next.token, nil
	next.successor = c
	if c.asks = slices.DeleteFunc(c.asks, func(a *ask) bool { return a.done }); c.held == nil && len(c.asks) > 0 {
		c.suspension = c.suspend()
		c.suspension.call = c
	}
	return c.held
}

// gatherInput asks a legacy client for what a modern server wants, and calls the server again.
func (c *call) gatherInput(result wire.Object) {
	c.work(func(ctx context.Context) {
		responses, err := c.askAll(ctx, wire.Fields(result.Get("inputRequests")))
		if err != nil {
			c.fail(err)
			return
		}
		m := wire.Parse(c.request)
		m.Body.Delete("inputResponses", "requestState")
		if responses != nil {
			m.Body.Set("inputResponses", responses.JSON())
		}
		if state := result.Get("requestState"); state != nil {
			m.Body.Set("requestState", state)
		}
		c.session.g.mu.Lock()
		c.request, c.attempts = m.JSON(), 0
		c.session.g.mu.Unlock()
		c.retry(nil)
	})
}

func (c *call) askAll(ctx context.Context, wanted wire.Object) (responses wire.Object, err error) {
	if c.rounds++; c.rounds > maxRounds || len(wanted) > maxAsks {
		return nil, errors.New("the server keeps asking for more input")
	}
	if len(wanted) == 0 {
		pause(ctx, busyPause)
	}
	for _, member := range wanted {
		request := wire.Fields(member.Value)
		reply, err := c.askClient(ctx, request.Text("method"), wire.Fields(request.Get("params")))
		if err != nil {
			return nil, fmt.Errorf("the server needs input that the client did not give: %w", err)
		}
		responses = append(responses, wire.Member{Name: member.Name, Value: reply})
	}
	return responses, ctx.Err()
}

func (c *call) askClient(ctx context.Context, method string, params wire.Object) (result []byte, err error) {
	s := c.session
	if need := abilityFor(method); need == 0 || c.can&need == 0 {
		return nil, unable(method)
	}
	done := make(chan struct{})
	a := &ask{reply: func(m *wire.Message) {
		if err = errClientGone; m != nil {
			result, err = m.Body.JSON(), m.Err()
		}
		close(done)
	}}
	s.g.mu.Lock()
	if params.Text("mode") == "url" && params.Get("elicitationId") == nil {
		params.Set("elicitationId", wire.Quote(s.g.newToken())) // 2025-11-25 requires one
	}
	a.request = wire.NewRequest(nil, method, params)
	if err := s.pose(a, c.out); err != nil {
		a.settle(wire.NewFailure(nil, err))
	}
	s.g.mu.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
		s.g.mu.Lock()
		defer s.g.mu.Unlock()
		a.withdraw(nil)
	}
	return result, err
}
