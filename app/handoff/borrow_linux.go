package handoff

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"mcptray/app/transport/wire"
)

const lentFiles = 4

// Intake reads a connection to the gateway, and keeps the descriptors that come with its first bytes.
type Intake struct {
	conn  net.Conn
	rest  io.Reader // set after the first read
	files []*os.File
}

// NewIntake returns the reader of conn.
func NewIntake(conn net.Conn) *Intake { return &Intake{conn: conn} }

func (in *Intake) Read(p []byte) (int, error) {
	if in.rest != nil {
		return in.rest.Read(p)
	}
	in.rest = wire.Quick(in.conn)
	socket, ok := in.conn.(*net.UnixConn)
	if !ok {
		return in.rest.Read(p)
	}
	control := make([]byte, unix.CmsgSpace(4*lentFiles))
	n, controlSize, _, _, err := socket.ReadMsgUnix(p, control)
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize]) // Borrow counts what came
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message)
		for _, fd := range fds {
			in.files = append(in.files, os.NewFile(uintptr(fd), "lent"))
		}
	}
	return max(n, 0), err
}

// Close closes any descriptors that were not borrowed.
func (in *Intake) Close() {
	for _, file := range in.files {
		_ = file.Close()
	}
	in.files = nil
}

// Borrowed is a bridge's stdio in the hands of the gateway.
type Borrowed struct {
	*spool
	in     *os.File
	record *record
	pipe   wire.Pipe
}

// Borrow takes over the descriptors that came with the hello.
func (in *Intake) Borrow() (*Borrowed, error) {
	if len(in.files) != lentFiles {
		return nil, errors.New("the bridge's descriptors did not arrive")
	}
	stdin, stdout, recordFile, spoolFile := in.files[0], in.files[1], in.files[2], in.files[3]
	if info, err := recordFile.Stat(); err != nil || info.Size() != recordSize {
		return nil, errors.New("the bridge is of another version")
	}
	out, err := stdout.SyscallConn()
	if err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(int(recordFile.Fd()), 0, recordSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	in.files = []*os.File{recordFile}
	r := &record{memory: memory}
	return &Borrowed{spool: newSpool(stdout, out, spoolFile, r), in: stdin, record: r}, nil
}

// Messages calls handle with each message of the client, until its end or Stop.
// Tell gets the ones that the bridge must remember.
func (b *Borrowed) Messages(handle, tell func(*wire.Message)) {
	note := func(m *wire.Message) {
		if m.Kind == wire.Request && m.ID != nil {
			b.record.open(m.ID)
		} else if m.Method == "notifications/cancelled" {
			b.record.settle(m.Body.Get("requestId"))
		}
		if Lasting(m) || m.Method == "notifications/cancelled" {
			tell(m)
		}
	}
	input := &recordedInput{Borrowed: b, stdin: wire.Quick(b.in), text: b.record.memory[inputAt:]}
	input.end = bytes.IndexByte(input.text, 0)
	reader := wire.NewReader(input)
	deliver := func(m *wire.Message) {
		m.Each(note)
		input.markDone(reader.Consumed())
		handle(m)
	}
	input.reader = reader
	_ = reader.Messages(deliver) // an input that fails has ended
}

// recordedInput reads stdin by way of the record.
type recordedInput struct {
	*Borrowed
	stdin io.Reader
	text  []byte
	// Before done it has been acted on, before given it has gone to the reader, and from end on it is zero.
	done, given, end int
	// base is the place in the stream at which text begins.
	base   int64
	reader *wire.Reader
}

func (r *recordedInput) Read(p []byte) (int, error) {
	if r.given == r.end {
		r.markDone(r.reader.Consumed())
		r.rewind()
		n, err := r.stdin.Read(r.text[r.end : r.end+readSize])
		if r.end += n; n == 0 {
			return 0, err
		}
		if n > readSize/8 {
			r.pipe.Widen(r.in)
		}
	}
	n := copy(p, r.text[r.given:r.end])
	r.given += n
	return n, nil
}

// markDone records that the input before a place in the stream is being acted on.
func (r *recordedInput) markDone(place int64) {
	r.done = min(int(place-r.base), r.given)
	r.record.store(0, r.done)
}

// rewind moves an unfinished line to the front. After each step the record still shows that line once.
func (r *recordedInput) rewind() {
	rest := r.text[r.done:r.end]
	if len(rest) >= r.done {
		return
	}
	clear(r.text[:r.done])
	copy(r.text, rest)
	r.record.store(0, 0)
	clear(rest)
	if page := os.Getpagesize(); r.end > readSize {
		keep := (inputAt + len(rest) + page) / page * page
		_ = unix.Madvise(r.record.memory[keep:], unix.MADV_REMOVE) // if refused, the pages go with the session
	}
	r.base += int64(r.done)
	r.done, r.given, r.end = 0, len(rest), len(rest)
}

// Stop ends all use of the client's stdio, and makes Messages return.
func (b *Borrowed) Stop() {
	_ = b.in.Close()
	b.stop()
}

// Close frees the record, after Stop and after Messages has returned.
func (b *Borrowed) Close() {
	b.pipe.Forget()
	_ = unix.Munmap(b.record.memory)
}
