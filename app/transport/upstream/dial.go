package upstream

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"mcptray/app/system/retry"
)

const (
	// httpHandshake bounds the handshake with a server that is listening.
	httpHandshake = time.Minute
	// endpointPatience is how long the older transport's first event is waited for before the newer one is tried.
	endpointPatience = 3 * time.Second
)

var errSilent = errors.New("the server did not answer within a minute")

func (h *handshake) overHTTP(ctx context.Context) (*Greeting, error) {
	if h.target.Start == nil {
		return h.findEndpoint(ctx)
	}
	host, err := h.target.Host.join(ctx, h.Conn)
	if err != nil {
		return nil, err
	}
	h.host = host
	var greeting *Greeting
	untilItListens := retry.Backoff{First: 20 * time.Millisecond, Last: time.Second}
	untilItListens.Loop(ctx, func() bool {
		if host.Err() != nil {
			err = host.ending()
			return true
		}
		greeting, err = h.findEndpoint(ctx)
		dial, ok := errors.AsType[*net.OpError](err)
		return !ok || dial.Op != "dial"
	})
	if greeting == nil {
		return nil, cmp.Or(err, context.Cause(ctx))
	}
	go h.link.Load().dieWith(host)
	return greeting, nil
}

func (l *link) dieWith(host *process) {
	select {
	case <-host.Done():
		l.die(host.ending())
	case <-l.ctx.Done():
	}
}

// findEndpoint also tries the customary path of a URL that names only a host.
func (h *handshake) findEndpoint(ctx context.Context) (*Greeting, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, httpHandshake, errSilent)
	defer cancel()
	address, err := url.Parse(h.target.URL)
	if err != nil {
		return nil, err
	}
	known := h.known
	greeting, err := h.findTransport(ctx, address)
	status, ok := errors.AsType[*StatusError](err)
	if ok && (status.Code == http.StatusNotFound || status.Code == http.StatusMethodNotAllowed) && len(address.Path) <= 1 {
		h.known = known
		if greeting, pathErr := h.findTransport(ctx, address.JoinPath("mcp")); !h.refused(pathErr) {
			return greeting, pathErr
		}
	}
	return greeting, err
}

// findTransport tries Streamable HTTP and then the older SSE transport. If that one is named it gets a short try
// first, since many servers have left it and kept their address.
func (h *handshake) findTransport(ctx context.Context, address *url.URL) (*Greeting, error) {
	if h.target.SSE {
		short, cancel := context.WithTimeout(ctx, endpointPatience)
		defer cancel()
		if err := h.useRemote(address).openSSE(short); err == nil {
			return h.overSSE(ctx)
		} else if ctx.Err() != nil || !h.refused(err) && short.Err() == nil {
			return nil, err
		}
	}
	h.useRemote(address)
	greeting, refusal := h.negotiate(ctx)
	if !h.refused(refusal) {
		return greeting, refusal
	}
	switch err := h.useRemote(address).openSSE(ctx); {
	case err == nil:
		return h.overSSE(ctx)
	case h.refused(err) && !h.target.SSE:
		return nil, refusal
	default:
		return nil, err
	}
}

func (h *handshake) overSSE(ctx context.Context) (*Greeting, error) {
	h.known = Eras{Legacy: true}
	return h.initialize(ctx)
}

func (c *Conn) useRemote(address *url.URL) *remote {
	c.dropLink()
	l := c.newLink()
	r := &remote{link: l, address: address, requests: map[uint64]context.CancelFunc{}}
	l.transport = r
	c.link.Store(l)
	return r
}
