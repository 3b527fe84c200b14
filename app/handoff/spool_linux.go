package handoff

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"mcptray/app/transport/wire"
)

const (
	// spoolKept is how much delivered output may stay in memory while nothing waits.
	spoolKept = 64 << 10
	// holeStep keeps clear of huge pages, of which a part would be zeroed while the pipe still shows it.
	holeStep = 2 << 20
	maxParts = 1024
	// After a large line, room for one like it, up to maxReserved, is kept for reservedFor.
	maxReserved = 4 << 20
	reservedFor = 2 * time.Second
)

// A spool delivers output by way of a file in memory that the bridge also holds. A line goes
// out only when all of it is in the file, and the kernel moves the file's offset as it delivers.
// So whenever the gateway dies, the bridge can go on from exactly the next byte.
type spool struct {
	stdout *os.File
	out    syscall.RawConn
	file   *os.File
	fd     int
	record *record
	pushTo func(fd uintptr) // s.push, bound once

	mu                sync.Mutex
	size, sent, freed int64
	drained           chan struct{} // set while a goroutine waits for the client
	pipe              wire.Pipe
	unreserve         *time.Timer
	err               error
}

func newSpool(stdout *os.File, out syscall.RawConn, file *os.File, r *record) *spool {
	s := &spool{stdout: stdout, out: out, file: file, fd: int(file.Fd()), record: r}
	s.pushTo = s.push
	return s
}

// Write sends one line and never blocks.
func (s *spool) Write(f *wire.Frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
		return s.err
	case s.size-s.sent > wire.MaxBacklog:
		return wire.ErrBacklog
	case f.Len() > spoolKept:
		s.pipe.Widen(s.stdout)
	}
	for parts := f.Parts(); len(parts) > 0; {
		n, err := unix.Pwritev(s.fd, parts[:min(len(parts), maxParts)], s.size)
		if err == nil {
			s.size, parts = s.size+int64(n), wire.Advance(parts, n)
		} else if !errors.Is(err, unix.EINTR) {
			s.err = err
			return err
		}
	}
	for _, id := range f.Answers {
		s.record.settle(id)
	}
	if s.drained != nil {
		return nil
	}
	if err := s.out.Control(s.pushTo); err != nil {
		s.err = err
	}
	if s.waiting() {
		s.drained = make(chan struct{})
		go s.drain(s.drained)
	}
	return s.err
}

func (s *spool) waiting() bool { return s.err == nil && s.sent < s.size }

// push delivers as much as the client takes.
func (s *spool) push(stdout uintptr) {
	for s.waiting() {
		n, err := unix.Sendfile(int(stdout), s.fd, nil, int(s.size-s.sent))
		switch {
		case errors.Is(err, unix.EAGAIN):
			s.freeDelivered()
			return
		case err == nil && n == 0:
			s.err = io.ErrShortWrite
		case err == nil:
			s.sent += int64(n)
		case !errors.Is(err, unix.EINTR):
			s.err = err
		}
	}
	if s.err == nil && s.size > spoolKept {
		// The pipe keeps its own hold on the pages that the client has yet to read.
		if s.err = unix.Ftruncate(s.fd, 0); s.err == nil {
			_, s.err = unix.Seek(s.fd, 0, io.SeekStart)
		}
		if s.size > 2*spoolKept {
			s.reserve(min(s.size, maxReserved))
		}
		s.size, s.sent, s.freed = 0, 0, 0
	}
}

// reserve finds pages while the client is busy reading, since large results come in runs.
func (s *spool) reserve(size int64) {
	_ = unix.Fallocate(s.fd, unix.FALLOC_FL_KEEP_SIZE, 0, size) // else the next write finds them
	if s.unreserve != nil {
		s.unreserve.Reset(reservedFor)
		return
	}
	s.unreserve = time.AfterFunc(reservedFor, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.err == nil {
			s.err = unix.Ftruncate(s.fd, s.size) // this frees the pages past the end
		}
	})
}

// freeDelivered bounds the memory for a client that is always a little behind.
func (s *spool) freeDelivered() {
	if upTo := s.sent / holeStep * holeStep; upTo > s.freed {
		_ = unix.Fallocate(s.fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, upTo) // else it goes later
		s.freed = upTo
	}
}

func (s *spool) drain(drained chan struct{}) {
	defer close(drained)
	_ = s.out.Write(func(stdout uintptr) bool { // it fails only after stop
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.push(stdout); !s.waiting() {
			s.drained = nil
		}
		return s.drained == nil
	})
}

// Flush has nothing to wait for: the bridge delivers what is left.
func (*spool) Flush(context.Context) {}

// HungUp reports whether the client has closed its end of stdout.
func (s *spool) HungUp() bool { return wire.HungUp(s.stdout) }

func (s *spool) stop() {
	s.mu.Lock()
	s.err = net.ErrClosed
	s.pipe.Forget()
	s.mu.Unlock()
	_, _ = s.stdout.Close(), s.file.Close()
}
