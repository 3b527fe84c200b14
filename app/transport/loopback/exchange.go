package loopback

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcptray/app/transport/wire"
)

// keepAliveEvery is well within the five minutes after which Node gives up on a silent answer.
const keepAliveEvery = 30 * time.Second

// Exchange is one request and its answer: a body at once, or a stream of events.
// The methods that answer never block, and may be called from any goroutine: they queue
// a copy of what they are given, which the request's own goroutine sends.
type Exchange struct {
	*http.Request
	response http.ResponseWriter
	// news wakes the request's goroutine.
	news chan struct{}
	// bodyRead and onHangUp belong to the request's goroutine.
	bodyRead bool
	onHangUp func()

	mu        sync.Mutex
	status    int // 0 until the answer has begun, after which its header is fixed
	streaming bool
	ended     bool
	abandoned bool // the client has stopped reading
	queue     wire.Queue
}

func newExchange(w http.ResponseWriter, r *http.Request) *Exchange {
	return &Exchange{Request: r, response: w, news: make(chan struct{}, 1)}
}

// ReadMessage calls handle with the body. It is for the handler's own goroutine.
func (x *Exchange) ReadMessage(handle func(*wire.Message)) error {
	if x.ContentLength > wire.MaxMessage {
		return wire.ErrTooLarge
	}
	return wire.NewReader(x.Body).Whole(func(m *wire.Message) {
		x.bodyRead = true
		handle(m)
	})
}

// OnHangUp has f called if the client goes before the answer is complete. It is for the handler's own goroutine.
func (x *Exchange) OnHangUp(f func()) { x.onHangUp = f }

// SetHeader adds a header to an answer that has not begun.
func (x *Exchange) SetHeader(name, value string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.status == 0 && !x.ended {
		x.response.Header().Add(name, value)
	}
}

// Refuse answers with a JSON-RPC error that belongs to no request.
func (x *Exchange) Refuse(status int, text string) {
	f := wire.NewFailure(nil, wire.Errorf(wire.CodeInvalidRequest, "%s", text)).Frame()
	defer f.Free()
	x.Finish(status, f)
}

// turnAway refuses a stranger, who may not keep the connection.
func (x *Exchange) turnAway(status int, text string) {
	x.SetHeader("Connection", "close")
	x.Refuse(status, text)
}

// Finish ends the answer with f, which may be nil. A stream that has begun keeps its own status.
func (x *Exchange) Finish(status int, f *wire.Frame) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ended {
		return
	}
	if !x.streaming {
		x.status = status
	}
	if f != nil {
		x.addLocked(f)
	}
	x.ended = true
	x.wake()
}

// Stream begins a stream of events, and reports whether the client takes one.
func (x *Exchange) Stream() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.streamLocked()
}

// Event sends f on the stream, and reports whether it could.
func (x *Exchange) Event(f *wire.Frame) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.streamLocked() {
		return false
	}
	if x.queue.Len() > wire.MaxBacklog {
		x.abandoned = true
		_ = http.NewResponseController(x.response).SetWriteDeadline(time.Now()) // it ends the write that waits
	} else {
		x.addLocked(f)
	}
	x.wake()
	return !x.abandoned
}

func (x *Exchange) streamLocked() bool {
	if !x.streaming && !x.ended && x.acceptsStream() {
		x.streaming, x.status = true, http.StatusOK
		x.wake()
	}
	return x.streaming && !x.ended && !x.abandoned
}

func (x *Exchange) acceptsStream() bool {
	for _, accepted := range x.Header["Accept"] {
		if strings.Contains(accepted, "text/event-stream") || strings.Contains(accepted, "*/*") {
			return true
		}
	}
	return x.Header["Accept"] == nil
}

func (x *Exchange) addLocked(f *wire.Frame) {
	if !x.streaming {
		x.queue.Add(f)
		return
	}
	x.addTextLocked("event: message\ndata: ")
	x.queue.Add(f)
	x.addTextLocked("\n\n")
}

func (x *Exchange) addTextLocked(text string) {
	f := wire.NewFrame()
	defer f.Free()
	f.AddString(text)
	x.queue.Add(f)
}

func (x *Exchange) wake() {
	select {
	case x.news <- struct{}{}:
	default: // it has been woken already
	}
}

// showLife turns the answer to a slow call into a stream, and sends a comment on it.
func (x *Exchange) showLife() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.streamLocked() {
		x.addTextLocked(":\n\n")
	}
}

// deliver sends the answer as it comes, and returns nil once it is complete.
func (x *Exchange) deliver() error {
	keepAlive := time.NewTicker(keepAliveEvery)
	defer keepAlive.Stop()
	for begun := false; ; {
		select {
		case <-x.news:
		case <-keepAlive.C:
			x.showLife()
		case <-x.Context().Done(): // what was queued before the server closed still goes out
		}
		gone := x.Context().Err()
		x.mu.Lock()
		body, status, streaming, ended, abandoned := x.queue.Take(), x.status, x.streaming, x.ended, x.abandoned
		x.mu.Unlock()
		if abandoned {
			return wire.ErrBacklog
		}
		if status != 0 && !begun {
			begun = true
			x.writeHeader(status, streaming, body.Len())
		}
		err := body.Send(x.response)
		if err == nil && begun && !ended {
			err = http.NewResponseController(x.response).Flush()
		}
		if err != nil || ended {
			return err
		}
		if gone != nil {
			return gone
		}
	}
}

func (x *Exchange) writeHeader(status int, streaming bool, length int) {
	header := x.response.Header()
	switch {
	case streaming:
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no")
	case length > 0:
		header.Set("Content-Type", "application/json")
		header.Set("Content-Length", strconv.Itoa(length))
	}
	if !x.bodyRead && x.ContentLength != 0 { // net/http would wait for a body that may never come
		header.Set("Connection", "close")
		_ = http.NewResponseController(x.response).SetReadDeadline(time.Now().Add(farewell))
	}
	x.response.WriteHeader(status)
}

// hangUp ends the exchange when its goroutine returns, after which the response must not be touched.
func (x *Exchange) hangUp() {
	x.mu.Lock()
	unfinished := !x.ended
	x.ended, x.queue = true, wire.Queue{}
	x.mu.Unlock()
	if unfinished && x.onHangUp != nil {
		x.onHangUp()
	}
}
