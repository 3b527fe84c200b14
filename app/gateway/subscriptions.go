package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/transport/wire"
)

const maxSubscriptions = 1024 // of one client

// A subscription is one client's wish to hear of changes to one resource.
type subscription struct {
	session *session
	peer    peer
	// uri is as the client gave it. Key is the server's own URI or, with no server, a finding's canonical one.
	uri, server, key string
	// listen is the modern request that the notifications are for, or nil.
	listen *call
	ctx    context.Context
	cancel context.CancelFunc
}

func (sub *subscription) notify(params wire.Object) {
	m := wire.NewNotification("notifications/resources/updated", params)
	if sub.listen == nil {
		send(sub.session.out, m)
	} else if _, acknowledged := sub.session.listens[sub.listen]; acknowledged {
		sub.listen.sendOnSubscription(m)
	}
}

func (c *call) sendOnSubscription(m *wire.Message) {
	m.Body.EditMeta(func(meta *wire.Object) { meta.Set(wire.MetaSubscription, c.id) })
	send(c.out, m)
}

func (in *instance) resourceUpdated(params wire.Object) {
	uri := params.Text("uri")
	if in.g.isFinding(uri) && len(uri) < maxFindingURI {
		in.collect(uri)
		return
	}
	params.EditMeta(func(meta *wire.Object) { meta.Delete(wire.MetaSubscription) })
	for sub := range in.subscriptions {
		// The update may be of something within the resource that was subscribed to.
		rest, within := strings.CutPrefix(uri, sub.key)
		if within && (rest == "" || strings.HasSuffix(sub.key, "/") || strings.ContainsAny(rest[:1], "/?#")) && sub.session.view.sees(in.id) {
			own := slices.Clone(params)
			own.Set("uri", wire.Quote(sub.uri+rest))
			sub.notify(own)
		}
	}
}

// subscribe takes resources/subscribe. The subscription counts from now, so that a later unsubscribe finds it.
func (c *call) subscribe(uri string) {
	s := c.session
	if s.anonymous {
		c.refuse(wire.Errorf(wire.CodeInvalidRequest, "a subscription needs a session; send initialize first"))
		return
	}
	s.endSubscription(uri)
	first, err := c.addSubscription(s.ctx, uri, nil)
	if err != nil {
		c.refuse(err)
		return
	}
	c.work(func(ctx context.Context) {
		select {
		case err = <-first:
		case <-ctx.Done():
			return
		}
		if err != nil {
			c.fail(err)
		} else {
			c.succeed(nil)
		}
	})
}

func (c *call) unsubscribe(uri string) {
	c.session.endSubscription(uri)
	c.succeed(nil)
}

func (s *session) endSubscription(uri string) {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	for sub := range s.subscriptions {
		if sub.uri == uri && sub.listen == nil {
			sub.drop()
		}
	}
}

func (sub *subscription) drop() {
	sub.cancel()
	delete(sub.session.subscriptions, sub)
	if in := sub.session.uses[sub.server]; in != nil {
		delete(in.subscriptions, sub)
	}
}

// addSubscription subscribes until life ends. The channel tells whether the server has agreed.
func (c *call) addSubscription(life context.Context, uri string, listen *call) (<-chan error, error) {
	s, g := c.session, c.session.g
	sub := &subscription{session: s, peer: c.peer, uri: uri, listen: listen}
	var err error
	if g.isFinding(uri) {
		sub.key, err = g.canonical(uri)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case g.closed:
		return nil, errClosed
	case len(s.subscriptions) >= maxSubscriptions || len(uri) > maxKeptArguments:
		return nil, wire.Errorf(wire.CodeInvalidParams, "the URI is too long, or there are %d subscriptions already", maxSubscriptions)
	}
	sub.ctx, sub.cancel = context.WithCancel(life)
	s.subscriptions[sub] = struct{}{}
	first := make(chan error, 1)
	g.tasks.Go(func() {
		sub.keep(sync.OnceFunc(func() { first <- nil }), func(err error) { first <- err }, c.restored)
		g.mu.Lock()
		defer g.mu.Unlock()
		sub.drop()
	})
	return first, nil
}

// keep holds the subscription through every restart of its server. It gives up only
// if the first try fails, and not even then if an earlier gateway had agreed to it.
func (sub *subscription) keep(agreed func(), refused func(error), established bool) {
	g := sub.session.g
	if established {
		agreed()
	}
	if sub.key != "" { // a finding needs no server
		agreed()
		<-sub.ctx.Done()
		return
	}
	for delay := firstBackoff; sub.ctx.Err() == nil; delay = min(2*delay, lastBackoff) {
		g.mu.Lock()
		changed := g.changed
		g.mu.Unlock()
		err := sub.hold(func() { established, delay = true, firstBackoff; agreed() })
		if err != nil && !established {
			refused(err)
			return
		}
		select {
		case <-sub.ctx.Done():
		case <-changed:
		case <-time.After(delay):
		}
	}
	agreed()
}

// hold subscribes at an instance, and returns when that instance or the subscription ends.
func (sub *subscription) hold(agreed func()) error {
	s, g := sub.session, sub.session.g
	in, err := g.await(sub.ctx, func() (*instance, error) {
		to, err := s.view.locate(sub.uri, s.uses)
		if sub.server != "" { // it stays with its server, whoever else comes to list the URI
			to, err = destination{listing: findListing(s.view.listings, sub.server), key: sub.key}, notServed(sub.server)
		}
		if to.listing == nil {
			return nil, err
		}
		b := g.backends[to.listing.id]
		if sub.server, sub.key = b.ID, to.key; b.Unavailable != "" {
			return nil, wire.Errorf(wire.CodeInternal, "%s", b.Unavailable)
		}
		return b.instanceFor(s, sub.peer)
	})
	if err != nil {
		return err
	}
	defer in.unpin()
	g.mu.Lock()
	in.join(s, sub.peer)
	in.subscriptions[sub] = struct{}{}
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(in.subscriptions, sub)
	}()
	unsubscribe, err := in.conn.Subscribe(sub.ctx, sub.key)
	if err != nil {
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			reply := wire.NewFailure(nil, refusal)
			in.conn.MaskError(reply)
			return reply.Err()
		}
		return err
	}
	defer unsubscribe()
	agreed()
	select {
	case <-sub.ctx.Done():
	case <-in.left:
	}
	return nil
}

// listen takes subscriptions/listen, which stays open until the client ends it.
func (c *call) listen(notifications []byte) {
	var uris []string
	filter := wire.Fields(notifications)
	if asked := filter.Get("resourceSubscriptions"); !wire.IsObject(notifications) || asked != nil && json.Unmarshal(asked, &uris) != nil {
		c.refuse(wire.Errorf(wire.CodeInvalidParams, "notifications must be an object, with any resourceSubscriptions a list of URIs"))
		return
	}
	var wanted kindSet
	var honoured wire.Object
	for k := range templates {
		if flag := k.capability() + "ListChanged"; filter.Is(flag) {
			wanted, honoured = wanted|1<<k, honoured.And(flag, []byte("true"))
		}
	}
	c.work(func(ctx context.Context) {
		if agreed := c.subscribeAll(ctx, uris); agreed != nil {
			honoured = honoured.And("resourceSubscriptions", wire.Marshal(agreed))
		}
		s := c.session
		s.g.mu.Lock()
		if !c.done {
			c.sendOnSubscription(wire.NewNotification("notifications/subscriptions/acknowledged", wire.With("notifications", honoured.JSON())))
			if s.listens[c] = wanted; c.restored {
				c.announceAll(wanted)
			}
		}
		s.g.mu.Unlock()
		<-ctx.Done()
	})
}

// announceAll tells a listener that any list may have changed while there was no gateway.
func (c *call) announceAll(wanted kindSet) {
	for k := range templates {
		if wanted.has(k) {
			c.sendOnSubscription(wire.NewNotification(k.notice(), nil))
		}
	}
}

func (c *call) subscribeAll(ctx context.Context, uris []string) (agreed []string) {
	uris = uris[:min(len(uris), maxSubscriptions)]
	answers := make([]<-chan error, len(uris))
	for i, uri := range uris {
		if slices.Index(uris, uri) == i {
			answers[i], _ = c.addSubscription(ctx, uri, c) // the acknowledgement leaves out what was refused
		}
	}
	for i, answer := range answers {
		if answer != nil && <-answer == nil {
			agreed = append(agreed, uris[i])
		}
	}
	return agreed
}
