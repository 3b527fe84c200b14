// Package names ties the addresses that a confined process connects to with the names that it asked for, so that a
// list of hosts holds for programs that know nothing of proxies.
//
// The process reads ResolvConf and HostsFile in place of the system's files. The first sends its look-ups over TCP,
// which the sandbox hands to Serve. Judge then says whether an address belongs to an allowed name.
//
// A Book has one lock, and calls nothing while it holds it.
package names

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/launch/sandbox"
)

// The system's files.
const (
	ResolvConfPath = "/etc/resolv.conf"
	HostsPath      = "/etc/hosts"
)

const (
	dnsPort = 53
	// maxAddresses and maxNames bound what a process can make us remember.
	maxAddresses = 4096
	maxNames     = 8
)

// Book holds what one process has looked up.
type Book struct {
	network sandbox.Network
	refused func(name string)

	mu sync.Mutex
	// learned holds the names that led to an address, the latest first.
	learned map[netip.Addr][]string
}

// NewBook returns an empty book. It calls refused with each name that the network does not allow.
func NewBook(network sandbox.Network, refused func(name string)) *Book {
	return &Book{network: network, refused: refused, learned: map[netip.Addr][]string{}}
}

func (b *Book) learn(name string, address netip.Addr) {
	b.mu.Lock()
	defer b.mu.Unlock()
	address = address.Unmap()
	if _, known := b.learned[address]; !known && len(b.learned) >= maxAddresses {
		for other := range b.learned {
			delete(b.learned, other)
			break
		}
	}
	others := slices.DeleteFunc(slices.Clone(b.learned[address]), func(other string) bool { return other == name })
	b.learned[address] = append([]string{name}, others[:min(len(others), maxNames-1)]...)
}

// Judge reports whether the process may connect there, and under which hosts to note the connection or the refusal.
func (b *Book) Judge(to netip.AddrPort) (hosts []string, allowed bool) {
	address := to.Addr().Unmap().WithZone("")
	b.mu.Lock()
	asked := b.learned[address]
	b.mu.Unlock()
	isAllowed := func(host string) bool { return b.network.Allows(host, to.Port()) }
	if i := slices.IndexFunc(asked, isAllowed); i >= 0 {
		return asked[i : i+1], true
	}
	// The process reads these names from a file, so we cannot tell which of them it used.
	listed := readHosts()[address]
	if address == netip.IPv6Loopback() || address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		listed = append([]string{"localhost"}, slices.DeleteFunc(listed, isLocalhost)...)
	}
	if usable := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !isAllowed(name) }); len(usable) > 0 {
		return usable[:min(len(usable), maxNames)], true
	}
	if isAllowed(address.String()) {
		return []string{address.String()}, true
	}
	known := slices.DeleteFunc(slices.Concat(asked, listed), func(name string) bool { return !b.network.Knows(name) })
	return append(known, address.String())[:1], false
}

func isLocalhost(name string) bool {
	return strings.HasPrefix(name, "localhost") || strings.HasPrefix(name, "ip6-")
}

// IsNameserver reports whether the system sends its look-ups there.
func IsNameserver(to netip.AddrPort) bool {
	same := func(server netip.Addr) bool { return server.WithZone("") == to.Addr().Unmap().WithZone("") }
	return to.Port() == dnsPort && slices.ContainsFunc(readSettings().servers, same)
}

// ResolvConf is the system's file, changed so that glibc, Go and c-ares ask over TCP.
func ResolvConf() []byte {
	text, _ := os.ReadFile(ResolvConfPath)
	return append(text, "\noptions use-vc\n"...)
}

// HostsFile is the system's file without the names that are not allowed, so that asking for one is seen and named.
//
// musl asks only over UDP, which a limited network does not have. With lookUpNow, the allowed names are looked up
// for it and added.
func (b *Book) HostsFile(lookUpNow bool) []byte {
	hosts := readHosts()
	if lookUpNow {
		b.lookUpAll(hosts)
	}
	ownName, _ := os.Hostname()
	var text []byte
	for _, address := range slices.SortedFunc(maps.Keys(hosts), netip.Addr.Compare) {
		for _, name := range hosts[address] {
			if b.network.Knows(name) || isLocalhost(name) || strings.EqualFold(name, ownName) {
				text = fmt.Appendf(text, "%s %s\n", address, name)
			}
		}
	}
	return text
}

func (b *Book) lookUpAll(hosts map[netip.Addr][]string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	names := b.network.Names()
	found := make([][]netip.Addr, len(names))
	var lookUps sync.WaitGroup
	for i, name := range names {
		lookUps.Go(func() { found[i], _ = net.DefaultResolver.LookupNetIP(ctx, "ip", name) })
	}
	lookUps.Wait()
	for i, name := range names {
		for _, address := range found[i] {
			if address = address.Unmap(); !slices.Contains(hosts[address], name) {
				b.learn(name, address)
				hosts[address] = append(hosts[address], name)
			}
		}
	}
}
