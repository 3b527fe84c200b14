package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// Windows has no leases. Instead it refuses to replace or delete a file that another program has open.
func takeLease(*os.File) (bool, error) { return false, nil }

// isLockedOut reports whether another program has the file open for itself alone, as .NET does while it saves.
func isLockedOut(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

func (h *heldFile) links() uint32 {
	var info windows.ByHandleFileInformation
	_ = windows.GetFileInformationByHandle(windows.Handle(h.file.Fd()), &info) // then no other link is known
	return info.NumberOfLinks
}

func (h *heldFile) replaceWith(temp string) error {
	return h.once(func(target string) error { return os.Rename(temp, target) })
}

func (h *heldFile) remove() error { return h.once(os.Remove) }

// once does not wait for a program that has the file open, since that may be saving it.
func (h *heldFile) once(change func(target string) error) error {
	if err := h.file.Close(); err != nil {
		return err
	}
	if !isAt(h.file.Name(), h.info) {
		return ErrBusy
	}
	err := change(h.file.Name())
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) || isLockedOut(err) {
		return ErrBusy
	}
	return err
}
