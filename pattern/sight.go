package pattern

import (
	"context"
	"slices"
	"time"
)

// Sight counts the findings that a tool result's _meta names. It does not wait for the database.
func (c *Cache) Sight(server string, meta []byte, tool string, at time.Time) {
	for _, tag := range parseMeta(meta) {
		message := "Reported by " + clean(tool, maxName)
		c.enqueue(server, tag.uri, at, occurrence{
			description: description{PatternID: tag.patternID},
			breadcrumb:  Breadcrumb{Type: "info", Category: "tool.result", Message: message},
		})
	}
}

// NamedIn returns the findings that a tool result's _meta names.
func NamedIn(meta []byte) (uris []URI) {
	for _, tag := range parseMeta(meta) {
		uris = append(uris, tag.uri)
	}
	return uris
}

func (c *Cache) enqueue(server string, uri URI, at time.Time, o occurrence) {
	when := instantOf(at)
	if when == 0 {
		when = c.now()
	}
	o.breadcrumb.Timestamp = when.time()
	c.queue.add(server, sightingKey{uri, when.day()}, when, o)
}

// flush returns once all earlier sightings are in the database.
func (c *Cache) flush(ctx context.Context) error {
	if !c.queue.holds(anyFinding) {
		return nil
	}
	return c.write(context.WithoutCancel(ctx), func(b *batch) error {
		taken, start := c.queue.take(), time.Now()
		b.done = func(err error) { c.queue.finish(taken, err, time.Since(start)) }
		troubled := map[string]bool{}
		for chunk := range slices.Chunk(taken, batchSize) {
			for _, s := range chunk {
				o, err := b.observation(s.server, s.uri)
				if err != nil {
					return err
				}
				o.sight(s)
				if slices.Contains([]EventKind{CrashLoop, SignInFailed, NoAnswer}, EventKind(s.PatternID)) {
					troubled[s.server] = true
				}
			}
			if err := b.save(); err != nil {
				return err
			}
		}
		for server := range troubled {
			if err := b.joinCauses(server); err != nil {
				return err
			}
		}
		return nil
	})
}

// catchUp lets a read see a finding's earlier sightings. If they cannot be written, as
// on a full disk, they stay queued, and what is stored is still worth reading.
func (c *Cache) catchUp(ctx context.Context, uri URI) {
	if c.queue.holds(uri) {
		_ = c.flush(ctx)
	}
}
