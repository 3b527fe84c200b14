//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"os"
	"path"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
)

// The versions of Landlock that brought what we use.
const (
	lowestABI   = 2 // moving files between folders, in Linux 5.19
	truncateABI = 3
	ioctlABI    = 5
	scopesABI   = 6
	socketsABI  = 9
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileRights are those that mean something for a single file.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	// withheldRights are in no rule. The supervisor makes every connection.
	withheldRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// ruleset is built here and applied by the helper, so that the supervisor knows exactly what it covers.
type ruleset struct {
	file    *os.File
	abi     int
	handled uint64
}

func newRuleset(highestABI int) (*ruleset, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return nil, setUpError("Landlock", errno)
	}
	abi := min(int(version), highestABI)
	if abi < lowestABI {
		return nil, fmt.Errorf("%w (it needs Linux 5.19 or later)", ErrUnavailable)
	}
	since := func(version int, bits uint64) uint64 {
		if abi < version {
			return 0
		}
		return bits
	}
	attributes := unix.LandlockRulesetAttr{
		Handled_access_fs: (unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1) |
			since(truncateABI, unix.LANDLOCK_ACCESS_FS_TRUNCATE) |
			since(ioctlABI, unix.LANDLOCK_ACCESS_FS_IOCTL_DEV) |
			since(socketsABI, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX),
		Scoped: since(scopesABI, unix.LANDLOCK_SCOPE_SIGNAL|unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET),
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, setUpError("Landlock", errno)
	}
	return &ruleset{file: os.NewFile(fd, "ruleset"), abi: abi, handled: attributes.Handled_access_fs}, nil
}

// add leaves out a rule whose path is gone, or has become a link since the rule was made.
func (r *ruleset) add(rules []sandbox.Rule) (coverage, error) {
	covered := coverage{}
	for _, rule := range rules {
		if earlier, found := covered[rule.Path]; found && earlier.Access >= rule.Access {
			continue
		}
		fd, err := openExact(rule.Path, unix.O_PATH, 0)
		if err != nil {
			continue
		}
		file, err := r.addOpened(fd, rule.Access)
		closeFile(fd)
		if err != nil {
			return nil, fmt.Errorf("cannot grant %s: %w", rule.Path, err)
		}
		covered[rule.Path] = appliedRule{rule, file}
	}
	return covered, nil
}

func (r *ruleset) addOpened(fd int, access sandbox.Access) (fileID, error) {
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return fileID{}, err
	}
	rights := r.handled &^ withheldRights
	if access == sandbox.Read {
		rights &= readRights
	}
	if info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.file.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return fileID{info.Dev, info.Ino}, asError(errno)
}

type fileID struct{ device, inode uint64 }

// appliedRule holds for the file that its path named at the start, wherever that goes.
type appliedRule struct {
	sandbox.Rule
	file fileID
}

// coverage holds the rules by their paths.
type coverage map[string]appliedRule

// has reports whether Landlock will allow that use of the file.
func (c coverage) has(file string, access sandbox.Access) bool {
	for ; file != "/"; file = path.Dir(file) {
		rule, found := c[file]
		if !found || rule.Access < access {
			continue
		}
		var info unix.Stat_t
		if !rule.MayBeReplaced || unix.Lstat(file, &info) == nil && rule.file == (fileID{info.Dev, info.Ino}) {
			return true
		}
	}
	return false
}

// openExact opens a path without following any link in it, so it reaches what the policy was asked about or nothing.
func openExact(file string, flags int, mode uint32) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Mode: uint64(mode), Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(unix.AT_FDCWD, file, &how)
}

func asError(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
