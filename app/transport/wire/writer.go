package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
)

// MaxBacklog is how much may wait for a peer before the next message to it is refused.
const MaxBacklog = MaxMessage

// ErrBacklog is the error for a peer that has stopped reading.
var ErrBacklog = errors.New("it has stopped reading its input")

// Queue holds copies of frames until a peer takes them. The zero value is empty. It has no lock.
type Queue struct {
	buffers []*buffer
	size    int
}

// Add copies f to the end of the queue.
func (q *Queue) Add(f *Frame) {
	size := f.Len()
	if len(q.buffers) == 0 || q.buffers[len(q.buffers)-1].room() < size {
		q.buffers = append(q.buffers, newBuffer(max(size, min(q.size, largePiece))))
	}
	last := q.buffers[len(q.buffers)-1]
	last.bytes = f.appendTo(last.bytes)
	q.size += size
}

// Len returns the number of bytes that wait.
func (q *Queue) Len() int { return q.size }

// Take empties the queue and returns what it held, so that this can be sent while more is added.
func (q *Queue) Take() Queue {
	taken := *q
	*q = Queue{}
	return taken
}

// Send writes everything to dst. The queue is empty afterwards, even if that fails.
func (q *Queue) Send(dst io.Writer) (err error) {
	for _, b := range q.Take().buffers {
		if err == nil {
			_, err = dst.Write(b.bytes)
		}
		b.free()
	}
	return err
}

// Writer writes frames in order and never blocks: what the peer does not take at once waits in a queue, which a
// goroutine drains. Its lock is never held while it waits, so it may be called with any other lock held.
type Writer struct {
	dst    io.Writer
	direct bool // dst can be tried without blocking

	mu      sync.Mutex
	queue   Queue
	sending int           // bytes taken from the queue and not yet written
	drained chan struct{} // set while the goroutine runs
	pipe    pipe
	err     error
}

// NewWriter returns a writer to dst. Closing dst ends a write that waits.
func NewWriter(dst io.Writer) *Writer { return &Writer{dst: dst, direct: neverBlocks(dst)} }

// Write sends a copy of f, and reports the failure of any earlier write. After ErrBacklog, none of f was sent.
func (w *Writer) Write(f *Frame) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.err != nil:
		return w.err
	case w.queue.Len()+w.sending > MaxBacklog:
		return ErrBacklog
	case f.Len() > 2*largePiece:
		w.pipe.widen(w.dst)
	}
	if w.direct && w.drained == nil && len(f.parts) == 0 { // waking a goroutine would add a fifth to a small call
		rest := f.text[writeNow(w.dst, f.text):]
		if len(rest) == 0 {
			return nil
		}
		f = &Frame{text: rest}
	}
	w.queue.Add(f)
	if w.drained == nil {
		w.drained = make(chan struct{})
		go w.drain()
	}
	return nil
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.queue.Len() > 0 {
		taken := w.queue.Take()
		w.sending = taken.Len()
		w.mu.Unlock()
		err := taken.Send(w.dst)
		w.mu.Lock()
		w.sending = 0
		if err != nil {
			w.err, w.queue = err, Queue{}
		}
	}
	close(w.drained)
	w.drained = nil
}

// Flush waits until the peer has taken everything, or ctx ends.
func (w *Writer) Flush(ctx context.Context) {
	w.mu.Lock()
	drained := w.drained
	w.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-ctx.Done():
		}
	}
}

// Stop refuses further frames. It does not close the destination.
func (w *Writer) Stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = net.ErrClosed
	}
	w.pipe.forget()
}
