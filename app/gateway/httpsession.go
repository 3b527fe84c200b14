package gateway

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/transport/loopback"
	"mcptray/app/transport/wire"
)

const (
	maxHTTPSessions = 1024
	// sessionLife is how long a silent client without a stream counts as connected.
	sessionLife = 30 * time.Minute
	// maxMissed bounds the notifications that wait for a client to open its stream.
	maxMissed = 32
)

// An endpoint holds the sessions of the HTTP clients. An id is signed and says what the
// client can do, so a session that has been put away, or is from before a restart, is taken up again.
type endpoint struct {
	g     *Gateway
	token string

	mu       sync.Mutex
	sessions map[string]*httpSession
	deleted  []string // the latest ids that must not be taken up again
	sweep    *time.Timer
	closed   bool
}

type httpSession struct {
	*session
	id       string
	lastSeen time.Time // guarded by the endpoint

	mu     sync.Mutex
	stream *loopback.Exchange
	missed [][]byte
}

func newEndpoint(g *Gateway, token string) *endpoint {
	return &endpoint{g: g, token: token, sessions: map[string]*httpSession{}}
}

func (e *endpoint) sign(a audience, claim string) string {
	mac := hmac.New(sha256.New, []byte(e.token))
	fmt.Fprintf(mac, "%q %q %q", a.client, a.server, claim)
	return fmt.Sprintf("%s.%x", claim, mac.Sum(nil)[:12])
}

func (e *endpoint) create(a audience, params wire.Object) *httpSession {
	claim := fmt.Sprintf("%d%s", abilitiesOf(params.Get("capabilities")), rand.Text())
	return e.obtain(e.sign(a, claim), func() *session { return &session{audience: a} })
}

// sessionOf returns the session that a request names, or answers it and returns nil.
func (e *endpoint) sessionOf(x *loopback.Exchange, a audience) *httpSession {
	id := x.Header.Get(wire.HeaderSession)
	hs := e.obtain(id, func() *session {
		claim, _, _ := strings.Cut(id, ".")
		if !hmac.Equal([]byte(id), []byte(e.sign(a, claim))) || slices.Contains(e.deleted, id) {
			return nil
		}
		return &session{audience: a, initialized: true, legacy: peer{can: abilities(claim[0] - '0')}}
	})
	if hs == nil || hs.audience != a || hs.anonymous {
		x.Refuse(http.StatusNotFound, "The session has ended; send initialize again.")
		return nil
	}
	return hs
}

// anonymous returns the one session of all sessionless clients with the same name.
func (e *endpoint) anonymous(a audience, name string) *httpSession {
	return e.obtain(a.client+"\n"+a.server+"\n"+name, func() *session { return &session{audience: a, anonymous: true, name: name} })
}

// obtain finds a session, or opens the one that describe returns, if any.
func (e *endpoint) obtain(id string, describe func() *session) *httpSession {
	e.mu.Lock()
	hs := e.sessions[id]
	if hs != nil {
		hs.lastSeen = time.Now()
		e.mu.Unlock()
		return hs
	}
	s := describe()
	e.mu.Unlock()
	if s == nil {
		return nil
	}
	fresh := &httpSession{session: s, id: id, lastSeen: time.Now()}
	s.transport, s.out = "http", fresh
	e.g.open(s)
	hs, surplus := e.add(fresh)
	if surplus != nil {
		surplus.close()
	}
	return hs
}

// add returns the session to use, and one to close if there is no place for both.
func (e *endpoint) add(fresh *httpSession) (use, surplus *httpSession) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch rival := e.sessions[fresh.id]; {
	case rival != nil:
		return rival, fresh
	case e.closed:
		return fresh, fresh
	case len(e.sessions) >= maxHTTPSessions:
		surplus = slices.MinFunc(slices.Collect(maps.Values(e.sessions)), func(a, b *httpSession) int { return a.lastSeen.Compare(b.lastSeen) })
		delete(e.sessions, surplus.id)
	}
	if e.sessions[fresh.id] = fresh; e.sweep == nil {
		e.sweep = time.AfterFunc(sessionLife/2, e.putAwaySilent)
	}
	return fresh, surplus
}

func (e *endpoint) putAwaySilent() {
	e.putAway(func(hs *httpSession) bool {
		if hs.active() {
			hs.lastSeen = time.Now()
		}
		return time.Since(hs.lastSeen) > sessionLife
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sweep = nil; len(e.sessions) > 0 {
		e.sweep = time.AfterFunc(sessionLife/2, e.putAwaySilent)
	}
}

func (e *endpoint) putAway(chosen func(*httpSession) bool) {
	var ended []*httpSession
	e.mu.Lock()
	for id, hs := range e.sessions {
		if chosen(hs) {
			delete(e.sessions, id)
			ended = append(ended, hs)
		}
	}
	e.mu.Unlock()
	for _, hs := range ended {
		hs.close()
	}
}

func (e *endpoint) delete(hs *httpSession) {
	e.mu.Lock()
	e.deleted = append(e.deleted[max(0, len(e.deleted)-maxHTTPSessions):], hs.id)
	delete(e.sessions, hs.id)
	e.mu.Unlock()
	hs.close()
}

func (e *endpoint) close() {
	e.mu.Lock()
	if e.closed = true; e.sweep != nil {
		e.sweep.Stop()
	}
	e.mu.Unlock()
	e.putAway(func(*httpSession) bool { return true })
}

func (hs *httpSession) active() bool {
	hs.g.mu.Lock()
	defer hs.g.mu.Unlock()
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return hs.stream != nil || len(hs.calls) > 0
}

func (hs *httpSession) close() {
	hs.end()
	hs.useStream(nil)
}

// openStream takes a GET, on which the client hears what belongs to no request.
func (hs *httpSession) openStream(x *loopback.Exchange) {
	if !x.Stream() {
		x.Refuse(http.StatusNotAcceptable, "A GET must accept text/event-stream.")
		return
	}
	x.OnHangUp(func() {
		hs.mu.Lock()
		defer hs.mu.Unlock()
		if hs.stream == x {
			hs.stream = nil
		}
	})
	hs.useStream(x)
}

func (hs *httpSession) useStream(x *loopback.Exchange) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.stream != nil {
		hs.stream.Finish(http.StatusOK, nil)
	}
	if hs.stream = x; x != nil {
		for _, text := range hs.missed {
			send(exchange{Exchange: x}, wire.Parse(text))
		}
	}
	hs.missed = nil
}

func (hs *httpSession) send(f *wire.Frame) bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.stream != nil {
		return hs.stream.Event(f)
	}
	if !hs.anonymous && f.Len() < maxKeptArguments {
		if m := wire.Parse(f.Bytes()); m.Kind == wire.Notification {
			hs.missed = append(hs.missed[max(0, len(hs.missed)-maxMissed):], m.Raw)
		}
	}
	return false
}

func (*httpSession) answer(*wire.Frame) {}
