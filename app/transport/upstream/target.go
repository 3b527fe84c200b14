// Package upstream speaks MCP to one server, over stdio or HTTP.
//
// Make a Conn with New, Open it, and Close it in the end. Send relays a client's request, whose reply goes to the
// Receiver, and Request asks something on the gateway's own behalf. All that leaves a Conn has the server's secrets
// masked. Its locks guard only its own tables, and none is held while the Receiver is called.
package upstream

import (
	"context"
	"net/http"
	"sync"

	"mcptray/app/credentials/mask"
	"mcptray/app/system/proc"
	"mcptray/app/transport/wire"
)

// Target says how to reach one server. With both Start and a URL, the URL is spoken to once the process listens.
type Target struct {
	// Start runs the server's process. It is nil for a server that runs elsewhere.
	Start func(context.Context) (*proc.Process, error)

	URL string
	// SSE skips the attempt at Streamable HTTP.
	SSE bool
	// Client adds the approved headers and token, and keeps them on their origin.
	Client *http.Client
	// Host is needed if there are both Start and a URL.
	Host *Host

	Masker *mask.Masker
	// Trace, if set, sees each message to and from the server, unmasked. It must neither block nor keep it.
	Trace func(m *wire.Message, sent bool)
}

// Introduction is what a server is told of its client.
type Introduction struct {
	// Capabilities and Info are JSON objects.
	Capabilities, Info []byte
	// Modern says that the client speaks a revision without sessions.
	Modern bool
}

// AddTo adds to params what a modern revision wants in every request.
func (i Introduction) AddTo(params *wire.Object) {
	params.EditMeta(func(meta *wire.Object) {
		meta.Set(wire.MetaRevision, wire.Quote(wire.Modern))
		meta.Set(wire.MetaClientInfo, i.Info)
		meta.Set(wire.MetaCapabilities, i.Capabilities)
	})
}

// Host is a process that listens at a URL. Only one can have the port, so the connections to a server
// share it, each with a session of its own. The zero value is ready.
type Host struct {
	mu      sync.Mutex
	process *process
	users   map[*process]int
}

func (h *Host) join(ctx context.Context, c *Conn) (*process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.users[h.process] == 0 || h.process.Err() != nil {
		p, err := c.startProcess(ctx)
		if err != nil {
			return nil, err
		}
		go p.logLines(p.Stdout)
		if h.process = p; h.users == nil {
			h.users = map[*process]int{}
		}
	}
	h.users[h.process]++
	return h.process, nil
}

func (h *Host) leave(p *process) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.users[p]--; h.users[p] == 0 {
		delete(h.users, p)
		p.stop() // under the lock, since the next process needs the port
	}
}
