//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// graceTime covers a program that looked the file up just before it was replaced, and opens it just after.
const graceTime = 20 * time.Millisecond

// isLockedOut is never so: no program can keep another from opening a file.
func isLockedOut(error) bool { return false }

func (h *heldFile) links() uint64 {
	return uint64(h.info.Sys().(*syscall.Stat_t).Nlink) //nolint:unconvert // it is narrower on macOS
}

// replaceWith puts temp in the file's place. A save that was under way would go to a file that no longer has a
// name, so the old file is kept for a moment, and put back if such a save shows up.
func (h *heldFile) replaceWith(temp string) error {
	target := h.file.Name()
	ours, err := os.Lstat(temp)
	if err != nil {
		return err
	}
	if h.wanted() || !isAt(target, h.info) {
		return ErrBusy
	}
	if err := exchange(temp, target); err != nil {
		return err
	}
	if !h.missedASave(temp, func() bool { return !isAt(target, ours) }) {
		return nil
	}
	if err := exchange(temp, target); err != nil {
		return err
	}
	// What came out is not ours if the other program saved once more meanwhile, and that save is the newest.
	if !isAt(temp, ours) {
		err = exchange(temp, target)
	}
	return errors.Join(ErrBusy, err)
}

func (h *heldFile) remove() error {
	target := h.file.Name()
	aside := tempBeside(target)
	if err := os.Rename(target, aside); err != nil {
		return err
	}
	savedAgain := func() bool {
		_, err := os.Lstat(target)
		return err == nil
	}
	if !h.missedASave(aside, savedAgain) {
		return os.Remove(aside)
	}
	if err := renameNew(aside, target); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_ = os.Remove(aside) // it is gone already where there are no hard links
	return ErrBusy
}

// missedASave reports whether the file that was moved aside has, or is about to get, the newest save.
func (h *heldFile) missedASave(aside string, savedAgain func() bool) bool {
	for began := time.Now(); !savedAgain(); time.Sleep(time.Millisecond) {
		late := time.Since(began) > graceTime
		if h.wanted() || !isAt(aside, h.info) {
			return true
		}
		if late {
			break
		}
	}
	return false
}

// exchange gives each of two files the other's name. The name b always leads to a whole file.
func exchange(a, b string) error {
	err := exchangeAtOnce(a, b)
	if !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	kept := tempBeside(b)
	if os.Link(b, kept) != nil {
		return errors.New("its file system can neither exchange nor link files, so it cannot be changed safely")
	}
	defer func() { _ = os.Remove(kept) }()
	if err := os.Rename(a, b); err != nil {
		return err
	}
	return os.Rename(kept, a)
}
