package upgrade

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const program = "running.exe"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == program {
		_, _ = io.Copy(os.Stdout, os.Stdin)
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folderOf makes a folder whose files all hold the same text.
func folderOf(t *testing.T, text string, names ...string) string {
	folder := t.TempDir()
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func expectFiles(t *testing.T, folder, want string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var files []string
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		must(t, err)
		files = append(files, entry.Name()+"="+string(data[:min(len(data), 8)]))
	}
	if got := strings.Join(files, " "); got != want {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestARunningProgramIsReplacedAndRunsOn(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	code, err := os.ReadFile(self)
	must(t, err)
	names := []string{"added", program}
	old, next := folderOf(t, "mine", "notes"), folderOf(t, "new", names...)
	must(t, os.WriteFile(filepath.Join(old, program), code, 0o700))
	var echoed strings.Builder
	running := exec.Command(filepath.Join(old, program))
	running.Stdout = &echoed
	input, err := running.StdinPipe()
	must(t, err)
	must(t, running.Start())

	must(t, Replace(next, old, names))
	if data, _ := os.ReadFile(filepath.Join(old, program)); string(data) != "new" {
		t.Error("the program was not replaced")
	}
	_, err = io.WriteString(input, "alive")
	must(t, err)
	must(t, input.Close())
	if must(t, running.Wait()); echoed.String() != "alive" {
		t.Errorf("the old program answered %q", echoed.String())
	}

	must(t, Replace(next, old, names))
	expectFiles(t, old, "added=new notes=mine running.exe=new")
}

func TestAnIncompleteVersionChangesNothing(t *testing.T) {
	old := folderOf(t, "old", "a", "b")
	if err := Replace(folderOf(t, "new", "a"), old, []string{"a", "b"}); err == nil || !strings.Contains(err.Error(), "whole zip") {
		t.Errorf("got %v", err)
	}
	expectFiles(t, old, "a=old b=old")
}

func TestAFailedMoveUndoesTheOthers(t *testing.T) {
	folder := folderOf(t, "old", "a")
	in := func(name string) string { return filepath.Join(folder, name) }
	if moveAll([]move{{in("a"), in("aside")}, {in("missing"), in("a")}}) == nil {
		t.Error("a missing file was moved")
	}
	expectFiles(t, folder, "a=old")
}
