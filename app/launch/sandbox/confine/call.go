//go:build linux && (amd64 || arm64)

package confine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
)

type arguments [6]uint64

// workingFolder is AT_FDCWD as a register holds it.
const workingFolder = 1<<32 + unix.AT_FDCWD

// notification is struct seccomp_notif.
type notification struct {
	id        uint64
	thread, _ uint32
	number    int32
	_         uint32
	_         uint64
	args      arguments
}

// call is a system call that waits for the supervisor.
type call struct {
	notification
	listener int
}

func (c *call) integer(i int) int { return int(int32(c.args[i])) }

func (c *call) control(request uintptr, data unsafe.Pointer) error {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), request, uintptr(data))
	return asError(errno)
}

// isWaiting shows that the thread's number has not gone to another since the call, so what was read is the caller's.
func (c *call) isWaiting() bool {
	return c.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)) == nil
}

// Besides nil and an error number, a handler may give these.
var (
	// errProceed lets the kernel make the call, under Landlock.
	errProceed = errors.New("proceed")
	// errAnswered says that the call has had its answer, or will get it later.
	errAnswered = errors.New("answered")
)

func (c *call) answer(result error) {
	response := struct { // struct seccomp_notif_resp
		id    uint64
		_     int64
		errno int32
		flags uint32
	}{id: c.id}
	switch errno, isErrno := errors.AsType[unix.Errno](result); {
	case result == nil:
	case isErrno:
		response.errno = -int32(errno)
	case errors.Is(result, errAnswered):
		return
	case errors.Is(result, errProceed):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		response.errno = -int32(unix.EACCES)
	}
	_ = c.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // it fails only if the caller is gone
}

// addedFile is struct seccomp_notif_addfd.
type addedFile struct {
	id                              uint64
	flags, ours, theirs, theirFlags uint32
}

// answerWith makes our open file the call's result, and closes it here.
func (c *call) answerWith(fd, openFlags int) error {
	defer closeFile(fd)
	added := addedFile{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, ours: uint32(fd), theirFlags: uint32(openFlags & unix.O_CLOEXEC)}
	if err := c.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added)); err != nil {
		return err
	}
	return errAnswered
}

// replaceFile puts our open file in the place of one of the caller's.
func (c *call) replaceFile(theirs, ours int) error {
	added := addedFile{
		id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, ours: uint32(ours), theirs: uint32(theirs), theirFlags: unix.O_CLOEXEC,
	}
	return c.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added))
}

// read copies the caller's memory, as far as it is mapped.
func (c *call) read(address uint64, into []byte) []byte {
	ours := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	n, _ := unix.ProcessVMReadv(int(c.thread), ours, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	return into[:max(n, 0)]
}

// text reads the string that an argument points to.
func (c *call) text(i int) (text string, ok bool) {
	var usual [256]byte
	found, _, ok := bytes.Cut(c.read(c.args[i], usual[:]), []byte{0})
	if !ok {
		found, _, ok = bytes.Cut(c.read(c.args[i], make([]byte, unix.PathMax)), []byte{0})
	}
	return string(found), ok
}

func (c *call) procPath(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

// openFilePath is the link in /proc to one of the caller's open files, or to its working folder.
func (c *call) openFilePath(fd int) string {
	if fd == unix.AT_FDCWD {
		return c.procPath("cwd")
	}
	return c.procPath("fd/" + strconv.Itoa(fd))
}

// status reads a number from the caller's status file, or gives 0.
func (c *call) status(field string, base int) int {
	text, _ := os.ReadFile(c.procPath("status"))
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	digits, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.ParseInt(strings.TrimSpace(digits), base, 32)
	return int(number)
}

func (c *call) pid() int { return c.status("Tgid", 10) }

// newMode is the mode that the caller would give a new file.
func (c *call) newMode(i int) uint32 { return uint32(c.integer(i) &^ c.status("Umask", 8) & 0o1777) }

// socket copies the caller's socket in the first argument.
func (c *call) socket() (int, error) {
	fd, err := takeFile(c.pid(), c.integer(0))
	if err == nil && !c.isWaiting() {
		closeFile(fd)
		return 0, unix.ESRCH
	}
	return fd, err
}

// place is where a path leads.
type place struct {
	// path holds no link, but at its end if that was not to be followed.
	path   string
	exists bool
}

// placeAt finds the place that two arguments name: a folder, then a path.
func (c *call) placeAt(i int, followsLast bool) (p place, ok bool) {
	given, ok := c.text(i + 1)
	if !ok {
		return p, false
	}
	return c.locate(c.integer(i), given, followsLast)
}

// locate follows a path as the kernel would for the caller. It fails for what has no path, such as a pipe.
func (c *call) locate(folder int, given string, followsLast bool) (p place, ok bool) {
	if !path.IsAbs(given) {
		base, err := os.Readlink(c.openFilePath(folder))
		if err != nil || given == "" || !path.IsAbs(base) {
			return p, false
		}
		given = base + "/" + given
	}
	// Most paths hold no link, which one call shows.
	fd, err := openExact(given, unix.O_PATH, 0)
	if err == nil {
		closeFile(fd)
	}
	if !errors.Is(err, unix.ELOOP) {
		return place{path.Clean(given), err == nil}, true
	}
	if followsLast {
		p.path = sandbox.Resolve(given, c.readLink)
	} else {
		parent, name := path.Split(strings.TrimRight(given, "/"))
		p.path = path.Join(sandbox.Resolve(parent, c.readLink), name)
	}
	_, err = os.Lstat(p.path)
	p.exists = err == nil
	isNameless := strings.HasSuffix(p.path, " (deleted)") || sandbox.Within(p.path, "/proc")
	return p, p.exists || !isNameless
}

// readLink reads a link as the caller would see it.
func (c *call) readLink(link string) (string, error) {
	switch link {
	case "/proc/self":
		return strconv.Itoa(c.pid()), nil
	case "/proc/thread-self":
		return fmt.Sprintf("%d/task/%d", c.pid(), c.thread), nil
	}
	return os.Readlink(link)
}

// ownFilePath names one of our open files, for the calls that take no descriptor.
func ownFilePath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
