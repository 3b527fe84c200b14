package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"slices"
	"sync"
)

// MaxBacklog is how much may wait for a peer before the next message to it is refused.
const MaxBacklog = MaxMessage

// ErrBacklog is the error for a peer that has stopped reading.
var ErrBacklog = errors.New("it has stopped reading its input")

// Writer writes frames in order and never blocks. What the peer does not take at once waits in a
// queue, which a goroutine drains.
type Writer struct {
	dst    io.Writer
	direct *direct // nil if dst cannot be written without blocking

	mu      sync.Mutex
	queue   [][]byte
	held    []*buffer     // what the queue points into
	backlog int           // bytes in the queue, or taken from it and not yet written
	drained chan struct{} // set while the goroutine runs
	pipe    Pipe
	err     error
}

// NewWriter returns a writer to dst. Closing dst ends a write that waits.
func NewWriter(dst io.Writer) *Writer { return &Writer{dst: dst, direct: newDirect(dst)} }

// Write sends f, which the caller may free afterwards. After ErrBacklog, none of f was sent.
func (w *Writer) Write(f *Frame) error {
	parts := f.Parts()
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.err != nil:
		return w.err
	case w.backlog > MaxBacklog:
		return ErrBacklog
	case f.source != nil && f.source.more && w.backlog < largePiece:
		w.enqueue(parts, f.source)
		if !slices.Contains(f.source.corked, w) {
			f.source.corked = append(f.source.corked, w)
		}
		return nil
	case f.Len() > 2*largePiece:
		w.pipe.Widen(w.dst)
	}
	if w.backlog > 0 || w.direct == nil {
		w.enqueue(parts, f.source)
		w.push()
	} else if parts, w.err = w.direct.try(parts); w.err == nil && len(parts) > 0 {
		w.enqueue(parts, f.source)
		w.startDraining()
	}
	return w.err
}

// WriteAmongOthers is Write for when other goroutines are likely to have a frame too.
// Those that are ready to run add theirs, and one system call writes them all.
func (w *Writer) WriteAmongOthers(f *Frame) error {
	w.mu.Lock()
	if w.err != nil || w.backlog+f.Len() >= largePiece || f.source != nil && f.source.more {
		w.mu.Unlock()
		return w.Write(f)
	}
	first := w.backlog == 0
	w.enqueue(f.Parts(), nil)
	w.mu.Unlock()
	if first {
		runtime.Gosched()
		return w.uncork()
	}
	return nil
}

func (w *Writer) enqueue(parts [][]byte, from *source) {
	for _, part := range parts {
		w.backlog += len(part)
		switch last := len(w.queue) - 1; {
		case len(part) >= largePiece && from != nil:
			w.queue = append(w.queue, part)
			if from.buffer != nil {
				from.buffer.users.Add(1)
				w.held = append(w.held, from.buffer)
			}
		case last >= 0 && len(w.queue[last])+len(part) < largePiece:
			w.queue[last] = append(w.queue[last], part...)
		default:
			w.queue = append(w.queue, slices.Clone(part))
		}
	}
}

func (w *Writer) uncork() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.push()
	return w.err
}

// push writes what it can of the queue, and leaves the rest to the goroutine.
func (w *Writer) push() {
	if w.drained != nil || w.backlog == 0 {
		return
	}
	if w.direct != nil {
		var rest [][]byte
		if rest, w.err = w.direct.try(w.queue); len(rest) == 0 || w.err != nil {
			releaseAll(w.held)
			w.queue, w.held, w.backlog = nil, nil, 0
			return
		}
		w.queue, w.backlog = rest, size(rest)
	}
	w.startDraining()
}

func (w *Writer) startDraining() {
	w.drained = make(chan struct{})
	go w.drain()
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.backlog > 0 {
		parts, held, n, err := w.queue, w.held, w.backlog, w.err
		w.queue, w.held = nil, nil
		w.mu.Unlock()
		if err == nil {
			err = w.writeAll(parts)
		}
		releaseAll(held)
		w.mu.Lock()
		if w.backlog -= n; w.err == nil {
			w.err = err
		}
	}
	close(w.drained)
	w.drained = nil
}

func (w *Writer) writeAll(parts net.Buffers) error {
	if w.direct != nil {
		return w.direct.writeAll(parts)
	}
	_, err := parts.WriteTo(w.dst)
	return err
}

// Flush waits until the peer has taken everything, or ctx ends.
func (w *Writer) Flush(ctx context.Context) {
	w.mu.Lock()
	w.push()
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
	w.pipe.Forget()
}

func releaseAll(buffers []*buffer) {
	for _, b := range buffers {
		b.release()
	}
}

func size(parts [][]byte) (n int) {
	for _, part := range parts {
		n += len(part)
	}
	return n
}
