package gateway

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"mcptray/app/catalog"
	"mcptray/app/transport/wire"
)

func initialize(c *call, m *wire.Message) {
	s, capabilities, info := c.session, m.Body.Get("capabilities"), m.Body.Get("clientInfo")
	if err := cmp.Or(checkIntroduction(capabilities, info), s.g.deadEnd(s.currentView())); err != nil {
		c.refuse(err)
		return
	}
	s.locked(func() {
		s.latest = s.g.introduce(capabilities, info, false)
		s.legacy.introduction = s.latest
	})
	revision, v := m.Body.Text("protocolVersion"), s.currentView()
	if !wire.IsLegacy(revision) {
		revision = wire.Legacy
	}
	c.succeed(greeting(wire.With("protocolVersion", wire.Quote(revision)).And("serverInfo", s.g.serverInfo(v)), v))
	s.locked(func() { s.initialized = true }) // only now, since no notification may come before the reply
}

func discover(c *call, _ *wire.Message) {
	v := c.session.currentView()
	if err := c.session.g.deadEnd(v); err != nil {
		c.refuse(err)
		return
	}
	c.succeed(greeting(wire.With("supportedVersions", wire.Marshal(wire.Revisions())), v))
}

// deadEnd is the error for a client's own entry whose server is gone. It is nil for any other view.
func (g *Gateway) deadEnd(v *catalog.View) error {
	if v.Merged() || v.Only() != nil || g.CheckOwnEntry == nil {
		return nil
	}
	if err := g.CheckOwnEntry(v.Client, v.Server); err != nil {
		return invalidParams("%v", err)
	}
	return nil
}

// greeting adds capabilities and instructions to the result of a handshake.
// Those of a single server pass as they are, which go-sdk's types would not allow.
func greeting(result wire.Object, v *catalog.View) wire.Object {
	result = result.And("capabilities", v.Capabilities())
	if text := instructions(v); text != "" {
		result = result.And("instructions", wire.Quote(text))
	}
	return result
}

func (g *Gateway) serverInfo(v *catalog.View) []byte {
	if l := v.Only(); l != nil && l.Lists != nil && wire.IsObject(l.Lists.ServerInfo) {
		return wire.Flatten(bytes.Clone(l.Lists.ServerInfo))
	}
	return g.Pool.Info
}

func instructions(v *catalog.View) string {
	if l := v.Only(); l != nil {
		return l.Instructions
	} else if !v.Merged() {
		return NotServed(v.Server).Error()
	}
	text := "mcptray joins the MCP servers that the user has approved. " +
		"The name of each tool and prompt begins with its server's id and two underscores.\n"
	if v.Search {
		text += searchInstructions
	}
	return text + v.Introductions()
}

func setLogLevel(c *call, m *wire.Message) {
	level := wire.ParseLogLevel(m.Body.Text("level"))
	if level == 0 {
		c.refuse(invalidParams("the level must be one of %s", strings.Join(wire.LogLevels(), ", ")))
		return
	}
	s := c.session
	s.locked(func() {
		if s.Sessionless {
			return
		}
		s.legacy.level = level
		for _, l := range s.links {
			if in := l.lease.Current(); in != nil {
				s.goLocked(func() {
					if _, err := in.Await(s.ctx); err == nil {
						in.LogFrom(context.WithoutCancel(s.ctx), level)
					}
				})
			}
		}
	})
	c.succeed(nil)
}
