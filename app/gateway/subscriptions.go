package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/pool"
	"mcptray/app/system/retry"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

const (
	maxSubscriptions = 1024 // of one client
	maxSubscribedURI = 16 << 10
)

// A subscription is one client's wish to hear of changes to one resource or task.
type subscription struct {
	// asked is the topic as the client gave it. Topic is the server's own or, with no link, a finding's canonical URI.
	asked, topic upstream.Topic
	link         *link
	// request is the call that made it. A modern one stays open, and carries the notifications.
	request *call
	ctx     context.Context
	cancel  context.CancelFunc
}

// subscriptions holds all that one client wants to be told of.
type subscriptions struct {
	s   *Session
	all map[*subscription]struct{}
	// listens has the modern requests that have been acknowledged, with the lists that each wants to hear of.
	listens map[*call]catalog.KindSet
}

// announceLocked tells the client that a list has changed.
func (subs *subscriptions) announceLocked(k catalog.Kind) {
	if subs.s.initialized {
		send(subs.s.Out, wire.NewNotification(k.Notice(), nil))
	}
	for listen, wanted := range subs.listens {
		if wanted.Has(k) {
			sendOnListen(listen, k.Notice(), nil)
		}
	}
}

func sendOnListen(listen *call, method string, params wire.Object) {
	params.EditMeta(func(meta *wire.Object) { meta.Set(wire.MetaSubscription, listen.id) })
	send(listen.out, wire.NewNotification(method, params))
}

// tellLocked sends a notification in which member names the topic in the client's own way.
func (subs *subscriptions) tellLocked(sub *subscription, method string, params wire.Object, member, name string) {
	params = slices.Clone(params)
	params.Set(member, wire.Quote(name))
	params.EditMeta(func(meta *wire.Object) { meta.Delete(wire.MetaSubscription) })
	if !sub.request.Modern {
		send(subs.s.Out, wire.NewNotification(method, params))
	} else if _, acknowledged := subs.listens[sub.request]; acknowledged {
		sendOnListen(sub.request, method, params)
	}
}

func (subs *subscriptions) resourceUpdatedLocked(from *link, params wire.Object) {
	uri := params.Text("uri")
	for sub := range subs.all {
		// The update may be of something within the resource that was subscribed to.
		rest, within := strings.CutPrefix(uri, sub.topic.Key)
		within = within && (rest == "" || strings.HasSuffix(sub.topic.Key, "/") || strings.ContainsAny(rest[:1], "/?#"))
		if within && sub.link == from && sub.topic.Filter == upstream.ResourceFilter {
			subs.tellLocked(sub, wire.ResourceUpdated, params, "uri", sub.asked.Key+rest)
		}
	}
}

// taskChangedLocked reports whether the client listens for the task.
func (subs *subscriptions) taskChangedLocked(from *link, m *wire.Message) (listens bool) {
	topic := upstream.Topic{Filter: upstream.TaskFilter, Key: m.Body.Text("taskId")}
	for sub := range subs.all {
		if sub.link == from && sub.topic == topic {
			subs.tellLocked(sub, wire.TaskChanged, m.Body, "taskId", sub.asked.Key)
			listens = true
		}
	}
	return listens
}

func (subs *subscriptions) findingChangedLocked(uri string) {
	for sub := range subs.all {
		if sub.link == nil && sub.topic.Key == uri {
			subs.tellLocked(sub, wire.ResourceUpdated, nil, "uri", sub.asked.Key)
		}
	}
}

// add subscribes until life ends. The channel tells whether the server has agreed.
func (subs *subscriptions) add(life context.Context, request *call, asked upstream.Topic) (<-chan error, error) {
	s := subs.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(subs.all) >= maxSubscriptions || len(asked.Key) > maxSubscribedURI {
		return nil, invalidParams("the URI is too long, or there are %d subscriptions already", maxSubscriptions)
	}
	sub := &subscription{asked: asked, topic: asked, request: request}
	if err := subs.locateLocked(sub); err != nil {
		return nil, err
	}
	sub.ctx, sub.cancel = context.WithCancel(life)
	outcome := make(chan error, 1)
	running := s.goLocked(func() {
		var once sync.Once
		sub.keep(func(err error) { once.Do(func() { outcome <- err }) })
		s.locked(func() { subs.dropLocked(sub) })
	})
	if !running {
		sub.cancel()
		return nil, pool.ErrClosed
	}
	subs.all[sub] = struct{}{}
	return outcome, nil
}

// locateLocked ties a subscription to its server, with which it stays whoever else comes to list the URI.
func (subs *subscriptions) locateLocked(sub *subscription) (err error) {
	s := subs.s
	switch {
	case sub.asked.Filter == upstream.TaskFilter:
		var t *task
		if t, err = s.tasks.resolveLocked(sub.asked.Key); err == nil {
			sub.link, sub.topic.Key = t.link, t.id
		}
	case pool.IsFinding(sub.asked.Key):
		sub.topic.Key, err = s.g.canonical(sub.asked.Key)
	default:
		var to catalog.Destination
		if to, err = s.viewLocked().Locate(sub.asked.Key, s.used); err == nil {
			sub.link, sub.topic.Key = s.linkLocked(to.Listing.ID), to.Key
		}
	}
	return err
}

func (subs *subscriptions) dropLocked(sub *subscription) {
	sub.cancel()
	delete(subs.all, sub)
}

// endLegacy ends what resources/subscribe began.
func (subs *subscriptions) endLegacy(uri string) {
	subs.s.mu.Lock()
	defer subs.s.mu.Unlock()
	for sub := range subs.all {
		if sub.asked.Key == uri && !sub.request.Modern {
			subs.dropLocked(sub)
		}
	}
}

// keep holds the subscription through every restart of its server. It gives up only
// if the first try fails, and not even then if an earlier gateway had agreed to it.
func (sub *subscription) keep(report func(error)) {
	defer report(nil)
	established := sub.request.restored
	if established || sub.link == nil {
		report(nil)
	}
	if sub.link == nil { // a finding needs no server
		<-sub.ctx.Done()
		return
	}
	backoff := retry.Backoff{First: 250 * time.Millisecond, Last: 10 * time.Second}
	backoff.Loop(sub.ctx, func() (done bool) {
		err := sub.hold(func() {
			established = true
			report(nil)
		})
		if done = err != nil && !established && !errors.Is(err, pool.ErrNotSent); done {
			report(err)
		}
		return done
	})
}

// hold subscribes at an instance, and returns when that instance or the subscription ends.
func (sub *subscription) hold(agreed func()) error {
	l := sub.link
	if l.session.currentView().Listing(l.server) == nil {
		return NotServed(l.server)
	}
	in, err := l.ready(sub.ctx, sub.request.requester, nil)
	if err != nil {
		return err
	}
	unsubscribe, err := in.Conn().Subscribe(sub.ctx, sub.topic)
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal
	} else if err != nil {
		return err
	}
	defer unsubscribe()
	agreed()
	select {
	case <-sub.ctx.Done():
	case <-in.Done():
	}
	return nil
}
