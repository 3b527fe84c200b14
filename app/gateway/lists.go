package gateway

import (
	"context"
	"time"

	"mcptray/app/catalog"
	"mcptray/app/transport/wire"
)

// listPatience is how long a list waits for a change that its client is known to have caused.
const listPatience = 2 * time.Second

// list answers from the catalog. It waits only for what the client would otherwise seem to miss.
func list(k catalog.Kind) func(*call, *wire.Message) {
	return func(c *call, m *wire.Message) {
		s, cursor := c.session, m.Body.Text("cursor")
		var waits []func(context.Context)
		var v *catalog.View
		s.locked(func() {
			v = s.viewLocked()
			waits = waitsLocked(c, k, v)
		})
		if waits == nil && (k != catalog.Resources || !listsFindings(v)) {
			answerList(s.ctx, c, k, cursor, v)
			return
		}
		c.work(func(ctx context.Context) {
			for _, wait := range waits {
				wait(ctx)
			}
			answerList(ctx, c, k, cursor, s.currentView())
		})
	}
}

func waitsLocked(c *call, k catalog.Kind, v *catalog.View) (waits []func(context.Context)) {
	s := c.session
	if s.project.unknownLocked(c.requester) && s.g.Catalog.Snapshot().DependsOnProject() {
		waits = append(waits, func(ctx context.Context) { s.project.find(ctx, c) })
	}
	deadline := time.Now().Add(listPatience)
	for _, l := range s.links {
		if in := l.lease.Current(); in != nil {
			if listed := in.Announced(k); listed != nil {
				waits = append(waits, func(ctx context.Context) {
					select {
					case <-listed:
					case <-time.After(time.Until(deadline)):
					case <-ctx.Done():
					}
				})
			}
		}
	}
	for _, listing := range v.Listings {
		// A server that does not start without a project or a client's variables can be listed in no other way.
		if listing.Lists != nil || s.Folder == "" || s.g.Pool.Status(listing.ID).Err == nil && v.Merged() {
			continue
		}
		if l := s.linkLocked(listing.ID); !l.triedListing {
			start := func(ctx context.Context) { _, _ = l.ready(ctx, c.requester, nil) } // its status says why not
			if l.triedListing = true; v.Merged() {
				s.goLocked(func() { start(s.ctx) }) // the client is told when the list changes
			} else {
				waits = append(waits, start)
			}
		}
	}
	return waits
}

func answerList(ctx context.Context, c *call, k catalog.Kind, cursor string, v *catalog.View) {
	g := c.session.g
	runs, rest := v.List(k), wire.Object(nil)
	var err error
	switch {
	case v.Only() != nil && v.Only().Lacks(k):
		err = noMethod(k.Method())
	case k == catalog.Resources && listsFindings(v):
		runs, rest, err = g.withFindings(ctx, runs, v, cursor)
	case cursor != "": // only findings take further pages
		err = invalidParams("Invalid cursor")
	case k == catalog.Templates && listsFindings(v):
		runs = append(runs, []byte(findingTemplate))
	case k == catalog.Tools && v.Merged():
		runs = append(runs, g.ownToolList(v))
	}
	if err != nil {
		c.refuse(err)
		return
	}
	c.finishWith(ending{reply: wire.NewResult(nil, rest)}, func(reply *wire.Message) *wire.Frame {
		return reply.ListFrame(k.Member(), runs)
	})
}
