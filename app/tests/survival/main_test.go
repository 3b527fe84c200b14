//go:build linux

// Package survival tests the built program from outside, through crashes, faults of the machine and bad input.
package survival

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	repository = "../../.."
	// programVariable names the built program to a test that was run again in a place of its own.
	programVariable = "MCPTRAY_TEST_SURVIVAL_PROGRAM"
	// patience only ends a wait that has failed. Nothing is judged by its duration.
	patience = 90 * time.Second
)

var buildFolder string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == serverRole {
		serve(os.Args[2:])
	}
	m.Run()
	if buildFolder != "" {
		_ = os.RemoveAll(buildFolder)
	}
}

var build = sync.OnceValues(func() (path string, err error) {
	if path := os.Getenv(programVariable); path != "" {
		return path, nil
	}
	// Reading the folders makes a cached test result expire with the program's sources.
	_ = filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != repository && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
	if buildFolder, err = os.MkdirTemp("", "survival"); err != nil {
		return "", err
	}
	path = filepath.Join(buildFolder, "mcptray")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, repository).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

func program(t testing.TB) string {
	t.Helper()
	path, err := build()
	must(t, err)
	return path
}

// A place is a command that runs another in surroundings which that may break.
type place func(*testing.T) []string

func ownDesktop(t *testing.T) []string {
	for _, tool := range []string{"python3", "Xvfb", "dbus-daemon", "busctl", "openbox", "dunst", "gnome-keyring-daemon"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("needs %s; run .ci/setup desktop", tool)
		}
	}
	return []string{repository + "/.ci/desktop/with-desktop", "--no-tray"}
}

func ownMounts(t *testing.T) []string {
	if output, err := exec.Command("unshare", "--mount", "mount", "-t", "tmpfs", "none", t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("needs a mount namespace: %v %s", err, output)
	}
	return []string{"unshare", "--mount"}
}

// inside runs a top-level test again in those places, and reports whether this is that run.
func inside(t *testing.T, places ...place) bool {
	t.Helper()
	if os.Getenv(programVariable) != "" {
		return true
	}
	t.Parallel()
	var words []string
	for _, place := range places {
		words = append(words, place(t)...)
	}
	command := exec.Command(words[0], append(words[1:], os.Args[0], "-test.v", "-test.timeout=15m", "-test.run=^"+t.Name()+"$")...)
	command.Env = append(os.Environ(), programVariable+"="+program(t))
	output, err := command.CombinedOutput()
	if t.Logf("\n%s", output); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("it did not pass in its own place: %v", err)
	}
	return false
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// refused wants an error that says each of the phrases.
func refused(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("it succeeded; want an error that says %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("the error does not say %q: %v", phrase, err)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond + time.Since(began)/20) {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
