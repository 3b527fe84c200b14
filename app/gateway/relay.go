package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/transport/wire"
)

const (
	// maxAttempts bounds how often a call that has not run is given to another instance.
	maxAttempts = 8
	maxSubject  = 1 << 20 // the size of a name or URI
)

// errUnlisted is the refusal of a tool that the catalogue lacks, and that a list under way may bring.
var errUnlisted = errors.New("the tool is not in the catalogue")

// route takes the requests that the gateway answers in a server's place, and relays the others.
func (c *call) route(m *wire.Message, v *view) {
	if len(m.Body.Get("name"))+len(m.Body.Get("uri"))+len(m.Body.Get("ref")) > maxSubject {
		c.refuse(wire.Errorf(wire.CodeInvalidParams, "the name or URI is longer than %d MiB", maxSubject>>20))
		return
	}
	if c.modern && c.resume(m) {
		return
	}
	switch {
	case c.method == "tools/call" && v.merged() && bytes.HasPrefix(wire.Unquote(m.Body.Get("name")), []byte(ownPrefix)):
		c.callOwnTool(m, v)
	case c.method == "resources/read" && c.session.g.isFinding(m.Body.Text("uri")):
		c.readFinding(m.Body.Text("uri"), v)
	default:
		c.relay(m, nil)
	}
}

// relay checks a request against the policy, and sends it to its server or makes it wait.
// Released is the instance out of whose queue it comes, if any.
func (c *call) relay(m *wire.Message, released *instance) {
	g := c.session.g
	g.mu.Lock()
	to, in, err := c.place(m, released)
	var capabilities, info []byte
	if in != nil {
		capabilities, info = c.session.capabilities, c.session.info
	}
	serial, token := c.serial, c.token
	g.mu.Unlock()
	switch {
	case errors.Is(err, errBackingOff):
		c.fail(err)
	case err != nil:
		c.refuse(err)
	case in != nil:
		rename(m, to)
		c.translate(m, in, capabilities, info)
		if token != nil {
			m.Body.EditMeta(func(meta *wire.Object) { meta.Set("progressToken", wire.Number(serial)) })
		}
		var mirrors []wire.Mirror
		if to.entry != nil && in.conn.Remote() {
			mirrors = to.entry.details().mirrors
		}
		if err := in.conn.Send(serial, m, mirrors); err != nil {
			c.fail(fmt.Errorf("the call was not sent to %s: %w", in.id, err))
		}
	}
}

// place decides on a request. It returns an instance if the request is to be sent now.
func (c *call) place(m *wire.Message, released *instance) (destination, *instance, error) {
	s := c.session
	if c.done {
		return destination{}, nil, nil
	}
	to, err := c.resolve(m)
	if to.listing == nil {
		return to, nil, err
	}
	b := s.g.backends[to.listing.id]
	c.server = b.ID
	unlisted := errors.Is(err, errUnlisted)
	switch {
	case b.Unavailable != "":
		return to, nil, errors.New(b.Unavailable)
	case unlisted && (released != nil || b.Catalogue != nil && !b.checking()):
		return to, nil, unknownTool(m)
	case err != nil && !unlisted:
		return to, nil, err
	}
	in, err := b.instanceFor(s, c.peer)
	switch {
	case err != nil:
		return to, nil, err
	case c.takeParkedAsks(in):
		return to, nil, nil
	case !in.admits(c, to, released) || unlisted:
		return to, nil, in.enqueue(c, m)
	case c.modern && !in.modern && m.Body.Get("requestState") != nil:
		return to, nil, wire.Errorf(wire.CodeInvalidParams, "the request that this input was for has ended")
	}
	if in.conn.Remote() || in.modern && !c.modern { // an expired session or a wish for input sends it again
		c.keep(m)
	} else {
		c.request = nil
	}
	in.take(c)
	return to, in, nil
}

func (c *call) keep(m *wire.Message) {
	if c.request == nil {
		c.request = bytes.Clone(m.Raw)
	}
}

// resolve finds the server that a request is for, among those that the client may use.
func (c *call) resolve(m *wire.Message) (to destination, err error) {
	v := c.session.view
	switch c.method {
	case "tools/call":
		return c.resolveTool(m, v)
	case "prompts/get":
		if to, err = v.prompt(m.Body.Get("name")); to.entry != nil {
			c.name = to.key
		}
		return to, err
	case "resources/read":
		to, err = v.locate(m.Body.Text("uri"), c.session.uses)
		c.qualified = to.key != m.Body.Text("uri")
		return to, err
	case "completion/complete":
		ref := wire.Fields(m.Body.Get("ref"))
		if err := ref.Unambiguous("type", "name", "uri"); err != nil {
			return to, wire.Errorf(wire.CodeInvalidParams, "%v", err)
		}
		if ref.Text("type") == "ref/prompt" {
			return v.prompt(ref.Get("name"))
		}
		return v.locate(ref.Text("uri"), c.session.uses)
	case "tasks/get", "tasks/result", "tasks/update", "tasks/cancel":
		return c.session.resolveTask(m.Body.Text("taskId"))
	}
	// One server's endpoint passes on its extensions, unless one could be a way to a tool that is kept from the client.
	l := v.only()
	if l == nil || c.method != "tasks/list" && (len(l.withheld) > 0 || v.allowed[l.id] != nil || isCore(c.method)) {
		return to, noMethod(c.method)
	}
	return destination{listing: l}, nil
}

// isCore reports whether a server could take a method for one that the gateway checks or answers.
func isCore(method string) bool {
	group, _, _ := strings.Cut(strings.TrimSpace(method), "/")
	return slices.ContainsFunc([]string{"tools", "tasks", "initialize"}, func(core string) bool { return strings.EqualFold(group, core) })
}

func (v *view) prompt(name []byte) (destination, error) {
	to := v.named(prompts, wire.Unquote(name))
	if to.listing == nil {
		return to, wire.Errorf(wire.CodeInvalidParams, "Unknown prompt: %.200s", wire.Unquote(name))
	}
	return to, nil
}

func (c *call) resolveTool(m *wire.Message, v *view) (destination, error) {
	to := v.named(tools, wire.Unquote(m.Body.Get("name")))
	if to.listing == nil {
		if !v.merged() {
			return to, notServed(v.server)
		}
		return to, unknownTool(m)
	}
	reason, withheld := to.listing.withheld[to.key]
	if withheld || to.entry != nil {
		c.name = to.key
	}
	switch {
	case !v.allows(to.listing, to.key):
		return to, unknownTool(m)
	case withheld:
		return to, wire.Errorf(wire.CodeInvalidParams, "The tool %s of %s cannot be called: %s", to.key, to.listing.id, reason)
	case to.entry == nil:
		return to, errUnlisted
	case c.readOnly && !to.entry.details().readOnly:
		return to, wire.Errorf(wire.CodeInvalidParams, "%s is not marked read-only; call it with %s", to.entry.exposed, callTool)
	case c.header != nil:
		return to, checkMirrors(c.header, to.entry.details().mirrors, m.Body.Get("arguments"))
	}
	return to, nil
}

func unknownTool(m *wire.Message) error {
	return wire.Errorf(wire.CodeInvalidParams, "Unknown tool: %.200s", wire.Unquote(m.Body.Get("name")))
}

// rename gives a request the server's own name or URI, in the spelling that the policy was checked on.
func rename(m *wire.Message, to destination) {
	switch m.Method {
	case "tools/call", "prompts/get":
		m.Body.Set("name", to.quoted())
	case "resources/read":
		m.Body.Set("uri", to.quoted())
	case "completion/complete":
		ref, member := wire.Fields(m.Body.Get("ref")), "uri"
		if ref.Text("type") == "ref/prompt" {
			member = "name"
		}
		ref.Set(member, to.quoted())
		m.Body.Set("ref", ref.JSON())
	}
}

func (to destination) quoted() []byte {
	if to.entry != nil {
		return to.entry.quoted
	}
	return wire.Quote(to.key)
}

// translate makes a request one of the server's era. Capabilities and info are a legacy client's.
func (c *call) translate(m *wire.Message, in *instance, capabilities, info []byte) {
	switch {
	case c.modern && !in.modern:
		stripModernMeta(&m.Body)
	case !c.modern && in.modern:
		if capabilities == nil {
			capabilities = c.can.capabilities()
		}
		in.conn.Modernize(&m.Body, capabilities, info)
		if c.level != 0 {
			m.Body.EditMeta(func(meta *wire.Object) { meta.Set(wire.MetaLogLevel, c.level.json()) })
		}
	}
}

// retry routes a call again that is known not to have run.
func (c *call) retry(released *instance) {
	c.session.g.mu.Lock()
	request := c.request
	c.attempts++
	tired := c.attempts > maxAttempts
	c.session.g.mu.Unlock()
	if tired {
		c.fail(errors.New("the server keeps stopping before it takes the call; see `mcptray list`"))
	} else if request != nil {
		c.relay(wire.Parse(request), released)
	}
}
