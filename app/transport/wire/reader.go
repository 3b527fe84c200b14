package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// A source is the read that a message came from.
type source struct {
	buffer *buffer // nil while the reader's own buffer is enough
	// more is set while further messages of this read wait. Writers then join their writes.
	more   bool
	corked []*Writer
}

// Reader splits a stream into messages, in a small buffer of its own or a large borrowed one.
type Reader struct {
	src     io.Reader
	own     []byte
	data    []byte // own or the source's buffer, as far as it is filled
	source  source
	message Message
	pipe    Pipe
	// consumed counts the bytes up to the end of the current line.
	consumed int64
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

// Deliver hands over text as a message. The text is the current line or a part of it, or never changes.
func (r *Reader) Deliver(text []byte, whole bool, handle func(*Message)) {
	r.message.Parse(text)
	if r.message.source = &r.source; !whole {
		r.message.refuse()
	}
	handle(&r.message)
	r.message.reset()
}

// Lines calls handle with each line, without its end, and returns nil when the stream ends.
// Of a line past MaxMessage it passes only the two ends.
func (r *Reader) Lines(handle func(line []byte, whole bool)) error {
	defer r.finish()
	var skipped skippedLine
	for {
		known := len(r.data)
		err := r.fill()
		if errors.Is(err, io.EOF) && len(r.data) > 0 {
			r.data = append(r.data, '\n')
		}
		rest := r.data
		for end := indexLineEnd(rest, known); end >= 0; {
			line := rest[:end]
			rest = rest[end+1:]
			r.consumed += int64(end + 1)
			end = indexLineEnd(rest, 0)
			r.source.more = end >= 0
			if skipped.active || len(line) > MaxMessage {
				skipped.take(line, true, handle)
			} else {
				handle(line, true)
			}
		}
		r.source.uncork()
		if skipped.active || len(rest) > MaxMessage {
			r.consumed += int64(len(rest))
			skipped.take(rest, false, handle)
			rest = nil
		}
		if len(rest) < len(r.data) {
			r.restart(rest)
		}
		if err != nil {
			return ignoreEOF(err)
		}
	}
}

// Whole reads all of the stream as one message.
func (r *Reader) Whole(handle func(*Message)) error {
	defer r.finish()
	for {
		err := r.fill()
		switch {
		case len(r.data) > MaxMessage:
			return ErrTooLarge
		case errors.Is(err, io.EOF):
			r.Deliver(r.data, true, handle)
			return nil
		case err != nil:
			return err
		}
	}
}

// Consumed returns how much of the stream has been handled or skipped, with the current line.
func (r *Reader) Consumed() int64 { return r.consumed }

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

func (r *Reader) fill() error {
	switch {
	case r.own == nil:
		r.own = make([]byte, largePiece-1)
		r.data = r.own[:0]
	case len(r.data) == cap(r.data):
		r.pipe.Widen(r.src)
		r.move(r.data, largerBuffer(len(r.data)))
	}
	n, err := r.src.Read(r.data[len(r.data):cap(r.data)])
	r.data = r.data[:len(r.data)+n]
	return err
}

// restart keeps only the start of the next line. It leaves a borrowed buffer as it is, for writers.
func (r *Reader) restart(rest []byte) {
	if len(rest) < len(r.own) {
		r.move(rest, nil)
	} else {
		r.move(rest, largerBuffer(len(rest)))
	}
}

func (r *Reader) move(text []byte, to *buffer) {
	space := r.own
	if to != nil {
		space = to.bytes
	}
	r.data = space[:copy(space, text)]
	r.source.buffer.release()
	r.source.buffer = to
}

func (r *Reader) finish() {
	r.move(nil, nil)
	r.pipe.Forget()
}

func (s *source) uncork() {
	for _, w := range s.corked {
		_ = w.uncork() // the next write reports it
	}
	s.corked = slices.Delete(s.corked, 0, len(s.corked))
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
