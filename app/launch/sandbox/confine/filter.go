//go:build linux && (amd64 || arm64)

package confine

import (
	"slices"

	"golang.org/x/sys/unix"
)

// code is part of a BPF program. Each part ends by returning a decision or falls through to the next.
type code = []unix.SockFilter

// Offsets in struct seccomp_data. Both architectures put an argument's low half first.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

// What x/sys does not name.
const (
	socketTypeMask = 0xf
	ioctlSetOwner  = 0x8901     // FIOSETOWN
	ioctlSetXattr  = 0x401c5820 // FS_IOC_FSSETXATTR
)

func load(offset uint32) code {
	return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}
func argument(i uint32) code  { return load(argumentsOffset + 8*i) }
func masked(bits uint32) code { return code{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}} }
func decide(how uint32) code  { return code{{Code: unix.BPF_RET | unix.BPF_K, K: how}} }
func allow() code             { return decide(unix.SECCOMP_RET_ALLOW) }
func ask() code               { return decide(unix.SECCOMP_RET_USER_NOTIF) }

func refuse(errno unix.Errno) code { return decide(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs the parts if the loaded value passes the test. They must end in a decision.
func when(test uint16, value uint32, parts ...code) code {
	body := slices.Concat(parts...)
	return append(code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}

func is(value uint32, parts ...code) code     { return when(unix.BPF_JEQ, value, parts...) }
func hasAny(bits uint32, parts ...code) code  { return when(unix.BPF_JSET, bits, parts...) }
func exceeds(most uint32, parts ...code) code { return when(unix.BPF_JGT, most, parts...) }

func isOneOf(values []uint32, parts ...code) code {
	var all code
	for _, value := range values {
		all = append(all, is(value, parts...)...)
	}
	return all
}

// filter returns the seccomp program for the process pid and all that it starts.
func filter(pid, abi int, limitsNetwork bool) code {
	return slices.Concat(
		load(architectureOffset), is(architecture, load(numberOffset), code{{Code: unix.BPF_JMP | unix.BPF_JA, K: 1}}),
		refuse(unix.ENOSYS),
		// Later calls, and those of x32, are ones that we have not judged.
		exceeds(unix.SYS_MSEAL, refuse(unix.ENOSYS)),
		fileFilter(), olderCallsFilter(), socketFilter(limitsNetwork), processFilter(uint32(pid), abi),
		isOneOf([]uint32{
			// A ring makes calls that no filter sees, and openat2 keeps its flags where none can look.
			unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_OPENAT2,
		}, refuse(unix.ENOSYS)),
		isOneOf([]uint32{
			// The kernel's keyrings, the memory and queues that the user's programs share, and ways to watch others.
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV,
			unix.SYS_MSGCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SETNS, unix.SYS_FANOTIFY_INIT,
		}, refuse(unix.EPERM)),
		// A process that outlived the gateway could otherwise become its own supervisor.
		is(unix.SYS_SECCOMP, argument(1), hasAny(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, refuse(unix.EBUSY)), allow()),
		is(unix.SYS_IOCTL, argument(1), isOneOf([]uint32{
			unix.TIOCSTI, unix.TIOCLINUX, unix.FS_IOC_SETFLAGS, ioctlSetXattr, unix.FS_IOC_ENABLE_VERITY,
			ioctlSetOwner, unix.SIOCSPGRP,
		}, refuse(unix.EPERM)), allow()),
		allow(),
	)
}

func askUnlessFlagged(flagsArgument, flags uint32) code {
	return slices.Concat(argument(flagsArgument), hasAny(flags, allow()), ask())
}

func fileFilter() code {
	// Asking about an open file, or about each link on a path, is most of a runtime's looking and says nothing new.
	const quietLooks = unix.AT_EMPTY_PATH | unix.AT_SYMLINK_NOFOLLOW
	return slices.Concat(
		is(unix.SYS_OPENAT, askUnlessFlagged(2, unix.O_PATH)),
		is(unix.SYS_STATX, askUnlessFlagged(2, quietLooks)),
		is(unix.SYS_NEWFSTATAT, askUnlessFlagged(3, quietLooks)),
		isOneOf([]uint32{
			unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_EXECVE,
			unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_SYMLINKAT,
			unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
			unix.SYS_TRUNCATE,
		}, ask()),
		// Programs that copy files expect a file system without extended attributes.
		isOneOf([]uint32{
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
		}, refuse(unix.EOPNOTSUPP)),
	)
}

// socketFilter allows only sockets that reach nothing without connect or listen, and UDP if the network is open.
func socketFilter(limitsNetwork bool) code {
	kind := slices.Concat(argument(1), masked(socketTypeMask))
	local := slices.Concat(kind, isOneOf([]uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow()), refuse(unix.EACCES))
	internet, fastOpen := allow(), code{}
	if limitsNetwork {
		onlyTCP := slices.Concat(argument(2), isOneOf([]uint32{0, unix.IPPROTO_TCP}, allow()), refuse(unix.EPROTONOSUPPORT))
		internet = slices.Concat(kind, is(unix.SOCK_STREAM, onlyTCP), refuse(unix.EACCES))
		// This flag makes a send connect.
		refuseFlag := slices.Concat(hasAny(unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP)), allow())
		fastOpen = slices.Concat(
			isOneOf([]uint32{unix.SYS_SENDTO, unix.SYS_SENDMMSG}, argument(3), refuseFlag),
			is(unix.SYS_SENDMSG, argument(2), refuseFlag),
		)
	}
	return slices.Concat(
		isOneOf([]uint32{unix.SYS_CONNECT, unix.SYS_LISTEN}, ask()),
		is(unix.SYS_SOCKET, argument(0),
			is(unix.AF_UNIX, local),
			isOneOf([]uint32{unix.AF_INET, unix.AF_INET6}, internet),
			is(unix.AF_NETLINK, argument(2), is(unix.NETLINK_ROUTE, allow()), refuse(unix.EPROTONOSUPPORT)),
			refuse(unix.EAFNOSUPPORT)),
		is(unix.SYS_SOCKETPAIR, argument(0), is(unix.AF_UNIX, local), refuse(unix.EAFNOSUPPORT)),
		fastOpen,
	)
}

func processFilter(pid uint32, abi int) code {
	program := slices.Concat(
		isOneOf([]uint32{
			unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
			unix.SYS_PRLIMIT64,
		}, argument(0), isOneOf([]uint32{0, pid}, allow()), ask()),
	)
	if abi >= scopesABI {
		return program
	}
	// These name their target through a file or in memory, which could change after a check.
	return slices.Concat(program,
		is(unix.SYS_PIDFD_SEND_SIGNAL, refuse(unix.ENOSYS)),
		is(unix.SYS_FCNTL, argument(1),
			is(unix.F_SETOWN, argument(2), isOneOf([]uint32{0, pid}, allow()), refuse(unix.EPERM)),
			is(unix.F_SETOWN_EX, refuse(unix.EPERM)),
			allow()),
	)
}
