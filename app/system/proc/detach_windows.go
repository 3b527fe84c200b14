package proc

import (
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// startDetached leaves the client's job, which would end the program with the client.
// Many jobs forbid that, but a program that is made the desktop's child is in neither the client's job nor its package.
func startDetached(newCmd func() *exec.Cmd) (*exec.Cmd, error) {
	launch := func(parent windows.Handle, flags uint32) (*exec.Cmd, error) {
		flags |= windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP | windows.NORMAL_PRIORITY_CLASS
		cmd := newCmd()
		cmd.SysProcAttr = &syscall.SysProcAttr{ParentProcess: syscall.Handle(parent), CreationFlags: flags}
		return cmd, cmd.Start()
	}
	if isConfined() {
		if desktop, err := openDesktopShell(); err == nil {
			defer func() { _ = windows.CloseHandle(desktop) }()
			if cmd, err := launch(desktop, 0); err == nil {
				return cmd, nil
			}
		}
	}
	cmd, err := launch(0, windows.CREATE_BREAKAWAY_FROM_JOB)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return launch(0, 0)
	}
	return cmd, err
}

// isConfined reports whether this process is in a job, or has the identity of an MSIX package and so its private AppData.
func isConfined() bool {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	var inJob, nameLength uint32
	_, _, _ = kernel.NewProc("IsProcessInJob").Call(uintptr(windows.CurrentProcess()), 0, uintptr(unsafe.Pointer(&inJob)))
	named, _, _ := kernel.NewProc("GetCurrentPackageFullName").Call(uintptr(unsafe.Pointer(&nameLength)), 0)
	return inJob != 0 || syscall.Errno(named) == windows.ERROR_INSUFFICIENT_BUFFER
}

// openDesktopShell opens Explorer, unless it is another user's, whose child would run as that user.
func openDesktopShell() (windows.Handle, error) {
	var pid uint32
	if _, err := windows.GetWindowThreadProcessId(windows.GetShellWindow(), &pid); err != nil {
		return 0, err
	}
	const access = windows.PROCESS_CREATE_PROCESS | windows.PROCESS_DUP_HANDLE | windows.PROCESS_QUERY_LIMITED_INFORMATION
	shell, err := windows.OpenProcess(access, false, pid)
	if err != nil {
		return 0, err
	}
	if !runsAsUs(shell) {
		_ = windows.CloseHandle(shell)
		return 0, windows.ERROR_ACCESS_DENIED
	}
	return shell, nil
}

func runsAsUs(process windows.Handle) bool {
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return false
	}
	defer func() { _ = token.Close() }()
	theirs, theirErr := token.GetTokenUser()
	ours, ourErr := windows.GetCurrentProcessToken().GetTokenUser()
	return theirErr == nil && ourErr == nil && theirs.User.Sid.Equals(ours.User.Sid)
}

// baseEnvironment is what the desktop gives a new program: the variables in the registry.
func baseEnvironment() environment {
	if env := loginEnvironment(); env != nil {
		return env
	}
	return environment{}
}

// sessionVariables find the user's home.
func sessionVariables() []string { return []string{"USERPROFILE", "APPDATA", "LOCALAPPDATA"} }

// shedInheritance has nothing to do: limits belong to the job, and the priority is set at the start.
func shedInheritance() {}

// ConfinementOf finds none, since Windows has no network namespaces for desktop programs.
func ConfinementOf(int) Confinement { return Confinement{} }
