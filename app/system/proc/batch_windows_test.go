package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func alive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	const whileExiting = 100 // milliseconds
	event, _ := windows.WaitForSingleObject(process, whileExiting)
	return event != windows.WAIT_OBJECT_0
}

func TestBatchLauncherPassesArgumentsUnchanged(t *testing.T) {
	dir := filepath.Join(scratchHome(t), "Program Files (x86)")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "launcher.cmd"), []byte(`@"%TARGET%" -role report %*`+"\r\n"), 0o700))
	s := NewSpawner(t.TempDir())
	c := Command{Path: "launcher", Env: map[string]string{"Path": dir, "TARGET": role(t).Path}}
	for _, arg := range awkwardArgs {
		t.Run(arg, func(t *testing.T) {
			c.Args = []string{"-y", arg}
			if got := readReport(t, mustStart(t, s, c).Stdout).Args; !slices.Equal(got, c.Args) {
				t.Errorf("got %q, want %q", got, c.Args)
			}
		})
	}
	c.Args = []string{"a\nb"}
	if _, err := s.Start(t.Context(), c); err == nil || !strings.Contains(err.Error(), "line break") {
		t.Errorf("a line break gave %v", err)
	}
}
