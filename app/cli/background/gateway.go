// Package background reaches the gateway as a process: it starts one that is independent of the caller, waits for it,
// stops it, and replaces one of an earlier version.
//
// Make a Gateway with Of. It never changes, so it has no lock; callers in several processes take turns by a lock file.
package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcptray/app/cli/terminal"
	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
)

const (
	// patience is how long a gateway may take to start or to stop.
	patience      = 30 * time.Second
	statusTimeout = 10 * time.Second
)

// CrashLog is the file in the state folder that gets the trace of a gateway's crash.
const CrashLog = "crash.log"

// Gateway is the gateway of one home, whether or not it runs.
type Gateway struct {
	Control control.Client

	home       home.Home
	ownPaths   ownPaths
	ownVersion func() string
}

// Of must be called at the program's start. OwnVersion gives the version of this program.
func Of(h home.Home, ownVersion func() string) *Gateway {
	return &Gateway{Control: control.Client{Socket: h.ControlSocket()}, home: h, ownPaths: findOwnPaths(), ownVersion: ownVersion}
}

// Status asks the gateway that runs, and never starts one.
func (g *Gateway) Status(ctx context.Context) (control.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status, err := control.GetStatus.Call(ctx, g.Control, control.None{})
	if errors.Is(err, context.DeadlineExceeded) {
		err = g.stuck()
	}
	return status, err
}

func (g *Gateway) stuck() error {
	return fmt.Errorf("%w; see gateway.log in %s, end its process and try again", control.ErrStuck, g.home.State)
}

// Await polls until settled says so or fails: finely at first, so that a cold start is quick.
func (g *Gateway) Await(ctx context.Context, settled func() (bool, error)) error {
	for began := time.Now(); time.Since(began) < patience; {
		if ok, err := settled(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(time.Millisecond + time.Since(began)/20):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return g.stuck()
}

// Start returns once a gateway answers. Of several callers, one at a time starts a process.
func (g *Gateway) Start(ctx context.Context) error {
	if err := g.home.Ensure(); err != nil {
		return err
	}
	turn := flock.New(g.home.Path(startLock))
	defer turn.Close()
	var ended <-chan error
	return g.Await(ctx, func() (bool, error) {
		// Whoever had the turn, and a gateway that gave way to another, is judged after this.
		var failed error
		select {
		case failed = <-ended:
		default:
		}
		mine, lockErr := turn.TryLock()
		_, err := g.Status(ctx)
		switch {
		case err == nil:
			return true, nil
		case errors.Is(err, control.ErrStuck):
			return false, err
		case failed != nil:
			return false, failed
		case ended == nil && (mine || lockErr != nil): // the gateway says best what is wrong with the folder
			ended, err = g.spawn()
			return false, err
		}
		return false, nil
	})
}

const startLock = "start.lock"

// spawn starts `serve` through a go-between, and tells why it ended if it does.
func (g *Gateway) spawn() (<-chan error, error) {
	// A pipe carries the reason even when the disk is full.
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	cmd, err := g.detach(input, "serve", "--"+DisownFlag)
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { _ = cmd.Wait() }() // the go-between says on the pipe what went wrong
	go func() {
		defer output.Close()
		said, _ := io.ReadAll(io.LimitReader(output, 16<<10))
		_, _ = io.Copy(io.Discard, output)
		_, reason, _ := strings.Cut(string(said), terminal.ErrorPrefix)
		ended <- fmt.Errorf("the gateway did not start: %s",
			cmp.Or(strings.TrimSpace(reason), "it ended at once; run `mcptray serve` to see why"))
	}()
	return ended, nil
}

// DisownFlag makes `serve` the go-between. A bridge passes it to later versions too, so it must keep its name.
const DisownFlag = "disown"

// Disown is all that the go-between does. Once it has exited, the gateway is in no client's process tree.
func (g *Gateway) Disown() error {
	self, err := g.ownPaths.current()
	if err != nil {
		return err
	}
	return proc.Disown(self, []string{"serve", "--home", g.home.State})
}

// detach runs this program in the background, on the same home.
func (g *Gateway) detach(output *os.File, args ...string) (*exec.Cmd, error) {
	self, err := g.ownPaths.current()
	if err != nil {
		return nil, err
	}
	return proc.Detach(self, append(args, "--home", g.home.State), output)
}

// Stop returns once the gateway and all that it started have stopped.
func (g *Gateway) Stop(ctx context.Context) (wasRunning bool, err error) {
	var told control.Status
	err = g.Await(ctx, func() (bool, error) {
		status, err := g.Status(ctx)
		switch {
		case errors.Is(err, control.ErrStuck):
			return false, err
		case err != nil:
			locked := g.homeLocked() // by a gateway that is on its way up or down
			wasRunning = wasRunning || locked
			return !locked, nil
		case told.PID == 0:
			told, wasRunning = status, true
			// It may be gone before it has answered, so the lock is what counts.
			_, _ = control.Quit.Call(ctx, g.Control, control.None{})
		}
		return status.PID != told.PID, nil // a client has started the next one already
	})
	return wasRunning, err
}

func (g *Gateway) homeLocked() bool {
	unlock, err := g.home.Lock()
	if err == nil {
		unlock()
	}
	return errors.Is(err, home.ErrLocked)
}

// Replace starts this version in the place of an earlier one.
func (g *Gateway) Replace(ctx context.Context) error {
	old, err := g.Status(ctx)
	if err == nil {
		err = g.Retire(ctx, old)
	}
	if err == nil {
		err = g.Start(ctx)
	}
	if err == nil && old.Tray {
		_, err = g.detach(nil, "--at-login") // the old icon went with the old gateway
	}
	return err
}

// Retire stops a gateway of an earlier version.
func (g *Gateway) Retire(ctx context.Context, running control.Status) error {
	if running.API > control.API {
		return fmt.Errorf("mcptray %s is running, which is newer than this program (%s); use the newer one, or run `mcptray quit` first",
			running.Version, g.ownVersion())
	}
	terminal.Note("An older mcptray (%s) is running; replacing it with %s.", running.Version, g.ownVersion())
	_, err := g.Stop(ctx)
	return err
}
