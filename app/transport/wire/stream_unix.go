//go:build unix

package wire

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// HungUp reports whether a peer whose input has ended is gone altogether, or has closed only its sending half.
func HungUp(stream any) bool {
	gone := true
	withDescriptor(stream, func(fd int) {
		watch := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
		_, _ = unix.Poll(watch, 0) // an interrupted poll reports nothing, and the caller asks again
		gone = watch[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
	})
	return gone
}

// withDescriptor calls use if the stream is an open file or socket.
func withDescriptor(stream any, use func(fd int)) {
	if file, ok := stream.(syscall.Conn); ok {
		if conn, err := file.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { use(int(fd)) }) // it fails only once the stream is closed
		}
	}
}

// neverBlocks reports whether writeNow may be used on a stream.
func neverBlocks(stream any) (nonBlocking bool) {
	withDescriptor(stream, func(fd int) {
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		nonBlocking = err == nil && flags&unix.O_NONBLOCK != 0
	})
	return nonBlocking
}

// writeNow writes as much as the stream takes without waiting. The write of the rest reports any fault.
func writeNow(stream any, text []byte) (written int) {
	withDescriptor(stream, func(fd int) { written, _ = unix.Write(fd, text) })
	return max(written, 0)
}
