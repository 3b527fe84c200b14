package pool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

const levelTimeout = 2 * time.Second

// Call is a client's request as the instance knows it. Its methods must not block.
type Call interface {
	Progressed(notification *wire.Message)
	// One of these ends the call, unless it is abandoned first.
	Replied(in *Instance, reply *wire.Message)
	Failed(err error)
}

// A router sends calls to an instance's server, and takes what the server sends to the client that it is for.
type router struct {
	in *Instance

	mu     sync.Mutex
	calls  map[uint64]sentCall // nil once the instance has stopped
	leases map[*Lease]struct{}
	// first is the first lease to join, and mixed is set once another has.
	first *Lease
	mixed bool
	level wire.LogLevel // the lowest that the server has been asked for
}

type sentCall struct {
	Call
	lease *Lease
}

func (r *router) initRouter(in *Instance) {
	r.in, r.calls, r.leases = in, map[uint64]sentCall{}, map[*Lease]struct{}{}
}

func (r *router) join(l *Lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.first == nil {
		r.first = l
	}
	r.leases[l], r.mixed = struct{}{}, r.mixed || r.first != l
}

func (r *router) leave(l *Lease) (remaining int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.leases, l)
	return len(r.leases)
}

func (r *router) users() []*Lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.leases))
}

// Send relays a request, and returns the number by which it can be abandoned.
// Mirrors are the arguments to repeat in headers, where the transport has any.
func (r *router) Send(from *Lease, call Call, m *wire.Message, mirrors []wire.Mirror) (serial uint64, err error) {
	conn := r.in.conn
	serial = conn.NextSerial()
	r.in.called.Store(true)
	if wire.Fields(m.Body.Get("_meta")).Get("progressToken") != nil {
		m.Body.EditMeta(func(meta *wire.Object) { meta.Set("progressToken", wire.Number(serial)) })
	}
	r.mu.Lock()
	open := r.calls != nil && r.in.ctx.Err() == nil
	if open {
		r.calls[serial] = sentCall{call, from}
	}
	r.mu.Unlock()
	if !open {
		return 0, ErrNotSent
	}
	if err := conn.Send(serial, m, mirrors); err != nil {
		r.take(serial)
		return 0, fmt.Errorf("the call was not sent to %s: %w", r.in.server.id, err)
	}
	return serial, nil
}

// Abandon withdraws a call from the server. The reason is JSON, or nil.
func (r *router) Abandon(serial uint64, reason []byte) {
	if r.take(serial) != nil {
		r.in.conn.Cancel(serial, reason)
	}
}

func (r *router) find(serial uint64) sentCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.calls[serial]
}

func (r *router) take(serial uint64) Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	call := r.calls[serial].Call
	if delete(r.calls, serial); len(r.calls) == 0 && r.in.retired.Load() {
		r.in.stop(upstream.ErrExpired)
	}
	return call
}

func (r *router) failAll(err error) {
	r.mu.Lock()
	calls := r.calls
	r.calls = nil
	r.mu.Unlock()
	for _, call := range calls {
		call.Failed(err)
	}
}

// Logs reports whether the server already logs as much as a client wants.
func (r *router) Logs(level wire.LogLevel) bool {
	if level == 0 || r.in.Modern() || !r.in.greeting.Can("logging") {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.level != 0 && r.level <= level
}

// LogFrom has a legacy server log at least from this level up.
func (r *router) LogFrom(ctx context.Context, level wire.LogLevel) {
	if r.Logs(level) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, levelTimeout)
	defer cancel()
	_, _ = r.in.conn.Request(ctx, wire.SetLogLevel, wire.With("level", level.JSON())) // calls go on without logs
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.level == 0 || level < r.level {
		r.level = level
	}
}

// Receive is called with each message of the server's.
func (r *router) Receive(m *wire.Message, during uint64) {
	switch {
	case r.in.ctx.Err() != nil: // its calls are about to fail with the reason
	case m.IsReply():
		if call := r.take(wire.Serial(m.ID)); call != nil {
			r.in.answered.Store(true)
			r.in.server.recovered(r.in.run, true)
			call.Replied(r.in, m)
		}
	case m.Kind == wire.Request:
		r.asked(m, during)
	default:
		r.notified(m, during)
	}
}

// addressee finds whom a message of the server's is for. It never picks one of several clients.
func (r *router) addressee(during uint64) (lease *Lease, call Call, ambiguous bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sent, known := r.calls[during]; known {
		return sent.lease, sent.Call, false
	}
	if _, stays := r.leases[r.first]; stays && !r.mixed {
		return r.first, nil, false
	}
	return nil, nil, r.mixed
}

func (r *router) asked(request *wire.Message, during uint64) {
	switch lease, call, ambiguous := r.addressee(during); {
	case lease != nil:
		lease.hearer().Asked(r.in, request, call)
	case ambiguous:
		r.in.conn.Post(wire.NewFailure(request.ID, fmt.Errorf("mcptray cannot tell which client this %.100s is for, "+
			"since they share the server; `mcptray configure %s --sharing client` gives each its own", request.Method, r.in.server.id)))
	default:
		r.in.conn.Post(wire.NewFailure(request.ID, wire.Unsupported(request.Method)))
	}
}

func (r *router) notified(m *wire.Message, during uint64) {
	switch m.Method {
	case wire.Progress:
		if sent := r.find(wire.Serial(m.Body.Get("progressToken"))); sent.Call != nil {
			sent.Progressed(m)
		}
	case wire.ToolsChanged:
		r.in.lister.announce(1 << catalog.Tools)
	case wire.PromptsChanged:
		r.in.lister.announce(1 << catalog.Prompts)
	case wire.ResourcesChanged:
		r.in.lister.announce(1<<catalog.Resources | 1<<catalog.Templates)
	case wire.ResourceUpdated, wire.TaskChanged, wire.TaskStatus, wire.Cancelled:
		if uri := m.Body.Text("uri"); IsFinding(uri) {
			r.in.collector.collect(map[string]string{uri: ""})
			return
		}
		// These name a subscription, a task or a request, and each client knows its own.
		for _, lease := range r.users() {
			lease.hearer().Notified(r.in, m.Clone(), nil)
		}
	default:
		if m.Method == wire.LogMessage {
			r.keepLogMessage(m.Body)
		}
		if lease, call, _ := r.addressee(during); lease != nil {
			lease.hearer().Notified(r.in, m, call)
		}
	}
}

// keepLogMessage puts an MCP log message beside the server's stderr, which is masked and stays in memory.
func (r *router) keepLogMessage(params wire.Object) {
	data := params.Get("data")
	if len(data) > 0 && data[0] == '"' {
		data = wire.Unquote(data)
	}
	line := strings.TrimSpace(fmt.Sprintf("%.20s %.100s", params.Text("level"), r.in.conn.Mask(params.Text("logger"))))
	r.Log(line + ": " + r.in.conn.Mask(string(data[:min(len(data), 32<<10)])))
}

// Failed is called for a request that will get no reply.
func (r *router) Failed(serial uint64, err error) {
	lease := r.find(serial).lease
	r.noteTransportError(lease, err)
	switch call := r.take(serial); {
	case call == nil:
	case errors.Is(err, upstream.ErrExpired):
		call.Failed(ErrNotSent)
	default:
		call.Failed(fmt.Errorf("%s did not answer: %w", r.in.server.id, err))
	}
}

// noteTransportError keeps a remote session through a failure of the network, which may pass.
func (r *router) noteTransportError(lease *Lease, err error) {
	if errors.Is(err, upstream.ErrExpired) {
		r.in.retired.Store(true)
		r.take(0) // which stops the instance if no call is left
	} else if r.in.conn.Remote() && r.in.ctx.Err() == nil {
		r.in.server.failed(r.in.run, lease, err)
	}
}

// Closed is called when the server has gone by itself.
func (r *router) Closed(err error) {
	if r.in.ready.Load() {
		r.in.stop(crash{r.in.explained(err)})
	} else {
		r.in.stop(&StartError{r.in.server.id, err})
	}
}

// Log is called with a line of the server's output.
func (r *router) Log(line string) { r.in.server.log(line) }
