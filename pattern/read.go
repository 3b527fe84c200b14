package pattern

import (
	"context"
	"fmt"
	"strings"
)

// Get returns a finding as merged from the scope's servers, whatever its status or age.
func (c *Cache) Get(ctx context.Context, scope Scope, uri URI) (Finding, error) {
	c.catchUp(ctx, uri)
	r, err := loadRecord(ctx, c.db, scope, uri)
	if err != nil {
		return Finding{}, err
	}
	f, ok := r.finding(c.home, c.now())
	if !ok {
		return Finding{}, notFound(uri)
	}
	return f, nil
}

func notFound(uri URI) error { return fmt.Errorf("%w: no source has reported %s", ErrNotFound, uri) }

// Resolve returns the URI that the user means by a URI, a fingerprint or the start of one.
// A whole URI or fingerprint need not be known yet.
func (c *Cache) Resolve(ctx context.Context, text string) (URI, error) {
	text = strings.TrimSpace(text)
	if uri, err := ParseURI(text); err == nil {
		return uri, nil
	}
	prefix, ok := uriPrefix(text)
	if !ok {
		return URI{}, fmt.Errorf("%.120q is not a finding's URI, its fingerprint or the start of one", text)
	}
	c.catchUp(ctx, anyFinding)
	// A single tool error is no finding, so it makes no prefix ambiguous.
	found, err := column[string](ctx, c.db, `
		SELECT uri FROM finding f WHERE uri BETWEEN ?1 AND ?1 || '~'
		AND (watched OR (SELECT sum(1 + established) FROM observation WHERE finding = f.id) > 1)
		ORDER BY uri LIMIT 2`, prefix)
	whole, notWhole := ParseURI(prefix)
	switch {
	case err != nil:
		return URI{}, err
	case notWhole == nil && (len(found) == 0 || found[0] == prefix || whole.Namespace != ""):
		return whole, nil
	case len(found) == 0:
		return URI{}, fmt.Errorf("%w: no fingerprint starts with %s", ErrNotFound, text)
	case len(found) > 1:
		return URI{}, fmt.Errorf("%s could mean %s or %s: give more of it", text, found[0], found[1])
	}
	return ParseURI(found[0])
}

// Timeline returns a finding's occurrences on each of the last 30 days, oldest first.
// A rise in a published count falls on the day that the source last saw the finding.
func (c *Cache) Timeline(ctx context.Context, scope Scope, uri URI) ([]Day, error) {
	c.catchUp(ctx, uri)
	r, err := loadRecord(ctx, c.db, scope, uri)
	if err != nil {
		return nil, err
	}
	now := c.now()
	contributions := r.contributions()
	if !summarize(contributions, r.decision, now).exists {
		return nil, notFound(uri)
	}
	days, counted := newPlot(now), map[*storedObservation]bool{}
	for _, c := range contributions {
		if c.mostDirect && !counted[c.from] {
			counted[c.from] = true
			for day, count := range c.from.Days {
				days.add(day, count)
			}
		}
	}
	return days, nil
}

// Trend returns how many of a query's findings were last seen on each of the last 30 days, oldest first.
func (c *Cache) Trend(ctx context.Context, scope Scope, query Query) ([]Day, error) {
	days := newPlot(c.now())
	return days, c.read(ctx, scope, query, func(s snapshot, selected *selection) error {
		perDay := fmt.Sprintf("SELECT seen / %d, count(*) FROM (%s) GROUP BY 1", day.Microseconds(), selected.latestSQL(""))
		var day, count int64
		return eachRow(ctx, s.tx, perDay, selected.args, []any{&day, &count}, func() error {
			days.add(day, count)
			return nil
		})
	})
}

type plot []Day

func newPlot(now instant) plot {
	days := make(plot, timelineDays)
	for i := range days {
		days[i].Date = now.time().Truncate(day).AddDate(0, 0, i+1-timelineDays)
	}
	return days
}

func (p plot) add(day, count int64) {
	if i := min(day-instantOf(p[0].Date).day(), timelineDays-1); i >= 0 {
		p[i].Count = min(p[i].Count+count, maxCount)
	}
}

// openCount is a result of Count, which the tray asks for at every change.
type openCount struct {
	count int
	// It holds while Cache.recounts has this value, and until the first mute ends or finding goes stale.
	recounts    int64
	from, until instant
}

// Count returns how many findings are unresolved and fresh.
func (c *Cache) Count(ctx context.Context) (int, error) {
	c.catchUp(ctx, anyFinding)
	now, recounts := c.now(), c.recounts.Load()
	if last := c.counted.Load(); last != nil && last.recounts == recounts && last.from <= now && now < last.until {
		return last.count, nil
	}
	next := &openCount{recounts: recounts, from: now}
	err := c.read(ctx, nil, Query{}, func(s snapshot, open *selection) error {
		count := fmt.Sprintf(`SELECT count(*), min(coalesce(min(stale_at), %[1]d),
			(SELECT coalesce(min(muted_until), %[1]d) FROM finding WHERE muted_until > %[2]d)) FROM (%[3]s)`,
			forever, now, open.latestSQL(", "+staleAtSQL()+" AS stale_at"))
		return s.tx.QueryRowContext(ctx, count).Scan(&next.count, &next.until)
	})
	if err != nil {
		return 0, err
	}
	c.counted.Store(next)
	return next.count, nil
}
