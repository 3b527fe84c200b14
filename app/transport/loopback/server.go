// Package loopback is the HTTP/1.1 server of the local endpoint. Requests are parsed by net/http.
// Answers are written by whichever goroutine has them, which net/http's server does not allow.
package loopback

import (
	"bufio"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"mcptray/app/transport/wire"
)

const (
	maxHeader = 64 << 10
	// strangerTimeout is how long a connection may take to show the token.
	strangerTimeout = 10 * time.Second
	// keepAliveEvery is well within the five minutes after which Node gives up on a silent answer.
	keepAliveEvery = 30 * time.Second
	// farewell is how long a connection that is ending gets to take its last answer.
	farewell = 500 * time.Millisecond
)

// Server lets through the requests of local programs that have the token.
type Server struct {
	Token string
	// Handle reads the body and arranges for an answer, but does not wait for it.
	Handle func(*Exchange)

	mu   sync.Mutex
	open map[*Exchange]struct{}
	// keepAlive is set while any exchange is open, and for a while after.
	keepAlive *time.Timer
}

type conn struct {
	net.Conn
	server *Server
	limit  io.LimitedReader
	heads  requestReader
	body   *wire.Reader
	out    *wire.Writer
	ctx    context.Context // ends when no further request is to be read
	cancel context.CancelFunc
}

// ServeConn returns when the client or ctx has ended the connection.
func (s *Server) ServeConn(ctx context.Context, nc net.Conn) {
	c := &conn{Conn: nc, server: s, out: wire.NewWriter(nc), body: wire.NewReader(nil)}
	c.limit.R = wire.Quick(nc)
	c.heads.in = bufio.NewReader(&c.limit)
	c.ctx, c.cancel = context.WithCancel(ctx)
	defer c.close()
	defer context.AfterFunc(c.ctx, func() { _ = c.SetReadDeadline(time.Now()) })()
	stranger := time.AfterFunc(strangerTimeout, c.cancel)
	defer stranger.Stop()

	for last := (*Exchange)(nil); ; {
		c.limit.N = maxHeader
		_, err := c.heads.in.Peek(1) // waiting for the next request is also how a hang-up is seen
		if last != nil && err == nil {
			select {
			case <-last.done:
			case <-c.ctx.Done():
			}
		}
		if err != nil || c.ctx.Err() != nil {
			last.hangUp()
			return
		}
		if last = c.next(); last == nil {
			return
		}
		stranger.Stop()
		if s.Handle(last); !last.bodyRead && last.ContentLength != 0 {
			last.hangUp()
			return
		}
	}
}

// next reads a request. If it is not fit to be handled, it is answered and next returns nil.
func (c *conn) next() *Exchange {
	req, err := c.heads.read()
	c.limit.N = math.MaxInt64
	x := &Exchange{Request: req, conn: c, done: make(chan struct{})}
	switch {
	case err != nil || !req.ProtoAtLeast(1, 1):
		x.Request = &http.Request{Close: true}
		x.Refuse(http.StatusBadRequest, "This is no HTTP/1.1 request, or its header is past 64 KiB.")
		return nil
	case !isLocal("http://" + req.Host):
		req.Close = true
		x.Refuse(http.StatusForbidden, "The Host must be localhost or a loopback address.")
	case req.Header["Origin"] != nil && !isLocal(req.Header.Get("Origin")):
		req.Close = true
		x.Refuse(http.StatusForbidden, "Web pages may not use this endpoint.")
	case !c.server.authorized(req.Header.Get("Authorization")):
		req.Close = true
		x.SetHeader("WWW-Authenticate", `Bearer realm="mcptray"`)
		x.Refuse(http.StatusUnauthorized, "Send the token from `mcptray endpoint --show-token` as Authorization: Bearer TOKEN.")
	default:
		c.server.watch(x)
		return x
	}
	return nil
}

func isLocal(origin string) bool {
	if port, ok := strings.CutPrefix(origin, "http://127.0.0.1:"); ok && strings.Trim(port, "0123456789") == "" {
		return true
	}
	address, err := url.Parse(origin)
	if err != nil || address.User != nil {
		return false
	}
	return strings.EqualFold(address.Hostname(), "localhost") || net.ParseIP(address.Hostname()).IsLoopback()
}

func (s *Server) authorized(header string) bool {
	scheme, token, _ := strings.Cut(header, " ")
	return s.Token != "" && strings.EqualFold(scheme, "Bearer") &&
		subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(s.Token)) == 1
}

// close lets the last answer arrive. Closing with input unread would reset the connection and lose it.
func (c *conn) close() {
	c.cancel()
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	c.out.Flush(ctx)
	c.out.Stop()
	if tcp, ok := c.Conn.(*net.TCPConn); ok && errors.Join(tcp.CloseWrite(), tcp.SetReadDeadline(time.Now().Add(farewell/5))) == nil {
		_, _ = io.Copy(io.Discard, tcp)
	}
	_ = c.Close()
}

func (s *Server) watch(x *Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[*Exchange]struct{}{}
	}
	if s.open[x] = struct{}{}; s.keepAlive == nil {
		s.keepAlive = time.AfterFunc(keepAliveEvery, s.showLife)
	}
}

func (s *Server) forget(x *Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, x)
}

func (s *Server) showLife() {
	s.mu.Lock()
	var waiting []*Exchange
	for x := range s.open {
		waiting = append(waiting, x)
	}
	if s.keepAlive = nil; len(waiting) > 0 {
		s.keepAlive = time.AfterFunc(keepAliveEvery, s.showLife)
	}
	s.mu.Unlock()
	for _, x := range waiting {
		x.showLife()
	}
}
