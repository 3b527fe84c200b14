//go:build linux && (amd64 || arm64)

package confine

import (
	"encoding/binary"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
)

// This file handles the calls that change a file without opening it for writing. Landlock does not govern them, so
// the kernel never makes them for the server.

// target opens the file that a call would change, for naming only.
type target func() (fd int, err error)

func (c *call) openTarget() target {
	return func() (int, error) { return unix.Open(c.openFilePath(c.integer(0)), unix.O_PATH|unix.O_CLOEXEC, 0) }
}

func (c *call) pathTarget(folder, pathArgument, flags int) target {
	return func() (int, error) {
		given, ok := c.text(pathArgument)
		if !ok {
			return 0, unix.EFAULT
		}
		if given == "" && flags&unix.AT_EMPTY_PATH != 0 {
			return c.openTarget()()
		}
		file, ok := c.locate(folder, given, flags&unix.AT_SYMLINK_NOFOLLOW == 0)
		if !ok {
			return 0, unix.ENOENT
		}
		return openExact(file.path, unix.O_PATH|unix.O_NOFOLLOW, 0)
	}
}

// change runs act on the target if the server may write it. It asks about the file that it has opened, not the name
// that it was given.
func (s *supervisor) change(c *call, open target, act func(file string) error) error {
	fd, err := open()
	if err != nil {
		return err
	}
	defer closeFile(fd)
	var info unix.Stat_t
	file, err := os.Readlink(ownFilePath(fd))
	if err != nil || unix.Fstat(fd, &info) != nil || !c.isWaiting() {
		return unix.EACCES
	}
	switch isNameless := info.Nlink == 0 || !path.IsAbs(file); {
	case sandbox.IsDevice(file), sandbox.Within(file, "/proc"):
		return unix.EPERM
	case !isNameless && !s.reach.Allows(file, sandbox.Write) && !s.mayUseAdded(place{file, true}):
		s.note(s.reach.FileDenial(file, sandbox.Write))
		return unix.EACCES
	}
	return act(ownFilePath(fd))
}

func (s *supervisor) changeMode(c *call) error {
	open, mode := c.pathTarget(c.integer(0), 1, 0), c.integer(2)
	switch c.number {
	case unix.SYS_FCHMOD:
		open, mode = c.openTarget(), c.integer(1)
	case unix.SYS_FCHMODAT2:
		open = c.pathTarget(c.integer(0), 1, c.integer(3))
	}
	return s.change(c, open, func(file string) error { return unix.Chmod(file, uint32(mode)) })
}

func (s *supervisor) changeOwner(c *call) error {
	open, user, group := c.pathTarget(c.integer(0), 1, c.integer(4)), c.integer(2), c.integer(3)
	if c.number == unix.SYS_FCHOWN {
		open, user, group = c.openTarget(), c.integer(1), c.integer(2)
	}
	return s.change(c, open, func(file string) error { return unix.Chown(file, user, group) })
}

func (s *supervisor) changeTimes(c *call) error {
	open := c.pathTarget(c.integer(0), 1, c.integer(3))
	if c.args[1] == 0 {
		open = c.openTarget()
	}
	var times []unix.Timespec // none means now
	if c.args[2] != 0 {
		times = make([]unix.Timespec, 2)
		if _, err := binary.Decode(c.read(c.args[2], make([]byte, binary.Size(times))), binary.NativeEndian, times); err != nil {
			return unix.EFAULT
		}
	}
	return s.change(c, open, func(file string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, file, times, 0) })
}

func (s *supervisor) truncate(c *call) error {
	return s.change(c, c.pathTarget(unix.AT_FDCWD, 0, 0), func(file string) error { return unix.Truncate(file, int64(c.args[1])) })
}
