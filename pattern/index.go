package pattern

import (
	"context"
	"hash/fnv"
	"math"
)

// indexFigures replaces a finding's rows in the table contribution.
func (b *batch) indexFigures(r *record) error {
	if _, err := b.exec("DELETE FROM contribution WHERE finding = ?", r.id); err != nil {
		return err
	}
	// Ties in the order are broken by the URI, since ids would tell a client how many findings others have.
	uriHash := fnv.New64a()
	uriHash.Write([]byte(r.uri.String()))
	tieBreak := int64(uriHash.Sum64() & math.MaxInt64)
	for _, c := range r.contributions() {
		_, err := b.exec("INSERT INTO contribution VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			r.id, c.from.serverID, c.sourceNumber, c.from.id, len(c.via), c.from.established(),
			c.Last, tieBreak, r.decision.mutedUntil,
			rank(severities, c.Severity), rank(statuses, r.decision.statusOf(c.tally)), rank(categories, c.from.Category))
		if err != nil {
			return err
		}
	}
	return nil
}

// indexWords writes the batch's new texts. FTS5 writes to the disk after each statement
// and whenever a rowid is lower than the last, so they go in one statement and in order.
func (b *batch) indexWords() error {
	if len(b.newWords) == 0 {
		return nil
	}
	defer clear(b.newWords)
	byObservation := string(encode(b.newWords))
	_, err := b.exec("DELETE FROM words WHERE rowid IN (SELECT key FROM json_each(?))", byObservation)
	if err == nil {
		_, err = b.exec(`INSERT INTO words (rowid, text)
			SELECT CAST(key AS INTEGER), value FROM json_each(?) WHERE value != '' ORDER BY 1`, byObservation)
	}
	return err
}

// completeIndex indexes the findings that an earlier version stored. What it has done outlasts an interruption.
func (c *Cache) completeIndex(ctx context.Context) error {
	for !c.indexed.Load() {
		ids, err := column[int64](ctx, c.db, "SELECT finding FROM unindexed ORDER BY finding LIMIT ?", batchSize)
		if err == nil && len(ids) > 0 {
			err = c.write(ctx, func(b *batch) error { return b.indexAnew(ids) })
		}
		if err != nil {
			return err
		}
		c.indexed.Store(len(ids) == 0)
	}
	return nil
}

// indexAnew takes the lowest ids of the table unindexed, in order.
func (b *batch) indexAnew(ids []int64) error {
	records, err := loadRecords(b.ctx, b, nil, ids)
	if err != nil {
		return err
	}
	for _, r := range records {
		if err := b.indexFigures(r); err != nil {
			return err
		}
		for _, o := range r.observations {
			b.newWords[o.id] = indexedWords(o.searchable())
		}
	}
	_, err = b.exec("DELETE FROM unindexed WHERE finding <= ?", ids[len(ids)-1])
	return err
}
