package confine

import "golang.org/x/sys/unix"

const (
	architecture = unix.AUDIT_ARCH_AARCH64
	// largeFileFlag is the kernel's O_LARGEFILE.
	largeFileFlag = 0x20000
)

// This architecture has only the newer forms of the calls.
func olderCallsFilter() code { return nil }

func inNewerForm(number int32, args arguments) (int32, arguments) { return number, args }
