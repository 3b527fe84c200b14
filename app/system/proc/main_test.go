package proc

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"time"
)

// roleFlag makes the test binary act as a server. Its next argument names the role.
const roleFlag = "-role"

// report is what the role "report" was started with.
type report struct {
	Args, Env []string
	Dir       string
}

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != roleFlag {
		os.Exit(m.Run())
	}
	args := os.Args[3:]
	switch os.Args[2] {
	case "report":
		dir, _ := os.Getwd()
		_ = json.NewEncoder(os.Stdout).Encode(report{args, os.Environ(), dir})
	case "cat":
		_, _ = io.Copy(os.Stdout, os.Stdin)
		fmt.Fprint(os.Stderr, "last words")
		os.Exit(3)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		fmt.Println(os.Getpid())
		time.Sleep(2 * time.Minute)
	case "parent":
		actAsParent(args)
	}
}

// actAsParent starts a stubborn child, which cuts the ties that are named, and prints its pid.
func actAsParent(cut []string) {
	child := exec.Command(os.Args[0], roleFlag, "stubborn")
	if slices.Contains(cut, "session") {
		child.SysProcAttr = ownSession()
	}
	if slices.Contains(cut, "environment") {
		child.Env = []string{}
	}
	if !slices.Contains(cut, "stderr") {
		child.Stderr = os.Stderr
	}
	output, err := child.StdoutPipe()
	if err != nil || child.Start() != nil {
		os.Exit(1)
	}
	pid, _ := bufio.NewReader(output).ReadString('\n')
	fmt.Print(pid)
	if !slices.Contains(cut, "parent") {
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func role(t *testing.T, args ...string) Command {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	return Command{Path: self, Args: append([]string{roleFlag}, args...)}
}

// scratchHome keeps the real user's start-up files out of the test.
func scratchHome(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	t.Setenv("SHELL", "/bin/sh")
	return dir
}

func mustStart(t *testing.T, s *Spawner, c Command) *Process {
	t.Helper()
	p, err := s.Start(t.Context(), c)
	must(t, err)
	t.Cleanup(p.Stop)
	return p
}

func readReport(t *testing.T, output io.Reader) (r report) {
	t.Helper()
	must(t, json.NewDecoder(output).Decode(&r))
	return r
}

func readPid(t *testing.T, p *Process) (pid int) {
	t.Helper()
	_, err := fmt.Fscanln(p.Stdout, &pid)
	must(t, err)
	if !alive(pid) {
		t.Fatalf("process %d is not running", pid)
	}
	return pid
}
