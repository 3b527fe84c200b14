package ipc

import "golang.org/x/sys/unix"

func peerOf(fd int) (peer, error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	pid, _ := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) // a peer that has left has none
	return peer{uid: int(credentials.Uid), pid: pid}, nil
}
