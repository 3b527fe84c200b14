//go:build linux && (amd64 || arm64)

package confine

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// enterFlag is followed by the Landlock version, whether the network is limited, the program, and its arguments.
const enterFlag = "--enter-sandbox"

// The files that the helper is started with.
const (
	lineFD    = 3
	rulesetFD = 4
)

// The helper reports a number and a step on each line: the listener once it is ready, or else an error.
const (
	readyStep = "ready"
	execStep  = "exec"
)

// Enter returns at once, unless Start ran this process. Then it confines the process and becomes the server.
func Enter() {
	if len(os.Args) < 5 || os.Args[1] != enterFlag {
		return
	}
	runtime.LockOSThread() // only this thread is confined, and only it survives the exec
	line := os.NewFile(lineFD, "gateway")
	step, err := enter(line, os.Args[2:])
	errno, _ := errors.AsType[unix.Errno](err)
	fmt.Fprintln(line, int(errno), step)
	os.Exit(1)
}

func enter(line *os.File, args []string) (step string, err error) {
	abi, _ := strconv.Atoi(args[0])
	limitsNetwork := args[1] != "false"
	orders := bufio.NewReader(line)
	env, err := readVariables(orders)
	if err != nil {
		return "reading its variables", err
	}
	// A file that the gateway inherited, and so passed on, would be a way out.
	if err := unix.CloseRange(lineFD, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return "closing inherited files", err
	}
	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), dropCapabilities()); err != nil {
		return "giving up privileges", err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesetFD, 0, 0); errno != 0 {
		return "Landlock", errno
	}
	program := filter(os.Getpid(), abi, limitsNetwork)
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return "seccomp", errno
	}
	fmt.Fprintln(line, listener, readyStep)
	// The line ends when the gateway has taken the listener, or has died. With our own copy closed,
	// the exec then fails if nobody is there to answer it, instead of waiting for ever.
	_, _ = orders.ReadByte()
	closeFile(int(listener))
	return execStep, unix.Exec(args[2], args[3:], env)
}

// readVariables reads entries that each end in a zero byte, up to an empty one.
func readVariables(orders *bufio.Reader) (env []string, err error) {
	for {
		entry, err := orders.ReadString(0)
		if err != nil || entry == "\x00" {
			return env, err
		}
		env = append(env, strings.TrimSuffix(entry, "\x00"))
	}
}

// dropCapabilities leaves a server that root starts only its power over the files that it was granted.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	held = [2]unix.CapUserData{{Effective: held[0].Effective & kept, Permitted: held[0].Permitted & kept}}
	return unix.Capset(&header, &held[0])
}
