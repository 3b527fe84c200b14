package ipc

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

const pipeBuffer = 64 << 10

// The listener cannot act as us: winio dials at the anonymous impersonation level.
func dial(ctx context.Context, addr string) (net.Conn, error) {
	return winio.DialPipeContext(ctx, addr)
}

func listen(addr string) (net.Listener, error) {
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	listener, err := winio.ListenPipe(addr, &winio.PipeConfig{
		SecurityDescriptor: fmt.Sprintf("O:%[1]sD:P(A;;GA;;;%[1]s)", me.User.Sid),
		MessageMode:        true, // still read as a stream, but CloseWrite works
		InputBufferSize:    pipeBuffer,
		OutputBufferSize:   pipeBuffer,
	})
	if err == nil {
		occupyPlaceholder(addr)
	}
	return listener, err
}

// occupyPlaceholder opens the instance with which winio only holds the name. Windows
// refuses that as busy. Wine would give it to the first caller, who is then never answered.
func occupyPlaceholder(addr string) {
	if pipe, err := os.OpenFile(addr, os.O_RDWR, 0); err == nil {
		_ = pipe.Close()
	}
}

// checkOwner matters because any user can be the first to create a pipe of a given name.
func checkOwner(conn net.Conn) error {
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.GetSecurityInfo(handleOf(conn), windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return err
	}
	if owner == nil || !owner.Equals(me.User.Sid) {
		return errOtherUser
	}
	return nil
}

// PeerPID returns the id of the process that a connection from Dial leads to, or 0.
func PeerPID(conn net.Conn) int {
	var pid uint32
	_ = windows.GetNamedPipeServerProcessId(handleOf(conn), &pid)
	return int(pid)
}

func handleOf(conn net.Conn) windows.Handle {
	return windows.Handle(conn.(interface{ Fd() uintptr }).Fd())
}
