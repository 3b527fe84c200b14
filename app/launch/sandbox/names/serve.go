package names

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sync/errgroup"
)

const (
	idleLimit   = 30 * time.Second
	answerLimit = 2500 * time.Millisecond
	udpTries    = 2
	// atOnce lets the questions for IPv4 and IPv6 go out together.
	atOnce = 2
)

// Serve answers the look-ups that a process sends over TCP to a nameserver, and closes conn.
// It passes on those for allowed names, and says of the others that they do not exist.
func (b *Book) Serve(conn net.Conn, server netip.Addr) {
	defer conn.Close()
	system := readSettings()
	upstream := netip.AddrPortFrom(system.withZone(server.Unmap()), dnsPort).String()
	var answering errgroup.Group
	answering.SetLimit(atOnce)
	for conn.SetDeadline(time.Now().Add(idleLimit)) == nil {
		query, err := readFramed(conn)
		if err != nil {
			break
		}
		answering.Go(func() error {
			answer, err := b.answer(query, system, func(query []byte) ([]byte, error) { return exchange(query, upstream) })
			if err == nil {
				err = writeFramed(conn, answer)
			}
			if err != nil {
				_ = conn.Close() // which sends the resolver on to its next server
			}
			return nil
		})
	}
	_ = answering.Wait()
}

func (b *Book) answer(query []byte, system settings, ask func([]byte) ([]byte, error)) ([]byte, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil || len(message.Questions) != 1 {
		return nil, errors.New("not a look-up of one name")
	}
	question := message.Questions[0]
	name, allowed := b.hostIn(plainName(question.Name.String()), system)
	if b.network.Limited {
		// Nothing but the question leaves the machine.
		message.Answers, message.Authorities, message.Additionals = nil, nil, nil
		message.Header = dnsmessage.Header{ID: message.ID, RecursionDesired: true}
	}
	if !allowed {
		if ownName, _ := os.Hostname(); question.Type != dnsmessage.TypePTR && !strings.EqualFold(system.asTyped(name), ownName) {
			b.refused(name)
		}
		message.Response, message.RecursionAvailable, message.RCode = true, true, dnsmessage.RCodeNameError
		return message.Pack()
	}
	query, err := message.Pack()
	if err != nil {
		return nil, err
	}
	answer, err := ask(query)
	if err == nil {
		b.learnFrom(answer, name)
	}
	return answer, err
}

// hostIn returns the host that a question is about, as a user would list it.
func (b *Book) hostIn(name string, system settings) (host string, allowed bool) {
	if labels := strings.SplitN(name, ".", 3); len(labels) == 3 && (labels[1] == "_tcp" || labels[1] == "_udp") {
		name = labels[2] // a service's record
	}
	typed := system.asTyped(name)
	switch {
	case b.network.Knows(name):
		return name, true
	case b.network.Knows(typed):
		return typed, true
	case strings.Contains(typed, "."):
		return typed, false
	}
	return name, false
}

func (b *Book) learnFrom(answer []byte, name string) {
	var message dnsmessage.Message
	_ = message.Unpack(answer) // the addresses before a record that it cannot read still count
	for _, record := range message.Answers {
		switch body := record.Body.(type) {
		case *dnsmessage.AResource:
			b.learn(name, netip.AddrFrom4(body.A))
		case *dnsmessage.AAAAResource:
			b.learn(name, netip.AddrFrom16(body.AAAA))
		}
	}
}

// exchange asks as the process would have: over UDP, and over TCP if the answer did not fit.
func exchange(query []byte, server string) (answer []byte, err error) {
	for range udpTries {
		if answer, err = exchangeOver("udp", query, server); !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	var parser dnsmessage.Parser
	if header, parseErr := parser.Start(answer); err == nil && parseErr == nil && !header.Truncated {
		return answer, nil
	}
	return exchangeOver("tcp", query, server)
}

func exchangeOver(network string, query []byte, server string) ([]byte, error) {
	conn, err := net.DialTimeout(network, server, answerLimit)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(answerLimit))
	if network == "tcp" {
		if err := writeFramed(conn, query); err != nil {
			return nil, err
		}
		return readFramed(conn)
	}
	if _, err := conn.Write(query); err != nil {
		return nil, err
	}
	for answer := make([]byte, math.MaxUint16); ; {
		n, err := conn.Read(answer)
		if hasSameID := n >= 2 && slices.Equal(answer[:2], query[:2]); err != nil || hasSameID {
			return answer[:n], err
		}
	}
}

func readFramed(conn io.Reader) ([]byte, error) {
	var size [2]byte
	if _, err := io.ReadFull(conn, size[:]); err != nil {
		return nil, err
	}
	message := make([]byte, binary.BigEndian.Uint16(size[:]))
	_, err := io.ReadFull(conn, message)
	return message, err
}

func writeFramed(conn io.Writer, message []byte) error {
	_, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(message))), message...))
	return err
}
