//go:build linux

// Package survival tests the built program from outside, through crashes, faults of the machine and bad input.
package survival

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"mcptray/app/tests/built"
)

// patience only ends a wait that has failed. Nothing is judged by its duration.
const patience = 90 * time.Second

var program, inside, ownDesktop = built.Program, built.Inside, built.OwnDesktop

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == serverRole {
		serve(os.Args[2:])
	}
	m.Run()
	built.Remove()
}

func ownMounts(t *testing.T) []string {
	if output, err := exec.Command("unshare", "--mount", "mount", "-t", "tmpfs", "none", t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("needs a mount namespace: %v %s", err, output)
	}
	return []string{"unshare", "--mount"}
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
