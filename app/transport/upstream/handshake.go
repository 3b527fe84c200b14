package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"mcptray/app/transport/wire"
)

const (
	// probePatience is how long the probe waits alone. Some legacy servers never answer it.
	probePatience, remoteProbePatience = 2 * time.Second, 20 * time.Second
	// probeGrace lets a probe's answer arrive that was overtaken by the answer to initialize.
	probeGrace = 100 * time.Millisecond
)

// errStartAgain says that the handshake has left this process in an unknown state.
var errStartAgain = errors.New("the server must be started again")

// Eras says which kinds of revision a server speaks. The zero value is not known yet.
type Eras struct {
	Legacy bool `json:"legacy,omitempty"`
	Modern bool `json:"modern,omitempty"`
}

// Greeting is what a server says of itself.
type Greeting struct {
	Revision                 string
	Eras                     Eras
	ServerInfo, Capabilities []byte
	Instructions             string
}

// Modern reports whether the connection speaks a revision without sessions.
func (g *Greeting) Modern() bool { return g.Revision == wire.Modern }

// Can reports whether the server declares a capability, or a flag within one.
func (g *Greeting) Can(path ...string) bool {
	value := g.Capabilities
	for _, name := range path {
		value = wire.Fields(value).Get(name)
	}
	return wire.IsObject(value) || string(value) == "true"
}

// Open starts or reaches the server and agrees on a revision. Known is what an earlier
// connection found. A server that speaks both eras is spoken to in the client's.
func (c *Conn) Open(ctx context.Context, known Eras) (*Greeting, error) {
	h := &handshake{Conn: c, known: known}
	open := h.overStdio
	if c.Remote() {
		open = h.overHTTP
	}
	greeting, err := open(ctx)
	if err != nil {
		return nil, c.masked(err)
	}
	c.greeting.Store(greeting)
	if greeting.Modern() {
		c.listenForListChanges(ctx, greeting)
	} else {
		c.Post(wire.NewNotification(wire.Initialized, nil))
		if remote, ok := c.link.Load().transport.(*remote); ok {
			remote.listen(ctx)
		}
	}
	return greeting, nil
}

type handshake struct {
	*Conn
	// offer outlasts a process, since some end after a refusal.
	offer offer
	known Eras
}

func (h *handshake) overStdio(ctx context.Context) (*Greeting, error) {
	for {
		if err := h.startStdio(ctx); err != nil {
			return nil, err
		}
		greeting, err := h.negotiate(ctx)
		if !errors.Is(err, errStartAgain) {
			return greeting, err
		}
		h.dropLink()
	}
}

func (h *handshake) negotiate(ctx context.Context) (*Greeting, error) {
	switch {
	case h.known.Legacy && (!h.known.Modern || !h.client.Modern):
		greeting, err := h.initialize(ctx)
		if h.refused(err) {
			if modern, _ := h.discover(ctx); modern != nil { // else the first error says more
				modern.Eras.Legacy = false
				return modern, nil
			}
		}
		return greeting, err
	case h.known.Modern:
		greeting, err := h.discover(ctx)
		return h.afterProbe(ctx, greeting, err)
	case h.Remote():
		probing, cancel := context.WithTimeout(ctx, remoteProbePatience)
		defer cancel()
		if greeting, err := h.discover(probing); err == nil || probing.Err() == nil || ctx.Err() != nil {
			return h.afterProbe(ctx, greeting, err)
		}
		h.known = Eras{Legacy: true}
		return h.negotiate(ctx)
	}
	return h.probeUnknown(ctx)
}

// refused reports whether err is the server's own answer, after which another way may work.
func (h *handshake) refused(err error) bool {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return !status.needsAuth()
	}
	_, answered := errors.AsType[*wire.Error](err)
	return answered || errors.Is(err, errUnusable) || h.Remote() && errors.Is(err, io.EOF)
}

func (h *handshake) afterProbe(ctx context.Context, greeting *Greeting, err error) (*Greeting, error) {
	if err == nil || ctx.Err() != nil {
		return greeting, err
	}
	h.known = Eras{Legacy: true}
	switch _, answered := errors.AsType[*StatusError](err); {
	case answered || h.refused(err): // a firewall may forbid a method that it does not know
		return h.initialize(ctx)
	case h.Remote():
		return nil, err
	}
	return nil, errStartAgain // some older servers exit on a method that they do not know
}

// probeUnknown cannot tell a server that ignores the probe from one that takes minutes to start,
// so after a while it asks both ways.
func (h *handshake) probeUnknown(ctx context.Context) (*Greeting, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	probe := inBackground(ctx, h.discover)
	select {
	case p := <-probe:
		return h.afterProbe(ctx, p.greeting, p.err)
	case <-time.After(probePatience):
	}
	h.known = Eras{Legacy: true}
	session := inBackground(ctx, h.initialize)
	var p, s attempt
	select {
	case p = <-probe:
		if p.greeting == nil {
			s = <-session
		}
	case s = <-session:
		select {
		case p = <-probe:
		case <-time.After(probeGrace):
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case p.greeting != nil: // having been asked both ways, it may now be in either era
		h.known = p.greeting.Eras
		return nil, errStartAgain
	case s.err != nil && h.link.Load().ctx.Err() != nil:
		return nil, errStartAgain
	}
	return s.greeting, s.err
}

type attempt struct {
	greeting *Greeting
	err      error
}

func inBackground(ctx context.Context, ask func(context.Context) (*Greeting, error)) <-chan attempt {
	done := make(chan attempt, 1)
	go func() {
		greeting, err := ask(ctx)
		done <- attempt{greeting, err}
	}()
	return done
}

func (h *handshake) discover(ctx context.Context) (*Greeting, error) {
	result, err := h.Request(ctx, wire.Discover, nil)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.CodeUnsupportedRevision {
		if erasOf(wire.Fields(refusal.Data).Get("supported")).Modern {
			result, err = h.Request(ctx, wire.Discover, nil)
		}
	}
	if err != nil {
		return nil, err
	}
	greeting := greetingOf(result, wire.Modern, erasOf(result.Get("supportedVersions")))
	if !greeting.Eras.Modern {
		return nil, wire.Errorf(wire.CodeUnsupportedRevision, "the server does not speak %s", wire.Modern)
	}
	greeting.ServerInfo = wire.Fields(result.Get("_meta")).Get(wire.MetaServerInfo)
	return greeting, nil
}

func (h *handshake) initialize(ctx context.Context) (*Greeting, error) {
	eras := Eras{Legacy: true, Modern: h.known.Modern}
	result, err := h.propose(ctx)
	if err != nil {
		return nil, err
	}
	revision := result.Text("protocolVersion")
	if !wire.IsLegacy(revision) && revision != "2024-10-07" { // early SDKs gave 2024-11-05 that name
		return nil, fmt.Errorf("the server speaks the unknown MCP revision %.40q; update it or mcptray", revision)
	}
	return greetingOf(result, revision, eras), nil
}

// propose sends initialize, and a plainer one after each refusal. If all are refused, the first refusal says most.
func (h *handshake) propose(ctx context.Context) (wire.Object, error) {
	result, refusal := h.Request(ctx, wire.Initialize, h.offer.params(h.client))
	for err := refusal; err != nil; {
		if !h.offer.retreat(err) {
			h.offer = offer{} // for the next address or transport
			return nil, refusal
		}
		isExplained := blame(err) != unsaid
		result, err = h.Request(ctx, wire.Initialize, h.offer.params(h.client))
		if err != nil && isExplained && !h.Remote() && !h.refused(err) && ctx.Err() == nil {
			h.known = Eras{Legacy: true, Modern: h.known.Modern}
			return nil, errStartAgain
		}
	}
	return result, nil
}

func greetingOf(result wire.Object, revision string, eras Eras) *Greeting {
	return &Greeting{
		Revision: revision, Eras: eras, Instructions: result.Text("instructions"),
		ServerInfo: result.Get("serverInfo"), Capabilities: result.Get("capabilities"),
	}
}

func erasOf(list []byte) Eras {
	var revisions []string
	_ = json.Unmarshal(list, &revisions) // anything but a list of strings names no revision
	return Eras{Legacy: slices.ContainsFunc(revisions, wire.IsLegacy), Modern: slices.Contains(revisions, wire.Modern)}
}
