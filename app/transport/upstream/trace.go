package upstream

import (
	"net/http"

	"mcptray/app/transport/wire"
)

// send is the way of every message to the server.
func (l *link) send(m *wire.Message, serial uint64, header http.Header) error {
	l.conn.trace(m, true)
	return l.transport.send(m, serial, header)
}

func (c *Conn) trace(m *wire.Message, sent bool) {
	if c.target.Trace != nil {
		c.target.Trace(m, sent)
	}
}
