//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
	"mcptray/app/system/proc"
)

// isOwn reports whether a process or thread is in the server's session, or descends from one that is, or from the
// caller. No process can join a session, or choose its parent.
func (s *supervisor) isOwn(pid int, caller *call) bool {
	for callerPid := 0; pid > 1; {
		parent, session, found := proc.Kin(pid)
		if !found || session == s.leader {
			return found
		}
		if callerPid == 0 {
			callerPid = caller.pid()
		}
		if _, err := os.Stat(fmt.Sprintf("/proc/%d/task/%d", callerPid, pid)); err == nil {
			return true
		}
		pid = parent
	}
	return false
}

// touchProcess judges a signal, or a change of limits. The target is in a register, so the kernel may make the call.
func (s *supervisor) touchProcess(c *call) error {
	pid, signal := c.integer(0), c.integer(1)
	if c.number == unix.SYS_TGKILL || c.number == unix.SYS_RT_TGSIGQUEUEINFO {
		signal = c.integer(2)
	}
	if pid < -1 {
		pid = -pid // a group, which lies in its leader's session
	}
	if pid == s.leader || s.isOwn(pid, c) {
		return errProceed
	}
	if _, _, found := proc.Kin(pid); !found && pid != -1 {
		return unix.ESRCH
	}
	isProbe := signal == 0 || c.number == unix.SYS_PRLIMIT64
	s.note(sandbox.Denial{Kind: sandbox.Signalling, What: fmt.Sprintf("process %d", pid)}, !isProbe)
	return unix.EPERM
}
