package autostart

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func TestWindowsReadsTheCommandBack(t *testing.T) {
	e := scratchEntry(t)
	e.Args = []string{"--home", `C:\a b\`, `"`, ""}
	for _, program := range []string{e.Executable, filepath.Join(filepath.Dir(e.Executable), "my app-tray.exe")} {
		must(t, os.WriteFile(program, nil, 0o700))
		must(t, Set(e, true))
		var line string
		must(t, withKey(runKey, func(key registry.Key) (err error) {
			line, _, err = key.GetStringValue(e.ID)
			return err
		}))
		got, err := windows.DecomposeCommandLine(line)
		if want := append([]string{program}, e.Args...); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q: %v", got, want, err)
		}
	}
}

func TestTaskManagersSwitchCounts(t *testing.T) {
	e := scratchEntry(t)
	must(t, Set(e, true))
	key, _, err := registry.CreateKey(registry.CURRENT_USER, approvedKey, registry.SET_VALUE)
	must(t, err)
	defer key.Close()
	must(t, key.SetBinaryValue(e.ID, []byte{3, 11: 0}))
	wantEnabled(t, e, false)
	must(t, Set(e, true))
	wantEnabled(t, e, true)
}
