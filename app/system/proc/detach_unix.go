//go:build unix

package proc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func startDetached(newCmd func() *exec.Cmd) (*exec.Cmd, error) {
	// A client may have left us more than stdio, and may wait for those pipes to close.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	cmd := newCmd()
	cmd.Env = append(cmd.Env, markVar+"=") // it is no part of a server that we may run under
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}
