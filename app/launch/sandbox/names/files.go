package names

import (
	"iter"
	"net/netip"
	"os"
	"slices"
	"strings"
)

// rows yields the words of each line that has at least two, without comments.
func rows(file string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(line, "#")
			if words := strings.Fields(line); len(words) >= 2 && !yield(words) {
				return
			}
		}
	}
}

func plainName(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func readHosts() map[netip.Addr][]string {
	hosts := map[netip.Addr][]string{}
	for words := range rows(HostsPath) {
		if address, err := netip.ParseAddr(words[0]); err == nil {
			for _, name := range words[1:] {
				hosts[address.Unmap()] = append(hosts[address.Unmap()], plainName(name))
			}
		}
	}
	return hosts
}

// settings is what matters of resolv.conf.
type settings struct {
	servers []netip.Addr
	search  []string
}

func readSettings() settings {
	var s settings
	for words := range rows(ResolvConfPath) {
		if server, err := netip.ParseAddr(words[1]); err == nil && words[0] == "nameserver" {
			s.servers = append(s.servers, server)
		} else if words[0] == "search" || words[0] == "domain" {
			for _, domain := range words[1:] {
				s.search = append(s.search, plainName(domain))
			}
		}
	}
	if len(s.servers) == 0 {
		s.servers = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return s
}

// withZone returns the nameserver as resolv.conf spells it, which a link-local one needs.
func (s settings) withZone(server netip.Addr) netip.Addr {
	if i := slices.IndexFunc(s.servers, func(listed netip.Addr) bool { return listed.WithZone("") == server }); i >= 0 {
		return s.servers[i]
	}
	return server
}

// asTyped returns the name before a resolver added a search domain to it.
func (s settings) asTyped(name string) string {
	for _, domain := range s.search {
		if short, found := strings.CutSuffix(name, "."+domain); found {
			return short
		}
	}
	return name
}
