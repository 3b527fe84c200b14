package sandbox

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Network says where a server may connect. The zero value is anywhere.
type Network struct {
	// Limited allows only Hosts, and so nothing if there are none.
	Limited bool `json:"limited,omitempty"`
	// Hosts are names, *.DOMAIN or addresses, each with or without a port.
	Hosts []string `json:"hosts,omitempty"`
}

// ParseNetwork reads "any", "off" or "HOST[:PORT],...".
func ParseNetwork(text string) (Network, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "any":
		return Network{}, nil
	case "off":
		return Network{Limited: true}, nil
	}
	return Network{Limited: true}.withHosts(strings.Split(text, ","))
}

// String gives the form that ParseNetwork reads.
func (n Network) String() string {
	switch {
	case !n.Limited:
		return "any"
	case len(n.Hosts) == 0:
		return "off"
	}
	return strings.Join(n.Hosts, ",")
}

// withHosts adds hosts, and checks those that were there, which may have come straight from a request.
func (n Network) withHosts(more []string) (Network, error) {
	if !n.Limited {
		return Network{}, nil
	}
	var hosts []string
	for _, text := range slices.Concat(n.Hosts, more) {
		host, port, valid := splitHost(strings.TrimSpace(text))
		if !valid {
			return n, fmt.Errorf("%q is not a host; write any, off, or hosts such as api.example.com:443,localhost", text)
		}
		if text = JoinHost(host, port); !slices.Contains(hosts, text) {
			hosts = append(hosts, text)
		}
	}
	return Network{Limited: true, Hosts: hosts}, nil
}

// Allows reports whether a connection may go to a host, given by its name or its address.
func (n Network) Allows(host string, port uint16) bool {
	return n.lists(host, func(listed uint16) bool { return listed == 0 || listed == port })
}

// Knows reports whether a name is allowed on any port, and so may be looked up.
func (n Network) Knows(name string) bool { return n.lists(name, func(uint16) bool { return true }) }

func (n Network) lists(host string, portFits func(uint16) bool) bool {
	return !n.Limited || slices.ContainsFunc(n.Hosts, func(text string) bool {
		listed, port, _ := splitHost(text)
		domain, isPattern := strings.CutPrefix(listed, "*")
		return portFits(port) && (listed == host || isPattern && isHostName(host) && strings.HasSuffix(host, domain))
	})
}

// Names returns the listed hosts that are single names.
func (n Network) Names() []string {
	var names []string
	for _, text := range n.Hosts {
		if host, _, _ := splitHost(text); isHostName(host) && !slices.Contains(names, host) {
			names = append(names, host)
		}
	}
	return names
}

// JoinHost writes a host as a Network lists it. Port 0 is any port.
func JoinHost(host string, port uint16) string {
	if port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func splitHost(text string) (host string, port uint16, valid bool) {
	host, digits, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	} else if number, err := strconv.ParseUint(digits, 10, 16); err == nil && number != 0 {
		port = uint16(number)
	} else {
		return "", 0, false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().WithZone("").String(), port, true
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return host, port, isHostName(strings.TrimPrefix(host, "*.")) && host != "any" && host != "off"
}

// isHostName refuses a name that ends in a number, which is an address or a slip.
func isHostName(name string) bool {
	labels := strings.Split(name, ".")
	malformed := func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	}
	return len(name) <= 253 && !slices.ContainsFunc(labels, malformed) && strings.Trim(labels[len(labels)-1], "0123456789") != ""
}
