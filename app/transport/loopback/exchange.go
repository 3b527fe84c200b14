package loopback

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	"mcptray/app/transport/wire"
)

// Exchange is one request and its answer: a body at once, or a stream of events.
// The methods that answer never block, and may be called from any goroutine.
type Exchange struct {
	*http.Request
	conn     *conn
	bodyRead bool
	done     chan struct{}

	mu        sync.Mutex
	header    string
	streaming bool
	ended     bool
	// streamable is set once it is known that the answer may be a stream.
	streamable bool
	// slow is set if the exchange was open at the last keep-alive.
	slow     bool
	onHangUp func()
}

// ReadMessage calls handle with the body. It is for the handler's own goroutine.
func (x *Exchange) ReadMessage(handle func(*wire.Message)) error {
	if x.ContentLength > wire.MaxMessage {
		return wire.ErrTooLarge
	}
	if strings.EqualFold(x.Header.Get("Expect"), "100-continue") {
		x.writeText("HTTP/1.1 100 Continue\r\n\r\n")
	}
	x.conn.body.Reset(x.Body)
	return x.conn.body.Whole(func(m *wire.Message) {
		x.mu.Lock()
		x.bodyRead, x.streamable = true, x.acceptsStream()
		x.mu.Unlock()
		handle(m)
	})
}

func (x *Exchange) acceptsStream() bool {
	for _, accepted := range x.Header["Accept"] {
		if strings.Contains(accepted, "text/event-stream") || strings.Contains(accepted, "*/*") {
			return true
		}
	}
	return x.Header["Accept"] == nil
}

// SetHeader adds a header of our own making to the answer.
func (x *Exchange) SetHeader(name, value string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.header += name + ": " + value + "\r\n"
}

// OnHangUp has f called if the client goes before the answer is complete. It is for the handler's own goroutine.
func (x *Exchange) OnHangUp(f func()) { x.onHangUp = f }

func (x *Exchange) hangUp() {
	if x == nil {
		return
	}
	x.mu.Lock()
	unfinished := !x.ended
	x.end()
	x.mu.Unlock()
	if unfinished && x.onHangUp != nil {
		x.onHangUp()
	}
}

// Refuse answers with a JSON-RPC error that belongs to no request.
func (x *Exchange) Refuse(status int, text string) {
	f := wire.NewFailure(nil, wire.Errorf(wire.CodeInvalidRequest, "%s", text)).Frame()
	defer f.Free()
	x.Finish(status, f)
}

// Finish ends the answer with f, which may be nil. A stream that has begun keeps its own status.
func (x *Exchange) Finish(status int, f *wire.Frame) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ended {
		return
	}
	if f == nil {
		f = wire.NewFrame()
		defer f.Free()
	}
	if x.streaming {
		if f.Len() > 0 {
			wrapEvent(f)
		}
		f.AddString("0\r\n\r\n")
	} else {
		head := x.head(status)
		if f.Len() > 0 {
			head = append(head, "Content-Type: application/json\r\n"...)
		}
		f.Prepend(append(strconv.AppendInt(append(head, "Content-Length: "...), int64(f.Len()), 10), "\r\n\r\n"...))
	}
	x.write(f)
	x.end()
}

func (x *Exchange) head(status int) []byte {
	head := strconv.AppendInt(append(make([]byte, 0, 128), "HTTP/1.1 "...), int64(status), 10)
	head = append(append(append(append(head, ' '), http.StatusText(status)...), "\r\n"...), x.header...)
	if x.Close || !x.bodyRead && x.ContentLength != 0 {
		head = append(head, "Connection: close\r\n"...)
	}
	return head
}

// Stream begins a stream of events, and reports whether the client takes one.
func (x *Exchange) Stream() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.stream()
}

func (x *Exchange) stream() bool {
	if !x.streaming && !x.ended && x.acceptsStream() {
		x.streaming, x.streamable = true, true
		x.writeText(string(x.head(http.StatusOK)) +
			"Content-Type: text/event-stream\r\nCache-Control: no-store\r\nX-Accel-Buffering: no\r\nTransfer-Encoding: chunked\r\n\r\n")
	}
	return x.streaming && !x.ended
}

// Event sends f on the stream, and reports whether it could.
func (x *Exchange) Event(f *wire.Frame) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.stream() {
		return false
	}
	wrapEvent(f)
	return x.write(f)
}

// wrapEvent makes a message an event in a chunk of its own.
func wrapEvent(f *wire.Frame) {
	const before, after = "event: message\ndata: ", "\n\n"
	size := strconv.AppendInt(make([]byte, 0, 32), int64(len(before)+f.Len()+len(after)), 16)
	f.Prepend(append(size, "\r\n"+before...))
	f.AddString(after + "\r\n")
}

// showLife turns the answer to a slow call into a stream, and sends a comment on it.
func (x *Exchange) showLife() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.streamable && (x.slow || x.streaming) && x.stream() {
		x.writeText("3\r\n:\n\n\r\n")
	}
	x.slow = true
}

func (x *Exchange) writeText(text string) {
	f := wire.NewFrame()
	defer f.Free()
	f.AddString(text)
	x.write(f)
}

func (x *Exchange) write(f *wire.Frame) bool {
	err := x.conn.out.Write(f)
	if err != nil {
		x.conn.cancel()
	}
	return err == nil
}

func (x *Exchange) end() {
	if x.ended {
		return
	}
	x.ended = true
	x.conn.server.forget(x)
	close(x.done)
	if x.Close {
		go func() {
			x.conn.out.Flush(x.conn.ctx)
			x.conn.cancel()
		}()
	}
}
