// Package built gives black-box tests the built program, and surroundings of their own to run it in.
// Call Program for its path, and Remove at the end of TestMain. It suits packages in app/tests only.
package built

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const (
	repository = "../../.."
	// programVariable names the built program to a test that was run again in a place of its own.
	programVariable = "MCPTRAY_TEST_BUILT_PROGRAM"
	// InstalledVariable names a program, such as one from a package, to test in place of a new build.
	InstalledVariable = "MCPTRAY_TEST_INSTALLED"
)

var (
	once     sync.Once
	folder   string
	buildErr error
)

// Program builds mcptray, once for all tests, and returns its path.
func Program(t testing.TB) string {
	t.Helper()
	path, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Build is Program for where there is no test yet.
func Build() (path string, err error) {
	if path := cmp.Or(os.Getenv(programVariable), os.Getenv(InstalledVariable)); path != "" {
		return path, nil
	}
	once.Do(func() { buildErr = build() })
	return programPath(), buildErr
}

func programPath() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(folder, "mcptray.exe")
	}
	return filepath.Join(folder, "mcptray")
}

func build() (err error) {
	// Reading the folders makes a cached test result expire with the program's sources.
	_ = filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != repository && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
	if folder, err = os.MkdirTemp("", "built"); err != nil {
		return err
	}
	command := exec.Command("go", "build", "-buildvcs=false", "-o", programPath(), repository)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// Remove deletes what Program built.
func Remove() {
	if folder != "" {
		_ = os.RemoveAll(folder)
	}
}

// A Place is a command that runs another in surroundings which that may break. It skips a test that cannot have it.
type Place func(*testing.T) []string

// OwnDesktop is a session bus with an empty keyring.
func OwnDesktop(t *testing.T) []string {
	tools := []string{"python3", "Xvfb", "dbus-daemon", "busctl", "openbox", "dunst", "gnome-keyring-daemon"}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("needs %s; run .ci/setup desktop", tool)
		}
	}
	return []string{repository + "/.ci/desktop/with-desktop", "--no-tray"}
}

// IsInside reports whether this process is the run that Inside started.
func IsInside() bool { return os.Getenv(programVariable) != "" }

// Inside runs a top-level test again in those places, and reports whether this is that run.
func Inside(t *testing.T, places ...Place) bool {
	t.Helper()
	if IsInside() {
		return true
	}
	t.Parallel()
	var words []string
	for _, place := range places {
		words = append(words, place(t)...)
	}
	words = append(words, os.Args[0], "-test.v", "-test.timeout=15m", "-test.run=^"+t.Name()+"$")
	command := exec.Command(words[0], words[1:]...)
	command.Env = append(os.Environ(), programVariable+"="+Program(t))
	output, err := command.CombinedOutput()
	t.Logf("\n%s", output)
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("it did not pass in its own place: %v", err)
	}
	return false
}
