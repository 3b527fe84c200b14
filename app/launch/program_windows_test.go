package launch

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"mcptray/app/system/proc"
)

func TestCmdTakesNoProgramFromTheProject(t *testing.T) {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil {
		t.Skip("Wine's cmd.exe always looks in the working folder")
	}
	project, installed := t.TempDir(), t.TempDir()
	for folder, word := range map[string]string{project: "planted", installed: "installed"} {
		if err := os.WriteFile(filepath.Join(folder, "launcher.cmd"), []byte("@echo "+word+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := proc.Command{Path: os.Getenv("COMSPEC"), Args: []string{"/c", "launcher"}, Dir: project, Env: map[string]string{"PATH": installed}}
	process, err := proc.NewSpawner(t.TempDir()).Start(t.Context(), withoutFolderSearch(command))
	if err != nil {
		t.Fatal(err)
	}
	defer process.Stop()
	if output, _ := io.ReadAll(process.Stdout); strings.TrimSpace(string(output)) != "installed" {
		t.Errorf("it printed %q", output)
	}
}

func TestAProjectOnWindows(t *testing.T) {
	user := resolved(t.TempDir())
	for _, folder := range []string{strings.ToUpper(user), filepath.Dir(user), `C:\`, os.Getenv("SystemRoot"), os.Getenv("ProgramFiles")} {
		if got := Project(folder, user); got != "" {
			t.Errorf("%s is the project %s", folder, got)
		}
	}
	if isProgramFolder(`D:\Applications\shop`) {
		t.Error("a folder of programs on macOS counts as one here")
	}
}
