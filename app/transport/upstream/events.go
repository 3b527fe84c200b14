package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"mcptray/app/system/retry"
	"mcptray/app/transport/wire"
	"mcptray/auth/origin"
)

const (
	largeEvent   = 32 << 10
	defaultRetry = time.Second
	maxRetry     = time.Minute
	// maxResumptions counts tries in a row that bring nothing new.
	maxResumptions = 5
	// streamWait is how long a start waits for the stream of notifications. Some servers
	// send its headers only with the first event.
	streamWait = 300 * time.Millisecond
	// streamTrial is how long the first request may go unanswered before an open stream is taken to be in its way.
	streamTrial = 3 * time.Second
	// endpointGrace is how long a reply may follow the event that begins the older transport.
	endpointGrace = time.Second
)

var errBroken = errors.New("the connection broke before the reply came; the call may or may not have run")

// An eventStream reads server-sent events, and keeps what a reconnection needs.
type eventStream struct {
	lastID string
	retry  time.Duration
	// endpoint gets the event with which the older transport begins.
	endpoint func(address string)
}

func isEventStream(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}

// read passes on messages until the stream ends. How it ends makes no difference to any caller.
func (s *eventStream) read(body io.Reader, handle func(*wire.Message)) {
	reader := bodyReaders.Get().(*wire.Reader)
	defer bodyReaders.Put(reader)
	defer reader.Reset(nil)
	reader.Reset(&lineEnds{Reader: body})
	var name string
	var data []byte
	id, complete := s.lastID, true
	_ = reader.Lines(func(line []byte, whole bool) {
		line = bytes.TrimSuffix(bytes.TrimPrefix(line, []byte(byteOrderMark)), []byte("\r"))
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if millis, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				s.retry = min(time.Duration(millis)*time.Millisecond, maxRetry)
			}
		case "data":
			if data == nil && whole && len(value) > largeEvent && (name == "" || name == "message") && deliverWhole(reader, value, handle) {
				return
			}
			if complete = complete && len(data)+len(value) <= wire.MaxMessage; complete {
				data, complete = append(append(data, value...), '\n'), whole
			}
		}
		if len(line) > 0 {
			return
		}
		switch data = bytes.TrimSpace(data); {
		case name == "endpoint" && s.endpoint != nil:
			s.endpoint(string(data))
		case len(data) > 0 && (name == "" || name == "message"):
			reader.Deliver(data, complete, handle)
		}
		s.lastID, name, data, complete = id, "", nil, true
	})
	// Some servers leave out the blank line after their last event. One that was cut short does not parse.
	if len(data) > 0 && complete && (name == "" || name == "message") && deliverWhole(reader, bytes.TrimSpace(data), handle) {
		s.lastID = id
	}
}

// deliverWhole passes on text if it is a whole message. That spares a large one the copy, as it is nearly always one line.
func deliverWhole(reader *wire.Reader, line []byte, handle func(*wire.Message)) (delivered bool) {
	reader.Deliver(line, true, func(m *wire.Message) {
		if delivered = m.Fault == nil; delivered {
			handle(m)
		}
	})
	return delivered
}

func (s *eventStream) delay() time.Duration { return cmp.Or(s.retry, defaultRetry) }

// openStream asks for a stream of events, from where an earlier one broke off.
func (r *remote) openStream(ctx context.Context, s *eventStream) (io.ReadCloser, error) {
	header := http.Header{"Accept": {"text/event-stream"}}
	if s.lastID != "" {
		header.Set("Last-Event-Id", s.lastID)
	}
	resp, err := r.do(ctx, http.MethodGet, nil, header)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK && isEventStream(resp) {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	return nil, r.refusal(ctx, resp, posting{})
}

// followAnswer reads the stream that answers one request, and resumes it where the server allows.
func (r *remote) followAnswer(ctx context.Context, body io.ReadCloser, answer *answer) error {
	var stream eventStream
	var cutOff *time.Timer
	if r.link.conn.greeting.Load() == nil {
		// Some servers of the older transport take a POST for the GET that opens their stream, and never reply.
		giveUp := time.AfterFunc(httpHandshake, func() {
			r.link.fail(answer.request.serial, fmt.Errorf("%w: it opens a stream of the older transport", errUnusable))
			r.abandon(answer.request.serial)
		})
		defer giveUp.Stop()
		stream.endpoint = func(string) { giveUp.Reset(endpointGrace) }
	}
	for tries := 0; tries < maxResumptions; tries++ {
		if before := stream.lastID; body != nil {
			stream.read(body, func(m *wire.Message) {
				if answer.take(m); answer.done && cutOff == nil { // its end lets the connection be reused
					cutOff = time.AfterFunc(farewellTimeout, func() { r.abandon(answer.request.serial) })
				}
			})
			_ = body.Close()
			if stream.lastID != before {
				tries = 0
			}
		}
		if answer.done {
			cutOff.Stop()
			return nil
		}
		if stream.lastID == "" || r.link.conn.modern() || !retry.Sleep(ctx, stream.delay()) {
			break
		}
		body, _ = r.openStream(ctx, &stream) // ErrExpired must not get out: this call may have run
	}
	if body != nil {
		_ = body.Close()
	}
	return errBroken
}

// listen keeps open the stream on which a legacy server speaks outside of any request.
func (r *remote) listen(ctx context.Context) {
	r.mu.Lock()
	initialized, oldSSE, hasSession := r.initialized, r.oldSSE, r.session != ""
	r.mu.Unlock()
	if oldSSE {
		return
	}
	waiting, tried := context.WithTimeout(ctx, streamWait)
	defer tried()
	listening, stop := context.WithCancel(r.link.ctx)
	if !hasSession {
		r.streamOnTrial.Store(&stop)
	}
	go func() {
		defer stop()
		<-initialized
		r.keepListening(listening, tried)
	}()
	<-waiting.Done()
}

// tryStream closes the stream of notifications if the request after its opening hangs, since some servers without
// sessions serve one request at a time. If the answer is still long in coming, the stream was not in its way.
func (r *remote) tryStream(sent posting) (answered func()) {
	if sent.serial == 0 {
		return func() {}
	}
	stop, began := r.streamOnTrial.Swap(nil), time.Now()
	if stop == nil {
		return func() {}
	}
	trial := time.AfterFunc(streamTrial, *stop)
	return func() {
		if !trial.Stop() && time.Since(began) > streamTrial+time.Second {
			go r.listen(r.link.ctx)
		}
	}
}

func (r *remote) keepListening(ctx context.Context, tried func()) {
	var stream eventStream
	opened, backoff := false, retry.Backoff{Last: maxRetry}
	backoff.Loop(ctx, func() (done bool) {
		body, err := r.openStream(ctx, &stream)
		r.listening.Store(err == nil)
		defer r.listening.Store(false)
		tried()
		status, refused := errors.AsType[*StatusError](err)
		switch {
		case err == nil:
			if opened && stream.lastID == "" {
				r.link.suspectChanges()
			}
			opened = true
			stream.read(body, func(m *wire.Message) { m.Each(r.link.receiveLine) })
			_ = body.Close()
		case opened && errors.Is(err, ErrExpired):
			r.link.die(err)
			return true
		case errors.Is(err, ErrExpired) || refused && !opened && status.Code < http.StatusInternalServerError:
			return true // it offers no such stream
		case refused && status.Code == http.StatusBadRequest:
			stream.lastID = "" // it can no longer resume from there
		}
		backoff.First = stream.delay()
		return false
	})
}

// openSSE begins the transport of 2024-11-05, where all replies come on one stream.
func (r *remote) openSSE(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { r.link.end(context.Cause(ctx)) })()
	announced := make(chan string, 1)
	stream := &eventStream{}
	stream.endpoint = func(address string) { announced <- address; stream.endpoint = nil }
	body, err := r.openStream(r.link.ctx, stream)
	if err != nil {
		return err
	}
	go func() {
		defer body.Close()
		stream.read(body, func(m *wire.Message) { m.Each(r.link.receiveLine) })
		r.link.die(ErrExpired)
	}()
	select {
	case address := <-announced:
		return r.postTo(address)
	case <-r.link.ctx.Done():
		return fmt.Errorf("%w: its event stream named no endpoint", errUnusable)
	}
}

func (r *remote) postTo(address string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	endpoint, err := r.address.Parse(address)
	if err != nil || !namesSameServer(endpoint, r.address) {
		return errors.New("the server wants messages sent to another origin, which was not approved")
	}
	endpoint.Scheme, endpoint.Host = r.address.Scheme, r.address.Host
	r.address, r.oldSSE = endpoint, true
	return nil
}

// namesSameServer also knows the names that a server behind a proxy or in a container has for itself.
func namesSameServer(named, approved *url.URL) bool {
	host := named.Hostname()
	switch {
	case origin.Origin(named.String()) == origin.Origin(approved.String()), net.ParseIP(host).IsUnspecified():
		return true
	case origin.IsLoopback(host):
		return !origin.IsLoopback(approved.Hostname()) || named.Port() == approved.Port()
	}
	return named.Scheme == "http" && approved.Scheme == "https" && strings.EqualFold(host, approved.Hostname())
}
