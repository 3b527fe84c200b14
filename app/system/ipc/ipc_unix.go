//go:build unix

package ipc

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
)

func dial(ctx context.Context, addr string) (net.Conn, error) {
	var dialer net.Dialer
	return dialer.DialContext(ctx, "unix", addr)
}

func listen(addr string) (net.Listener, error) {
	if err := removeStale(addr); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", addr)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(addr, 0o600); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return ownerListener{listener}, nil
}

// removeStale clears a dead socket, or the empty file that a copied folder has in its place.
func removeStale(addr string) error {
	info, err := os.Lstat(addr)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular() && info.Size() == 0:
		return os.Remove(addr)
	case info.Mode().Type() != fs.ModeSocket:
		return errors.New("something that is not a socket is in the way; move it")
	}
	conn, err := net.Dial("unix", addr)
	if err == nil {
		_ = conn.Close()
		return syscall.EADDRINUSE
	}
	if !errors.Is(err, syscall.ECONNREFUSED) {
		return err
	}
	return os.Remove(addr)
}

// ownerListener holds even where the file's mode has been loosened or is ignored.
type ownerListener struct{ net.Listener }

func (l ownerListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if checkOwner(conn) == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
}

// A peer is the process at the other end of a connection.
type peer struct{ uid, pid int }

func identify(conn net.Conn) (other peer, err error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return other, err
	}
	var peerErr error
	err = raw.Control(func(fd uintptr) { other, peerErr = peerOf(int(fd)) })
	return other, errors.Join(err, peerErr)
}

func checkOwner(conn net.Conn) error {
	other, err := identify(conn)
	if err == nil && other.uid != os.Geteuid() {
		return errOtherUser
	}
	return err
}

// PeerPID returns the id of the process that a connection from Dial leads to, or 0.
func PeerPID(conn net.Conn) int {
	other, _ := identify(conn)
	return other.pid
}
