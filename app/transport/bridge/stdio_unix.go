//go:build unix

package bridge

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A stdio is stdin or stdout, which we may share with a launcher. Node makes them non-blocking as it likes,
// for every process that has them, and an *os.File that was blocking at the start would then fail.
type stdio struct{ *os.File }

func (s stdio) Read(p []byte) (int, error) {
	for {
		n, err := s.File.Read(p)
		if !errors.Is(err, unix.EAGAIN) {
			return n, err
		}
		s.await(unix.POLLIN)
	}
}

func (s stdio) Write(p []byte) (written int, err error) {
	for {
		n, err := s.File.Write(p[written:])
		written += n
		if !errors.Is(err, unix.EAGAIN) {
			return written, err
		}
		s.await(unix.POLLOUT)
	}
}

func (s stdio) await(event int16) {
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s.Fd()), Events: event}}, -1) // the next try reports any fault
}
