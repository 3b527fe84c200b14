// Package web serves MCP over Streamable HTTP, at /mcp and /mcp/ID, to those who have the token.
//
// The lock of the table of sessions is taken before a gateway session's, and that before a stream's.
package web

import (
	"context"
	"errors"
	"mime"
	"net"
	"net/http"
	"strings"

	"mcptray/app/gateway"
	"mcptray/app/transport/loopback"
	"mcptray/app/transport/wire"
)

// Serve takes requests until ctx ends. Close the gateway first, so that the calls in flight are answered.
// A query of ?client=ID picks a profile.
func Serve(ctx context.Context, l net.Listener, g *gateway.Gateway, token string) error {
	e := &endpoint{sessions{gateway: g, token: token, byID: map[string]*session{}}}
	server := &loopback.Server{Token: token, Handle: e.handle}
	defer server.Close()
	defer e.close()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	return server.Serve(l)
}

type endpoint struct{ sessions }

func (e *endpoint) handle(x *loopback.Exchange) {
	rest, ok := strings.CutPrefix(x.URL.Path, "/mcp")
	a := address{server: strings.Trim(rest, "/")}
	if x.URL.RawQuery != "" {
		a.client = x.URL.Query().Get("client")
	}
	switch {
	case !ok || rest != "" && rest[0] != '/':
		x.Refuse(http.StatusNotFound, "MCP is served at /mcp, and one server at /mcp/ID.")
	case a.server != "" && !e.gateway.Serves(a.server):
		x.Refuse(http.StatusNotFound, gateway.NotServed(a.server).Error())
	case x.Method == http.MethodPost:
		e.post(x, a)
	case x.Header.Get(wire.HeaderSession) == "" || x.Method != http.MethodGet && x.Method != http.MethodDelete:
		x.SetHeader("Allow", "POST")
		x.Refuse(http.StatusMethodNotAllowed, "Use POST. GET and DELETE need a session.")
	default:
		s := e.sessionOf(x, a)
		if s == nil {
			return
		}
		defer e.leave(s)
		if x.Method == http.MethodGet {
			s.openStream(x, func() { e.sweepIn(streamGrace) })
			return
		}
		e.delete(s)
		x.Finish(http.StatusOK, nil)
	}
}

// sessionOf returns the session that a request names, or answers the request and returns nil.
func (e *endpoint) sessionOf(x *loopback.Exchange, a address) *session {
	s := e.named(x.Header.Get(wire.HeaderSession), a)
	if s == nil {
		x.Refuse(http.StatusNotFound, "The session has ended; send initialize again.")
	}
	return s
}

func (e *endpoint) post(x *loopback.Exchange, a address) {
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

func (e *endpoint) receive(x *loopback.Exchange, a address, m *wire.Message) {
	if m.Fault != nil {
		gateway.Answer(exchange{x, http.StatusBadRequest}, gateway.Refusal(m))
		return
	}
	meta := wire.Fields(m.Body.Get("_meta"))
	modern, err := checkHeaders(x.Header, m, meta)
	if err != nil {
		gateway.Answer(exchange{x, http.StatusBadRequest}, wire.NewFailure(m.ID, err))
		return
	}
	var s *session
	switch {
	case !modern && m.Kind == wire.Request && m.Method == wire.Initialize:
		s = e.create(a, m.Body)
		x.SetHeader(wire.HeaderSession, s.id)
	case !modern && x.Header.Get(wire.HeaderSession) != "":
		if s = e.sessionOf(x, a); s == nil {
			return
		}
	default:
		s = e.sessionless(a, gateway.ClientName(meta.Get(wire.MetaClientInfo)))
	}
	defer e.leave(s)
	switch {
	case !gateway.WantsAnswer(m):
		s.Receive(m, gateway.Silence{})
		x.Finish(http.StatusAccepted, nil)
	case modern && m.Kind == wire.Request:
		x.OnHangUp(s.ReceiveModern(m, exchange{Exchange: x}, x.Header))
	default:
		s.Receive(m, exchange{x, http.StatusOK})
	}
}

// checkHeaders compares a request with the headers that repeat it, and says which era it is of.
func checkHeaders(header http.Header, m *wire.Message, meta wire.Object) (modern bool, err error) {
	stated, inBody := header.Get(wire.HeaderRevision), meta.Text(wire.MetaRevision)
	if (stated == "" || wire.IsLegacy(stated)) && (inBody == "" || wire.IsLegacy(inBody)) {
		return false, nil
	}
	subject, hasSubject := m.Subject()
	switch {
	case stated != wire.Modern && (inBody == "" || inBody == stated):
		return true, gateway.UnsupportedRevision(stated)
	case m.Kind == wire.Notification:
		return true, nil
	case inBody == "":
		return true, gateway.MissingMeta(wire.MetaRevision)
	case inBody != stated:
		return true, gateway.HeaderMismatch(wire.HeaderRevision)
	case !wire.IsObject(meta.Get(wire.MetaCapabilities)):
		return true, gateway.MissingMeta(wire.MetaCapabilities)
	case len(header[wire.HeaderMethod]) != 1 || header.Get(wire.HeaderMethod) != m.Method:
		return true, gateway.HeaderMismatch(wire.HeaderMethod)
	case hasSubject && !wire.HeaderMatches(header[wire.HeaderName], subject):
		return true, gateway.HeaderMismatch(wire.HeaderName)
	}
	return true, nil
}

// An exchange is the outlet of one POST: plain JSON, unless something must be sent before the reply.
type exchange struct {
	*loopback.Exchange
	// status is that of every reply, or 0 for the one that a modern revision gives its error code.
	status int
}

func (x exchange) Send(f *wire.Frame) bool { return x.Event(f) }

func (x exchange) Answer(f *wire.Frame) {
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
