package ipc

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func address(t *testing.T) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		return `\\.\pipe\mcptray-test-` + rand.Text()
	}
	dir, err := os.MkdirTemp("/tmp", "ipc") // t.TempDir is too long for a socket on macOS
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "test.sock")
}

func serveEcho(t *testing.T, addr string) {
	t.Helper()
	listener, err := Listen(addr)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	go echoAll(listener)
}

// echoAll answers each client once that client has closed its sending half.
func echoAll(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		text, _ := io.ReadAll(conn)
		_, _ = conn.Write(text)
		_ = conn.Close()
	}
}

func echo(conn net.Conn) (string, error) {
	defer conn.Close()
	if _, err := io.WriteString(conn, "hello"); err != nil {
		return "", err
	}
	if err := conn.(interface{ CloseWrite() error }).CloseWrite(); err != nil {
		return "", err
	}
	reply, err := io.ReadAll(conn)
	return string(reply), err
}

func wantEcho(t *testing.T, addr string) {
	t.Helper()
	conn, err := Dial(t.Context(), addr)
	must(t, err)
	if reply, err := echo(conn); reply != "hello" || err != nil {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestALiveListenerIsNotReplaced(t *testing.T) {
	addr := address(t)
	serveEcho(t, addr)
	wantEcho(t, addr)
	if _, err := Listen(addr); err == nil {
		t.Error("a second listener took the address")
	}
	wantEcho(t, addr)
}

func TestDialWithNoListener(t *testing.T) {
	if _, err := Dial(t.Context(), address(t)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
