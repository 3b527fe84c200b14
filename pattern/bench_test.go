package pattern

import (
	"fmt"
	"testing"
	"time"
)

// fill publishes findings from ten servers. One in five has a second source.
func fill(f *fixture, findings int) {
	nouns := []string{"connection", "config", "container", "cookie", "database", "disk", "queue", "session", "socket", "worker"}
	f.options.Changed = nil
	resources := make([][]Resource, 10)
	for i := range findings {
		resource := Resource{URI: uriOf(i).String(), Text: marshal(fields{
			"message":  fmt.Sprintf("%s timeout while calling the %s service, request %d", nouns[i/3%10], nouns[i/70%10], i),
			"severity": severities[1+i/7%5], "count": 1 + i%9, "category": categories[i/11%8],
			"last_seen": start.Add(-time.Duration(i*7919%findings) * time.Second), "breadcrumbs": crumbs(0, 3),
		})}
		if resources[i%10] = append(resources[i%10], resource); i%5 == 0 {
			resources[i%10+1] = append(resources[i%10+1], resource)
		}
	}
	for server, list := range resources {
		f.publishAll(fmt.Sprint("server", server), list)
	}
}

func BenchmarkFindings(b *testing.B) {
	for _, findings := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(findings), func(b *testing.B) { benchmarkWith(b, findings) })
	}
}

func benchmarkWith(b *testing.B, findings int) {
	f := newFixture(b)
	fill(f, findings)
	half := Scope{"server0", "server1", "server2", "server3", "server4"}
	b.Run("get", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			f.get(uriOf(i % findings))
		}
	})
	b.Run("notes", func(b *testing.B) {
		for b.Loop() {
			_, err := f.Notes(b.Context())
			f.check(err)
		}
	})
	b.Run("recovered", func(b *testing.B) {
		for b.Loop() {
			f.check(f.Recovered(b.Context(), Recovery{Server: "server0", Kinds: []EventKind{CrashLoop, SignInFailed, NoAnswer}, At: start}))
		}
	})
	b.Run("count anew", func(b *testing.B) {
		for b.Loop() {
			f.recounts.Add(1)
			same(b, "count", f.count(), findings)
		}
	})
	b.Run("index after an upgrade", func(b *testing.B) {
		for b.Loop() {
			_, err := f.db.Exec("INSERT INTO unindexed SELECT id FROM finding")
			f.check(err)
			f.indexed.Store(false)
			f.check(f.completeIndex(b.Context()))
		}
	})
	b.Run("all pages", func(b *testing.B) {
		for b.Loop() {
			for page := f.search(nil, Query{Limit: 200, Brief: true}); page.Next != ""; {
				page = f.search(nil, Query{Limit: 200, Brief: true, Cursor: page.Next})
			}
		}
	})
	for _, c := range []struct {
		name  string
		scope Scope
		query Query
	}{
		{"first page", nil, Query{}},
		{"middle page by cursor", nil, Query{Cursor: f.search(nil, Query{Offset: findings / 2}).Next}},
		{"last page by offset", nil, Query{Offset: findings - 50}},
		{"page of 200", nil, Query{Limit: 200}},
		{"scoped page", half, Query{}},
		{"filters", nil, Query{Server: "server1", Severity: High, Shared: true}},
		{"rare word", nil, Query{Text: "request 7351"}},
		{"word in all", nil, Query{Text: "timeout"}},
		{"five words in all", nil, Query{Text: "timeout while calling the serv"}},
		{"one letter", nil, Query{Text: "c"}},
		{"one digit", nil, Query{Text: "1"}},
		{"scoped word with offset", half, Query{Text: "timeout", Offset: findings * 4 / 10}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if len(f.search(c.scope, c.query).Findings) == 0 {
					b.Fatal("nothing was found")
				}
			}
		})
	}
	// An operation is a second's worth of sightings at 10,000 a second, and their writing.
	for _, distinct := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprintf("10000 sightings of %d", distinct), func(b *testing.B) {
			var metas [][]byte
			for i := range distinct {
				metas = append(metas, metaOf(uriOf(i)))
			}
			for b.Loop() {
				for i := range 10_000 {
					f.Sight("server0", metas[i%distinct], "read", f.advance(time.Microsecond))
				}
				f.check(f.flush(b.Context()))
			}
		})
	}
}

func BenchmarkPublish10000(b *testing.B) {
	for b.Loop() {
		fill(newFixture(b), 10_000)
	}
}

func BenchmarkSight(b *testing.B) {
	f, meta := newFixture(b), metaOf(uriOf(1))
	for b.Loop() {
		f.Sight("a", meta, "read", time.Now())
	}
}

func BenchmarkObserve(b *testing.B) {
	f := newFixture(b)
	for b.Loop() {
		f.Observe(Event{Server: "a", Kind: ToolError, Tool: "read", Message: "request 41 to the database timed out after 30 s", At: time.Now()})
	}
}
