package pattern

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func crumbs(from, to int) (list []fields) {
	for i := from; i < to; i++ {
		list = append(list, fields{"timestamp": start.Add(time.Duration(i-100) * time.Second), "type": "http", "message": fmt.Sprint(i)})
	}
	return list
}

func TestTwoServersJoinAcrossRestarts(t *testing.T) {
	f, uri := newFixture(t), uriOf(1)
	a := fields{"message": "disk full", "count": 3, "severity": "high", "level": "warning", "breadcrumbs": crumbs(0, 40),
		"first_seen": start.Add(-9 * time.Hour), "last_seen": start.Add(-2 * time.Hour)}
	f.publish("a", uri, a)
	f.restart()
	f.publish("b", uri, fields{"count": 4, "severity": "low", "last_seen": start.Add(-time.Hour), "breadcrumbs": crumbs(30, 70)})
	f.publish("b", URI{uri.Fingerprint, "com.example"}, fields{"count": 100})
	f.restart()

	got := f.get(uri)
	same(t, "sources", sourceCounts(got), []string{"a=3", "b=4"})
	same(t, "merged", []any{got.Message, got.Count, got.Severity, got.Level, got.FirstSeen, got.LastSeen, got.AgeSeconds},
		[]any{"disk full", 7, High, "warning", start.Add(-9 * time.Hour), start.Add(-time.Hour), 3600})
	same(t, "breadcrumbs", []any{len(got.Breadcrumbs), got.Breadcrumbs[0].Message, got.Breadcrumbs[49].Message}, []any{50, "20", "69"})

	f.takeChanges()
	f.advance(time.Hour)
	f.publish("a", uri, a)
	same(t, "changes on a second reading", len(f.takeChanges()), 0)
	a["status"] = "resolved"
	f.publish("a", uri, a)
	same(t, "changes", f.takeChanges(), []string{uri.String() + " [a]"})
}

func TestCountIsTheLargerOfPublishedAndSighted(t *testing.T) {
	f, uri := newFixture(t), uriOf(1)
	f.publish("a", uri, fields{"count": 2, "severity": "low"})
	for _, want := range []int{2, 2, 3} {
		f.Sight("a", metaOf(uri), "read", start)
		same(t, "count", f.get(uri).Count, want)
	}
	same(t, "severity", f.get(uri).Severity, Low)
}

func TestTimesThatAreMissingOrInTheFuture(t *testing.T) {
	for _, lastSeen := range []any{nil, "2999-01-01T00:00:00Z"} {
		f, uri := inMemory(t, "home"), uriOf(1)
		f.publish("a", uri, fields{"count": 1, "last_seen": lastSeen})
		later := f.advance(time.Hour)
		f.publish("a", uri, fields{"count": 1, "last_seen": lastSeen})
		same(t, "last seen, read again", f.get(uri).LastSeen, start)
		f.publish("a", uri, fields{"count": 2, "last_seen": lastSeen})
		same(t, "last seen, with a higher count", f.get(uri).LastSeen, later)
	}
}

func TestMalformedResourcesHarmNoOther(t *testing.T) {
	f := newFixture(t)
	for text, reason := range map[string]string{
		`[]`: "not a JSON object", `{"count":`: "invalid JSON", `{"count":1,"count":2}`: "duplicate",
		`{"count":-1}`: "count -1", `{"count":1.5}`: "count 1.5", `{"count":1e30}`: "count 1e30", `{"count":"NaN"}`: "count",
		`{"severity":"dire"}`: `severity "dire"`, `{"status":"gone"}`: `status "gone"`, `{"message":7}`: "message has the wrong type",
		`{"last_seen":"01/02/2026"}`: "RFC 3339", `{"message":"` + strings.Repeat("x", maxEntry) + `"}`: "larger than 1 MiB",
	} {
		skipped, err := f.Publish("a", []Resource{{URI: uriOf(1).String(), Text: []byte(text)}, {URI: uriOf(2).String(), Text: []byte(`{}`)}})
		if f.check(err); len(skipped) != 1 || !strings.Contains(skipped[0].Error(), reason) {
			t.Errorf("%.40s: skipped %v, want %q", text, skipped, reason)
		}
		same(t, "findings", f.count(), 1)
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	f := newFixture(t)
	token := "ghp_" + strings.Repeat("Zq7xK2mW9", 4)
	data := fields{"nested": []any{fields{"password": "hunter-two", "note": token}}, token: 1}
	body := fields{
		"message": strings.Repeat("x ", maxText/2-12) + token, "detail": token, "action": token, "pattern_id": token,
		"tags": fields{"api_key": "hunter-two", "note": token}, "evidence": data,
		"breadcrumbs": []fields{{"timestamp": start, "message": token, "category": token, "data": data}},
	}
	f.publish("a", uriOf(1), body)
	f.importReport(reportOf(body))
	f.Sight("a", marshal(fields{"fingerprint": uriOf(2), "pattern_id": token}), token, start)
	f.Observe(Event{Server: "a", Kind: SignInFailed, Tool: token, Message: "https://me:hunter-two@example.com " + token})
	same(t, "findings", f.count(), 4)

	_, err := f.db.Exec("CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, row)")
	f.check(err)
	stored, err := column[string](t.Context(), f.db, "SELECT state FROM observation UNION SELECT term FROM vocabulary")
	f.check(err)
	if text := strings.ToLower(strings.Join(stored, " ")); strings.Contains(text, "zq7xk") || strings.Contains(text, "hunter") {
		t.Fatalf("a secret is stored: %s", text)
	}
	if evidence := string(f.get(uriOf(1)).Evidence); !strings.Contains(evidence, `"password":"[redacted]"`) {
		t.Fatalf("the evidence lost its shape: %s", evidence)
	}
}

func TestAFindingIsBounded(t *testing.T) {
	f, long := newFixture(t), strings.Repeat("é", 3000)
	tags, list := fields{}, crumbs(0, 60)
	for i, crumb := range list {
		tags[fmt.Sprint(i)], crumb["message"], crumb["data"] = long, long, fields{"a": long, "b": long[:100]}
	}
	f.publish("a", uriOf(1), fields{"message": long, "tags": tags, "evidence": fields{"dump": []string{long, long, long, long}}})
	f.publish("b", uriOf(1), fields{"breadcrumbs": list})
	got := f.get(uriOf(1))
	same(t, "kept", []any{len(got.Message) <= maxText, len(got.Tags), got.Evidence, len(got.Breadcrumbs)}, []any{true, maxTags, nil, 50})
	if size := len(marshal(got)); size > 64<<10 {
		t.Fatalf("the finding has %d bytes", size)
	}
}

func TestAFloodEvictsOnlyItsOwnOldest(t *testing.T) {
	for _, limit := range []usage{{findings: 10, bytes: 1 << 30}, {findings: 1000, bytes: 3000}} {
		f := inMemory(t, "home")
		f.limit = limit
		old := fields{"last_seen": start.Add(-99 * time.Hour)}
		f.publish("quiet", uriOf(-1), old)
		f.publish("loud", uriOf(-2), old)
		f.set(uriOf(-2), Ignored)
		var flood []Resource
		for i := range 50 {
			flood = append(flood, Resource{URI: uriOf(i).String(), Text: marshal(fields{"last_seen": start.Add(time.Duration(i-50) * time.Hour)})})
		}
		f.publishAll("loud", flood)
		if kept := f.search(nil, Query{Server: "loud", All: true}); kept.Total < 5 || kept.Total > 25 || kept.Findings[0].URI != uriOf(49) {
			t.Fatalf("kept %d findings under %v", kept.Total, limit)
		}
		f.get(uriOf(-1))
		f.takeChanges()
		f.publishAll("loud", flood)
		same(t, "changes on a second reading", len(f.takeChanges()), 0)
		f.publish("quiet", uriOf(-2), old)
		same(t, "the decision", f.get(uriOf(-2)).Status, Ignored)
	}
}

func TestForget(t *testing.T) {
	f := newFixture(t)
	f.publish("a", uriOf(1), fields{"count": 2})
	f.publish("b", uriOf(1), fields{"count": 5, "message": "private"})
	f.publish("b", uriOf(2), fields{})
	f.Sight("b", metaOf(uriOf(3)), "read", start)
	f.check(f.Forget(t.Context(), "b"))

	same(t, "sources", sourceCounts(f.get(uriOf(1))), []string{"a=2"})
	same(t, "findings", []int{f.count(), f.search(nil, Query{Text: "private"}).Total}, []int{1, 0})
	f.check(f.Forget(t.Context(), "a"))
	for _, table := range []string{"finding", "observation", "server", "contribution", "words"} {
		rows, err := column[int](t.Context(), f.db, "SELECT count(*) FROM "+table)
		f.check(err)
		same(t, "rows of "+table, rows, []int{0})
	}
	if _, err := f.Get(t.Context(), nil, uriOf(1)); !errors.Is(err, ErrNotFound) {
		t.Fatalf("got %v", err)
	}
}

func TestForgetStopsAPublishUnderWay(t *testing.T) {
	f, revoked := newFixture(t), false
	f.options.Changed = func(URI, []string) {
		if !revoked {
			revoked = true
			f.check(f.Forget(t.Context(), "a"))
		}
	}
	var resources []Resource
	for i := range batchSize + 1 {
		resources = append(resources, Resource{URI: uriOf(i).String(), Text: []byte(`{}`)})
	}
	f.publishAll("a", resources)
	same(t, "findings", f.count(), 0)
}

func TestOnlyAChangeOfTheOpenFindingsIsANewList(t *testing.T) {
	f := inMemory(t, "home")
	relisted := func() []string {
		defer func() { f.listNotices.servers = map[string]bool{} }() // as if its timer ran, so that none is started
		return f.listNotices.take()
	}
	relisted()
	f.publish("a", uriOf(1), fields{"count": 1})
	f.publish("old", uriOf(2), fields{"last_seen": start.AddDate(-1, 0, 0)})
	same(t, "a new finding", relisted(), []string{"a"})
	f.publish("a", uriOf(1), fields{"count": 2})
	same(t, "a higher count", len(relisted()), 0)
	f.publish("b", uriOf(1), fields{})
	same(t, "a new source", relisted(), []string{"b"})
	f.set(uriOf(1), Resolved)
	same(t, "a decision", relisted(), []string{"a", "b"})
}
