package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"mcptray/app/transport/wire"
)

const (
	// deliveryTimeout bounds a POST that carries no request.
	deliveryTimeout = 30 * time.Second
	farewellTimeout = time.Second
)

// StatusError is an HTTP answer that holds no JSON-RPC reply.
type StatusError struct {
	Code int
	// Text is the masked start of the body.
	Text string
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", e.Code, http.StatusText(e.Code), e.Text), ": ")
}

func (e *StatusError) needsAuth() bool {
	return e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden
}

// remote speaks Streamable HTTP or, once openSSE has run, the older transport.
type remote struct {
	link *link

	mu       sync.Mutex
	address  *url.URL // where messages are posted
	oldSSE   bool
	session  string
	requests map[uint64]context.CancelFunc
	// initialized is closed once that notification has arrived, which no later POST may overtake.
	initialized chan struct{}
}

// requestHeader returns the headers that repeat parts of a request.
func requestHeader(m *wire.Message, mirrors []wire.Mirror) http.Header {
	revision := wire.Fields(m.Body.Get("_meta")).Text(wire.MetaRevision)
	if revision != wire.Modern {
		return nil
	}
	header := http.Header{wire.HeaderRevision: {revision}, wire.HeaderMethod: {m.Method}}
	if subject, ok := m.Subject(); ok {
		header.Set(wire.HeaderName, wire.EncodeHeader(subject))
	}
	for _, mirror := range mirrors {
		if value, ok := mirror.Value(m.Body.Get("arguments")); ok {
			header.Set(mirror.Header, wire.EncodeHeader(value))
		}
	}
	return header
}

func (r *remote) send(m *wire.Message, serial uint64, header http.Header) error {
	body := m.JSON()
	r.mu.Lock()
	defer r.mu.Unlock()
	var ctx context.Context
	var cancel context.CancelFunc
	if serial == 0 {
		ctx, cancel = context.WithTimeout(r.link.ctx, deliveryTimeout)
	} else {
		ctx, cancel = context.WithCancel(r.link.ctx)
		r.requests[serial] = cancel
	}
	after, done := r.initialized, chan struct{}(nil)
	if m.Method == wire.Initialized {
		done = make(chan struct{})
		r.initialized = done
	}
	go func() {
		if after != nil {
			<-after
		}
		if err := r.post(ctx, body, serial, header); err != nil && ctx.Err() == nil {
			r.link.fail(serial, err)
		}
		if done != nil {
			close(done)
		}
		r.abandon(serial)
		cancel()
	}()
	return nil
}

func (r *remote) abandon(serial uint64) bool {
	r.mu.Lock()
	cancel := r.requests[serial]
	delete(r.requests, serial)
	r.mu.Unlock()
	if cancel != nil {
		cancel()
	}
	return r.link.conn.modern()
}

// do makes one HTTP request within the session.
func (r *remote) do(ctx context.Context, method string, body []byte, header http.Header) (*http.Response, error) {
	r.mu.Lock()
	address, session := r.address, r.session
	r.mu.Unlock()
	req, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json, text/event-stream")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if greeting := r.link.conn.greeting.Load(); greeting != nil {
		req.Header.Set(wire.HeaderRevision, greeting.Revision)
	}
	if session != "" {
		req.Header.Set(wire.HeaderSession, session)
	}
	maps.Copy(req.Header, header)
	resp, err := r.link.conn.target.Client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		// The query of the URL may hold a key.
		return nil, fmt.Errorf("%s: %w", address.Host, wrapped.Err)
	}
	return resp, err
}

func (r *remote) post(ctx context.Context, body []byte, serial uint64, header http.Header) error {
	resp, err := r.do(ctx, http.MethodPost, body, header)
	if broken, ok := errors.AsType[*net.OpError](err); ok && broken.Op == "read" || errors.Is(err, io.EOF) {
		return fmt.Errorf("%w (%w)", errBroken, err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return r.refusal(resp, serial)
	}
	r.mu.Lock()
	if r.link.conn.greeting.Load() == nil && serial != 0 && header == nil { // the answer to initialize
		r.session = resp.Header.Get(wire.HeaderSession)
	}
	oldSSE := r.oldSSE
	r.mu.Unlock()
	switch {
	case serial == 0 || oldSSE:
		_, _ = io.CopyN(io.Discard, resp.Body, min(max(resp.ContentLength, 0), 4096)) // only to reuse the connection
		return nil
	case isEventStream(resp):
		return r.followAnswer(ctx, resp.Body, serial)
	}
	return r.readAnswer(resp, serial)
}

var bodyReaders = sync.Pool{New: func() any { return wire.NewReader(nil) }}

func (r *remote) readAnswer(resp *http.Response, serial uint64) error {
	reader := bodyReaders.Get().(*wire.Reader)
	defer bodyReaders.Put(reader)
	defer reader.Reset(nil)
	reader.Reset(resp.Body)
	answer := &answer{link: r.link, serial: serial}
	if err := reader.Whole(answer.take); err != nil {
		return err
	}
	if !answer.done {
		return fmt.Errorf("%w: it is %q, not JSON-RPC; check the URL", errUnusable, resp.Header.Get("Content-Type"))
	}
	return nil
}

// An answer is what a server sends for one request.
type answer struct {
	link   *link
	serial uint64
	done   bool
}

func (a *answer) take(batch *wire.Message) {
	batch.Each(func(m *wire.Message) {
		if m.IsReply() && (m.ID == nil || wire.Serial(m.ID) == a.serial) {
			a.done, m.ID = true, wire.Number(a.serial)
			if m.Fault != nil {
				a.link.fail(a.serial, fmt.Errorf("%w: %w", errUnusable, m.Fault))
			}
		}
		if m.Fault == nil {
			a.link.receive(m, a.serial)
		}
	})
}

// refusal returns why a request was refused, or nil after passing on the JSON-RPC error that says so.
func (r *remote) refusal(resp *http.Response, serial uint64) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20)) // the status is enough without it
	r.mu.Lock()
	hasSession := r.session != "" || r.oldSSE
	r.mu.Unlock()
	// The specification says 404. Servers that follow the TypeScript SDK's example say 400.
	if hasSession && (resp.StatusCode == http.StatusNotFound ||
		resp.StatusCode == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session"))) {
		return ErrExpired
	}
	status := &StatusError{Code: resp.StatusCode}
	if m := wire.Parse(body); m.Fault == nil && m.Kind == wire.Failure && serial != 0 && !status.needsAuth() {
		m.ID = wire.Number(serial)
		r.link.receive(m, serial)
		return nil
	}
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		status.Text = r.link.conn.excerpt(body, 200)
	}
	return status
}

func (r *remote) close() {
	r.mu.Lock()
	hasSession := r.session != ""
	r.mu.Unlock()
	if !hasSession {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	if resp, err := r.do(ctx, http.MethodDelete, nil, nil); err == nil {
		_ = resp.Body.Close() // the session expires by itself if this fails
	}
}
