//go:build linux

// Package differential runs real servers from npm, directly and through the built program,
// and wants a client to see no difference. It needs MCPTRAY_TEST_NPM, which `make test` sets.
package differential

import (
	"strings"
	"testing"
	"time"

	"mcptray/app/tests/built"
)

// patience only ends a wait that has failed. Nothing is judged by its duration.
const patience = 90 * time.Second

func TestMain(m *testing.M) {
	m.Run()
	built.Remove()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from %.600s", phrase, text)
		}
	}
}

func wantNotIn(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in %.600s", phrase, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5*time.Millisecond + time.Since(began)/20) {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
