package gateway

import (
	"context"
	"encoding/json"
	"slices"

	"mcptray/app/catalog"
	"mcptray/app/transport/upstream"
	"mcptray/app/transport/wire"
)

// subscribe takes resources/subscribe. The subscription counts from now, so that a later unsubscribe finds it.
func subscribe(c *call, m *wire.Message) {
	s, uri := c.session, m.Body.Text("uri")
	if s.Sessionless {
		c.refuse(wire.Errorf(wire.CodeInvalidRequest, "a subscription needs a session; send initialize first"))
		return
	}
	s.subscriptions.endLegacy(uri)
	outcome, err := s.subscriptions.add(s.ctx, c, upstream.Topic{Filter: upstream.ResourceFilter, Key: uri})
	if err != nil {
		c.refuse(err)
		return
	}
	c.work(func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case err := <-outcome:
			if err != nil {
				c.fail(err)
			} else {
				c.succeed(nil)
			}
		}
	})
}

func unsubscribe(c *call, m *wire.Message) {
	c.session.subscriptions.endLegacy(m.Body.Text("uri"))
	c.succeed(nil)
}

// listen takes subscriptions/listen, which stays open until the client ends it.
func listen(c *call, m *wire.Message) {
	var topics struct {
		URIs  []string `json:"resourceSubscriptions"`
		Tasks []string `json:"taskIds"`
	}
	filter := m.Body.Get("notifications")
	if !wire.IsObject(filter) || json.Unmarshal(filter, &topics) != nil {
		c.refuse(invalidParams("notifications must be an object, with any resourceSubscriptions or taskIds a list of strings"))
		return
	}
	if len(topics.Tasks) > 0 && !c.can.Has(catalog.Tasks) {
		required := wire.With("extensions", wire.With(wire.TasksExtension, []byte("{}")).JSON())
		c.refuse(&wire.Error{
			Code: wire.CodeMissingCapability, Message: "taskIds needs the extension " + wire.TasksExtension,
			Data: wire.With("requiredCapabilities", required.JSON()).JSON(),
		})
		return
	}
	var wanted catalog.KindSet
	var honoured wire.Object
	for k := range catalog.Templates {
		if flag := k.Capability() + "ListChanged"; wire.Fields(filter).Is(flag) {
			wanted, honoured = wanted|1<<k, honoured.And(flag, []byte("true"))
		}
	}
	c.work(func(ctx context.Context) {
		honoured = append(honoured, subscribeAll(ctx, c, upstream.ResourceFilter, topics.URIs)...)
		honoured = append(honoured, subscribeAll(ctx, c, upstream.TaskFilter, topics.Tasks)...)
		s := c.session
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.done {
			return
		}
		s.viewLocked() // changes count from here
		sendOnListen(c, wire.Acknowledged, wire.With("notifications", honoured.JSON()))
		s.subscriptions.listens[c] = wanted
		for k := range catalog.Templates {
			if c.restored && wanted.Has(k) { // it may have changed while there was no gateway
				sendOnListen(c, k.Notice(), nil)
			}
		}
	})
}

// subscribeAll returns the part of the acknowledgement that names the topics that were agreed to, if any were.
func subscribeAll(ctx context.Context, c *call, filter string, keys []string) wire.Object {
	keys = keys[:min(len(keys), maxSubscriptions)]
	outcomes := make([]<-chan error, len(keys))
	for i, key := range keys {
		if slices.Index(keys, key) == i {
			outcomes[i], _ = c.session.subscriptions.add(ctx, c, upstream.Topic{Filter: filter, Key: key})
		}
	}
	var agreed []string
	for i, outcome := range outcomes {
		if outcome != nil && <-outcome == nil {
			agreed = append(agreed, keys[i])
		}
	}
	if agreed == nil {
		return nil
	}
	return wire.With(filter, wire.Marshal(agreed))
}
