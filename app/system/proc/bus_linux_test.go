package proc

import (
	"os"
	"testing"
)

func TestAdoptSessionBus(t *testing.T) {
	t.Setenv("XDG_RUNTIME_DIR", "/absent/a;b")
	for before, want := range map[string]string{
		"":                "unix:path=/absent/a%3bb/bus",
		"autolaunch:":     "unix:path=/absent/a%3bb/bus",
		"unix:path=/mine": "unix:path=/mine",
	} {
		t.Setenv("DBUS_SESSION_BUS_ADDRESS", before)
		AdoptSessionBus()
		if got := os.Getenv("DBUS_SESSION_BUS_ADDRESS"); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}
