package atomicfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"
)

// ErrBusy means that another program is saving the file, or has saved it since it was read. Nothing was changed.
var ErrBusy = errors.New("another program keeps writing to it; close that program and try again")

// ErrHardLinked refuses a file that has several names.
var ErrHardLinked = errors.New("it has other hard links, which a safe write would cut off; use symbolic links instead")

const (
	// Patience is how long it is worth trying again after ErrBusy.
	Patience = 5 * time.Second
	// Where the system cannot tell who is writing, a file that changed this lately may be half saved.
	settleTime = 50 * time.Millisecond
	// An empty file may be so even if nobody has it open, as some programs truncate and write in separate steps.
	emptySettleTime = time.Second
)

// ReadSettled reads a regular file once nobody is in the middle of saving it. It gives up with ErrBusy.
func ReadSettled(path string) ([]byte, error) {
	for began := time.Now(); ; time.Sleep(rand.N(2 * time.Millisecond)) {
		held, err := hold(path, takeLease)
		if err == nil {
			return held.data, held.file.Close()
		}
		if !errors.Is(err, ErrBusy) || time.Since(began) > Patience {
			return nil, describe("read", path, err)
		}
	}
}

// Swap is Write for a file that must still hold old, or be absent if old is nil. Otherwise it fails with ErrBusy.
func Swap(path string, old, data []byte, perm fs.FileMode) error {
	return describe("write", path, write(path, data, perm, func(temp, target string) error {
		if old != nil {
			return whileUnchanged(target, old, func(held *heldFile) error { return held.replaceWith(temp) })
		}
		err := renameNew(temp, target)
		if errors.Is(err, fs.ErrExist) {
			return ErrBusy
		}
		return err
	}))
}

// RemoveUnchanged deletes a file that still holds old. Otherwise it fails with ErrBusy.
func RemoveUnchanged(path string, old []byte) error {
	return describe("remove", path, whileUnchanged(path, old, (*heldFile).remove))
}

func whileUnchanged(path string, old []byte, change func(*heldFile) error) error {
	held, err := hold(path, takeLease)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrBusy
	}
	if err != nil {
		return err
	}
	defer held.file.Close()
	switch {
	case !bytes.Equal(held.data, old):
		return ErrBusy
	case held.links() > 1:
		return ErrHardLinked
	}
	return change(held)
}

// heldFile is an open file that nobody was saving when it was read.
type heldFile struct {
	file *os.File
	info fs.FileInfo
	data []byte
	// leased is set if the system makes writers wait until file is closed.
	leased bool
}

func hold(path string, lease func(*os.File) (bool, error)) (*heldFile, error) {
	file, err := os.Open(path)
	if isLockedOut(err) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	held := &heldFile{file: file}
	if held.leased, err = lease(file); err == nil {
		err = held.read()
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return held, nil
}

func (h *heldFile) read() (err error) {
	if h.info, err = h.file.Stat(); err != nil {
		return err
	}
	age := time.Since(h.info.ModTime()).Abs()
	if h.info.Size() == 0 && age < emptySettleTime || !h.leased && age < settleTime {
		return ErrBusy
	}
	if h.data, err = io.ReadAll(h.file); err == nil && h.changed() {
		return ErrBusy
	}
	return err
}

func (h *heldFile) changed() bool {
	now, err := h.file.Stat()
	return err != nil || !sameVersion(now, h.info)
}

func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// isAt reports whether path names that file, with the content that it had.
func isAt(path string, info fs.FileInfo) bool {
	now, err := os.Lstat(path)
	return err == nil && sameVersion(now, info)
}
