package gateway

import (
	"errors"
	"mime"
	"net"
	"net/http"
	"strings"

	"mcptray/app/transport/loopback"
	"mcptray/app/transport/wire"
)

// ServeLoopback serves Streamable HTTP at /mcp and /mcp/ID to those who have the token.
// A query of ?client=ID picks a profile. It returns nil once the listener is closed.
func (g *Gateway) ServeLoopback(l net.Listener, token string) error {
	e := newEndpoint(g, token)
	defer e.close()
	server := &loopback.Server{Token: token, Handle: e.handle}
	defer server.Close()
	untrack, ok := g.track(l)
	if !ok {
		return l.Close()
	}
	defer untrack()
	return server.Serve(l)
}

func (e *endpoint) handle(x *loopback.Exchange) {
	rest, ok := strings.CutPrefix(x.URL.Path, "/mcp")
	a := audience{server: strings.Trim(rest, "/")}
	if x.URL.RawQuery != "" {
		a.client = x.URL.Query().Get("client")
	}
	switch {
	case !ok || rest != "" && rest[0] != '/':
		x.Refuse(http.StatusNotFound, "MCP is served at /mcp, and one server at /mcp/ID.")
	case a.server != "" && !e.g.serves(a.server):
		x.Refuse(http.StatusNotFound, notServed(a.server).Error())
	case x.Method == http.MethodPost:
		e.post(x, a)
	case x.Header.Get(wire.HeaderSession) == "" || x.Method != http.MethodGet && x.Method != http.MethodDelete:
		x.SetHeader("Allow", "POST")
		x.Refuse(http.StatusMethodNotAllowed, "Use POST. GET and DELETE need a session.")
	default:
		switch hs := e.sessionOf(x, a); {
		case hs == nil:
		case x.Method == http.MethodGet:
			hs.openStream(x)
		default:
			e.delete(hs)
			x.Finish(http.StatusOK, nil)
		}
	}
}

func (g *Gateway) serves(server string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.backends[server] != nil
}

func (e *endpoint) post(x *loopback.Exchange, a audience) {
	if contentType := x.Header.Get("Content-Type"); contentType != "application/json" {
		if media, _, _ := mime.ParseMediaType(contentType); media != "application/json" {
			x.Refuse(http.StatusUnsupportedMediaType, "The Content-Type must be application/json.")
			return
		}
	}
	err := x.ReadMessage(func(m *wire.Message) { e.receive(x, a, m) })
	if errors.Is(err, wire.ErrTooLarge) {
		x.Refuse(http.StatusRequestEntityTooLarge, err.Error())
	} else if err != nil {
		x.Refuse(http.StatusBadRequest, "The body could not be read: "+err.Error())
	}
}

func (e *endpoint) receive(x *loopback.Exchange, a audience, m *wire.Message) {
	if m.Fault != nil {
		answer(exchange{x, http.StatusBadRequest}, refuseMessage(m))
		return
	}
	meta := wire.Fields(m.Body.Get("_meta"))
	modern, err := checkHeaders(x.Header, m, meta)
	if err != nil {
		answer(exchange{x, http.StatusBadRequest}, wire.NewFailure(m.ID, err))
		return
	}
	var hs *httpSession
	switch {
	case !modern && m.Kind == wire.Request && m.Method == "initialize":
		hs = e.create(a, m.Body)
		x.SetHeader(wire.HeaderSession, hs.id)
	case !modern && x.Header.Get(wire.HeaderSession) != "":
		hs = e.sessionOf(x, a)
	default:
		hs = e.anonymous(a, clientName(meta.Get(wire.MetaClientInfo)))
	}
	switch {
	case hs == nil:
	case !wantsAnswer(m):
		hs.receive(m, silence{})
		x.Finish(http.StatusAccepted, nil)
	case modern && m.Kind == wire.Request:
		c := hs.newCall(m, exchange{Exchange: x})
		c.header = x.Header
		x.OnHangUp(c.hungUp)
		c.begin(m)
	default:
		hs.receive(m, exchange{x, http.StatusOK})
	}
}

// hungUp is a modern client's way to cancel.
func (c *call) hungUp() { c.cancel(wire.Quote("the client has closed the stream")) }

// checkHeaders compares a request with the headers that repeat it, and says which era it is of.
func checkHeaders(header http.Header, m *wire.Message, meta wire.Object) (modern bool, err error) {
	stated, inBody := header.Get(wire.HeaderRevision), meta.Text(wire.MetaRevision)
	if (stated == "" || wire.IsLegacy(stated)) && (inBody == "" || wire.IsLegacy(inBody)) {
		return false, nil
	}
	subject, hasSubject := m.Subject()
	switch {
	case stated != wire.Modern && (inBody == "" || inBody == stated):
		return true, unsupportedRevision(stated)
	case m.Kind == wire.Notification:
		return true, nil
	case inBody == "":
		return true, missingMeta(wire.MetaRevision)
	case inBody != stated:
		return true, headerMismatch(wire.HeaderRevision)
	case !wire.IsObject(meta.Get(wire.MetaCapabilities)):
		return true, missingMeta(wire.MetaCapabilities)
	case len(header[wire.HeaderMethod]) != 1 || header.Get(wire.HeaderMethod) != m.Method:
		return true, headerMismatch(wire.HeaderMethod)
	case hasSubject && !wire.HeaderMatches(header[wire.HeaderName], subject):
		return true, headerMismatch(wire.HeaderName)
	}
	return true, nil
}

func checkMirrors(header http.Header, mirrors []wire.Mirror, arguments []byte) error {
	for _, mirror := range mirrors {
		lines := header.Values(mirror.Header)
		if value, ok := mirror.Value(arguments); ok && !wire.HeaderMatches(lines, value) || !ok && lines != nil {
			return headerMismatch(mirror.Header)
		}
	}
	return nil
}

func headerMismatch(name string) error {
	return wire.Errorf(wire.CodeHeaderMismatch, "Header mismatch: %s is missing, or differs from the body", name)
}

// An exchange is the outlet of one POST: plain JSON, unless something must be sent before the reply.
type exchange struct {
	*loopback.Exchange
	// status is that of every reply, or 0 for the one that a modern revision gives its error code.
	status int
}

func (x exchange) send(f *wire.Frame) bool { return x.Event(f) }

func (x exchange) answer(f *wire.Frame) {
	switch {
	case f == nil:
		x.Stream() // an empty stream is the only valid way to give no reply
		x.Finish(http.StatusAccepted, nil)
	case x.status != 0:
		x.Finish(x.status, f)
	case f.Code == wire.CodeNoMethod:
		x.Finish(http.StatusNotFound, f)
	case f.Code == wire.CodeHeaderMismatch || f.Code == wire.CodeMissingCapability || f.Code == wire.CodeUnsupportedRevision:
		x.Finish(http.StatusBadRequest, f)
	default:
		x.Finish(http.StatusOK, f)
	}
}
