package wire

import (
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	widePipe = 1 << 20
	// maxWidePipes keeps well within the 64 MiB that Linux allows all the pipes of one user.
	// Past that, every new pipe of every program of theirs would be tiny.
	maxWidePipes = 16
)

var widePipes atomic.Int32

// A pipe enlarges the kernel's buffer of a stream, once it has carried a large message.
type pipe struct {
	tried, counted bool
}

// widen enlarges the buffer of a pipe or Unix socket. A refusal costs only speed.
func (p *pipe) widen(stream any) {
	if p.tried {
		return
	}
	p.tried = true
	withDescriptor(stream, func(fd int) {
		if domain, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err == nil {
			if domain == unix.AF_UNIX {
				_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, widePipe)
			}
			return
		}
		if p.counted = true; widePipes.Add(1) > maxWidePipes {
			p.forget()
			return
		}
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, widePipe)
	})
}

// forget says that the stream is no longer in use.
func (p *pipe) forget() {
	if p.counted {
		p.counted = false
		widePipes.Add(-1)
	}
}
