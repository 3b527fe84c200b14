package wire

import "golang.org/x/sys/unix"

const maxParts = 1024 // IOV_MAX

// Writev writes the start of parts to a descriptor that does not block.
func Writev(fd uintptr, parts [][]byte) (int, error) {
	return unix.Writev(int(fd), parts[:min(len(parts), maxParts)])
}
