package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// macOS has no leases, so a writer shows only once it has changed the file.
func takeLease(*os.File) (bool, error) { return false, nil }

func (*heldFile) wanted() bool { return false }

func exchangeAtOnce(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
