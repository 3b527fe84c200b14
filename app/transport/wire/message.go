// Package wire reads and writes JSON-RPC messages at the level of their envelope.
// Payloads are checked for syntax once, and otherwise stay the bytes that they came as.
//
// A [Reader] splits a stream into messages, each valid until its handler returns. A [Message] is edited through its
// [Object] and turned into a [Frame], of which a [Writer] sends a copy without blocking. Only a Writer has a lock.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits of one message.
const (
	MaxMessage = 128 << 20
	MaxID      = 250
	maxBatch   = 1000
)

// ErrTooLarge is the fault of a message past MaxMessage.
var ErrTooLarge = fmt.Errorf("the message is larger than %d MiB", MaxMessage>>20)

// Kind is the sort of a message.
type Kind uint8

// The kinds of message.
const (
	Unknown Kind = iota
	Request
	Notification
	Result
	Failure
	Batch
)

// Message is a JSON-RPC message. One that was read is valid only until its handler returns.
type Message struct {
	Kind   Kind
	ID     []byte
	Method string
	// Body is the top level of params, result or error.
	Body Object
	// Raw is the text that was read. Changes to the other fields do not show in it.
	Raw []byte
	// Fault says why the text is no valid message. Kind and ID are then what could be made out.
	Fault error

	hasBody  bool
	opaque   []byte // a body that is no object
	extra    Object
	elements [][]byte
}

// Parse reads one message or batch. It turns the line breaks in text into spaces.
func Parse(text []byte) *Message {
	m := new(Message)
	m.Parse(text)
	return m
}

// Parse is the function Parse with m's storage used again.
func (m *Message) Parse(text []byte) {
	previous := m.Method
	m.Reset()
	m.Raw = text
	s := newScanner(text)
	defer s.free()
	if s.PeekKind() == '[' {
		m.Fault = m.scanBatch(s)
	} else {
		m.Fault = m.scanEnvelope(s, previous)
	}
	if m.Fault == nil && len(bytes.Trim(text[s.offset():], " \t\r\n")) > 0 {
		m.Fault = errors.New("text follows the message")
	}
	if m.Fault == nil {
		Flatten(text)
	}
}

// Reset drops every reference to the text, so that its buffer can be collected.
func (m *Message) Reset() {
	body := m.Body[:0]
	if cap(body) > 64 {
		body = nil
	}
	clear(body[:cap(body)])
	*m = Message{Body: body, Method: m.Method}
}

// Flatten puts valid JSON on one line. A carriage return goes too, since Python ends a line there
// and would see a second message that the router never checked.
func Flatten(text []byte) []byte {
	for _, lineBreak := range [...]byte{'\n', '\r'} {
		for rest := text; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return text
}

func (m *Message) scanBatch(s *scanner) (err error) {
	m.Kind, m.Method = Batch, ""
	if m.elements, err = s.array(); err == nil && (len(m.elements) == 0 || len(m.elements) > maxBatch) {
		err = fmt.Errorf("a batch must hold 1 to %d messages", maxBatch)
	}
	return err
}

func (m *Message) scanEnvelope(s *scanner, previousMethod string) error {
	var version, id, method []byte
	var body string // the name of the member that is the body
	var fault error // noted while the scan goes on to the id
	keep := func(slot *[]byte, name []byte) (err error) {
		if *slot != nil {
			fault = fmt.Errorf("the member %q is given twice", name)
		}
		*slot, err = s.value()
		return err
	}
	readBody := func(name string) (err error) {
		if s.PeekKind() == 'n' && (name != "result" || body != "") {
			return s.SkipValue()
		}
		if body != "" && string(m.opaque) != "null" {
			fault = fmt.Errorf("both %s and %s are given", body, name)
		}
		body, m.hasBody, m.opaque = name, true, nil
		if s.PeekKind() == '{' {
			m.Body, err = s.object(m.Body[:0])
		} else {
			m.opaque, err = s.value()
		}
		return err
	}
	err := s.members(func(name []byte) error {
		switch string(name) {
		case "jsonrpc":
			return keep(&version, name)
		case "id":
			return keep(&id, name)
		case "method":
			return keep(&method, name)
		case "params":
			return readBody("params")
		case "result":
			return readBody("result")
		case "error":
			return readBody("error")
		}
		value, err := s.value()
		m.extra = append(m.extra, Member{name, value})
		return err
	})
	if m.Method = previousMethod; m.Method != string(Unquote(method)) {
		m.Method = string(Unquote(method))
	}
	if validID(id) {
		m.ID = id
	}
	m.Kind = classify(id != nil, method != nil, body)
	switch {
	case err != nil:
		return err
	case fault != nil:
		return fault
	case string(Unquote(version)) != "2.0":
		return errors.New(`"jsonrpc" must be "2.0"`)
	}
	return m.check(body)
}

func classify(hasID, hasMethod bool, body string) Kind {
	switch {
	case hasMethod && hasID:
		return Request
	case hasMethod:
		return Notification
	case body == "result":
		return Result
	case body == "error":
		return Failure
	}
	return Unknown
}

func validID(id []byte) bool {
	return len(id) > 0 && len(id) <= MaxID && (id[0] == '"' || id[0] == '-' || '0' <= id[0] && id[0] <= '9')
}

func (m *Message) check(body string) error {
	if err := m.extra.Unambiguous("jsonrpc", "id", "method", "params", "result", "error"); err != nil {
		return err
	}
	switch {
	case m.Kind == Unknown:
		return errors.New("there is no method, result or error")
	case m.ID == nil && (m.Kind == Request || m.Kind == Result):
		return fmt.Errorf("the id must be a string or number of at most %d bytes", MaxID)
	case m.IsReply():
		return nil
	case m.Method == "":
		return errors.New("the method must be a string")
	case m.opaque != nil || body != "" && body != "params":
		return errors.New("a method takes one object, named params")
	}
	return m.Body.Unambiguous("name", "uri", "ref", "arguments", "_meta", "taskId")
}

// IsReply reports whether m answers a request.
func (m *Message) IsReply() bool { return m.Kind == Result || m.Kind == Failure }

// Each calls handle with m or, if m is a batch, with each message in it.
func (m *Message) Each(handle func(*Message)) {
	if m.Kind != Batch || m.Fault != nil {
		handle(m)
		return
	}
	for _, text := range m.elements {
		element := Parse(text)
		if element.Kind == Batch {
			element.Fault = errors.New("a batch cannot hold a batch")
		}
		handle(element)
	}
}

// Clone returns the message as it was read, for use after its handler has returned.
func (m *Message) Clone() *Message { return Parse(bytes.Clone(m.Raw)) }

// Serial returns an id or token that we gave out as a number, or 0.
func Serial(id []byte) uint64 {
	if text := Unquote(id); text != nil {
		id = text // some peers answer a number with a string
	}
	// Peers whose only numbers are floats answer 7 with 7.0.
	if whole, fraction, isFloat := bytes.Cut(id, []byte(".")); isFloat && len(bytes.Trim(fraction, "0")) == 0 {
		id = whole
	}
	serial, err := strconv.ParseUint(string(id), 10, 64)
	if err != nil {
		return 0
	}
	return serial
}

// Number returns a serial as JSON.
func Number(serial uint64) []byte { return strconv.AppendUint(nil, serial, 10) }

// Key returns one spelling for all the ways to write an id.
func Key(id []byte) string {
	if text := Unquote(id); text != nil {
		return `"` + string(text)
	}
	return string(id)
}

// IsSyntaxError reports whether a fault is one of JSON, not of JSON-RPC.
func IsSyntaxError(fault error) bool {
	_, ok := errors.AsType[*jsontext.SyntacticError](fault)
	return ok || errors.Is(fault, io.EOF)
}
