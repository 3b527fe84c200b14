package pattern

import (
	"context"
	"math"
)

// singleErrorKept is how long a tool error is remembered in case it recurs.
const singleErrorKept = 7 * day

// usage is how much of the cache one source takes.
type usage struct{ findings, bytes int64 }

// defaultShare is the most that one source may take. Past it, only its own findings make room.
var defaultShare = usage{findings: 200_000, bytes: 256 << 20}

// share is a source's row in the table server, with its usage now and as the row has it.
type share struct {
	id int64
	usage
	stored usage
}

func (b *batch) share(server string) (*share, error) {
	if s := b.shares[server]; s != nil {
		return s, nil
	}
	s := new(share)
	err := eachRow(b.ctx, b, "SELECT id, findings, bytes FROM server WHERE name = ?",
		[]any{server}, []any{&s.id, &s.findings, &s.bytes}, func() error { return nil })
	if err == nil && s.id == 0 {
		s.id, err = b.exec("INSERT INTO server (name) VALUES (?)", server)
	}
	s.stored, b.shares[server] = s.usage, s
	return s, err
}

// finish saves the batch, and brings each source that it changed back within the limit.
func (b *batch) finish(limit usage) error {
	if err := b.save(); err != nil {
		return err
	}
	for server, s := range b.shares {
		if s.usage == s.stored {
			continue
		}
		if _, err := b.evict(server, batchSize, false, b.now.add(-singleErrorKept)); err != nil {
			return err
		}
		if err := b.shrink(server, limit); err != nil {
			return err
		}
		_, err := b.exec("UPDATE server SET findings = ?, bytes = ? WHERE id = ?", s.findings, s.bytes, s.id)
		if err != nil {
			return err
		}
	}
	return nil
}

// shrink evicts a source's single tool errors and then its oldest findings, until it is within the limit.
func (b *batch) shrink(server string, limit usage) error {
	s := b.shares[server]
	for _, established := range [...]bool{false, true} {
		for s.findings > limit.findings || s.bytes > limit.bytes {
			excess := max(1, s.findings-limit.findings)
			evicted, err := b.evict(server, min(excess, batchSize), established, math.MaxInt64)
			if err != nil {
				return err
			}
			if evicted == 0 {
				break
			}
		}
	}
	return nil
}

// evict deletes up to count of a source's oldest observations, of those last seen before a time.
func (b *batch) evict(server string, count int64, established bool, before instant) (int, error) {
	uris, err := column[string](b.ctx, b, `
		SELECT f.uri FROM observation o JOIN finding f ON f.id = o.finding
		WHERE o.server = ? AND o.established = ? AND o.last_seen < ? ORDER BY o.last_seen, o.id DESC LIMIT ?`,
		b.shares[server].id, established, before, count)
	if err != nil {
		return 0, err
	}
	for _, text := range uris {
		uri, err := ParseURI(text)
		if err != nil {
			return 0, err
		}
		o, err := b.observation(server, uri)
		if err != nil {
			return 0, err
		}
		*o = observation{}
	}
	return len(uris), b.save()
}

// Forget removes all that came from a server or an imported source. The user's decisions stay.
func (c *Cache) Forget(ctx context.Context, server string) error {
	return c.write(ctx, func(b *batch) error {
		c.queue.drop(server)
		c.intakes.Delete(server)
		s, err := b.share(server)
		if err != nil {
			return err
		}
		if err := b.shrink(server, usage{}); err != nil {
			return err
		}
		delete(b.shares, server)
		if _, err := b.exec("DELETE FROM report WHERE server = ?", s.id); err != nil {
			return err
		}
		_, err = b.exec("DELETE FROM server WHERE id = ?", s.id)
		return err
	})
}
