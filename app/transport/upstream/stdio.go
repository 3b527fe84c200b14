package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"mcptray/app/transport/wire"
)

// errUnusable marks an answer that is no valid reply.
var errUnusable = errors.New("the server's reply is unusable")

// stdio speaks to a process, one message a line.
type stdio struct {
	link    *link
	process *process
	input   *wire.Writer
}

func (c *Conn) startStdio(ctx context.Context) error {
	p, err := c.startProcess(ctx)
	if err != nil {
		return err
	}
	l := c.newLink()
	s := &stdio{link: l, process: p, input: wire.NewWriter(p.Stdin)}
	l.transport = s
	c.link.Store(l)

	read := make(chan struct{})
	go func() {
		defer close(read)
		receive := l.receiveLine
		_ = wire.NewReader(p.Stdout).Messages(func(m *wire.Message) { m.Each(receive) }) // ending says why
	}()
	go func() {
		select {
		case <-read:
		case <-p.Done(): // a child of its own may keep the pipe open
			waitBriefly(read)
		}
		if l.ctx.Err() == nil {
			l.die(p.ending())
		}
	}()
	return nil
}

// receiveLine takes a line of a stream that all requests share, where anything may be printed.
func (l *link) receiveLine(m *wire.Message) {
	if m.Fault == nil {
		l.receive(m, 0)
		return
	}
	if m.IsReply() {
		m.FindTrailingID()
		l.fail(wire.Serial(m.ID), fmt.Errorf("%w: %w", errUnusable, m.Fault))
	}
	noise := m.Raw
	// Output with no line end, or a byte order mark, runs into the next reply.
	if at := bytes.Index(noise, []byte(`{"`)); at > 0 {
		if reply := wire.Parse(bytes.Clone(noise[at:])); reply.Fault == nil && reply.IsReply() {
			noise = noise[:at]
			l.receive(reply, 0)
		}
	}
	if m.IsReply() {
		noise = []byte("an unusable reply: " + m.Fault.Error()) // its text is a result, which is never logged
	}
	l.conn.log("stdout: ", noise)
}

func (s *stdio) send(m *wire.Message, _ uint64, _ http.Header) error {
	f := m.Frame()
	defer f.Free()
	f.AddString("\n")
	err := s.input.Write(f)
	if errors.Is(err, wire.ErrBacklog) {
		return err
	}
	if err != nil { // it has closed its input, and is most likely about to say why
		go func() { s.link.die(s.process.ending()) }()
	}
	return nil
}

func (*stdio) abandon(uint64) bool { return false }

func (s *stdio) close() {
	s.input.Stop()
	s.process.stop()
}
