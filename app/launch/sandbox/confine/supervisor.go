//go:build linux && (amd64 || arm64)

package confine

import (
	"log/slog"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/names"
)

// maxSlowCalls bounds the threads that one server's connections and look-ups can hold.
const maxSlowCalls = 256

// supervisor answers the calls that the filter holds, for one server process and all that it starts.
type supervisor struct {
	listener listener
	// leader is the first process, and the number of its session.
	leader  int
	reach   *sandbox.Reach
	network sandbox.Network
	covered coverage
	names   *names.Book
	log     *sandbox.Log

	slots chan struct{}
	slow  sync.WaitGroup
}

func newSupervisor(l listener, leader int, reach *sandbox.Reach, covered coverage, log *sandbox.Log) *supervisor {
	network := reach.Plan().Policy.Network
	return &supervisor{
		listener: l, leader: leader, reach: reach, network: network, covered: covered, log: log,
		names: names.NewBook(network, func(name string) { log.Deny(sandbox.HostDenial(name, 0)) }),
		slots: make(chan struct{}, maxSlowCalls),
	}
}

// run returns when no confined process is left.
func (s *supervisor) run() {
	defer closeFile(s.listener.fd)
	defer s.slow.Wait()
	for c := range s.listener.calls {
		serve(c, s.handle)
	}
}

// serve keeps a fault in judging one server's call from ending the gateway.
func serve(c *call, handle func(*call) error) {
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("the sandbox failed to judge a call", "call", c.number, "fault", fault, "stack", string(debug.Stack()))
			c.answer(unix.EACCES)
		}
	}()
	c.answer(handle(c))
}

// aside handles a call that may wait for the network, so that the server's other threads go on.
func (s *supervisor) aside(c *call, handle func(*call) error) error {
	s.slow.Go(func() {
		s.slots <- struct{}{}
		defer func() { <-s.slots }()
		serve(c, handle)
	})
	return errAnswered
}

func (s *supervisor) handle(c *call) error {
	switch c.number {
	case unix.SYS_OPENAT:
		return s.open(c)
	case unix.SYS_STATX, unix.SYS_NEWFSTATAT, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2:
		return s.look(c)
	case unix.SYS_EXECVE:
		return s.execute(c)
	case unix.SYS_MKDIRAT:
		return s.makeFolder(c)
	case unix.SYS_UNLINKAT:
		return s.remove(c)
	case unix.SYS_SYMLINKAT:
		return s.makeSymlink(c)
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT:
		return s.renameOrLink(c)
	case unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2:
		return s.changeMode(c)
	case unix.SYS_FCHOWN, unix.SYS_FCHOWNAT:
		return s.changeOwner(c)
	case unix.SYS_UTIMENSAT:
		return s.changeTimes(c)
	case unix.SYS_TRUNCATE:
		return s.truncate(c)
	case unix.SYS_CONNECT:
		return s.aside(c, s.connect)
	case unix.SYS_LISTEN:
		return s.listen(c)
	case unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
		unix.SYS_PRLIMIT64:
		return s.touchProcess(c)
	}
	return unix.ENOSYS
}

func (s *supervisor) note(denial sandbox.Denial, matters bool) {
	if matters {
		s.log.Deny(denial)
	}
}
