package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// takeLease makes writers wait until the file is closed. It fails if one has it open now.
// Some file systems have no leases, and only a file's owner gets one.
func takeLease(file *os.File) (leased bool, err error) {
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if errors.Is(err, unix.EAGAIN) && grantsLeases(file) {
		return false, ErrBusy
	}
	return err == nil, nil
}

// grantsLeases rules out network file systems, which also answer EAGAIN when the server has not delegated the file.
func grantsLeases(file *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil {
		return false
	}
	kind := uint32(system.Type)
	return kind != unix.NFS_SUPER_MAGIC && kind != unix.CIFS_SUPER_MAGIC && kind != unix.SMB2_SUPER_MAGIC
}

// wanted reports whether a writer is waiting for the lease to end.
func (h *heldFile) wanted() bool {
	lease, _ := unix.FcntlInt(h.file.Fd(), unix.F_GETLEASE, 0)
	return h.leased && lease != unix.F_RDLCK
}

func exchangeAtOnce(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
