//go:build unix

package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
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

// baseEnvironment is what a program has before the user's profile has run.
// The last folder is NixOS's, which leaves the others all but empty.
func baseEnvironment() environment {
	env := environment{"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin"}
	if runtime.GOOS == "darwin" { // where launchd, and not the profile, names the user's own temporary folder
		if folder, err := exec.Command("/usr/bin/getconf", "DARWIN_USER_TEMP_DIR").Output(); err == nil {
			env.set("TMPDIR", strings.TrimSpace(string(folder)))
		}
	}
	return env
}

// sessionVariables find the user, their shell, their session bus and their desktop. Only the session has them.
func sessionVariables() []string {
	return []string{
		"HOME", "USER", "LOGNAME", "SHELL", "LANG",
		"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_DIRS",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE", "BROWSER",
		"WSL_DISTRO_NAME", "WSL_INTEROP",
	}
}

// usualLimits are the resource limits of a new session, by resource.
func usualLimits() map[int]unix.Rlimit {
	const unlimited = unix.RLIM_INFINITY
	return map[int]unix.Rlimit{
		unix.RLIMIT_CPU:    {Cur: unlimited, Max: unlimited},
		unix.RLIMIT_FSIZE:  {Cur: unlimited, Max: unlimited},
		unix.RLIMIT_DATA:   {Cur: unlimited, Max: unlimited},
		unix.RLIMIT_AS:     {Cur: unlimited, Max: unlimited},
		unix.RLIMIT_NPROC:  {Cur: unlimited, Max: unlimited},
		unix.RLIMIT_STACK:  {Cur: 8 << 20, Max: unlimited},
		unix.RLIMIT_CORE:   {Cur: 0, Max: unlimited},
		unix.RLIMIT_NOFILE: {Cur: 1 << 10, Max: 512 << 10},
	}
}

// shedInheritance ignores refusals: only root may raise a priority or a hard limit. ConfinementOf finds what stays.
func shedInheritance() {
	unix.Umask(0o022)
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, 0)
	signal.Notify(make(chan os.Signal, 1)) // an ignored signal stays so in a new program, but a caught one does not
	for resource, usual := range usualLimits() {
		var ours unix.Rlimit
		if unix.Getrlimit(resource, &ours) != nil {
			continue
		}
		if unix.Setrlimit(resource, &unix.Rlimit{Cur: usual.Cur, Max: max(usual.Max, ours.Max)}) != nil {
			_ = unix.Setrlimit(resource, &unix.Rlimit{Cur: min(usual.Cur, ours.Max), Max: ours.Max})
		}
	}
	shedSystemInheritance()
}
