//go:build linux

package survival

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const otherUser = 54321

// asOtherUser runs act on a thread of an unprivileged user. The thread ends with it.
func asOtherUser[T any](t *testing.T, act func() (T, error)) (value T, err error) {
	t.Helper()
	switched := make(chan syscall.Errno)
	go func() {
		runtime.LockOSThread()
		// Raw calls change this thread alone.
		_, _, groups := syscall.RawSyscall(syscall.SYS_SETGROUPS, 0, 0, 0)
		_, _, group := syscall.RawSyscall(syscall.SYS_SETRESGID, otherUser, otherUser, otherUser)
		_, _, user := syscall.RawSyscall(syscall.SYS_SETRESUID, otherUser, otherUser, otherUser)
		value, err = act()
		switched <- max(groups, group, user)
	}()
	if errno := <-switched; errno != 0 {
		t.Skipf("cannot act as another user: %v", errno)
	}
	return value, err
}

func TestAnotherUserReachesNothing(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can act as another user")
	}
	t.Parallel()
	for name, dir := range map[string]string{"usual home": scratch(t), "sockets outside the home": longHome(t)} {
		t.Run(name, func(t *testing.T) {
			w := worldAt(t, dir)
			// Many homes are open to all, and so is a state folder that was made by hand.
			must(t, os.Mkdir(w.state, 0o700))
			for dir := w.state; dir != "/tmp"; dir = filepath.Dir(dir) {
				must(t, os.Chmod(dir, 0o755))
			}
			_, err := asOtherUser(t, func() ([]fs.DirEntry, error) { return os.ReadDir(w.state) })
			must(t, err)

			w.approve("plain")
			w.run("findings", "import", w.reportFile(1, 3))
			w.servesEverywhere("plain")
			w.stateIsPrivate()
			w.socketIsPrivate(w.places().Socket(), requestLine(1, "initialize", initializeParams))
			w.socketIsPrivate(w.places().ControlSocket(), `{"api":1,"method":"endpoint","params":{}}`+"\n")
			w.httpNeedsTheToken()
		})
	}
}

func (w *world) stateIsPrivate() {
	w.Helper()
	must(w, filepath.WalkDir(w.state, func(path string, _ fs.DirEntry, err error) error {
		if _, err := asOtherUser(w.T, func() (*os.File, error) { return os.Open(path) }); !errors.Is(err, fs.ErrPermission) {
			w.Errorf("another user's opening of %s gave %v", path, err)
		}
		return err
	}))
}

func (w *world) socketIsPrivate(socket, request string) {
	w.Helper()
	dial := func() (net.Conn, error) { return net.Dial("unix", socket) }
	if _, err := asOtherUser(w.T, dial); !errors.Is(err, fs.ErrPermission) {
		w.Fatalf("another user's connection to %s gave %v", socket, err)
	}

	// With the modes loosened it connects, and must get no answer to what the owner gets one to.
	must(w, errors.Join(os.Chmod(filepath.Dir(socket), 0o755), os.Chmod(socket, 0o666)))
	defer func() { must(w, os.Chmod(filepath.Dir(socket), 0o700)) }()
	answered := func(conn net.Conn, err error) bool {
		must(w, err)
		defer conn.Close()
		must(w, conn.SetDeadline(time.Now().Add(patience)))
		_, _ = io.WriteString(conn, request) // it may have hung up already
		n, _ := conn.Read(make([]byte, 1))
		return n > 0
	}
	equal(w, "the owner is answered", answered(dial()), true)
	equal(w, "another user is answered", answered(asOtherUser(w.T, dial)), false)
}

func (w *world) httpNeedsTheToken() {
	w.Helper()
	endpoint := w.endpoint()
	address, err := url.Parse(endpoint.URL)
	must(w, err)
	for _, path := range []string{"/mcp", "/mcp/plain"} {
		for _, token := range []string{"", endpoint.Token[1:], endpoint.Token[:len(endpoint.Token)-1], strings.ToLower(endpoint.Token)} {
			conn, err := asOtherUser(w.T, func() (net.Conn, error) { return net.Dial("tcp", address.Host) })
			must(w, err)
			equal(w, "the answer without the token", w.greetOn(conn, "http://"+address.Host+path, token), http.StatusUnauthorized)
		}
	}
}
