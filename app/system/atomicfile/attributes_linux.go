package atomicfile

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	accessList = "system.posix_acl_access"
	// maxAttribute is the kernel's limit on one value, and on the list of names.
	maxAttribute = 64 << 10
)

// openWithAttributes creates temp with target's extended attributes, which hold its access list.
func openWithAttributes(temp, target string) (*os.File, error) {
	file, err := openNew(temp, 0o600)
	if err != nil {
		return nil, err
	}
	// The folder may have handed down an access list that target does not have.
	_ = unix.Removexattr(temp, accessList)

	buffer := make([]byte, maxAttribute)
	size, err := unix.Listxattr(target, buffer)
	if err != nil {
		size = 0 // the file system has no attributes
	}
	for name := range strings.FieldsFuncSeq(string(buffer[:size]), func(r rune) bool { return r == 0 }) {
		size, err := unix.Getxattr(target, name, buffer)
		if err == nil {
			err = unix.Setxattr(temp, name, buffer[:size], 0)
		}
		// Others, such as security labels, may be for the system alone to set.
		if err != nil && name == accessList {
			_ = file.Close()
			return nil, err
		}
	}
	return file, nil
}
