package gateway

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcptray/app/control/plain"
	"mcptray/app/transport/wire"
)

const (
	// listPatience is how long a list waits for a change that its client is known to have caused.
	listPatience = 2 * time.Second
	// maxInstructions bounds what the descriptors add to a model's context.
	maxInstructions = 16 << 10
	// maxHandshake bounds what is kept of a client's description of itself.
	maxHandshake = 64 << 10
)

// dispatch answers what the gateway knows itself, and relays the rest.
func (c *call) dispatch(m *wire.Message, v *view) {
	switch c.method {
	case "initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		if c.modern {
			c.refuse(noMethod(c.method))
			return
		}
	case "server/discover", "subscriptions/listen":
		if !c.modern {
			c.refuse(noMethod(c.method))
			return
		}
	}
	switch c.method {
	case "ping":
		c.succeed(nil)
	case "initialize":
		c.initialize(m.Body, v)
	case "server/discover":
		c.succeed(v.describe(wire.With("supportedVersions", wire.Marshal(wire.Revisions())), true))
	case "logging/setLevel":
		c.setLevel(m.Body.Text("level"))
	case "resources/subscribe":
		c.subscribe(m.Body.Text("uri"))
	case "resources/unsubscribe":
		c.unsubscribe(m.Body.Text("uri"))
	case "subscriptions/listen":
		c.listen(m.Body.Get("notifications"))
	default:
		for k := range kinds {
			if c.method == k.method() {
				c.list(k, m.Body.Text("cursor"))
				return
			}
		}
		c.route(m, v)
	}
}

func noMethod(method string) error {
	return wire.Errorf(wire.CodeNoMethod, "Method not found: %.100s", method)
}

func (c *call) initialize(params wire.Object, v *view) {
	s, capabilities, info := c.session, params.Get("capabilities"), params.Get("clientInfo")
	if len(capabilities)+len(info) > maxHandshake {
		c.refuse(wire.Errorf(wire.CodeInvalidParams, "capabilities and clientInfo are larger than %d KiB", maxHandshake>>10))
		return
	}
	if !wire.IsObject(capabilities) {
		capabilities = []byte("{}")
	}
	s.g.mu.Lock()
	s.name, s.legacy.can = clientName(info), abilitiesOf(capabilities)
	s.capabilities, s.info = bytes.Clone(capabilities), bytes.Clone(info)
	s.g.mu.Unlock()
	result := wire.With("protocolVersion", wire.Quote(agreeOn(params.Text("protocolVersion"))))
	c.succeed(v.describe(result.And("serverInfo", v.serverInfo(s.g)), false))

	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	s.initialized = true // only now, since no notification may come before the reply
}

func agreeOn(requested string) string {
	if wire.IsLegacy(requested) {
		return requested
	}
	return wire.Legacy
}

func (v *view) serverInfo(g *Gateway) []byte {
	if l := v.only(); l != nil && l.catalogue != nil && wire.IsObject(l.catalogue.ServerInfo) {
		return wire.Flatten(bytes.Clone(l.catalogue.ServerInfo))
	}
	return g.identity
}

// describe adds capabilities and instructions to the result of a handshake.
func (v *view) describe(result wire.Object, modern bool) wire.Object {
	result = result.And("capabilities", wire.Flatten(v.capabilities(modern).JSON()))
	if instructions := v.instructions(); instructions != "" {
		result = result.And("instructions", wire.Quote(instructions))
	}
	return result
}

// capabilities says that any list may change, since an approval can change it.
func (v *view) capabilities(modern bool) wire.Object {
	declared := wire.Fields([]byte(`{"completions":{},"logging":{},"prompts":{},"resources":{"subscribe":true},"tools":{}}`))
	if l := v.only(); l != nil && l.catalogue != nil {
		declared = slices.Clone(l.capabilities)
	} else if !modern && slices.ContainsFunc(v.listings, func(l *listing) bool { return l.offers("tasks") }) {
		declared = declared.And("tasks", []byte(`{"cancel":{},"requests":{"tools":{"call":{}}}}`))
	}
	for k := range templates {
		if flags := declared.Get(k.capability()); wire.IsObject(flags) {
			fields := wire.Fields(flags)
			fields.Set("listChanged", []byte("true"))
			declared.Set(k.capability(), fields.JSON())
		}
	}
	return declared
}

func (v *view) instructions() string {
	if l := v.only(); l != nil && l.catalogue != nil {
		return l.catalogue.Instructions
	} else if !v.merged() {
		return notServed(v.server).Error()
	}
	var text strings.Builder
	text.WriteString("mcptray joins the MCP servers that the user has approved. " +
		"The name of each tool and prompt begins with its server's id and two underscores.\n")
	if v.search {
		text.WriteString(searchInstructions)
	}
	if len(v.listings) == 0 {
		text.WriteString("No server is approved for this client yet. The user can see them with `mcptray list`.\n")
	}
	room := min(600, maxInstructions/max(1, len(v.listings)))
	for _, l := range v.listings {
		about := strings.Join(strings.Fields(l.description), " ")
		if l.name != "" && l.name != l.id {
			about = strings.TrimSpace(l.name + ". " + about)
		}
		fmt.Fprintln(&text, strings.TrimSuffix("- "+l.id+": "+plain.Short(about, max(room, 20)), ": "))
	}
	return text.String()
}

func notServed(server string) error {
	return wire.Errorf(wire.CodeInvalidParams, "The server %.100q is not served to this client at present; see `mcptray list`.", server)
}

func (c *call) setLevel(name string) {
	level := parseLogLevel(name)
	if level == 0 {
		c.refuse(wire.Errorf(wire.CodeInvalidParams, "the level must be one of %s", strings.Join(logLevels[:], ", ")))
		return
	}
	s := c.session
	s.g.mu.Lock()
	if !s.anonymous {
		s.legacy.level = level
		for _, in := range s.uses {
			in.lowerLevel(level)
		}
	}
	s.g.mu.Unlock()
	c.succeed(nil)
}

// list answers from the catalogues. It waits only for a server that this client uses
// and that has just announced a change, which the client would otherwise seem to miss.
func (c *call) list(k kind, cursor string) {
	s := c.session
	var changes []<-chan struct{}
	s.g.mu.Lock()
	for _, in := range s.uses {
		if in.announced.has(k) {
			changes = append(changes, in.listed)
		}
	}
	v := s.view
	s.g.mu.Unlock()
	if changes == nil && (k != resources || !v.hasFindings(s.g)) {
		c.answerList(s.ctx, k, cursor, v)
		return
	}
	c.work(func(ctx context.Context) {
		patience, cancel := context.WithTimeout(ctx, listPatience)
		defer cancel()
		for _, listed := range changes {
			select {
			case <-listed:
			case <-patience.Done():
			}
		}
		c.answerList(ctx, k, cursor, s.currentView())
	})
}

func (s *session) currentView() *view {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	return s.view
}

func (c *call) answerList(ctx context.Context, k kind, cursor string, v *view) {
	g := c.session.g
	runs, rest, err := g.page(ctx, v, k, cursor, c.modern)
	if err != nil {
		c.refuse(err)
		return
	}
	g.mu.Lock()
	open := c.conclude()
	g.mu.Unlock()
	if open {
		f := c.adapt(wire.NewResult(c.id, rest), nil, v).ListFrame(k.member(), runs)
		defer f.Free()
		c.out.answer(f)
	}
}

// page returns a list's entries and the other members of its result. Only findings take further pages.
func (g *Gateway) page(ctx context.Context, v *view, k kind, cursor string, modern bool) ([][]byte, wire.Object, error) {
	findings := v.hasFindings(g)
	switch l := v.only(); {
	case l != nil && l.catalogue != nil && !l.offers(k.capability()) && len(l.lists[k].entries) == 0:
		return nil, nil, noMethod(k.method())
	case k == resources && findings:
		return g.resourcePage(ctx, v, cursor)
	case cursor != "":
		return nil, nil, wire.Errorf(wire.CodeInvalidParams, "Invalid cursor")
	case k == templates && findings:
		return append(v.list(k, modern), []byte(findingTemplate)), nil, nil
	}
	return v.list(k, modern), nil, nil
}
