//go:build linux && (amd64 || arm64)

package confine

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
)

// Start starts cmd within the plan, and notes in log what it is refused. If it fails, nothing of cmd has run.
// cmd must have its Env set and no ExtraFiles. It becomes the leader of a session.
func Start(cmd *exec.Cmd, plan sandbox.Plan, log *sandbox.Log) error {
	return startCapped(cmd, plan, log, math.MaxInt)
}

// startCapped uses no more of Landlock than a kernel with that version has.
func startCapped(cmd *exec.Cmd, plan sandbox.Plan, log *sandbox.Log, highestABI int) error {
	program := sandbox.Program{Path: cmd.Path, Args: cmd.Args[1:], Env: cmd.Env}
	h, err := startHelper(cmd, plan.Policy.Network.Limited, highestABI)
	if err != nil {
		return err
	}
	defer h.close()
	// The helper takes some milliseconds to start, which is time enough for the rest.
	if err = h.confine(plan, program, log); err != nil {
		h.end()
	}
	return err
}

// Check says why this system cannot confine programs, if that is so. It tries once.
// A fault that may pass is no reason to give servers full access, so it is left for Start to report.
func Check() error { return check() }

var check = sync.OnceValue(func() error {
	h, err := startHelper(&exec.Cmd{}, false, math.MaxInt)
	if err == nil {
		defer h.close()
		defer h.end()
		var listener int
		if listener, err = h.takeListener(nil); err == nil {
			_ = unix.Close(listener)
		}
	}
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	return nil
})

// helper is this program, started again to confine itself and then become the server.
type helper struct {
	cmd     *exec.Cmd
	rules   *ruleset
	line    *os.File
	reports *bufio.Reader
}

func startHelper(cmd *exec.Cmd, limitsNetwork bool, highestABI int) (*helper, error) {
	rules, err := newRuleset(highestABI)
	if err != nil {
		return nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		_ = rules.file.Close()
		return nil, err
	}
	h := &helper{cmd: cmd, rules: rules, line: os.NewFile(uintptr(ends[0]), "helper")}
	h.reports = bufio.NewReader(h.line)
	theirs := os.NewFile(uintptr(ends[1]), "gateway")
	defer theirs.Close()

	settings := []string{"mcptray", enterFlag, strconv.Itoa(rules.abi), strconv.FormatBool(limitsNetwork), cmd.Path}
	cmd.Path, cmd.Args = "/proc/self/exe", append(settings, cmd.Args...)
	// The server's variables come later, over the line: LD_PRELOAD would run code before the helper is confined.
	cmd.Env = []string{"GOMAXPROCS=1"}
	cmd.ExtraFiles = []*os.File{theirs, rules.file}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *helper) close() {
	_ = h.line.Close()
	_ = h.rules.file.Close()
}

func (h *helper) end() {
	_ = h.cmd.Process.Kill()
	_ = h.cmd.Wait()
}

func (h *helper) confine(plan sandbox.Plan, program sandbox.Program, log *sandbox.Log) error {
	reach := plan.Reach(program)
	if err := prepareHome(reach); err != nil {
		return fmt.Errorf("cannot prepare its private home folder: %w", err)
	}
	covered, err := h.rules.add(reach.Rules())
	if err != nil {
		return err
	}
	listener, err := h.takeListener(environment(program.Env, reach.Plan()))
	if err != nil {
		return err
	}
	go newSupervisor(newListener(listener, h.rules.abi), h.cmd.Process.Pid, reach, covered, log).run()
	// The line closes as the server's program is loaded.
	step, number, err := h.nextReport()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case step == execStep:
		return &fs.PathError{Op: "exec", Path: program.Path, Err: unix.Errno(number)}
	}
	return fmt.Errorf("the sandbox did not start: %w", err)
}

// takeListener tells the helper to confine itself, and takes its seccomp listener.
// It is taken the way that sockets will be, so a system that forbids this is found out here.
func (h *helper) takeListener(env []string) (int, error) {
	theirs, err := h.awaitConfined(env)
	if err != nil {
		return 0, err
	}
	listener, err := takeFile(h.cmd.Process.Pid, theirs)
	if err != nil {
		return 0, setUpError("supervising a child process", err)
	}
	if err := unix.Shutdown(int(h.line.Fd()), unix.SHUT_WR); err != nil {
		closeFile(listener)
		return 0, fmt.Errorf("the sandbox did not start: %w", err)
	}
	return listener, nil
}

// awaitConfined sends the server's variables, and returns the number that the listener has in the helper.
func (h *helper) awaitConfined(env []string) (listener int, err error) {
	if _, err := h.line.WriteString(strings.Join(slices.Concat(env, []string{"", ""}), "\x00")); err != nil {
		return 0, fmt.Errorf("the sandbox did not start: %w", err)
	}
	step, number, err := h.nextReport()
	if err != nil {
		return 0, fmt.Errorf("the sandbox did not start: %w", err)
	}
	if step != readyStep {
		return 0, setUpError(step, unix.Errno(number))
	}
	return number, nil
}

func (h *helper) nextReport() (step string, number int, err error) {
	line, err := h.reports.ReadString('\n')
	if err != nil {
		return "", 0, err
	}
	digits, step, _ := strings.Cut(strings.TrimSpace(line), " ")
	number, err = strconv.Atoi(digits)
	return step, number, err
}

// setUpError tells what the kernel lacks or forbids from a passing shortage.
func setUpError(step string, err error) error {
	lasting := []error{unix.ENOSYS, unix.EOPNOTSUPP, unix.EPERM, unix.EACCES, unix.EINVAL, unix.EBUSY}
	if slices.Contains(lasting, err) {
		return fmt.Errorf("%w (%s: %w)", ErrUnavailable, step, err)
	}
	return fmt.Errorf("the sandbox did not start (%s: %w)", step, err)
}

// takeFile copies a process's open file into this one.
func takeFile(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer closeFile(process)
	return unix.PidfdGetfd(process, fd, 0)
}

func closeFile(fd int) { _ = unix.Close(fd) }
