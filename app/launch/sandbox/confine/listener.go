//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listener receives the calls that the filter holds. Node makes over a thousand as it starts, and waits for each.
type listener struct {
	fd int
	// receivingEnds is set if a wait for a call also ends with the last confined process, so that none needs a poll.
	receivingEnds bool
}

func newListener(fd, abi int) listener {
	// From Linux 6.6 on, this hands the processor straight from the caller to us and back.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	// Landlock's version alone would not do, since distributions bring it to older kernels.
	return listener{fd: fd, receivingEnds: abi >= scopesABI && isLinuxAtLeast(6, 12)}
}

func isLinuxAtLeast(major, minor int) bool {
	var system unix.Utsname
	var hasMajor, hasMinor int
	if unix.Uname(&system) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &hasMajor, &hasMinor) // else it counts as old
	}
	return hasMajor > major || hasMajor == major && hasMinor >= minor
}

// calls yields each call, until no confined process is left.
func (l listener) calls(yield func(*call) bool) {
	// Go takes a goroutine that never yields for a stuck one, and then interrupts its every system call.
	const yieldEvery = 32
	for received, mustPoll := 0, true; !mustPoll || l.poll(); {
		c := &call{listener: l.fd}
		err := c.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification))
		if mustPoll = err != nil || !l.receivingEnds; err != nil {
			continue // the caller is gone, and may have been the last
		}
		if c.number, c.args = inNewerForm(c.number, c.args); !yield(c) {
			return
		}
		if received++; received%yieldEvery == 0 {
			runtime.Gosched()
		}
	}
}

// poll waits for a call. It reports false once no confined process is left.
func (l listener) poll() bool {
	for waiting := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}; ; {
		switch _, err := unix.Poll(waiting, -1); {
		case errors.Is(err, unix.EINTR):
		case err != nil, waiting[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0:
			return false
		case waiting[0].Revents&unix.POLLIN != 0:
			return true
		}
	}
}
