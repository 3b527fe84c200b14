package wire

import (
	"io"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call on a descriptor that cannot block need not be announced to Go's scheduler. Announcing
// it wakes the monitor thread, which costs more than the call and takes a core from the peers.

// Quick returns a reader of src that makes such calls, if src allows them.
func Quick(src io.Reader) io.Reader {
	conn := nonBlocking(src)
	if conn == nil {
		return src
	}
	q := &quickReader{conn: conn}
	q.read = q.readSome
	return q
}

type quickReader struct {
	conn  syscall.RawConn
	read  func(fd uintptr) bool // q.readSome, bound once
	into  []byte
	n     uintptr
	errno syscall.Errno
}

func (q *quickReader) SyscallConn() (syscall.RawConn, error) { return q.conn, nil }

func (q *quickReader) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	q.into = p
	err := q.conn.Read(q.read)
	switch q.into = nil; {
	case err != nil:
		return 0, err
	case q.errno != 0:
		return 0, q.errno
	case q.n == 0:
		return 0, io.EOF
	case q.n > largePiece/2:
		runtime.Gosched() // long work follows, so another thread must take over waiting for the other peers
	}
	return int(q.n), nil
}

func (q *quickReader) readSome(fd uintptr) (done bool) {
	for q.errno = unix.EINTR; q.errno == unix.EINTR; {
		q.n, _, q.errno = unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&q.into[0])), uintptr(len(q.into)))
	}
	return q.errno != unix.EAGAIN
}

// Writev writes the start of parts to a descriptor that does not block.
func Writev(fd uintptr, parts [][]byte) (int, error) {
	var space [32]unix.Iovec
	vectors := space[:min(len(parts), len(space))]
	for i := range vectors {
		vectors[i].Base = unsafe.SliceData(parts[i])
		vectors[i].SetLen(len(parts[i]))
	}
	n, _, errno := unix.RawSyscall(unix.SYS_WRITEV, fd, uintptr(unsafe.Pointer(&space)), uintptr(len(vectors)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
