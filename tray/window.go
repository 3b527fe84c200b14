package tray

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
	"mcptray/tray/opener"
)

const (
	windowProgram = "mcptray-window"
	windowLog     = "window.log"
	// A window that has neither appeared nor failed after windowPatience is taken to be on its way.
	windowPatience = 5 * time.Second
)

// OpenWindow brings the window to a destination, and starts it if it is not open.
func OpenWindow(ctx context.Context, c control.Client, h home.Home, to control.Destination) error {
	if shown, err := control.ShowWindow.Call(ctx, c, to); shown || err != nil {
		return err
	}
	program, found := opener.Program(windowProgram)
	if !found {
		return fmt.Errorf("%s is neither beside mcptray nor on PATH; install both programs, or use the tray menu or the `mcptray` command", windowProgram)
	}
	var args []string
	if h.Custom() {
		args = append(args, "--home", h.State)
	}
	if to.Screen != "" {
		args = append(args, "--screen", string(to.Screen))
	}
	if to.Subject != "" {
		args = append(args, "--subject", to.Subject)
	}
	// A file and not a pipe, as the window may outlive this process.
	log, err := os.OpenFile(h.Path(windowLog), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err == nil {
		defer log.Close()
	}
	cmd, err := proc.Detach(program, args, log)
	if err != nil {
		return err
	}
	if err := awaitWindow(ctx, c, cmd); err != nil {
		said, _ := os.ReadFile(h.Path(windowLog))
		return fmt.Errorf("%s ended at once: %s; it needs a display with OpenGL, and the `mcptray` command does all that it does",
			windowProgram, cmp.Or(plain.Short(string(said), 200), err.Error()))
	}
	return nil
}

// awaitWindow returns the error with which the program ended, if it did so before it appeared.
func awaitWindow(ctx context.Context, c control.Client, cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	ctx, cancel := context.WithTimeout(ctx, windowPatience)
	defer cancel()
	for appeared := false; ; {
		select {
		case err := <-ended:
			return err
		case <-ctx.Done():
			return nil
		case <-time.After(200 * time.Millisecond):
		}
		if appeared { // and has lasted, for it attaches before it draws
			return nil
		}
		status, _ := control.GetStatus.Call(ctx, c, control.None{})
		appeared = status.Window
	}
}
