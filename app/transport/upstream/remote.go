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
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
	// lost is set once the session is known to be gone, and listening while the stream of notifications is open.
	lost, listening atomic.Bool
	// hidesRevision is set for a server that agrees on a revision, and then refuses the header that names it.
	hidesRevision atomic.Bool
	// streamOnTrial ends the stream of notifications. The first request takes it.
	streamOnTrial atomic.Pointer[context.CancelFunc]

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

// A posting is one message on its way. Its serial is 0 unless it is a request.
type posting struct {
	serial uint64
	method string
	body   []byte
	header http.Header
}

// isHarmless reports whether a message may reach the server twice.
func isHarmless(method string) bool {
	return strings.HasSuffix(method, "/list") ||
		slices.Contains([]string{wire.Discover, wire.Initialize, wire.Initialized, wire.Ping}, method)
}

// mayRepeat lets net/http send a POST again if the server closes an idle connection just as it is used.
// A header without a value is not sent.
func mayRepeat(header http.Header) http.Header {
	marked := http.Header{"Idempotency-Key": nil}
	maps.Copy(marked, header)
	return marked
}

func (r *remote) send(m *wire.Message, serial uint64, header http.Header) error {
	if isHarmless(m.Method) {
		header = mayRepeat(header)
	}
	sent := posting{serial: serial, method: m.Method, body: m.JSON(), header: header}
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
		if err := r.post(ctx, sent); err != nil && ctx.Err() == nil {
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
	if greeting := r.link.conn.greeting.Load(); greeting != nil && !r.hidesRevision.Load() {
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
	} else if err != nil {
		return nil, err
	}
	if err := decompress(resp); err != nil {
		return nil, errors.Join(err, resp.Body.Close())
	}
	return resp, nil
}

func (r *remote) post(ctx context.Context, sent posting) error {
	if r.lost.Load() {
		return ErrExpired
	}
	answered := r.tryStream(sent)
	resp, err := r.do(ctx, http.MethodPost, sent.body, sent.header)
	answered()
	if broken, ok := errors.AsType[*net.OpError](err); ok && broken.Op == "read" || errors.Is(err, io.EOF) {
		return fmt.Errorf("%w (%w)", errBroken, err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		err := r.refusal(ctx, resp, sent)
		// This is the first message with the header, and may be sent twice.
		if sent.method == wire.Initialized && err != nil && blame(err) == theRevision && !r.hidesRevision.Swap(true) {
			return r.post(ctx, sent)
		}
		return err
	}
	r.mu.Lock()
	// The official clients take a session's id from any answer, so servers get away with naming it late or anew.
	greeting, session := r.link.conn.greeting.Load(), resp.Header.Get(wire.HeaderSession)
	if sent.method == wire.Initialize || session != "" && greeting != nil && !greeting.Modern() {
		r.session = session
	}
	oldSSE := r.oldSSE
	r.mu.Unlock()
	answer := &answer{remote: r, ctx: ctx, request: sent}
	switch {
	case sent.serial == 0 || oldSSE:
		_, _ = io.CopyN(io.Discard, resp.Body, min(max(resp.ContentLength, 0), 4096)) // only to reuse the connection
		return nil
	case resp.StatusCode == http.StatusAccepted && resp.ContentLength == 0 && r.listening.Load():
		return nil // it answers on the stream of notifications
	case holdsEvents(resp):
		return r.followAnswer(ctx, resp.Body, answer)
	}
	return readAnswer(resp, answer)
}

var bodyReaders = sync.Pool{New: func() any { return wire.NewReader(nil) }}

func readAnswer(resp *http.Response, answer *answer) error {
	reader := bodyReaders.Get().(*wire.Reader)
	defer bodyReaders.Put(reader)
	defer reader.Reset(nil)
	reader.Reset(resp.Body)
	if err := reader.Whole(answer.take); err != nil {
		return err
	}
	if answer.misaddressed && !answer.done {
		return fmt.Errorf("%w: it has another request's id; the call may have run", errUnusable)
	} else if !answer.done {
		return fmt.Errorf("%w: it is %q, not JSON-RPC; check the URL", errUnusable, resp.Header.Get("Content-Type"))
	}
	return nil
}

// An answer is what a server sends for one request.
type answer struct {
	*remote
	ctx     context.Context
	request posting
	// begun is set by the first message, after which the request has certainly run, and done by the reply.
	begun, done bool
	// misaddressed is set by a reply with another id.
	misaddressed bool
}

func (a *answer) take(batch *wire.Message) {
	serial := a.request.serial
	batch.Each(func(m *wire.Message) {
		isFirst := !a.begun
		a.begun = true
		if m.IsReply() && (m.ID == nil || wire.Serial(m.ID) == serial) {
			a.done, m.ID = true, wire.Number(serial)
			if m.Fault != nil {
				a.link.fail(serial, fmt.Errorf("%w: %w", errUnusable, m.Fault))
			} else if isFirst && m.Kind == wire.Failure && a.hasLostSession(a.ctx, a.request.method, rejectionOf(http.StatusOK, m, nil)) {
				a.link.fail(serial, ErrExpired)
				return
			}
		}
		if m.Fault == nil {
			a.misaddressed = a.misaddressed || m.IsReply() && !a.done
			a.link.receive(m, serial)
		}
	})
}

// refusal returns why a request was refused, or nil after passing on the JSON-RPC error that says so.
func (r *remote) refusal(ctx context.Context, resp *http.Response, sent posting) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRejectionSize)) // the status is enough without it
	m := wire.Parse(body)
	isWaitedFor := sent.serial != 0 || sent.body == nil
	if isWaitedFor && r.hasLostSession(ctx, sent.method, rejectionOf(resp.StatusCode, m, body)) {
		return ErrExpired
	}
	status := &StatusError{Code: resp.StatusCode}
	if m.Fault == nil && m.Kind == wire.Failure && sent.serial != 0 && !status.needsAuth() {
		m.ID = wire.Number(sent.serial)
		r.link.receive(m, sent.serial)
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
