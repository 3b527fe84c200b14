package cli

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

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
)

const (
	// patience is how long a gateway may take to start or to stop.
	patience      = 30 * time.Second
	statusTimeout = 10 * time.Second
)

// status asks the gateway that runs, and never starts one.
func (p *program) status(ctx context.Context) (control.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status, err := control.GetStatus.Call(ctx, p.control, control.None{})
	if errors.Is(err, context.DeadlineExceeded) {
		err = p.stuck()
	}
	return status, err
}

func (p *program) stuck() error {
	return fmt.Errorf("%w; see gateway.log in %s, end its process and try again", control.ErrStuck, p.home.State)
}

// await polls until settled says so or fails: finely at first, so that a cold start is quick.
func (p *program) await(ctx context.Context, settled func() (bool, error)) error {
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
	return p.stuck()
}

// startGateway returns once a gateway answers. Of several callers, one at a time starts a process.
func (p *program) startGateway(ctx context.Context) error {
	if err := p.home.Ensure(); err != nil {
		return err
	}
	turn := flock.New(p.home.Path(startLock))
	defer turn.Close()
	var ended <-chan error
	return p.await(ctx, func() (bool, error) {
		// Whoever had the turn, and a gateway that gave way to another, is judged after this.
		var failed error
		select {
		case failed = <-ended:
		default:
		}
		mine, lockErr := turn.TryLock()
		_, err := p.status(ctx)
		switch {
		case err == nil:
			return true, nil
		case errors.Is(err, control.ErrStuck):
			return false, err
		case failed != nil:
			return false, failed
		case ended == nil && (mine || lockErr != nil): // the gateway says best what is wrong with the folder
			ended, err = p.spawnGateway()
			return false, err
		}
		return false, nil
	})
}

const startLock = "start.lock"

// spawnGateway starts `serve` through a go-between, and tells why it ended if it does.
func (p *program) spawnGateway() (<-chan error, error) {
	// A pipe carries the reason even when the disk is full.
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	cmd, err := p.detach(input, "serve", "--"+disownFlag)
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
		_, reason, _ := strings.Cut(string(said), errorPrefix)
		ended <- fmt.Errorf("the gateway did not start: %s",
			cmp.Or(strings.TrimSpace(reason), "it ended at once; run `mcptray serve` to see why"))
	}()
	return ended, nil
}

// disownFlag makes `serve` the go-between. A bridge passes it to later versions too, so it must keep its name.
const disownFlag = "disown"

// disownGateway is all that the go-between does. Once it has exited, the gateway is in no client's process tree.
func (p *program) disownGateway() error {
	self, err := p.ownPaths.current()
	if err != nil {
		return err
	}
	return proc.Disown(self, []string{"serve", "--home", p.home.State})
}

// detach runs this program in the background, on the same home.
func (p *program) detach(output *os.File, args ...string) (*exec.Cmd, error) {
	self, err := p.ownPaths.current()
	if err != nil {
		return nil, err
	}
	return proc.Detach(self, append(args, "--home", p.home.State), output)
}

// stopGateway returns once the gateway and all that it started have stopped.
func (p *program) stopGateway() (wasRunning bool, err error) {
	var told control.Status
	err = p.await(p.ctx, func() (bool, error) {
		status, err := p.status(p.ctx)
		switch {
		case errors.Is(err, control.ErrStuck):
			return false, err
		case err != nil:
			locked := p.homeLocked() // by a gateway that is on its way up or down
			wasRunning = wasRunning || locked
			return !locked, nil
		case told.PID == 0:
			told, wasRunning = status, true
			// It may be gone before it has answered, so the lock is what counts.
			_, _ = control.Quit.Call(p.ctx, p.control, control.None{})
		}
		return status.PID != told.PID, nil // a client has started the next one already
	})
	return wasRunning, err
}

func (p *program) homeLocked() bool {
	unlock, err := p.home.Lock()
	if err == nil {
		unlock()
	}
	return errors.Is(err, home.ErrLocked)
}
