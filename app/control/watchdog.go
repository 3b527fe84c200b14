package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"mcptray/app/system/ipc"
	"mcptray/auth/advice"
)

const (
	// pingMethod is answered before any handler or lock. An older gateway refuses it, which is an answer too.
	pingMethod = "ping"
	pingEvery  = time.Second
	// A gateway is stuck after several silent pings in a row: one may span a time when we were asleep ourselves.
	pingTimeout = time.Second
	silentPings = 4
)

// watchGateway calls giveUp if the gateway stops answering, and returns when ctx ends.
// A call may rightly take minutes, so it is the gateway that is timed, on connections of its own.
func (c Client) watchGateway(ctx context.Context, giveUp func()) {
	for silent := 0; silent < silentPings; {
		if silent == 0 {
			select {
			case <-ctx.Done():
			case <-time.After(pingEvery):
			}
		}
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(c.ping(ctx), os.ErrDeadlineExceeded):
			silent++
		default:
			silent = 0
		}
	}
	giveUp()
}

func (c Client) ping(ctx context.Context) error {
	dialing, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	conn, err := ipc.Dial(dialing, c.Socket)
	if errors.Is(err, context.DeadlineExceeded) {
		return os.ErrDeadlineExceeded
	} else if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(pingTimeout)) // it fails only on a closed connection
	if err := json.NewEncoder(conn).Encode(request{API: API, Method: pingMethod}); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}

// stuck is ErrStuck with the next step.
func stuck(pid int) error {
	if pid == 0 || runtime.GOOS == "windows" {
		return fmt.Errorf("%w; end its process and try again", ErrStuck)
	}
	return fmt.Errorf("%w; %w", ErrStuck, advice.Step{
		Terminal: fmt.Sprintf("if it is suspended, `kill -CONT %d` resumes it; otherwise end it with `kill -KILL %[1]d`", pid),
		Window:   fmt.Sprintf("end its process, number %d, in your system's monitor", pid),
	})
}

// PID returns the gateway's process id as this process sees it, which in a container differs from the one in its
// Status. It is 0 if there is none, or if it cannot be seen from here.
func (c Client) PID(ctx context.Context) int {
	conn, err := ipc.Dial(ctx, c.Socket)
	if err != nil {
		return 0
	}
	defer conn.Close()
	return ipc.PeerPID(conn)
}
