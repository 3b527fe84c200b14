// Package loopback is the HTTP server of the local endpoint. It lets through only local programs that have the
// token, and hands each request to [Server.Handle] as an [Exchange], which any goroutine can answer without blocking.
//
// Each Exchange has one lock, which is held neither during a write nor while other code is called.
package loopback

import (
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"mcptray/auth/origin"
)

const (
	maxHeader = 64 << 10
	// strangerTimeout is how long a connection may take to show the token.
	strangerTimeout = 10 * time.Second
	// farewell is how long a connection that is ending gets to take its last answer.
	farewell = 500 * time.Millisecond
)

// Server serves HTTP until Close.
type Server struct {
	Token string
	// Handle reads the body and arranges for an answer, but need not wait for it.
	// A panic in it is logged, and ends only that request's connection.
	Handle func(*Exchange)

	prepared sync.Once
	server   *http.Server
	endAll   context.CancelFunc
}

func (s *Server) prepare() {
	ctx, cancel := context.WithCancel(context.Background())
	s.endAll = cancel
	s.server = &http.Server{
		Handler:                      http.HandlerFunc(s.answer),
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ConnContext:                  timeStranger,
		MaxHeaderBytes:               maxHeader,
		DisableGeneralOptionsHandler: true,
	}
}

type strangerKey struct{}

// timeStranger closes a connection unless its timer, which the context holds, is stopped in time.
func timeStranger(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, strangerKey{}, time.AfterFunc(strangerTimeout, func() { _ = conn.Close() }))
}

// Serve returns nil once the server or the listener is closed.
func (s *Server) Serve(l net.Listener) error {
	s.prepared.Do(s.prepare)
	if err := s.server.Serve(l); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Close lets the answers that have been given arrive, and hangs up on the other requests.
func (s *Server) Close() error {
	s.prepared.Do(s.prepare)
	s.endAll()
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_ = s.server.Shutdown(ctx) // whoever is too slow is cut off next
	return s.server.Close()
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	x := newExchange(w, r)
	defer x.hangUp()
	switch {
	case !isLocal("http://" + r.Host):
		x.turnAway(http.StatusForbidden, "The Host must be localhost or a loopback address.")
	case r.Header["Origin"] != nil && !isLocal(r.Header.Get("Origin")):
		x.turnAway(http.StatusForbidden, "Web pages may not use this endpoint.")
	case !s.authorized(r.Header.Get("Authorization")):
		x.SetHeader("WWW-Authenticate", `Bearer realm="mcptray"`)
		x.turnAway(http.StatusUnauthorized,
			"Send the token from `mcptray endpoint --show-token` as Authorization: Bearer TOKEN.")
	default:
		r.Context().Value(strangerKey{}).(*time.Timer).Stop()
		s.Handle(x)
	}
	if x.deliver() != nil {
		panic(http.ErrAbortHandler) // returning would pass an unfinished answer off as a whole one
	}
}

func isLocal(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.User == nil && origin.IsLoopback(u.Hostname())
}

func (s *Server) authorized(header string) bool {
	scheme, token, _ := strings.Cut(header, " ")
	return s.Token != "" && strings.EqualFold(scheme, "Bearer") &&
		subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(s.Token)) == 1
}
