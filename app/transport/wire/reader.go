package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// usualRead is the size of the buffer that a reader waits with.
const usualRead = 8 << 10

// Reader splits a stream into messages. It keeps a small buffer, and takes a larger one for a message that needs it.
type Reader struct {
	src     io.Reader
	buffer  *buffer // nil while nothing is being read
	message Message
	pipe    pipe
}

// NewReader returns a reader of src.
func NewReader(src io.Reader) *Reader { return &Reader{src: src} }

// Messages calls handle with each line that is not blank, until the stream ends.
func (r *Reader) Messages(handle func(*Message)) error {
	return r.Lines(func(line []byte, whole bool) {
		if len(bytes.TrimSpace(line)) > 0 {
			r.Deliver(line, whole, handle)
		}
	})
}

// Deliver hands over text as a message. If it is not whole, it is the two ends of one that is too large.
func (r *Reader) Deliver(text []byte, whole bool, handle func(*Message)) {
	defer r.message.Reset()
	r.message.Parse(text)
	if !whole {
		r.message.refuse()
	}
	handle(&r.message)
}

// Lines calls handle with each line, without its end, and returns nil when the stream ends.
// Of a line past MaxMessage it passes only the two ends.
func (r *Reader) Lines(handle func(line []byte, whole bool)) error {
	r.buffer = newBuffer(usualRead)
	defer r.finish()
	var skipped skippedLine
	for {
		searched := len(r.buffer.bytes)
		err := r.fill()
		rest := r.buffer.bytes
		if errors.Is(err, io.EOF) && len(rest) > 0 {
			rest = append(rest, '\n')
		}
		for end := indexLineEnd(rest, searched); end >= 0; end = indexLineEnd(rest, 0) {
			if line := rest[:end]; skipped.active || len(line) > MaxMessage {
				skipped.take(line, true, handle)
			} else {
				handle(line, true)
			}
			rest = rest[end+1:]
		}
		if skipped.active || len(rest) > MaxMessage {
			skipped.take(rest, false, handle)
			rest = nil
		}
		if err != nil {
			return ignoreEOF(err)
		}
		if len(rest) < len(r.buffer.bytes) {
			r.keep(rest)
		}
	}
}

// Whole reads all of the stream as one message.
func (r *Reader) Whole(handle func(*Message)) error {
	r.buffer = newBuffer(0)
	defer r.finish()
	for {
		err := r.fill()
		switch {
		case len(r.buffer.bytes) > MaxMessage:
			return ErrTooLarge
		case errors.Is(err, io.EOF):
			r.Deliver(r.buffer.bytes, true, handle)
			return nil
		case err != nil:
			return err
		}
	}
}

// Reset points the reader at another stream.
func (r *Reader) Reset(src io.Reader) { r.src = src }

func indexLineEnd(text []byte, from int) int {
	if i := bytes.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i
	}
	return -1
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// fill reads once, into a larger buffer if this one is full.
func (r *Reader) fill() error {
	if r.buffer.room() == 0 {
		r.keep(r.buffer.bytes)
	}
	filled := r.buffer.bytes
	if len(filled) >= largePiece {
		r.pipe.widen(r.src)
	}
	n, err := r.src.Read(filled[len(filled):cap(filled)])
	r.buffer.bytes = filled[:len(filled)+n]
	return err
}

// keep moves the start of the next message to a buffer that suits it, and drops all else.
func (r *Reader) keep(start []byte) {
	next := newBuffer(max(len(start)+1, usualRead))
	next.bytes = append(next.bytes, start...)
	r.buffer.free()
	r.buffer = next
}

func (r *Reader) finish() {
	r.buffer.free()
	r.buffer = nil
	r.pipe.forget()
}

// A skippedLine is one past the limit. Its ends are kept, since one of them has the id to answer.
type skippedLine struct {
	active, reported bool
	head, tail       []byte
}

const skippedEnd = 1024

func (s *skippedLine) take(piece []byte, last bool, handle func([]byte, bool)) {
	if !s.active {
		*s = skippedLine{active: true, head: bytes.Clone(piece[:skippedEnd])}
		if s.reported = s.head[0] != '{' || Parse(s.head).ID != nil; s.reported {
			handle(s.head, false)
		}
	}
	s.tail = append(s.tail[max(0, len(s.tail)-skippedEnd):], piece[max(0, len(piece)-skippedEnd):]...)
	if last {
		if s.active = false; !s.reported {
			handle(slices.Concat(s.head, []byte{0}, s.tail), false)
		}
	}
}

// refuse marks a message of which only the ends were read.
func (m *Message) refuse() {
	m.Fault = ErrTooLarge
	m.FindTrailingID()
}

// FindTrailingID looks for the id of a faulty message at its very end, where the TypeScript SDK puts it.
func (m *Message) FindTrailingID() {
	tail := m.Raw[max(0, len(m.Raw)-skippedEnd):]
	at := bytes.LastIndex(tail, []byte(`"id"`))
	if m.ID != nil || at < 0 {
		return
	}
	ending := slices.Concat([]byte("{"), bytes.TrimSpace(tail[at:]))
	s := newScanner(ending)
	defer s.free()
	if members, err := s.object(nil); err == nil && s.offset() == len(ending) && validID(members.Get("id")) {
		if m.ID = members.Get("id"); m.Kind == Notification {
			m.Kind = Request
		}
	}
}
