package upstream

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"mcptray/app/transport/wire"
)

// Servers say in every way that they have lost a session, and tools fail in the same words. So wording only raises
// the question. It is settled by a harmless request on the same session: a server that turns that down in the same
// way has stopped both at the door, and so did not run the first.

const (
	sessionCheckTimeout = 10 * time.Second
	maxRejectionSize    = 1 << 20
)

// A rejection is how a server turned a request down.
type rejection struct {
	status int
	// code is 0 unless there was a JSON-RPC error. Text is its message, or else the body, in lower case.
	code int64
	text string
	// isReply says that it names the request by its id, so it may come from the request's handler.
	isReply bool
}

func rejectionOf(status int, m *wire.Message, body []byte) rejection {
	if m.Fault == nil && m.Kind == wire.Failure {
		return rejection{status, m.Code(), strings.ToLower(m.Body.Text("message")), wire.Serial(m.ID) != 0}
	}
	return rejection{status: status, text: strings.ToLower(strings.TrimSpace(string(body)))}
}

func (r rejection) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(r.text, phrase) })
}

// isUnmistakable recognises what the specification prescribes for a lost session, and what the SDKs' examples say.
func (r rejection) isUnmistakable() bool {
	switch {
	case r.isReply:
		return false
	case r.status == http.StatusNotFound:
		return r.text == "" || r.says("session")
	}
	return r.status == http.StatusBadRequest && r.says("no valid session id", "mcp-session-id", "server not initialized")
}

// mayBeAboutSession keeps the check from being made after every error.
func (r rejection) mayBeAboutSession() bool {
	switch r.status {
	case http.StatusTooManyRequests, http.StatusMethodNotAllowed:
		return false
	case http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusGone,
		http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return true
	}
	sessionCodes := []int64{wire.CodeInvalidRequest, -32001, -32005}
	return r.says("session", "initializ") || r.status == http.StatusOK && slices.Contains(sessionCodes, r.code)
}

// mayFollowACrash reports whether a server that ran a request and then broke could answer all others so.
func (r rejection) mayFollowACrash() bool {
	namesLoss := r.says("session", "initializ") &&
		r.says("not found", "unknown", "invalid", "no valid", "expired", "missing", "terminated", "not initialized")
	return r.status == http.StatusBadGateway || r.status == http.StatusGatewayTimeout ||
		r.status >= http.StatusInternalServerError && !namesLoss
}

// resembles leaves out digits, which times and request ids differ in.
func (r rejection) resembles(other rejection) bool {
	words := func(text string) []string { return strings.FieldsFunc(text, unicode.IsDigit) }
	return r.status == other.status && r.code == other.code && slices.Equal(words(r.text), words(other.text))
}

// hasLostSession reports whether a request was rejected, and never ran, because its session is gone. If the session
// is gone but the request may have run, it is the next request that is told.
func (r *remote) hasLostSession(ctx context.Context, method string, rejected rejection) bool {
	r.mu.Lock()
	hasSession := r.session != "" || r.oldSSE
	r.mu.Unlock()
	greeting := r.link.conn.greeting.Load()
	switch {
	case greeting == nil || greeting.Modern():
		return false
	case hasSession && rejected.isUnmistakable():
		return true
	case !rejected.mayBeAboutSession() || !hasSession && !rejected.says("initializ"):
		return false
	}
	// Some SDKs answer a ping even outside a session.
	harmless := wire.ListTools
	if method == harmless || !greeting.Can("tools") {
		harmless = wire.Ping
	}
	again, isRejected := r.try(ctx, harmless)
	switch {
	case !isRejected || again.code == wire.CodeNoMethod || !again.mayBeAboutSession():
		return false
	case again.resembles(rejected) && !rejected.mayFollowACrash():
		return true
	}
	if again.status == rejected.status || again.isUnmistakable() {
		r.lost.Store(true)
	}
	return false
}

// try sends a request only to see whether the server turns it down.
func (r *remote) try(ctx context.Context, method string) (rejected rejection, isRejected bool) {
	ctx, cancel := context.WithTimeout(ctx, sessionCheckTimeout)
	defer cancel()
	request := wire.NewRequest(wire.Number(r.link.conn.NextSerial()), method, nil)
	resp, err := r.do(ctx, http.MethodPost, request.JSON(), nil)
	if err != nil {
		return rejected, false
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRejectionSize))
		return rejectionOf(resp.StatusCode, wire.Parse(body), body), true
	}
	take := func(m *wire.Message) {
		if m.IsReply() {
			rejected, isRejected = rejectionOf(http.StatusOK, m, nil), m.Kind == wire.Failure
			cancel()
		}
	}
	if holdsEvents(resp) {
		new(eventStream).read(resp.Body, take)
	} else {
		_ = wire.NewReader(resp.Body).Whole(take) // an answer that cannot be read is no rejection
	}
	return rejected, isRejected
}
