package home

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func scratchUser(t *testing.T) string {
	t.Helper()
	user := filepath.Join(t.TempDir(), "Zoë Ñ")
	must(t, os.Mkdir(user, 0o700))
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	t.Setenv(EnvVar, "")
	return user
}

func resolve(t *testing.T, flag string) Home {
	t.Helper()
	h, err := Resolve(flag)
	must(t, err)
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestResolve(t *testing.T) {
	user := scratchUser(t)
	t.Chdir(user)
	for _, c := range []struct {
		flag, env, want string
		custom          bool
	}{
		{want: ".mcptray"},
		{env: "from-env", want: "from-env", custom: true},
		{flag: "from-flag", env: "from-env", want: "from-flag", custom: true},
		{flag: "~/tilde", want: "tilde", custom: true},
		{flag: "~tilde", want: "~tilde", custom: true},
		{flag: "other/../.mcptray/", want: ".mcptray"},
	} {
		t.Setenv(EnvVar, c.env)
		h := resolve(t, c.flag)
		want := Home{User: user, State: filepath.Join(user, c.want), Descriptors: filepath.Join(user, ".mcp")}
		if h != want || h.Custom() != c.custom {
			t.Errorf("%+v gave %+v, custom %v", c, h, h.Custom())
		}
	}
}

func TestAddressesDiffer(t *testing.T) {
	scratchUser(t)
	a, b := resolve(t, "~/a"), resolve(t, "~/b")
	addresses := map[string]bool{a.Socket(): true, a.ControlSocket(): true, b.Socket(): true, b.ControlSocket(): true}
	if len(addresses) != 4 {
		t.Errorf("two homes share an address: %v", addresses)
	}
}

func TestOneGatewayForEachHome(t *testing.T) {
	scratchUser(t)
	a, b := resolve(t, ""), resolve(t, "~/other")
	must(t, errors.Join(a.Ensure(), b.Ensure()))
	unlock, err := a.Lock()
	must(t, err)
	if _, err := a.Lock(); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock gave %v", err)
	}
	unlock()
	for _, h := range []Home{a, b} {
		unlock, err := h.Lock()
		must(t, err)
		t.Cleanup(unlock)
	}
}

func TestEnsureRefusesAFile(t *testing.T) {
	scratchUser(t)
	h := resolve(t, "")
	must(t, os.WriteFile(h.State, []byte("keep"), 0o600))
	if h.Ensure() == nil {
		t.Error("a file was taken for the state folder")
	}
}

func TestRemoveWaitsForTheGateway(t *testing.T) {
	scratchUser(t)
	h := resolve(t, "~/chosen")
	must(t, h.Ensure())
	for _, name := range []string{"state.db", "state.db-wal", "gateway.log.1", ".mcptray-CUTSHORT.tmp"} {
		must(t, os.WriteFile(h.Path(name), nil, 0o600))
	}
	unlock, err := h.Lock()
	must(t, err)
	if err := h.remove(); !errors.Is(err, ErrLocked) || !exists(h.Path("state.db")) {
		t.Errorf("under a running gateway, removing gave %v", err)
	}
	go unlock()
	if must(t, h.Remove()); exists(h.State) || !exists(h.Descriptors) {
		t.Error("the state must go, and the descriptors stay")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
