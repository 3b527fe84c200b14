//go:build linux || darwin

package wire

import (
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// direct writes to a descriptor that does not block. It serves one call at a time.
type direct struct {
	conn  syscall.RawConn
	write func(fd uintptr) bool // d.writeSome, bound once
	parts [][]byte
	wait  bool
	err   error
}

func newDirect(dst io.Writer) *direct {
	conn := nonBlocking(dst)
	if conn == nil {
		return nil
	}
	d := &direct{conn: conn}
	d.write = d.writeSome
	return d
}

// try writes what fits and returns the rest.
func (d *direct) try(parts [][]byte) ([][]byte, error) { return d.run(parts, false) }

func (d *direct) writeAll(parts [][]byte) error {
	_, err := d.run(parts, true)
	return err
}

func (d *direct) run(parts [][]byte, wait bool) ([][]byte, error) {
	d.parts, d.wait, d.err = parts, wait, nil
	err := d.conn.Write(d.write)
	parts, d.parts = d.parts, nil
	return parts, errors.Join(err, d.err)
}

func (d *direct) writeSome(fd uintptr) (done bool) {
	for len(d.parts) > 0 {
		n, err := Writev(fd, d.parts)
		switch {
		case err == nil:
			d.parts = Advance(d.parts, n)
		case errors.Is(err, unix.EAGAIN):
			return !d.wait
		case !errors.Is(err, unix.EINTR):
			d.err = err
			return true
		}
	}
	return true
}

// Advance drops the first n bytes of parts.
func Advance(parts [][]byte, n int) [][]byte {
	for len(parts) > 0 && n >= len(parts[0]) {
		n, parts = n-len(parts[0]), parts[1:]
	}
	if n > 0 {
		// A new slice, since a shortened part must not be mistaken for one that the queue owns.
		return append([][]byte{parts[0][n:len(parts[0]):len(parts[0])]}, parts[1:]...)
	}
	return parts
}

// HungUp reports whether the peer has closed the whole connection, not only its sending half.
func HungUp(stream any) bool {
	conn := rawConn(stream)
	gone := true
	if conn != nil {
		_ = conn.Control(func(fd uintptr) { // it fails only once the stream is closed
			watch := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
			_, _ = unix.Poll(watch, 0) // an interrupted poll reports nothing, and the caller asks again
			gone = watch[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
		})
	}
	return gone
}

func rawConn(stream any) syscall.RawConn {
	if file, ok := stream.(syscall.Conn); ok {
		if conn, err := file.SyscallConn(); err == nil {
			return conn
		}
	}
	return nil
}

// nonBlocking returns nil unless the stream is a descriptor that never blocks.
func nonBlocking(stream any) syscall.RawConn {
	conn, flags := rawConn(stream), -1
	if conn != nil {
		_ = conn.Control(func(fd uintptr) { flags, _ = unix.FcntlInt(fd, unix.F_GETFL, 0) }) // an error leaves -1
	}
	if flags < 0 || flags&unix.O_NONBLOCK == 0 {
		return nil
	}
	return conn
}
