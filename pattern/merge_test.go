package pattern

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// Each case makes a database, so there are few, unless RAPID_CHECKS says how many.
func init() { _ = flag.Set("rapid.checks", cmp.Or(os.Getenv("RAPID_CHECKS"), "30")) }

var (
	someServers = []string{"a", "b", "c"}
	someWords   = []string{"disk", "full", "timeout", "time", "refused"}
)

func drawBody(t *rapid.T) fields {
	last := start.Add(-time.Duration(rapid.IntRange(0, 8).Draw(t, "age")) * 4 * day)
	from := rapid.IntRange(0, 60).Draw(t, "first breadcrumb")
	return fields{
		"message":     strings.Join(rapid.SliceOfN(rapid.SampledFrom(someWords), 1, 3).Draw(t, "message"), " "),
		"count":       rapid.IntRange(1, 4).Draw(t, "count"),
		"severity":    rapid.SampledFrom(severities).Draw(t, "severity"),
		"status":      rapid.SampledFrom(statuses).Draw(t, "status"),
		"category":    rapid.SampledFrom(categories).Draw(t, "category"),
		"first_seen":  last.Add(-time.Duration(rapid.IntRange(0, 3).Draw(t, "span")) * day),
		"last_seen":   last,
		"breadcrumbs": crumbs(from, from+rapid.SampledFrom([]int{0, 0, 2, 30}).Draw(t, "breadcrumbs")),
	}
}

// step is one piece of input. Unless it is a sighting, it may be repeated.
type step struct {
	server   string
	sighting bool
	run      func(*fixture)
}

func drawSteps(t *rapid.T) (steps []step) {
	for i := range rapid.IntRange(1, 12).Draw(t, "steps") {
		uri := uriOf(rapid.IntRange(0, 2).Draw(t, "finding"))
		uri.Namespace = rapid.SampledFrom([]string{"", "", "com.example"}).Draw(t, "namespace")
		server, body := rapid.SampledFrom(someServers).Draw(t, "server"), drawBody(t)
		// A server that changes its word without a new time is believed, so there order does matter.
		at := body["last_seen"].(time.Time).Add(-time.Duration(i) * time.Second)
		switch rapid.IntRange(0, 4).Draw(t, "kind") {
		case 0:
			body["fingerprint"], body["namespace"] = uri.Fingerprint, uri.Namespace
			steps = append(steps, step{"import:probe", false, func(f *fixture) { f.importReport(reportOf(body)) }})
		case 1:
			steps = append(steps, step{server, true, func(f *fixture) { f.Sight(server, metaOf(uri), "read", at) }})
		case 2:
			recently := start.Add(-time.Duration(i) * time.Hour) // An old error is rightly forgotten before it recurs.
			event := Event{Server: server, Kind: ToolError, Message: "refused by " + uri.Fingerprint, At: recently}
			steps = append(steps, step{server, true, func(f *fixture) { f.Observe(event) }})
		default:
			body["last_seen"] = at
			steps = append(steps, step{server, false, func(f *fixture) { f.publish(server, uri, body) }})
		}
	}
	return steps
}

func play(t *rapid.T, steps []step) *fixture {
	f := inMemory(t, "home")
	for _, s := range steps {
		if s.run(f); rapid.Bool().Draw(t, "read") {
			same(t, "count", f.count(), f.search(nil, Query{}).Total)
		}
	}
	f.catchUp(t.Context(), anyFinding)
	return f
}

func TestOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := drawSteps(t)
		same(t, "findings", play(t, rapid.Permutation(steps).Draw(t, "order")).all(), play(t, steps).all())
	})
}

func TestRepetitionDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := drawSteps(t)
		f := play(t, steps)
		before := f.all()
		f.takeChanges()
		f.takeAlerts()
		f.advance(time.Hour)
		for _, s := range rapid.Permutation(steps).Draw(t, "order") {
			if !s.sighting {
				s.run(f)
			}
		}
		f.importReport(f.export())
		f.advance(-time.Hour)
		same(t, "findings", f.all(), before)
		same(t, "changes", len(f.takeChanges()), 0)
	})
}

func drawQuery(t *rapid.T) Query {
	either := func(label string, values ...string) string {
		return rapid.SampledFrom(append([]string{"", "", ""}, values...)).Draw(t, label)
	}
	return Query{
		Text: either("text", someWords...), Server: either("of", someServers...), Namespace: either("in", "com.example"),
		Severity: Severity(either("least", "low", "high")), Status: Status(either("with", "unresolved", "resolved")),
		Shared: either("shared", "yes") != "", All: rapid.Bool().Draw(t, "all"), Limit: rapid.IntRange(0, 2).Draw(t, "limit"),
	}
}

// A scoped view and a cache that has forgotten the others must both equal one that never knew them.
func TestOtherServersLeaveNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps, scope := drawSteps(t), Scope(someServers[:rapid.IntRange(0, 2).Draw(t, "scope")])
		whole := play(t, steps)
		alone := play(t, slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !scope.includes(s.server) }))
		queries := append(rapid.SliceOfN(rapid.Custom(drawQuery), 4, 4).Draw(t, "queries"), Query{All: true})
		for _, query := range queries {
			same(t, "scoped page", whole.search(scope, query), alone.search(nil, query))
		}
		for _, s := range steps {
			if !scope.includes(s.server) {
				whole.check(whole.Forget(t.Context(), s.server))
			}
		}
		for _, query := range queries {
			same(t, "page after forgetting", whole.search(nil, query), alone.search(nil, query))
		}
	})
}

// drawRelays has servers that are other homes tell of the same sources, so that some of it is an echo.
func drawRelays(t *rapid.T, f *fixture) {
	for range rapid.IntRange(0, 4).Draw(t, "relays") {
		body, source := drawBody(t), drawBody(t)
		source["server"] = rapid.SampledFrom(someServers).Draw(t, "source")
		source["via"] = slices.Repeat([]string{"0123456789abcdef"}, rapid.IntRange(1, 2).Draw(t, "hops"))
		body["sources"] = []fields{source}
		f.publish(rapid.SampledFrom(someServers).Draw(t, "home"), uriOf(rapid.IntRange(0, 2).Draw(t, "finding")), body)
	}
}

func drawDecisions(t *rapid.T, f *fixture) {
	for _, finding := range f.all() {
		if rapid.IntRange(0, 2).Draw(t, "decided") == 0 {
			status := rapid.SampledFrom(statuses).Draw(t, "decision")
			f.check(f.SetStatus(t.Context(), finding.URI, status, start.Add(day)))
		}
	}
	f.advance(time.Duration(rapid.IntRange(0, 2).Draw(t, "days later")) * day)
}

// readEach returns what Get makes of every stored URI, in the order of a search.
func readEach(f *fixture, scope Scope) (findings []Finding) {
	uris, err := column[string](f.t.Context(), f.db,
		"SELECT DISTINCT uri FROM finding f JOIN contribution ON finding = f.id ORDER BY tie_break DESC")
	f.check(err)
	for _, text := range uris {
		uri, err := ParseURI(text)
		f.check(err)
		if finding, err := f.Get(f.t.Context(), scope, uri); !errors.Is(err, ErrNotFound) {
			f.check(err)
			findings = append(findings, finding)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.LastSeen.Compare(a.LastSeen) })
	return findings
}

// A search merges findings in SQL, and Get merges them in Go.
func TestFiltersAgreeWithTheFindings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := play(t, drawSteps(t))
		drawRelays(t, f)
		drawDecisions(t, f)
		for range 12 {
			q, scope := drawQuery(t), rapid.SampledFrom([]Scope{nil, {"a"}, {"a", "b"}, {"b", "c", Reports}}).Draw(t, "scope")
			q.Text, q.Limit = "", 0 // A finding shows only one of the texts that it is found by.
			want := slices.DeleteFunc(readEach(f, scope), func(x Finding) bool {
				_, notOfServer := f.Get(t.Context(), Scope{q.Server}, x.URI)
				ofServer := notOfServer == nil && scope.includes(q.Server) ||
					slices.ContainsFunc(x.Sources, func(s Source) bool { return s.Server == q.Server })
				inView := q.All || q.Status == Resolved || x.Status == Unresolved && !x.Stale
				return !inView || q.Status != "" && x.Status != q.Status || q.Namespace != "" && x.Namespace != q.Namespace ||
					higher(x.Severity, q.Severity) != x.Severity || q.Shared && len(x.Sources) < 2 || q.Server != "" && !ofServer
			})
			same(t, "page", f.search(scope, q), Page{Findings: append([]Finding{}, want...), Total: len(want)})
		}
		same(t, "count", f.count(), f.search(nil, Query{}).Total)
	})
}
