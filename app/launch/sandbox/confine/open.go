//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/names"
)

// open names what Landlock is about to refuse, and opens what the policy allows but no rule could cover.
func (s *supervisor) open(c *call) error {
	flags := c.integer(2)
	mode := flags & unix.O_ACCMODE
	if flags&unix.O_TRUNC != 0 && mode != unix.O_WRONLY && mode != unix.O_RDWR {
		return unix.EACCES // before its version 3, Landlock takes this for reading
	}
	given, ok := c.text(1)
	if !ok {
		return errProceed
	}
	if mode == unix.O_RDONLY && (given == names.ResolvConfPath || given == names.HostsPath && s.network.Limited) {
		return s.aside(c, func(c *call) error { return s.openStandIn(c, given) })
	}
	if mode == unix.O_RDONLY && flags&unix.O_CREAT == 0 && s.reach.InPackage(given) && s.covered.has(given, sandbox.Read) {
		return errProceed // a runtime loads its modules, whose links need not be followed twice
	}
	const exclusive = unix.O_CREAT | unix.O_EXCL
	file, ok := c.locate(c.integer(0), given, flags&unix.O_NOFOLLOW == 0 && flags&exclusive != exclusive)
	switch {
	case !ok, file.exists && flags&exclusive == exclusive:
		return errProceed
	case !file.exists && flags&unix.O_CREAT == 0:
		s.note(s.reach.HomeDenial(file.path))
		return errProceed
	case sandbox.Within(file.path, "/proc"):
		return s.openInProc(c, file.path)
	}
	access := sandbox.Write
	if mode == unix.O_RDONLY && file.exists {
		access, flags = sandbox.Read, flags&^unix.O_CREAT
	}
	isGranted := s.reach.Allows(file.path, access)
	switch {
	case isGranted && s.covered.has(file.path, access):
		return errProceed
	case isGranted, access == sandbox.Read && s.reach.HoldsDataFile(file.path):
		return openFor(c, file, flags)
	case !s.mayUseAdded(file):
		return s.refuse(file, access)
	case file.exists:
		return openFor(c, file, flags)
	}
	err := openFor(c, file, flags|unix.O_EXCL)
	s.noteAdded(file, err)
	return err
}

// refuse names a denial. Landlock then gives the error, unless only the file's name protects it.
func (s *supervisor) refuse(file place, access sandbox.Access) error {
	if _, err := os.Stat(path.Dir(file.path)); err != nil {
		return errProceed
	}
	s.note(s.reach.FileDenial(file.path, access))
	if s.reach.Never(file.path, access) {
		return unix.EACCES
	}
	return errProceed
}

// passedFlags are those that openat heeds. openat2 refuses any other.
const passedFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC | unix.O_APPEND | unix.O_SYNC |
	unix.O_DIRECT | unix.O_DIRECTORY | unix.O_NOATIME | unix.O_TMPFILE

// openFor opens a regular file or a folder on the caller's behalf.
func openFor(c *call, file place, flags int) error {
	if info, err := os.Lstat(file.path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return errProceed
	}
	var mode uint32
	if flags&unix.O_CREAT != 0 || flags&unix.O_TMPFILE == unix.O_TMPFILE {
		mode = c.newMode(3)
	}
	if !c.isWaiting() {
		return unix.ESRCH
	}
	// The file may have become a FIFO by now, and the supervisor must not wait.
	fd, err := openExact(file.path, flags&passedFlags|unix.O_NONBLOCK|unix.O_NOCTTY, mode)
	if err != nil {
		return err
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&(unix.O_APPEND|unix.O_DIRECT|unix.O_NOATIME|unix.O_NONBLOCK))
	return c.answerWith(fd, flags)
}

// openInProc shows the server its own processes and the machine's figures. A rule could show only all or nothing.
// Others' processes are never opened here: even with a grant of /proc, Landlock must guard their memory.
func (s *supervisor) openInProc(c *call, file string) error {
	flags := c.integer(2)
	if flags&unix.O_ACCMODE != unix.O_RDONLY {
		return errProceed
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(file, "/proc/"), "/")
	var isShown bool
	if pid, err := strconv.Atoi(first); err == nil {
		isShown = s.isOwn(pid, c)
	} else if info, err := os.Stat(file); err == nil {
		isShown = info.Mode()&unix.S_IROTH != 0
	}
	if isShown {
		return openFor(c, place{file, true}, flags&^unix.O_CREAT)
	}
	if !s.reach.Allows(file, sandbox.Read) {
		s.note(s.reach.FileDenial(file, sandbox.Read))
	}
	return errProceed
}

// openStandIn gives the caller our version of a resolver's file.
func (s *supervisor) openStandIn(c *call, file string) error {
	flags := c.integer(2)
	text := names.ResolvConf()
	if file == names.HostsPath {
		isMusl := flags&largeFileFlag != 0 // no other C library passes this flag on a 64-bit system
		text = s.names.HostsFile(isMusl)
	}
	fd, err := unix.MemfdCreate(path.Base(file), unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	if _, err := unix.Pwrite(fd, text, 0); err != nil {
		closeFile(fd)
		return err
	}
	return c.answerWith(fd, flags)
}

// look notices a server that misses, in its private home, something of the real one.
func (s *supervisor) look(c *call) error {
	if given, ok := c.text(1); ok {
		s.note(s.reach.HomeDenial(path.Clean(given)))
	}
	return errProceed
}

// execute names a program that Landlock is about to refuse.
func (s *supervisor) execute(c *call) error {
	if given, ok := c.text(0); ok {
		if file, ok := c.locate(unix.AT_FDCWD, given, true); ok && file.exists && !s.covered.has(file.path, sandbox.Read) {
			s.note(s.reach.FileDenial(file.path, sandbox.Read))
		}
	}
	return errProceed
}
