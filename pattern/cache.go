package pattern

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const homeMarkLength = 16

var errClosed = errors.New("the findings cache is closed")

// Options configures a Cache. Its functions may be nil. Changed and Alert are called from any
// goroutine that uses the cache, with none of its locks held. A read may write queued sightings
// and so call Changed, which should therefore leave its own reading to another goroutine.
type Options struct {
	// Origin is a stable id of this home. Others see only a hash of it.
	Origin string
	// Changed tells that a finding reads differently for a scope with any of these servers.
	// The zero URI tells, a moment later and once for a burst, that their open findings may be others.
	Changed func(uri URI, servers []string)
	// Alert asks for a notification. The cache has limited their rate.
	Alert func(Alert)
	Now   func() time.Time
}

// Cache is the store of findings. It is safe for concurrent use.
//
// The queue, the alerter and the list notifier each have a lock of their own. It may be
// taken while writing is held, and no further lock is taken while it is.
type Cache struct {
	db      *sql.DB
	options Options
	// home marks what this cache serves, so that it knows its own findings when they come back.
	home  string
	limit usage

	queue       queue
	alerts      alerter
	listNotices listNotifier
	// intakes has a ticket for each source. Forget takes it away, which stops an import or a reading under way.
	intakes sync.Map
	// indexed is set once no finding waits to be indexed.
	indexed atomic.Bool
	// recounts counts the writes that made the last result of Count, in counted, out of date.
	recounts atomic.Int64
	counted  atomic.Pointer[openCount]

	// writing admits one transaction at a time, and guards closed.
	writing sync.Mutex
	closed  bool
}

// New returns a cache on a database that has had the Migrations. The caller closes the database.
func New(db *sql.DB, options Options) *Cache {
	if options.Now == nil {
		options.Now = time.Now
	}
	c := &Cache{db: db, options: options, home: hash(options.Origin)[:homeMarkLength], limit: defaultShare}
	c.queue.flush = func() error { return c.flush(context.Background()) }
	c.alerts = alerter{cache: c, shortestPause: shortestPause, gates: map[AlertKind]*gate{}}
	return c
}

// Close writes what is queued. Later sightings are dropped, and later writes fail.
func (c *Cache) Close() error {
	c.queue.close()
	err := c.flush(context.Background())
	c.alerts.close()
	c.listNotices.close()
	c.writing.Lock()
	defer c.writing.Unlock()
	c.closed = true
	return err
}

func (c *Cache) now() instant { return instantOf(c.options.Now()) }

// write runs a transaction for each edit, and tells of what it changed. Their alerts are sent together.
func (c *Cache) write(ctx context.Context, edits ...func(*batch) error) error {
	alerts := map[int64]AlertKind{}
	defer c.alerts.raise(alerts)
	for _, edit := range edits {
		b, err := c.commit(ctx, edit)
		if err != nil {
			return err
		}
		maps.Copy(alerts, b.alerts)
		for _, uri := range b.listChanged {
			c.listNotices.add(b.changed[uri], c.options.Changed)
		}
		for uri, servers := range b.changed {
			if c.options.Changed != nil && len(servers) > 0 {
				c.options.Changed(uri, slices.Sorted(maps.Keys(servers)))
			}
		}
	}
	return nil
}

func (c *Cache) commit(ctx context.Context, edit func(*batch) error) (*batch, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.closed {
		return nil, errClosed
	}
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	// The context ends the transaction. Passing it to each statement would cost a goroutine each.
	b := newBatch(context.WithoutCancel(ctx), tx, c.now())
	if err = edit(b); err == nil {
		err = b.finish(c.limit)
	}
	if err == nil {
		err = tx.Commit()
	}
	_ = tx.Rollback() // It has nothing to undo after a commit.
	if b.recount {
		c.recounts.Add(1)
	}
	if b.done != nil {
		b.done(err)
	}
	return b, err
}
