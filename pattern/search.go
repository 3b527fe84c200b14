package pattern

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
)

const defaultLimit, maxLimit = 50, 1000

// A cursor is a place in the order of findings. It also carries the
// total of the first page, since counting anew would make each page cost as much as all of them.
type cursor struct {
	lastSeen instant
	tieBreak int64
	total    int
}

const cursorFormat = "%x-%x-%x"

func (c cursor) String() string { return fmt.Sprintf(cursorFormat, c.lastSeen, c.tieBreak, c.total) }

// parseCursor takes the empty text for the place before all findings.
func parseCursor(text string) (c cursor, err error) {
	if text == "" {
		return cursor{lastSeen: math.MaxInt64}, nil
	}
	_, err = fmt.Sscanf(text, cursorFormat, &c.lastSeen, &c.tieBreak, &c.total)
	if err != nil || c.String() != text {
		return c, errors.New("the cursor is not one that a search returned: start again without it")
	}
	return c, nil
}

// Search returns one page of the findings that a query selects from the scope's servers.
func (c *Cache) Search(ctx context.Context, scope Scope, query Query) (Page, error) {
	if query.Offset < 0 || query.Limit < 0 {
		return Page{}, errors.New("the offset and the limit cannot be negative")
	}
	after, err := parseCursor(query.Cursor)
	if err != nil {
		return Page{}, err
	}
	page := Page{Findings: []Finding{}, Total: after.total}
	err = c.read(ctx, scope, query, func(s snapshot, selected *selection) error {
		limit := min(cmp.Or(query.Limit, defaultLimit), maxLimit)
		wanted := limit + 1 // One more tells whether a page follows.
		if query.Cursor == "" {
			count := "SELECT count(*) FROM (" + selected.latestSQL("") + ")"
			if err := s.tx.QueryRowContext(ctx, count, selected.args...).Scan(&page.Total); err != nil {
				return err
			}
			wanted = min(wanted, max(0, page.Total-query.Offset))
		}
		var ids []int64
		var id int64
		place := cursor{total: page.Total}
		rows, targets := selected.pageSQL(after, query.Offset, wanted), []any{&place.lastSeen, &place.tieBreak, &id}
		err := eachRow(ctx, s.tx, rows, selected.args, targets, func() error {
			if len(ids) == limit {
				page.Next = after.String()
			} else {
				ids, after = append(ids, id), place
			}
			return nil
		})
		if err != nil {
			return err
		}
		return s.load(scope, ids, func(f Finding) {
			if query.Brief {
				f.Breadcrumbs, f.Evidence = nil, nil
			}
			page.Findings = append(page.Findings, f)
		})
	})
	return page, err
}

// snapshot is the cache at one moment.
type snapshot struct {
	ctx  context.Context
	tx   *sql.Tx
	home string
	now  instant
}

// read calls use with a snapshot that has all earlier sightings, and with the SQL of a query.
func (c *Cache) read(ctx context.Context, scope Scope, query Query, use func(snapshot, *selection) error) error {
	c.catchUp(ctx, anyFinding)
	if err := c.completeIndex(ctx); err != nil {
		return err
	}
	tx, err := c.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	s := snapshot{ctx, tx, c.home, c.now()}
	selected, err := s.selection(scope, query)
	if err != nil {
		return err
	}
	return use(s, selected)
}

// load visits the findings with these ids, in their order.
func (s snapshot) load(scope Scope, ids []int64, visit func(Finding)) error {
	for chunk := range slices.Chunk(ids, batchSize) {
		records, err := loadRecords(s.ctx, s.tx, scope, chunk)
		if err != nil {
			return err
		}
		for _, id := range chunk {
			if records[id] == nil {
				return errors.New("the index of findings is damaged")
			}
			f, _ := records[id].finding(s.home, s.now)
			visit(f)
		}
	}
	return nil
}
