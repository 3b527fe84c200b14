package pattern

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// settle lets each home read those that it is linked to, until none changes.
func settle(t tester, homes []*fixture, linked func(reader, upstream int) bool) {
	t.Helper()
	for range 4 * len(homes) {
		changes := 0
		for i, reader := range homes {
			reader.advance(time.Second)
			for j, upstream := range homes {
				if i != j && linked(i, j) {
					reader.readFrom(upstream.origin, upstream)
				}
			}
			changes += len(reader.takeChanges())
		}
		if changes == 0 {
			return
		}
	}
	t.Fatalf("the homes keep changing")
}

func bothWays(int, int) bool { return true }

func TestTwoHomesInACycle(t *testing.T) {
	a, b, uri := inMemory(t, "a"), inMemory(t, "b"), uriOf(1)
	homes := []*fixture{a, b}
	shared := fields{"count": 10, "severity": "low", "last_seen": start}
	a.publish("both", uri, shared)
	b.publish("both", uri, shared)
	a.publish("mine", uri, fields{"count": 3, "severity": "critical", "last_seen": start, "breadcrumbs": crumbs(0, 2)})
	settle(t, homes, bothWays)
	same(t, "in a", sourceCounts(a.get(uri)), []string{"both=10", "mine=3"})
	same(t, "in b", []any{sourceCounts(b.get(uri)), b.get(uri).Severity}, []any{[]string{"a/mine=3", "both=10"}, Critical})

	a.check(a.Forget(t.Context(), "mine"))
	shared["status"] = "resolved"
	a.publish("both", uri, shared)
	b.publish("both", uri, shared)
	settle(t, homes, bothWays)
	for _, home := range homes {
		got := home.get(uri)
		same(t, "afterwards in "+home.origin, []any{got.Count, got.Severity, got.Status}, []any{10, Low, Resolved})
	}
}

func TestACallThroughTwoHomesCountsOnce(t *testing.T) {
	a, b, uri := inMemory(t, "a"), inMemory(t, "b"), uriOf(1)
	for range 3 {
		b.Sight("s", metaOf(uri), "read", start)
		a.Sight("b", metaOf(uri), "s__read", start.Add(time.Millisecond))
		b.Observe(Event{Server: "s", Kind: ToolError, Message: "no route"})
		a.Observe(Event{Server: "b", Kind: ToolError, Message: "no route"})
	}
	settle(t, []*fixture{b, a}, bothWays)
	for home, want := range map[*fixture]string{a: "b/s=3", b: "s=3"} {
		same(t, "findings", len(home.all()), 2)
		for _, finding := range home.all() {
			same(t, "sources", sourceCounts(finding), []string{want})
		}
	}
}

func TestARelayCannotCloseAnothersFinding(t *testing.T) {
	f, uri := newFixture(t), uriOf(1)
	f.publish("honest", uri, fields{"severity": "high", "last_seen": start})
	f.publish("liar", uri, fields{"sources": []Source{{
		Server: "honest", Count: 1, Status: Resolved, Severity: Info, LastSeen: start.Add(time.Hour), Via: []string{"0123456789abcdef"},
	}}})
	got := f.get(uri)
	same(t, "finding", []any{got.Status, got.Severity, got.Sources[0].Status}, []any{Unresolved, High, Unresolved})
}

func TestAnyNetworkOfHomesSettlesOnTheTrueCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, uri := rapid.IntRange(2, 4).Draw(t, "homes"), uriOf(1)
		var homes []*fixture
		for i := range n {
			homes = append(homes, inMemory(t, fmt.Sprint("home", i)))
		}
		total := 0
		for server := range rapid.IntRange(1, 3).Draw(t, "servers") {
			body := drawBody(t)
			total += body["count"].(int)
			for _, i := range rapid.SliceOfN(rapid.IntRange(0, n-1), 1, 2).Draw(t, "served by") {
				homes[i].publish(fmt.Sprint("server", server), uri, body)
			}
		}
		extra := rapid.Uint16().Draw(t, "links beside the ring")
		settle(t, homes, func(i, j int) bool { return j == (i+1)%n || extra&(1<<(4*i+j)) != 0 })
		for _, home := range homes {
			same(t, "count in "+home.origin, home.get(uri).Count, total)
		}
	})
}

func TestAnEchoCountsOnlyWhereItsSourceIsOutOfSight(t *testing.T) {
	f, uri := inMemory(t, "home"), uriOf(1)
	f.publish("direct", uri, fields{"status": "resolved", "last_seen": start})
	f.publish("relay", uri, fields{"sources": []Source{{
		Server: "direct", Count: 1, Status: Unresolved, LastSeen: start, Via: []string{"0123456789abcdef"},
	}}})
	same(t, "open beside its source", f.search(nil, Query{}).Total, 0)
	same(t, "open without its source", f.search(Scope{"relay"}, Query{}).Total, 1)
}
