//go:build linux && (amd64 || arm64)

package confine

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcptray/app/launch/sandbox"
	"mcptray/app/launch/sandbox/names"
)

// The sizes of struct sockaddr_storage, and the least that the kernel takes for an IPv6 address.
const (
	largestAddress      = 128
	smallestIPv6Address = 24
)

// connect connects the server's own socket, from our copy of the address. No data passes through the gateway.
func (s *supervisor) connect(c *call) error {
	size := c.integer(2)
	if size < 2 || size > largestAddress {
		return unix.EINVAL
	}
	socket, err := c.socket()
	if err != nil {
		return err
	}
	defer closeFile(socket)
	address := c.read(c.args[1], make([]byte, size))
	if len(address) < size {
		return unix.EFAULT
	}
	var ip netip.Addr
	switch family := binary.NativeEndian.Uint16(address); {
	case family == unix.AF_UNIX:
		return s.connectLocally(c, socket, string(address[2:]))
	case family == unix.AF_UNSPEC, family == unix.AF_NETLINK: // to disconnect, or to ask the kernel about routes
		return connectRaw(socket, address)
	case family == unix.AF_INET && size >= unix.SizeofSockaddrInet4:
		ip = netip.AddrFrom4([4]byte(address[4:]))
	case family == unix.AF_INET6 && size >= smallestIPv6Address:
		ip = netip.AddrFrom16([16]byte(address[8:]))
	default:
		return unix.EAFNOSUPPORT
	}
	to := netip.AddrPortFrom(ip, binary.BigEndian.Uint16(address[2:]))
	if kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE); kind != unix.SOCK_STREAM && !s.network.Limited {
		return connectRaw(socket, address)
	}
	if names.IsNameserver(to) {
		return s.connectToNames(socket, ip)
	}
	hosts, allowed := s.names.Judge(to)
	if !allowed {
		s.log.Deny(sandbox.HostDenial(hosts[0], to.Port()))
		return unix.EACCES
	}
	for _, host := range hosts {
		if used := sandbox.HostDenial(host, to.Port()); used.Grant != "" {
			s.log.Hosts.Add(used.Grant)
		}
	}
	return connectRaw(socket, address)
}

func connectRaw(socket int, address []byte) error {
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	return asError(errno)
}

// connectToNames connects the socket to our own answerer of look-ups, through a port that serves only this socket.
func (s *supervisor) connectToNames(socket int, nameserver netip.Addr) error {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if nameserver.Is6() && !nameserver.Is4In6() {
		loopback = netip.IPv6Loopback()
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(loopback, 0)))
	if err != nil {
		return err
	}
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	var to unix.Sockaddr = &unix.SockaddrInet6{Port: port, Addr: loopback.As16()}
	if nameserver.Is4() {
		to = &unix.SockaddrInet4{Port: port, Addr: loopback.As4()}
	}
	result := unix.Connect(socket, to)
	if result != nil && !errors.Is(result, unix.EINPROGRESS) {
		return result
	}
	_ = listener.SetDeadline(time.Now().Add(5 * time.Second))
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return unix.ECONNREFUSED
		}
		if from, _ := boundTo(socket); int(from.Port()) == conn.RemoteAddr().(*net.TCPAddr).Port {
			go s.names.Serve(conn, nameserver)
			return result
		}
		_ = conn.Close()
	}
}

// boundTo returns the address of an Internet socket, or else the name of a Unix one.
func boundTo(socket int) (address netip.AddrPort, name string) {
	switch bound, _ := unix.Getsockname(socket); bound := bound.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(bound.Addr), uint16(bound.Port)), ""
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(bound.Addr).Unmap(), uint16(bound.Port)), ""
	case *unix.SockaddrUnix:
		return address, bound.Name
	}
	return address, ""
}

func (s *supervisor) connectLocally(c *call, socket int, given string) error {
	if name, isAbstract := strings.CutPrefix(given, "\x00"); isAbstract {
		s.note(s.reach.SocketDenial("@" + strings.TrimRight(name, "\x00")))
		return unix.EACCES
	}
	given, _, _ = strings.Cut(given, "\x00")
	file, ok := c.locate(unix.AT_FDCWD, given, true)
	if !ok || !file.exists {
		s.note(s.reach.HomeDenial(file.path))
		return unix.ENOENT
	}
	opened, err := openExact(file.path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer closeFile(opened)
	to := &unix.SockaddrUnix{Name: ownFilePath(opened)}
	if s.reach.AllowsSocket(file.path) {
		return unix.Connect(socket, to)
	}
	if plan := s.reach.Plan(); sandbox.WithinAny(file.path, []string{plan.PrivateHome(), plan.PrivateTemp()}) {
		return s.connectToOwn(c, socket, to)
	}
	s.note(s.reach.SocketDenial(file.path))
	return unix.EACCES
}

// connectToOwn connects to a socket in the server's private folders, if a confined process listens there: the server
// could have moved another's socket in. The server gets the connection only once that is known.
func (s *supervisor) connectToOwn(c *call, theirs int, to unix.Sockaddr) error {
	kind, _ := unix.GetsockoptInt(theirs, unix.SOL_SOCKET, unix.SO_TYPE)
	flags, _ := unix.FcntlInt(uintptr(theirs), unix.F_GETFL, 0)
	ours, err := unix.Socket(unix.AF_UNIX, kind|flags&unix.O_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFile(ours)
	if err := unix.Connect(ours, to); err != nil {
		return err
	}
	// We call listen for confined processes, so their sockets bear our number. Our own are out of any grant's reach.
	if peer, err := unix.GetsockoptUcred(ours, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil || int(peer.Pid) != os.Getpid() {
		return unix.EACCES
	}
	return c.replaceFile(c.integer(0), ours)
}

// listen keeps others from connecting to a server that could not connect to them.
func (s *supervisor) listen(c *call) error {
	socket, err := c.socket()
	if err != nil {
		return err
	}
	defer closeFile(socket)
	address, name := boundTo(socket)
	if strings.HasPrefix(name, "@") { // it could pose as a desktop service, which has such a name
		s.log.Deny(sandbox.Denial{Kind: sandbox.Listening, What: name})
		return unix.EACCES
	}
	if address.IsValid() && s.network.Limited {
		isLoopback := address.Addr().IsLoopback()
		if _, allowed := s.names.Judge(address); !allowed || !isLoopback {
			s.log.Deny(sandbox.ListenDenial(address.String(), isLoopback))
			return unix.EACCES
		}
	}
	return unix.Listen(socket, c.integer(1))
}
