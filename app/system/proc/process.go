package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// exitGrace is how long a process has to exit once its stdin is closed.
	exitGrace = time.Second
	// drainGrace is how long its last output stays readable after Stop.
	drainGrace = time.Second
)

// ErrExitedWell is how a program ended if its status was 0. For a server that is a failure too.
var ErrExitedWell = errors.New("exited with status 0")

// Process is a running program and all that it starts.
type Process struct {
	Stdin, Stdout, Stderr *os.File
	Pid                   int

	tree *tree
	done chan struct{}
	err  error
	stop sync.Once
}

func start(cmd *exec.Cmd, run func(*exec.Cmd) error, ledger *ledger) (*Process, error) {
	stdin, toStdin, inErr := os.Pipe()
	fromStdout, stdout, outErr := os.Pipe()
	fromStderr, stderr, errErr := os.Pipe()
	defer closeAll(stdin, stdout, stderr)

	p := &Process{Stdin: toStdin, Stdout: fromStdout, Stderr: fromStderr, done: make(chan struct{})}
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		p.tree, err = ledger.startTree(cmd, run)
	}
	if err != nil {
		closeAll(p.Stdin, p.Stdout, p.Stderr)
		return nil, err
	}
	p.Pid = cmd.Process.Pid
	go func() {
		defer close(p.done)
		p.err = exitError(cmd.Wait())
		p.tree.leaderExited()
	}()
	return p, nil
}

// Done is closed when the program itself has exited. What it started may live on until Stop.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how the program ended, with status 0 too. It is nil until Done is closed.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// Stop closes stdin, asks what is left of the tree to terminate, then kills it, and returns when it
// is gone. Stdout and Stderr stay open a moment longer, for readers to reach their end.
// Stop may be called many times, and from many goroutines.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.tree.end(func() {
			go closeAll(p.Stdin) // on Windows this can wait for a write that the program never reads
			p.await()
		})
		p.await()
		time.AfterFunc(drainGrace, func() { closeAll(p.Stdout, p.Stderr) })
	})
}

func (p *Process) await() {
	select {
	case <-p.done:
	case <-time.After(exitGrace):
	}
}

func exitError(err error) error {
	if err == nil {
		return ErrExitedWell
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return fmt.Errorf("was ended by signal %d (%s)", status.Signal(), status.Signal())
	}
	return fmt.Errorf("exited with status %d", exit.ExitCode())
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// poll waits until done reports true, and reports false if that takes longer than limit.
func poll(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := 2 * time.Millisecond; !done(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
