package autostart

import (
	"crypto/rand"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratchEntry(t *testing.T) Entry {
	t.Helper()
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("XDG_CONFIG_HOME", "")
	e := Entry{ID: "test.mcptray." + rand.Text(), Name: "Test", Executable: filepath.Join(user, "my app.exe")}
	t.Cleanup(func() { must(t, Set(e, false)) })
	return e
}

func wantEnabled(t *testing.T, e Entry, want bool) {
	t.Helper()
	if got, err := Enabled(e); got != want || err != nil {
		t.Fatalf("Enabled gave %v, %v; want %v", got, err, want)
	}
}

func TestSet(t *testing.T) {
	e := scratchEntry(t)
	wantEnabled(t, e, false)
	for _, on := range []bool{false, true, true, false, true} {
		must(t, Set(e, on))
		wantEnabled(t, e, on)
	}
	wantEnabled(t, Entry{ID: e.ID + ".other"}, false)
}

func TestSetRefuses(t *testing.T) {
	e := scratchEntry(t)
	for _, bad := range []Entry{
		{ID: "../" + e.ID, Executable: e.Executable},
		{ID: e.ID, Executable: "relative"},
		{ID: e.ID, Executable: e.Executable, Args: []string{"a\nExec=b"}},
		{ID: e.ID, Executable: e.Executable, Name: "\xff"},
	} {
		if Set(bad, true) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	wantEnabled(t, e, false)
}
