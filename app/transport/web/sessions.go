package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/gateway"
	"mcptray/app/transport/loopback"
	"mcptray/app/transport/wire"
)

// Many HTTP clients never end a session, and some open one for each request. A session that has no stream
// open and no request in flight is resting. It is put away by these rules, and with it its servers.
const (
	maxSessions = 1024
	sessionLife = 30 * time.Minute
	// keptWithServers is how many resting sessions keep their servers. Any more keep them for shortRest,
	// or not at all if they have made only one call.
	keptWithServers = 8
	shortRest       = 2 * time.Second
	// streamGrace is how long a client that has closed its stream has to open another.
	streamGrace = 5 * time.Second

	// maxMissed bounds the notifications that wait for a client to open its stream.
	maxMissed, maxMissedSize = 32, 16 << 10
)

// An address is the part of a URL that says what a client sees.
type address struct{ client, server string }

// sessions holds those of the HTTP clients. An id is signed and says what the client can do,
// so a session that has been put away, or is from before a restart, is taken up again.
type sessions struct {
	gateway *gateway.Gateway
	token   string

	mu      sync.Mutex
	byID    map[string]*session
	deleted []string // the latest ids that must not be taken up again
	sweep   *time.Timer
	sweepAt time.Time
	closed  bool
}

type session struct {
	*gateway.Session
	id string
	// The lock of sessions guards these two. Inside counts the requests that are being handed to the session.
	lastSeen time.Time
	inside   int

	mu     sync.Mutex
	stream *loopback.Exchange
	// streamClosed is when the client closed its stream, unless it has been heard from since.
	streamClosed time.Time
	missed       [][]byte
}

func (all *sessions) sign(a address, claim string) string {
	mac := hmac.New(sha256.New, []byte(all.token))
	fmt.Fprintf(mac, "%q %q %q", a.client, a.server, claim)
	return fmt.Sprintf("%s.%x", claim, mac.Sum(nil)[:12])
}

// create, named and sessionless each return a session that the caller must leave.
func (all *sessions) create(a address, params wire.Object) *session {
	claim := fmt.Sprintf("%d-%s", catalog.AbilitiesOf(params.Get("capabilities")), rand.Text())
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.openLocked(all.sign(a, claim), a, false).enterLocked()
}

// named returns nil if the id is not that of a session at this address.
func (all *sessions) named(id string, a address) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil {
		claim, _, _ := strings.Cut(id, ".")
		number, _, _ := strings.Cut(claim, "-")
		can, err := strconv.ParseUint(number, 10, 8)
		if err != nil || !hmac.Equal([]byte(id), []byte(all.sign(a, claim))) || slices.Contains(all.deleted, id) {
			return nil
		}
		s = all.openLocked(id, a, false)
		s.RestoreHandshake(catalog.Abilities(can))
	}
	if s.Client != a.client || s.Server != a.server || s.Sessionless {
		return nil
	}
	return s.enterLocked()
}

// sessionless returns the one session of all clients that keep none and have the same name.
func (all *sessions) sessionless(a address, name string) *session {
	id := a.client + "\n" + a.server + "\n" + name
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[id] == nil {
		all.openLocked(id, a, true)
	}
	return all.byID[id].enterLocked()
}

func (all *sessions) openLocked(id string, a address, sessionless bool) *session {
	all.putAwayRestingLocked()
	s := &session{id: id}
	s.Session = all.gateway.Open(gateway.Peer{Client: a.client, Server: a.server, Sessionless: sessionless, Out: s})
	all.byID[id] = s
	return s
}

func (s *session) enterLocked() *session {
	s.inside++
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streamClosed = time.Time{}
	return s
}

func (all *sessions) leave(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.inside--
	if s.lastSeen = time.Now(); len(all.byID) > keptWithServers {
		all.sweepInLocked(shortRest)
	} else {
		all.sweepInLocked(sessionLife)
	}
}

func (all *sessions) sweepIn(delay time.Duration) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.sweepInLocked(delay)
}

// sweepInLocked has the resting sessions looked at after this time, or sooner if that is planned.
func (all *sessions) sweepInLocked(delay time.Duration) {
	at := time.Now().Add(delay)
	if all.closed || all.sweep != nil && at.After(all.sweepAt) {
		return
	}
	if all.sweep != nil {
		all.sweep.Stop()
	}
	all.sweepAt, all.sweep = at, time.AfterFunc(delay, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.sweep = nil
		all.putAwayRestingLocked()
	})
}

func (all *sessions) putAwayRestingLocked() {
	type resting struct {
		*session
		gateway.Activity
		since time.Time
	}
	var rest []resting
	busy := 0
	for _, s := range all.byID {
		activity := s.Activity()
		streaming, streamClosed := s.streamState()
		switch since := slices.MaxFunc([]time.Time{s.lastSeen, activity.LastCall}, time.Time.Compare); {
		case streaming:
		case s.inside > 0 || activity.Busy:
			busy++
		case time.Since(since) >= sessionLife, !streamClosed.IsZero() && time.Since(streamClosed) >= streamGrace:
			all.endLocked(s)
		default:
			if rest = append(rest, resting{s, activity, since}); !streamClosed.IsZero() {
				all.sweepInLocked(streamGrace - time.Since(streamClosed))
			}
		}
	}
	slices.SortFunc(rest, func(a, b resting) int { return b.since.Compare(a.since) })
	// Those that have come back for a second call are the likeliest to rely on a server's state.
	slices.SortStableFunc(rest, func(a, b resting) int { return min(b.Relayed, 2) - min(a.Relayed, 2) })
	holders := 0
	for _, r := range rest {
		if r.HoldsServers {
			holders++
		}
		surplus := r.HoldsServers && holders > keptWithServers
		if surplus && (r.Relayed <= 1 || time.Since(r.since) >= shortRest) {
			all.endLocked(r.session)
			holders--
		}
	}
	for i := len(rest) - 1; i >= 0 && len(all.byID) >= maxSessions; i-- {
		all.endLocked(rest[i].session)
	}
	if holders+busy > keptWithServers {
		all.sweepInLocked(shortRest)
	} else if len(all.byID) > 0 {
		all.sweepInLocked(sessionLife / 2)
	}
}

func (all *sessions) endLocked(s *session) {
	delete(all.byID, s.id)
	s.End()
	s.useStream(nil)
}

func (all *sessions) delete(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.deleted = append(all.deleted[max(0, len(all.deleted)-maxSessions):], s.id)
	all.endLocked(s)
}

func (all *sessions) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed = true; all.sweep != nil {
		all.sweep.Stop()
	}
	for _, s := range all.byID {
		all.endLocked(s)
	}
}

// openStream takes a GET, on which the client hears what belongs to no request.
func (s *session) openStream(x *loopback.Exchange, closed func()) {
	if !x.Stream() {
		x.Refuse(http.StatusNotAcceptable, "A GET must accept text/event-stream.")
		return
	}
	x.OnHangUp(func() {
		s.mu.Lock()
		if s.stream == x {
			s.stream, s.streamClosed = nil, time.Now()
		}
		s.mu.Unlock()
		closed()
	})
	s.useStream(x)
}

func (s *session) streamState() (open bool, closed time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream != nil, s.streamClosed
}

func (s *session) useStream(x *loopback.Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stream != nil {
		s.stream.Finish(http.StatusOK, nil)
	}
	if s.stream = x; x != nil {
		for _, text := range s.missed {
			f := wire.NewFrame()
			f.Add(text)
			x.Event(f)
			f.Free()
		}
	}
	s.missed = nil
}

// Send puts a message on the stream. While there is none, it keeps the latest notifications.
func (s *session) Send(f *wire.Frame) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stream != nil {
		return s.stream.Event(f)
	}
	if f.Len() < maxMissedSize {
		if m := wire.Parse(f.Bytes()); m.Kind == wire.Notification {
			s.missed = append(s.missed[max(0, len(s.missed)-maxMissed):], m.Raw)
		}
	}
	return false
}

// Answer does nothing, as each request has an outlet of its own.
func (*session) Answer(*wire.Frame) {}
