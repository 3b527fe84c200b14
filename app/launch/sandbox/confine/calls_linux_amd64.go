package confine

import (
	"slices"

	"golang.org/x/sys/unix"
)

const (
	architecture = unix.AUDIT_ARCH_X86_64
	// largeFileFlag is the kernel's O_LARGEFILE.
	largeFileFlag = 0x8000
)

// olderCallsFilter covers the calls that take a path and no folder.
func olderCallsFilter() code {
	return slices.Concat(
		is(unix.SYS_OPEN, askUnlessFlagged(1, unix.O_PATH)),
		isOneOf([]uint32{
			unix.SYS_CREAT, unix.SYS_STAT, unix.SYS_ACCESS, unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_UNLINK, unix.SYS_RENAME,
			unix.SYS_LINK, unix.SYS_SYMLINK, unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN,
		}, ask()),
		// C libraries have used utimensat for these since 2008.
		isOneOf([]uint32{unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}, refuse(unix.ENOSYS)),
	)
}

// inNewerForm rewrites one of those calls as the one that replaced it.
func inNewerForm(number int32, a arguments) (int32, arguments) {
	switch number {
	case unix.SYS_OPEN:
		return unix.SYS_OPENAT, arguments{workingFolder, a[0], a[1], a[2]}
	case unix.SYS_CREAT:
		return unix.SYS_OPENAT, arguments{workingFolder, a[0], unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC, a[1]}
	case unix.SYS_STAT, unix.SYS_ACCESS:
		return unix.SYS_FACCESSAT, arguments{workingFolder, a[0]}
	case unix.SYS_MKDIR:
		return unix.SYS_MKDIRAT, arguments{workingFolder, a[0], a[1]}
	case unix.SYS_RMDIR:
		return unix.SYS_UNLINKAT, arguments{workingFolder, a[0], unix.AT_REMOVEDIR}
	case unix.SYS_UNLINK:
		return unix.SYS_UNLINKAT, arguments{workingFolder, a[0]}
	case unix.SYS_RENAME:
		return unix.SYS_RENAMEAT, arguments{workingFolder, a[0], workingFolder, a[1]}
	case unix.SYS_LINK:
		return unix.SYS_LINKAT, arguments{workingFolder, a[0], workingFolder, a[1]}
	case unix.SYS_SYMLINK:
		return unix.SYS_SYMLINKAT, arguments{a[0], workingFolder, a[1]}
	case unix.SYS_CHMOD:
		return unix.SYS_FCHMODAT, arguments{workingFolder, a[0], a[1]}
	case unix.SYS_CHOWN:
		return unix.SYS_FCHOWNAT, arguments{workingFolder, a[0], a[1], a[2]}
	case unix.SYS_LCHOWN:
		return unix.SYS_FCHOWNAT, arguments{workingFolder, a[0], a[1], a[2], unix.AT_SYMLINK_NOFOLLOW}
	}
	return number, a
}
