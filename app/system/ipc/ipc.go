// Package ipc connects the processes of one user: by Unix socket, or by named pipe on Windows.
package ipc

import (
	"context"
	"errors"
	"fmt"
	"net"
)

var errOtherUser = errors.New("it belongs to another user")

// Listen serves addr to this user only. It replaces a socket that nothing listens on.
// On Unix, the connections are *net.UnixConn values.
func Listen(addr string) (net.Listener, error) {
	listener, err := listen(addr)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", addr, err)
	}
	return listener, nil
}

// Dial connects to addr, and refuses a listener that is not this user's.
func Dial(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	if err := checkOwner(conn); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("will not use %s: %w", addr, err)
	}
	return conn, nil
}
