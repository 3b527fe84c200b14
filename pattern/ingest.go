package pattern

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// maxDigests bounds the parts of one source's reports that are remembered as imported.
const maxDigests = 10_000

// ingest applies a source's items in batches, until they end or the source is forgotten.
func ingest[T any](ctx context.Context, c *Cache, source string, items []T, apply func(*batch, []T) error) error {
	ticket, _ := c.intakes.LoadOrStore(source, new(byte))
	var edits []func(*batch) error
	for chunk := range slices.Chunk(items, batchSize) {
		edits = append(edits, func(b *batch) error {
			if valid, _ := c.intakes.Load(source); valid != ticket {
				return nil
			}
			return apply(b, chunk)
		})
	}
	return c.write(ctx, edits...)
}

// Publish takes some or all of the resources that a server serves. It skips each that is malformed.
func (c *Cache) Publish(server string, resources []Resource) (skipped []error, err error) {
	err = ingest(context.Background(), c, server, resources, func(b *batch, chunk []Resource) error {
		for _, resource := range chunk {
			claim, err := parseResource(resource, c.home)
			if err != nil {
				uri := clean(resource.URI, maxShortText)
				skipped = append(skipped, fmt.Errorf("skipped the finding %q: %w", uri, err))
				continue
			}
			o, err := b.observation(server, claim.uri)
			if err != nil {
				return err
			}
			o.publish(claim, b.now)
		}
		return nil
	})
	return skipped, err
}

func parseResource(resource Resource, home string) (claim, error) {
	uri, err := parseURI(resource.URI)
	if err != nil {
		return claim{}, err
	}
	e, err := decodeEntry(resource.Text)
	if err != nil {
		return claim{}, err
	}
	c, err := e.claim(uri)
	if err != nil {
		return claim{}, err
	}
	c.relayed, err = parseRelayed(e.Sources, home)
	if c.Message == "" && c.relayed == nil {
		c.Label = clean(resource.Label, maxShortText)
	}
	return c, err
}

// Import takes the findings of an ARP report. It skips each that is malformed.
func (c *Cache) Import(ctx context.Context, data []byte) (ImportResult, error) {
	r, err := parseReport(data, c.home)
	if err != nil {
		return ImportResult{}, err
	}
	err = ingest(ctx, c, r.Source, r.claims, func(b *batch, chunk []reportClaim) (err error) {
		// A claim with no figures counts once for each report, so only then must the report be remembered.
		isNew := slices.ContainsFunc(chunk, func(c reportClaim) bool { return c.uncounted })
		if isNew {
			if isNew, err = b.remember(r.Source, fmt.Sprintf("%x %s", r.digest, chunk[0].uri)); err != nil {
				return err
			}
		}
		for _, claim := range chunk {
			o, err := b.observation(r.Source, claim.uri)
			if err != nil {
				return err
			}
			o.report(claim.claim, claim.via, isNew && claim.uncounted, b.now)
		}
		return nil
	})
	if err != nil {
		return r.ImportResult, err
	}
	all, allErr := c.Search(ctx, nil, Query{Server: r.Source, All: true, Limit: 1})
	open, openErr := c.Search(ctx, nil, Query{Server: r.Source, Limit: 1})
	r.Hidden = max(0, all.Total-open.Total)
	return r.ImportResult, errors.Join(allErr, openErr)
}

// remember records that part of a report is imported, and reports whether that is new.
func (b *batch) remember(source, digest string) (bool, error) {
	s, err := b.share(source)
	if err != nil {
		return false, err
	}
	added, err := column[int64](b.ctx, b, "INSERT OR IGNORE INTO report VALUES (NULL, ?, ?) RETURNING id", s.id, digest)
	if err != nil || len(added) == 0 {
		return false, err
	}
	_, err = b.exec("DELETE FROM report WHERE server = ? AND id <= ?", s.id, added[0]-maxDigests)
	return true, err
}
