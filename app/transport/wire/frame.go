package wire

import "sync"

// largePiece is the size from which a piece of a frame is pointed to instead of copied.
const largePiece = 32 << 10

// Frame is a message on its way out: small pieces joined, large ones left where they are.
// So the frame of a message that was read is valid only as long as that message.
type Frame struct {
	// Answers holds the ids of the requests that the frame answers.
	Answers [][]byte
	// Code is the error code, if the frame is one error reply.
	Code int64

	parts [][]byte
	text  []byte // the small pieces
	cut   int    // how much of text is in parts already
}

var frames = sync.Pool{New: func() any { return &Frame{text: make([]byte, 0, 1024)} }}

// NewFrame returns an empty frame, to be given back with Free.
func NewFrame() *Frame { return frames.Get().(*Frame) }

// Free ends the use of f.
func (f *Frame) Free() {
	if cap(f.text) > 4*largePiece {
		return
	}
	clear(f.parts)
	clear(f.Answers)
	*f = Frame{Answers: f.Answers[:0], parts: f.parts[:0], text: f.text[:0]}
	frames.Put(f)
}

// Add appends bytes.
func (f *Frame) Add(piece []byte) {
	if len(piece) < largePiece {
		f.text = append(f.text, piece...)
	} else {
		f.parts, f.cut = append(f.parts, f.text[f.cut:], piece), len(f.text)
	}
}

// AddString appends a short text.
func (f *Frame) AddString(piece string) { f.text = append(f.text, piece...) }

// Len returns the number of bytes.
func (f *Frame) Len() int {
	n := len(f.text) - f.cut
	for _, part := range f.parts {
		n += len(part)
	}
	return n
}

// Bytes returns a copy of the frame in one piece.
func (f *Frame) Bytes() []byte { return f.appendTo(make([]byte, 0, f.Len())) }

func (f *Frame) appendTo(dst []byte) []byte {
	for _, part := range f.parts {
		dst = append(dst, part...)
	}
	return append(dst, f.text[f.cut:]...)
}

// Frame writes the message out, with no line end.
func (m *Message) Frame() *Frame {
	f := m.begin()
	switch {
	case m.opaque != nil:
		f.AddString(m.bodyName())
		f.Add(m.opaque)
	case m.hasBody || len(m.Body) > 0:
		f.AddString(m.bodyName())
		f.AddString("{")
		f.addMembers(m.Body, false)
		f.AddString("}")
	}
	f.addMembers(m.extra, true)
	f.AddString("}")
	return f
}

// ListFrame writes out a result that also holds an array, given as runs of elements.
func (m *Message) ListFrame(name string, runs [][]byte) *Frame {
	f := m.begin()
	f.AddString(`,"result":{"`)
	f.AddString(name)
	f.AddString(`":[`)
	separator := ""
	for _, run := range runs {
		if len(run) > 0 {
			f.AddString(separator)
			f.Add(run)
			separator = ","
		}
	}
	f.AddString("]")
	f.addMembers(m.Body, true)
	f.AddString("}}")
	return f
}

// JSON returns the message as new text.
func (m *Message) JSON() []byte {
	f := m.Frame()
	defer f.Free()
	return f.Bytes()
}

func (m *Message) begin() *Frame {
	f := NewFrame()
	f.Code = m.Code()
	f.AddString(`{"jsonrpc":"2.0"`)
	if m.ID != nil {
		f.AddString(`,"id":`)
		f.Add(m.ID)
	}
	switch {
	case !m.IsReply():
		f.AddString(`,"method":`)
		f.text = appendQuote(f.text, m.Method)
	case m.ID == nil:
		f.AddString(`,"id":null`)
	default:
		f.Answers = append(f.Answers, m.ID)
	}
	return f
}

func (m *Message) bodyName() string {
	switch m.Kind {
	case Result:
		return `,"result":`
	case Failure:
		return `,"error":`
	}
	return `,"params":`
}

func (f *Frame) addMembers(members Object, follows bool) {
	for _, member := range members {
		if follows {
			f.AddString(",")
		}
		f.text = append(appendQuote(f.text, member.Name), ':')
		f.Add(member.Value)
		follows = true
	}
}
