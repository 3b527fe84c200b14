package pattern

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"
)

// asVersion1 returns a cache on a database of the first version that held the same, and was then migrated.
// The real file of a release is opened by app/tests/upgrade.
func asVersion1(t *testing.T, f *fixture) *fixture {
	old := &fixture{t: t, path: filepath.Join(t.TempDir(), "old.db"), origin: f.origin, clock: f.clock}
	old.connect()
	t.Cleanup(old.disconnect)
	scripts := []string{Migrations[0], fmt.Sprintf(`ATTACH '%s' AS present;
		INSERT INTO finding SELECT id, uri, decision, decided_at, muted_until, watched, alerted FROM present.finding;
		INSERT INTO observation SELECT * FROM present.observation;
		INSERT INTO server SELECT id, name, findings, 2 * bytes FROM present.server;
		DETACH present`, f.path)}
	for _, script := range append(scripts, Migrations[1:]...) {
		_, err := old.db.Exec(script)
		old.check(err)
	}
	return old
}

func TestVersion1IsSearchedAsBefore(t *testing.T) {
	const findings = 2*batchSize + 7
	f := newFixture(t)
	fill(f, findings)
	f.set(uriOf(1), Resolved)
	f.check(f.SetStatus(t.Context(), uriOf(2), Muted, start.Add(time.Hour)))
	f.check(f.Watch(t.Context(), uriOf(-1), true))
	old := asVersion1(t, f)

	// Writes may come before the first search, and the indexing may be cut off.
	for _, cache := range []*fixture{f, old} {
		cache.publish("server3", uriOf(3), fields{"message": "reworded", "last_seen": start})
		cache.publish("server4", uriOf(4), fields{"count": 50, "last_seen": start.Add(-day)})
		cache.check(cache.Forget(t.Context(), "server9"))
	}
	old.check(old.write(t.Context(), func(b *batch) error { return b.indexAnew([]int64{1, 2, 3}) }))
	old.restart()

	for _, query := range []Query{
		{Limit: maxLimit}, {Text: "timeout serv"}, {Text: "reworded"}, {Text: "request 4"}, {Status: Resolved},
		{Status: Muted}, {Shared: true, Server: "server1"},
	} {
		want := f.search(nil, query)
		if want.Total == 0 {
			t.Fatalf("%+v finds nothing", query)
		}
		same(t, "page", old.search(nil, query), want)
	}
	same(t, "count", old.count(), f.count())
	same(t, "alerts", len(old.takeAlerts()), 0)
	shares := func(f *fixture) []string {
		rows, err := column[string](t.Context(), f.db, "SELECT concat_ws(' ', name, findings, bytes) FROM server")
		f.check(err)
		return rows
	}
	same(t, "shares", shares(old), shares(f))
}
