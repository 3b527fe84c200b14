package gateway

import (
	"bytes"
	"context"
	"maps"

	"mcptray/app/approval/consent"
	"mcptray/app/catalog"
	"mcptray/app/transport/wire"
)

// A guardedTool is one whose calls wait for the user.
type guardedTool struct{ server, name string }

// consents is what the user has allowed for as long as a client stays connected.
type consents struct {
	// connection is made when the first question is asked.
	connection string
	allowed    map[guardedTool]bool
}

// keepOnlyLocked forgets the servers that the client has lost, since another launch may come back under the same id.
func (cs *consents) keepOnlyLocked(v *catalog.View) {
	maps.DeleteFunc(cs.allowed, func(tool guardedTool, _ bool) bool { return v.Listing(tool.server) == nil })
}

func (c *call) needsConsentLocked(to catalog.Destination) bool {
	if c.name != wire.CallTool || !to.Listing.AsksBefore(to.Entry) {
		return false
	}
	tool := guardedTool{to.Listing.ID, to.Key}
	return c.allowed != tool && !c.session.consents.allowed[tool]
}

// askUserLocked holds the call back. Once allowed it is routed afresh, since the policy may have changed meanwhile.
func (c *call) askUserLocked(m *wire.Message, to catalog.Destination) error {
	if err := m.Body.Unambiguous("arguments"); err != nil { // the server must read what the user was shown
		return refusal{invalidParams("%v", err)}
	}
	s, tool := c.session, guardedTool{to.Listing.ID, to.Key}
	if s.consents.connection == "" {
		s.consents = consents{connection: s.g.newToken(), allowed: map[guardedTool]bool{}}
	}
	question := consent.Question{
		Client: s.labelLocked(), Server: tool.server, Tool: tool.name, Arguments: bytes.Clone(m.Body.Get("arguments")),
		Connection: s.consents.connection, OnlyOnce: s.Sessionless,
	}
	c.keep(m)
	ctx := c.contextLocked()
	c.asking = s.goLocked(func() { c.awaitConsent(ctx, question) }) // if the session has ended, that ends the call
	return nil
}

func (c *call) awaitConsent(ctx context.Context, question consent.Question) {
	defer c.failOnPanic()
	s := c.session
	lasting, err := s.g.AskUser(ctx, question)
	switch {
	case ctx.Err() != nil: // whatever ended it has ended the call, or is about to
	case err != nil:
		c.refuse(invalidParams("%v", err))
	default:
		s.locked(func() {
			c.asking, c.allowed = false, guardedTool{question.Server, question.Tool}
			if lasting && s.viewLocked().Listing(question.Server) != nil {
				s.consents.allowed[c.allowed] = true
			}
		})
		c.relayAgain(false)
	}
}
