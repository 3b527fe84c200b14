package atomicfile

import (
	"errors"
	"os"
	"testing"
	"time"
)

func noLease(*os.File) (bool, error) { return false, nil }

// settled writes a file as if that had happened a while ago.
func settled(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
}

func expectOnly(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestSwapChangesOnlyWhatWasRead(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Swap("file", nil, []byte("one"), 0o600))
	for _, old := range [][]byte{nil, []byte("other")} {
		if err := Swap("file", old, []byte("two"), 0o600); !errors.Is(err, ErrBusy) {
			t.Errorf("in place of %q: %v", old, err)
		}
	}
	if err := RemoveUnchanged("file", []byte("other")); !errors.Is(err, ErrBusy) {
		t.Errorf("removing: %v", err)
	}
	must(t, Swap("file", []byte("one"), []byte("two"), 0o600))
	expectOnly(t, "file", "two")
	must(t, RemoveUnchanged("file", []byte("two")))
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAHardLinkedFileIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	settled(t, "file", "one")
	must(t, os.Link("file", "twin"))
	if err := Swap("file", []byte("one"), []byte("two"), 0o600); !errors.Is(err, ErrHardLinked) {
		t.Errorf("got %v", err)
	}
	expectOnly(t, "file", "one")
}

func TestAHalfSavedFileIsNotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	settled(t, "open", "half")
	writer, err := os.OpenFile("open", os.O_WRONLY, 0)
	must(t, err)
	defer writer.Close()
	if _, err := hold("open", takeLease); !errors.Is(err, ErrBusy) {
		t.Errorf("a file that a writer has open: %v", err)
	}
	must(t, os.WriteFile("truncated", nil, 0o600))
	if _, err := hold("truncated", takeLease); !errors.Is(err, ErrBusy) {
		t.Errorf("a file that was just truncated: %v", err)
	}
}

// Each save begins after the file was compared, which is the moment that a second look cannot cover.
func TestASaveDuringTheSwapWins(t *testing.T) {
	inPlace := func(path string) error { return os.WriteFile(path, []byte("theirs"), 0o600) }
	for name, test := range map[string]struct {
		lease func(*os.File) (bool, error)
		save  func(path string) error
	}{
		"in place":                 {takeLease, inPlace},
		"in place, without leases": {noLease, inPlace},
		"by renaming": {takeLease, func(path string) error {
			return errors.Join(inPlace("draft"), os.Rename("draft", path))
		}},
	} {
		for change, apply := range map[string]func(*heldFile) error{
			"replace": func(held *heldFile) error { return held.replaceWith("temp") },
			"remove":  (*heldFile).remove,
		} {
			t.Run(change+" against a save "+name, func(t *testing.T) {
				t.Chdir(t.TempDir())
				settled(t, "file", "old")
				settled(t, "temp", "ours")
				held, err := hold("file", test.lease)
				must(t, err)
				saved := make(chan error, 1)
				go func() { saved <- test.save("file") }()
				for len(saved) == 0 && !held.wanted() {
					time.Sleep(time.Millisecond)
				}
				if err := apply(held); !errors.Is(err, ErrBusy) {
					t.Errorf("got %v", err)
				}
				must(t, held.file.Close())
				must(t, <-saved)
				expectOnly(t, "file", "theirs")
			})
		}
	}
}
