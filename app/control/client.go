package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"

	"mcptray/app/system/ipc"
	"mcptray/auth/advice"
)

// Client reaches the gateway of one home. It holds no connection between calls.
type Client struct {
	// Socket is the home's control socket.
	Socket string
	// InWindow is set by the window and the tray. Their errors and advice then name no command.
	InWindow bool
}

// Call makes the call and waits for its result.
func (r Route[In, Out]) Call(ctx context.Context, c Client, in In) (Out, error) {
	return r.exchange(ctx, c, in, nil, nil)
}

// Follow is Call for long work, with each report of progress passed to the function.
func (r Route[In, Out]) Follow(ctx context.Context, c Client, in In, progress func(Progress)) (Out, error) {
	return r.exchange(ctx, c, in, progress, nil)
}

// Watch passes events to handle, in order. It returns nil when the gateway quits on purpose,
// and an error when it is lost or ctx ends. The first event names every topic that was asked for.
// A slow handler holds up nobody: changes that it has not yet heard of are merged.
func (c Client) Watch(ctx context.Context, in WatchRequest, handle func(Event)) error {
	_, err := Events.exchange(ctx, c, in, nil, handle)
	return err
}

func (r Route[In, Out]) exchange(
	ctx context.Context, c Client, in In, progress func(Progress), event func(Event),
) (out Out, err error) {
	req := request{API: API, Method: string(r), Bus: os.Getenv("DBUS_SESSION_BUS_ADDRESS"), Env: os.Environ()}
	if req.InWindow = c.InWindow; c.InWindow {
		defer func() { err = inWindow(err) }()
	}
	attachment, attached := any(in).([]byte)
	if req.Size = len(attachment); !attached {
		req.Params, err = json.Marshal(in)
	}
	if err := cmp.Or(err, req.check()); err != nil {
		return out, err
	}
	conn, err := c.dial(ctx)
	if err != nil {
		return out, err
	}
	defer func() { _ = conn.Close() }()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go c.watchGateway(watching, func() { giveUp(stuck(ipc.PeerPID(conn))) })

	if err = json.NewEncoder(conn).Encode(req); err == nil && req.Size > 0 {
		_, err = conn.Write(attachment)
	}
	for lines := json.NewDecoder(conn); err == nil; {
		var line reply[Out]
		switch err = lines.Decode(&line); {
		case err != nil:
		case line.Error != nil:
			return out, line.Error
		case line.Done:
			return line.Result, nil
		case line.Progress != nil && progress != nil:
			progress(*line.Progress)
		case line.Event != nil && event != nil:
			stopWatching() // a watcher stays for days, and must not keep an idle gateway awake
			event(*line.Event)
		}
	}
	if cause := context.Cause(ctx); errors.Is(cause, ErrStuck) {
		return out, cause
	}
	if ctx.Err() != nil {
		return out, ctx.Err()
	}
	return out, fmt.Errorf("the gateway stopped before it answered (%w); check the outcome and try again", err)
}

func (c Client) dial(ctx context.Context) (net.Conn, error) {
	dialing, cancel := context.WithTimeout(ctx, silentPings*pingTimeout)
	defer cancel()
	conn, err := ipc.Dial(dialing, c.Socket)
	switch {
	case err == nil:
		return conn, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("cannot reach the gateway: %w", err)
	case dialing.Err() != nil || errors.Is(err, syscall.EAGAIN): // it listens, but has long accepted nobody
		return nil, stuck(0)
	}
	return nil, ErrNotRunning
}

// reworded is an error of the caller's own side, in the window's words.
type reworded struct{ error }

func (r reworded) Error() string { return advice.InWindow(r.error) }

func (r reworded) Unwrap() error { return r.error }

func inWindow(err error) error {
	if errors.As(err, new(advice.Step)) {
		return reworded{err}
	}
	return err
}
