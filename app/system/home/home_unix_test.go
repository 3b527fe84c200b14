//go:build unix

package home

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has mode %o, want %o", path, got, want)
	}
}

func TestEnsureTightensOnlyTheState(t *testing.T) {
	scratchUser(t)
	h := resolve(t, "")
	must(t, h.Ensure())
	for _, dir := range []string{h.State, h.Descriptors} {
		wantMode(t, dir, 0o700)
		must(t, os.Chmod(dir, 0o755))
	}
	must(t, h.Ensure())
	wantMode(t, h.State, 0o700)
	wantMode(t, h.Descriptors, 0o755)
}

func TestEnsureLeavesASharedFolderAlone(t *testing.T) {
	shared := scratchUser(t)
	must(t, os.Chmod(shared, 0o777|fs.ModeSticky))
	if resolve(t, shared).Ensure() == nil {
		t.Error("a shared folder was taken for the state")
	}
	wantMode(t, shared, 0o777)
}

func longHome(t *testing.T) Home {
	t.Helper()
	h := resolve(t, filepath.Join(scratchUser(t), strings.Repeat("long", 50), "state"))
	t.Cleanup(func() { must(t, os.RemoveAll(filepath.Dir(h.Socket()))) })
	return h
}

func TestLongHome(t *testing.T) {
	h := longHome(t)
	socket := h.ControlSocket()
	must(t, h.Ensure())
	listener, err := net.Listen("unix", socket)
	must(t, err)
	must(t, listener.Close())
	wantMode(t, filepath.Dir(socket), 0o700)

	link := filepath.Join(h.User, "link")
	must(t, os.Symlink(h.State, link))
	t.Setenv("TMPDIR", h.User)
	t.Setenv("XDG_RUNTIME_DIR", h.User)
	if got := resolve(t, link).ControlSocket(); got != socket {
		t.Errorf("the same home has the sockets %s and %s", socket, got)
	}

	if must(t, h.Remove()); exists(filepath.Dir(socket)) {
		t.Error("the sockets' folder outlived the state")
	}
}

func TestLongHomeRefusesALinkAsItsSocketFolder(t *testing.T) {
	h := longHome(t)
	must(t, os.Symlink(h.User, filepath.Dir(h.Socket())))
	if h.Ensure() == nil {
		t.Error("the link was followed")
	}
}

func TestEnsureRefusesAnotherUsersFolder(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make a folder for another user")
	}
	h := longHome(t)
	must(t, h.Ensure())
	for _, dir := range []string{h.State, filepath.Dir(h.Socket())} {
		must(t, os.Chown(dir, 65534, -1))
		if err := h.Ensure(); err == nil || !strings.Contains(err.Error(), "another user") {
			t.Errorf("%s: got %v", dir, err)
		}
		must(t, os.Chown(dir, 0, -1))
	}
}
