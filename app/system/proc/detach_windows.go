package proc

import (
	"errors"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// startDetached leaves the client's job, which would end the program with the client, if the job allows it.
func startDetached(newCmd func() *exec.Cmd) (*exec.Cmd, error) {
	launch := func(flags uint32) (*exec.Cmd, error) {
		cmd := newCmd()
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
		return cmd, cmd.Start()
	}
	cmd, err := launch(windows.CREATE_BREAKAWAY_FROM_JOB)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return launch(0)
	}
	return cmd, err
}
