package autostart

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestGLibReadsTheCommandBack(t *testing.T) {
	gio, err := exec.LookPath("gio")
	if err != nil {
		t.Skip("gio is not installed")
	}
	for _, name := range []string{"plain", `Zoë's "app" $HOME \`, "100%u"} {
		e := scratchEntry(t)
		e.Executable = filepath.Join(t.TempDir(), name)
		e.Args = []string{"--home", "", "a b", `back\slash\`, `"`, "`id`", "$HOME", "%f 100%", "a;b#c", "~", "日本"}
		must(t, os.WriteFile(e.Executable, []byte("#!/bin/sh\nprintf '%s\\n' \"$@\"\n"), 0o700))
		must(t, Set(e, true))
		path, err := entryPath(e.ID)
		must(t, err)
		got, err := exec.Command(gio, "launch", path).CombinedOutput()
		if want := strings.Join(e.Args, "\n") + "\n"; string(got) != want {
			t.Errorf("%s got %q, want %q: %v", name, got, want, err)
		}
	}
}

func TestTheDesktopsSwitchCounts(t *testing.T) {
	e := scratchEntry(t)
	path, err := entryPath(e.ID)
	must(t, err)
	for _, key := range []string{"Hidden=true\n", "X-GNOME-Autostart-enabled=false"} {
		must(t, Set(e, true))
		wantEnabled(t, e, true)
		must(t, os.WriteFile(path, []byte(render(e)+key), 0o600))
		wantEnabled(t, e, false)
	}
}
