package pattern

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// SetStatus records the user's decision on a finding. Until ends a mute at a whole second, and zero means never.
func (c *Cache) SetStatus(ctx context.Context, uri URI, status Status, until time.Time) error {
	if !slices.Contains(statuses, status) {
		return fmt.Errorf("status %q is not unresolved, resolved, ignored or muted", status)
	}
	return c.decide(ctx, uri, func(d *draft, now instant) error {
		if !d.before.exists {
			return notFound(uri)
		}
		next := decision{status: status, at: now}
		for _, c := range d.contributions() { // The decision covers all that is known, even if the clock went back.
			next.at = max(next.at, c.Seen, c.StatusAt)
		}
		if status == Muted {
			next.mutedUntil = forever
			if !until.IsZero() && until.Before(forever.time()) {
				next.mutedUntil = (instantOf(until) + second - 1) / second * second
			}
			if next.mutedUntil <= now {
				return errors.New("a mute must end in the future")
			}
		}
		// Saying the same again changes nothing, so no subscriber hears of it.
		if status != d.decision.status || status != d.before.status || next.mutedUntil != d.decision.mutedUntil {
			d.decision = next
		}
		return nil
	})
}

// Watch turns alerts for each new occurrence of a finding on or off. The finding need not exist yet.
func (c *Cache) Watch(ctx context.Context, uri URI, on bool) error {
	return c.decide(ctx, uri, func(d *draft, _ instant) error {
		d.watched = on
		return nil
	})
}

// SetNote keeps the user's words on a finding, with any secret masked. An empty note removes it.
func (c *Cache) SetNote(ctx context.Context, uri URI, note string) error {
	if len(note) > maxText {
		return fmt.Errorf("the note is longer than %d bytes: shorten it", maxText)
	}
	return c.decide(ctx, uri, func(d *draft, _ instant) error {
		if !d.before.exists && d.note == "" {
			return notFound(uri)
		}
		d.note = clean(note, maxText)
		return nil
	})
}

// Notes returns all of the user's notes.
func (c *Cache) Notes(ctx context.Context) (map[URI]string, error) {
	notes := map[URI]string{}
	var address, note string
	return notes, eachRow(ctx, c.db, "SELECT uri, note FROM finding WHERE note <> ''", nil, []any{&address, &note}, func() error {
		uri, err := ParseURI(address)
		notes[uri] = note
		return err
	})
}

func (c *Cache) decide(ctx context.Context, uri URI, change func(d *draft, now instant) error) error {
	uri, err := ParseURI(uri.String())
	if err != nil {
		return err
	}
	if err := c.flush(ctx); err != nil {
		return err
	}
	return c.write(ctx, func(b *batch) error {
		d, err := b.edit(uri)
		if err != nil {
			return err
		}
		return change(d, b.now)
	})
}
