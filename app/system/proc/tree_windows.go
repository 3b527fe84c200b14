package proc

import (
	"errors"
	"os/exec"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const killGrace = 5 * time.Second

// ledger has nothing to keep: Windows ends a job when its last handle closes, even if we are killed.
type ledger struct{}

func newLedger(string) *ledger { return &ledger{} }

func (*ledger) endOrphans() {}

// tree is a job object, which no descendant can leave.
type tree struct{ job windows.Handle }

// startTree starts the process suspended, so that it is in the job before it can start another.
func (*ledger) startTree(cmd *exec.Cmd, start func(*exec.Cmd) error) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW
	if err = start(cmd); err == nil {
		if err = enterJob(job, uint32(cmd.Process.Pid)); err == nil {
			return &tree{job}, nil
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	_ = windows.CloseHandle(job)
	return nil, err
}

func enterJob(job windows.Handle, pid uint32) error {
	// On the heap, where it cannot move while Windows holds its address as a number.
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	var pinner runtime.Pinner
	pinner.Pin(limits)
	defer pinner.Unpin()
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume finds the threads anew, as os/exec does not keep the first one's handle.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil; err = windows.Thread32Next(snapshot, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			return err
		}
		_, err = windows.ResumeThread(thread)
		if err := errors.Join(err, windows.CloseHandle(thread)); err != nil {
			return err
		}
	}
	if errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil
	}
	return err
}

func (*tree) leaderExited() {}

// end calls askToExit, then kills whatever is left. Windows has no gentler signal for it.
func (t *tree) end(askToExit func()) {
	askToExit()
	_ = windows.TerminateJobObject(t.job, 1)
	poll(killGrace, t.empty)
	_ = windows.CloseHandle(t.job)
}

func (t *tree) empty() bool {
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
	accounting := new(struct {
		_               [4]int64
		_, _, active, _ uint32
	})
	var pinner runtime.Pinner
	pinner.Pin(accounting)
	defer pinner.Unpin()
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(accounting)), uint32(unsafe.Sizeof(*accounting)), nil)
	return err != nil || accounting.active == 0
}
