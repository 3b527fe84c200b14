package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// cloneACL is CLONE_ACL of <sys/clonefile.h>.
const cloneACL = 0x4

// openWithAttributes creates temp as an emptied clone of target, which carries over its access
// list and extended attributes. A volume that is not APFS cannot clone, and gets a plain file.
func openWithAttributes(temp, target string) (*os.File, error) {
	if unix.Clonefile(target, temp, cloneACL) != nil {
		return openNew(temp, 0o600)
	}
	return os.OpenFile(temp, os.O_WRONLY|os.O_TRUNC, 0)
}
