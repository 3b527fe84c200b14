//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
)

// This file handles the calls that add to a folder or take from it. Where a rule covers the folder, the kernel makes
// them. Elsewhere the supervisor does, if the policy allows.

// mayUseAdded reports whether the file is one that the server may add among others' files, or has added.
func (s *supervisor) mayUseAdded(file place) bool {
	return s.reach.MayAdd(file.path) && (!file.exists || s.isServers(file.path))
}

func (s *supervisor) isServers(file string) bool {
	for folder := file; folder != "/"; folder = path.Dir(folder) {
		if s.log.Made.Has(folder) {
			return true
		}
	}
	return s.reach.IsData(file)
}

func (s *supervisor) noteAdded(file place, result error) {
	isMade := result == nil || errors.Is(result, errAnswered)
	if isMade && !s.reach.Allows(file.path, sandbox.Write) && s.reach.MayAdd(file.path) && !s.isServers(file.path) {
		s.log.Made.Add(file.path)
	}
}

func (s *supervisor) mayReplace(file place) bool {
	return s.reach.MayReplace(file.path) || s.mayUseAdded(file)
}

func (s *supervisor) kernelMayChange(file place) bool {
	return s.covered.has(path.Dir(file.path), sandbox.Write) && s.reach.Allows(file.path, sandbox.Write)
}

// refuseEntry also offers no grant for a folder that must stay because something protected lies in it.
func (s *supervisor) refuseEntry(file place) error {
	if s.reach.Allows(file.path, sandbox.Write) {
		s.log.Deny(sandbox.Denial{Kind: sandbox.Writing, What: file.path})
		return unix.EACCES
	}
	return s.refuse(file, sandbox.Write)
}

// inParent runs act on the file's name in its folder.
func inParent(c *call, file place, act func(folder int, name string) error) error {
	folder, err := openExact(path.Dir(file.path), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer closeFile(folder)
	if !c.isWaiting() {
		return unix.ESRCH
	}
	return act(folder, path.Base(file.path))
}

func (s *supervisor) makeFolder(c *call) error {
	file, ok := c.placeAt(0, false)
	if !ok || file.exists || s.kernelMayChange(file) {
		return errProceed
	}
	if !s.reach.Allows(file.path, sandbox.Write) && !s.reach.LeadsToGrant(file.path) && !s.mayUseAdded(file) {
		return s.refuseEntry(file)
	}
	err := inParent(c, file, func(folder int, name string) error { return unix.Mkdirat(folder, name, c.newMode(2)) })
	s.noteAdded(file, err)
	return err
}

func (s *supervisor) remove(c *call) error {
	file, ok := c.placeAt(0, false)
	if !ok || !file.exists || s.kernelMayChange(file) {
		return errProceed
	}
	// Only an empty folder can be removed this way, so nothing protected goes with it.
	isEmptyFolder := c.integer(2)&unix.AT_REMOVEDIR != 0 && s.reach.Allows(file.path, sandbox.Write)
	if !isEmptyFolder && !s.mayReplace(file) {
		return s.refuseEntry(file)
	}
	err := inParent(c, file, func(folder int, name string) error { return unix.Unlinkat(folder, name, c.integer(2)) })
	if err == nil {
		s.log.Made.Remove(file.path)
	}
	return err
}

func (s *supervisor) makeSymlink(c *call) error {
	target, isRead := c.text(0)
	file, ok := c.placeAt(1, false)
	if !isRead || !ok || file.exists || s.kernelMayChange(file) {
		return errProceed
	}
	if !s.reach.MayReplace(file.path) {
		return s.refuseEntry(file)
	}
	return inParent(c, file, func(folder int, name string) error { return unix.Symlinkat(target, folder, name) })
}

func (s *supervisor) renameOrLink(c *call) error {
	isLink := c.number == unix.SYS_LINKAT
	flags := c.integer(4)
	if c.number == unix.SYS_RENAMEAT {
		flags = 0
	}
	from, fromOK := c.placeAt(0, isLink && flags&unix.AT_SYMLINK_FOLLOW != 0)
	to, toOK := c.placeAt(2, false)
	switch {
	case !fromOK, !toOK, !from.exists, s.kernelMayChange(from) && s.kernelMayChange(to):
		return errProceed
	case !s.mayReplace(to):
		return s.refuseEntry(to)
	case !s.mayReplace(from) && isLink:
		return unix.EXDEV // programs then copy the file, which takes only reading
	case !s.mayReplace(from):
		return s.refuseEntry(from)
	}
	err := inParent(c, from, func(fromFolder int, fromName string) error {
		return inParent(c, to, func(toFolder int, toName string) error {
			if isLink {
				return unix.Linkat(fromFolder, fromName, toFolder, toName, 0)
			}
			return unix.Renameat2(fromFolder, fromName, toFolder, toName, uint(flags)&^unix.RENAME_WHITEOUT)
		})
	})
	s.noteAdded(to, err)
	if err == nil && !isLink && flags&unix.RENAME_EXCHANGE == 0 && from != to {
		s.log.Made.Remove(from.path)
	}
	return err
}
