// Package proc starts other programs, gives them a clean environment, and ends all that they start.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mcptray/app/system/home"
)

// Command is a program to start. No shell sees any part of it.
type Command struct {
	Path string // a name to find on PATH, or a path, which may be relative to Dir
	Args []string
	Dir  string // empty for the user's home
	Env  map[string]string
	// Inherited is what Env is added to, as NAME=VALUE. If it is nil, that is a short list from the login shell.
	Inherited []string
	// Start, if set, stands in for exec.Cmd.Start, so that it can put the program into a sandbox.
	Start func(*exec.Cmd) error
}

// Spawner starts processes. It is safe for concurrent use.
type Spawner struct {
	ledger *ledger

	// mu guards login, which is nil until the login shell is first needed.
	mu    sync.Mutex
	login *loginResult
}

// loginResult is what the login shell said. Its fields are set when ready is closed.
type loginResult struct {
	ready chan struct{}
	env   environment
	at    time.Time
}

// loginRetry is how long a login shell that did not answer is left alone.
const loginRetry = 30 * time.Second

// NewSpawner returns a Spawner that notes its running processes in ledgerDir, for EndOrphans.
func NewSpawner(ledgerDir string) *Spawner { return &Spawner{ledger: newLedger(ledgerDir)} }

// askLogin starts asking the login shell, unless its answer is known or on its way.
func (s *Spawner) askLogin() *loginResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.login; last != nil && (!last.answered() || last.env != nil || time.Since(last.at) < loginRetry) {
		return last
	}
	result := &loginResult{ready: make(chan struct{})}
	go func() {
		defer close(result.ready)
		result.env, result.at = loginEnvironment(), time.Now()
	}()
	s.login = result
	return result
}

func (r *loginResult) answered() bool {
	select {
	case <-r.ready:
		return true
	default:
		return false
	}
}

// ForgetLogin has the login shell asked again when it is next needed, as the user may have changed its files.
func (s *Spawner) ForgetLogin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.login != nil && s.login.answered() {
		s.login = nil
	}
}

// Start runs c. The context limits only the start; the caller must call Stop, also after an exit.
func (s *Spawner) Start(ctx context.Context, c Command) (*Process, error) {
	if c.Inherited == nil {
		select {
		case <-s.askLogin().ready:
		case <-ctx.Done():
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	env := parseEnvironment(c.Inherited)
	if c.Inherited == nil {
		env = s.inherited()
	}
	for name, value := range c.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return nil, fmt.Errorf("the environment variable %q has a name or value that no program can receive", name)
		}
		env.set(name, value)
	}
	userDir, err := home.UserDir()
	if err != nil {
		return nil, err
	}
	dir := under(userDir, home.Expand(c.Dir, userDir))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the working folder %s does not exist; create it, or correct the server's file", dir)
	}
	path, err := find(home.Expand(c.Path, userDir), dir, env["PATH"])
	if err != nil {
		return nil, err
	}
	cmd, err := command(path, c.Args)
	if err != nil {
		return nil, err
	}
	cmd.Dir, cmd.Env = dir, env.list()
	if c.Start == nil {
		c.Start = (*exec.Cmd).Start
	}
	process, err := start(cmd, c.Start, s.ledger)
	if err != nil {
		return nil, startError(path, err)
	}
	return process, nil
}

// EndOrphans ends the processes that an earlier gateway left behind when it was killed.
// Call it only while holding the home's lock.
func (s *Spawner) EndOrphans() { s.ledger.endOrphans() }

// LookPath finds a program as Start would.
func (s *Spawner) LookPath(name string) (string, error) {
	userDir, err := home.UserDir()
	if err != nil {
		return "", err
	}
	return find(home.Expand(name, userDir), userDir, s.inherited()["PATH"])
}

// LookupEnv reads a variable from our environment, or else from the login shell's.
func (s *Spawner) LookupEnv(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := s.loginEnv()[envKey(name)]
	return value, ok
}

func (s *Spawner) loginEnv() environment {
	result := s.askLogin()
	<-result.ready
	return result.env
}

func (s *Spawner) inherited() environment {
	return inherit(parseEnvironment(os.Environ()), s.loginEnv())
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func startError(path string, err error) error {
	// The program was just found, so what is missing is the one that should run it.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == path && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot start %s: its interpreter is missing; check its first line (#!) and its line ends", path)
	}
	return fmt.Errorf("cannot start %s: %w", path, err)
}
