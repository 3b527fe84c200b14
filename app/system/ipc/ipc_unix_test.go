//go:build unix

package ipc

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestSocketIsPrivateAndPlain(t *testing.T) {
	addr := address(t)
	listener, err := Listen(addr)
	must(t, err)
	defer listener.Close()
	info, err := os.Stat(addr)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the socket has mode %v", info.Mode())
	}
	client, err := Dial(t.Context(), addr)
	must(t, err)
	defer client.Close()
	server, err := listener.Accept()
	must(t, err)
	defer server.Close()
	for _, conn := range []net.Conn{client, server} {
		if _, ok := conn.(*net.UnixConn); !ok {
			t.Errorf("a %T cannot pass descriptors", conn)
		}
	}
}

func TestAStaleSocketIsReplaced(t *testing.T) {
	dead, copied := address(t), address(t)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: dead})
	must(t, err)
	listener.SetUnlinkOnClose(false)
	must(t, listener.Close())
	must(t, os.WriteFile(copied, nil, 0o600))
	for _, addr := range []string{dead, copied} {
		serveEcho(t, addr)
		wantEcho(t, addr)
	}
}

func TestAFileInTheWayIsKept(t *testing.T) {
	addr := address(t)
	must(t, os.WriteFile(addr, []byte("keep"), 0o600))
	if _, err := Listen(addr); err == nil {
		t.Error("Listen succeeded")
	}
	if content, _ := os.ReadFile(addr); string(content) != "keep" {
		t.Error("the file was lost")
	}
}

// asAnotherUser runs do under another effective user id, which is the one that a peer sees.
func asAnotherUser(t *testing.T, addr string, do func()) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	must(t, os.Chmod(filepath.Dir(addr), 0o777))
	must(t, syscall.Seteuid(65534))
	defer func() { must(t, syscall.Seteuid(0)) }()
	do()
}

func TestAnotherUsersClientIsRefused(t *testing.T) {
	addr := address(t)
	listener, err := Listen(addr)
	must(t, err)
	defer listener.Close()
	must(t, os.Chmod(addr, 0o666))
	var stranger net.Conn
	asAnotherUser(t, addr, func() { stranger, err = net.Dial("unix", addr) })
	must(t, err)
	owner, err := Dial(t.Context(), addr)
	must(t, err)

	go echoAll(listener)
	if reply, _ := echo(stranger); reply != "" {
		t.Errorf("another user got %q", reply)
	}
	if reply, err := echo(owner); reply != "hello" {
		t.Errorf("the owner got %q, %v", reply, err)
	}
}

func TestAnotherUsersListenerIsRefused(t *testing.T) {
	addr := address(t)
	asAnotherUser(t, addr, func() { serveEcho(t, addr) })
	if _, err := Dial(t.Context(), addr); !errors.Is(err, errOtherUser) {
		t.Errorf("got %v", err)
	}
}
