package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"mcptray/app/system/home"
)

// Detach starts one of our own programs in the background, where it outlives us and our terminal.
// It gets our environment but none of our files; its output goes to log, which may be nil.
// It runs in the root folder, so paths in args must be absolute. A caller that lives on must Wait.
func Detach(path string, args []string, log *os.File) (*exec.Cmd, error) {
	env := os.Environ()
	if os.Getenv(home.EnvVar) != "" {
		h, err := home.Resolve("")
		if err != nil {
			return nil, err
		}
		env = append(env, home.EnvVar+"="+h.State)
	}
	return detach(path, args, env, log)
}

// Disown starts one of our own programs as if the user's session had, so that it has nothing of the client
// or command that happened to need it first: no variables, umask, priority, signal settings or limits,
// as far as a process may shed them. Its output goes to our stderr.
//
// Disown changes the calling process, and the program is its child until it exits. So it is
// for a go-between, which is started with Detach and does nothing else.
func Disown(path string, args []string) error {
	runtime.LockOSThread() // on Linux, priority and signal mask pass on from the thread that starts a program
	shedInheritance()
	env := baseEnvironment()
	for _, name := range sessionVariables() {
		if value, ok := os.LookupEnv(name); ok {
			env.set(name, value)
		}
	}
	_, err := detach(path, args, env.list(), os.Stderr)
	return err
}

func detach(path string, args, env []string, log *os.File) (*exec.Cmd, error) {
	program, err := exec.LookPath(path)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", path, err)
	}
	cmd, err := startDetached(func() *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = filepath.VolumeName(program)+string(filepath.Separator), env
		if log != nil {
			cmd.Stdout, cmd.Stderr = log, log
		}
		return cmd
	})
	if err != nil {
		return nil, startError(program, err)
	}
	return cmd, nil
}

// Confinement is what a process has kept from whatever started it, because no process can shed it.
type Confinement struct {
	// Network says that it is in another network namespace.
	Network bool
	// Limits says that it has a lower priority or a lower hard limit.
	Limits bool
}
