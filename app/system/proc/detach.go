package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"mcptray/app/system/home"
)

// Detach starts one of our own programs in the background, where it outlives us and our terminal.
// It gets our environment but none of our files; its output goes to log, which may be nil.
// It runs in the root folder, so paths in args must be absolute. A caller that lives on must Wait.
func Detach(path string, args []string, log *os.File) (*exec.Cmd, error) {
	program, err := exec.LookPath(path)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", path, err)
	}
	env := os.Environ()
	if os.Getenv(home.EnvVar) != "" {
		h, err := home.Resolve("")
		if err != nil {
			return nil, err
		}
		env = append(env, home.EnvVar+"="+h.State)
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
