package pattern

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
)

const sampleReport = `{
  "agent": "probe", "site_id": "shop/eu",
  "report": {"summary": "nightly", "warnings": [
    {"message": "Café queue is 93% full", "level": "error"},
    {"message": "slow", "fingerprint": ["db", "{{ default }}"], "count": 4.0, "last_seen": "2026-05-10T13:00:00+02:00"}
  ]},
  "memory": {
    "recurring_issues": [{"message": "café queue is 97% FULL"}],
    "learned_patterns": [{"pattern": "warm_up", "action": "ping first", "impact": "high", "status": "solved", "supporting_evidence_count": 6}]
  }
}`

func TestImport(t *testing.T) {
	f := newFixture(t)
	same(t, "result", f.importReport([]byte(sampleReport)), ImportResult{Source: "import:probe@shop-eu", Findings: 3, Hidden: 1})
	queue := f.get(URI{Fingerprint: hash("probe::café queue is full")})
	same(t, "warning", []any{queue.Count, queue.Severity, queue.Level}, []any{1, High, "error"})
	slow := f.get(URI{Fingerprint: hash("db\x00" + hash("probe::slow"))})
	same(t, "array", []any{slow.Count, slow.LastSeen}, []any{4, start.Add(-time.Hour)})
	learned := f.get(URI{Fingerprint: hash("probe::warm_up")})
	same(t, "pattern", []any{learned.Status, learned.Severity, learned.Count, learned.Reversibility}, []any{Resolved, High, 6, "risky_infra"})
	same(t, "for a server of the agent's name", f.search(Scope{"probe"}, Query{All: true}).Total, 0)

	f.takeChanges()
	later := f.advance(time.Hour)
	var reordered fields
	f.check(json.Unmarshal([]byte(sampleReport), &reordered))
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleReport)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sampleReport)
	for _, text := range []string{"\ufeff" + strings.ReplaceAll(sampleReport, "\n", "\r\n"), little, big, string(marshal(reordered))} {
		same(t, "findings", f.importReport([]byte(text)).Findings, 3)
		same(t, "changes", len(f.takeChanges()), 0)
	}
	f.importReport([]byte(strings.Replace(sampleReport, "nightly", "the next night", 1)))
	queue = f.get(queue.URI)
	same(t, "after another run", []any{queue.Count, queue.LastSeen, f.get(slow.URI).Count}, []any{2, later, 4})
}

func TestImportFingerprints(t *testing.T) {
	f := newFixture(t)
	result := f.importReport(reportOf(
		fields{"message": "a", "fingerprint": uriOf(1).Fingerprint, "namespace": "prod", "impact": "users wait", "level": 30},
		fields{"message": "b", "event": fields{"fingerprint": uriOf(2).Fingerprint}},
		fields{"message": "p95 rose"}, fields{"message": "p95 rose", "fingerprint": []string{"{{default}}"}}, fields{"message": "p99 rose"},
		fields{"message": "c", "fingerprint": "abc"}, fields{"message": "d", "fingerprint": []string{}}, fields{}, nil,
	))
	f.get(uriOf(1))
	f.get(uriOf(2))
	same(t, "counts", []int{result.Findings, f.count(), len(result.Skipped)}, []int{4, 4, 4})
	same(t, "reason", result.Skipped[0], "report.warnings[5]: the fingerprint must be 64 hex digits")
}

func TestImportRefusesWhatIsNoReport(t *testing.T) {
	f := newFixture(t)
	for text, reason := range map[string]string{
		"": "empty", "{\n\"agent\": \"a\",\n}": "line ", "[]": "not an ARP report", `{"agent":"a"}`: `needs "agent" and "report"`,
		`{"agent":"a/b","report":{}}`: `agent "a/b"`, `{"agent":"a","report":{"warnings":7}}`: "report/warnings has the wrong type",
		"{\"agent\":\"caf\xe9\"}": "UTF-8", `{"x":` + strings.Repeat("[", 20_000): "depth",
		`{"agent":"a","report":{"warnings":[` + strings.Repeat("0,", 300_000) + `0]}}`: "more findings",
	} {
		if _, err := f.Import(t.Context(), []byte(text)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.40q gave %v, want %q", text, err, reason)
		}
	}
}

func TestExportsGoRoundWithoutCountingTwice(t *testing.T) {
	a, b, uri := inMemory(t, "a"), inMemory(t, "b"), URI{uriOf(1).Fingerprint, "com.example"}
	a.publish("s", uri, fields{"count": 5, "severity": "high", "breadcrumbs": crumbs(0, 2)})
	b.publish("t", uri, fields{"count": 2})
	same(t, "own findings", a.importReport(a.export()).Own, 1)
	for range 3 {
		b.importReport(a.export())
		a.importReport(b.export())
	}
	for _, home := range []*fixture{a, b} {
		got := home.get(uri)
		same(t, "finding", []any{got.Count, len(got.Sources), got.Severity, len(got.Breadcrumbs)}, []any{7, 2, High, 2})
	}
}

func TestPublishedReportsAndSchema(t *testing.T) {
	shared := os.Getenv("MCPTRAY_TEST_SHARED")
	if shared == "" {
		t.Skip("MCPTRAY_TEST_SHARED does not name the folder that holds arp/")
	}
	f := newFixture(t)
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		f.check(err)
		return data
	}
	var schema jsonschema.Schema
	f.check(json.Unmarshal(read(filepath.Join(shared, "arp", "agent_report.schema.json")), &schema))
	resolved, err := schema.Resolve(nil)
	f.check(err)
	validate := func(data []byte) error {
		var report any
		f.check(json.Unmarshal(data, &report))
		return resolved.Validate(report)
	}
	f.check(validate(f.export()))

	paths, err := filepath.Glob(filepath.Join(shared, "arp", "L*.json"))
	f.check(err)
	var counts []int
	for _, path := range paths {
		result := f.importReport(read(path))
		counts = append(counts, result.Findings)
		same(t, "skipped in "+path, len(result.Skipped), 0)
		f.check(validate(f.export()))
	}
	same(t, "findings in each report", counts, []int{1, 2, 1, 2, 1})
	same(t, "findings", len(f.all()), 6)

	f.Sight("a", metaOf(uriOf(1)), "read", start)
	f.Observe(Event{Server: "a", Kind: CrashLoop})
	f.publish("a", uriOf(2), fields{
		"pattern": "odd", "severity": "info", "level": "loud", "category": "misc", "status": "muted", "tags": fields{"n": 1}, "evidence": 3,
		"breadcrumbs": []any{"text", fields{"timestamp": start, "type": "odd", "level": "loud", "data": []int{1}}},
	})
	f.check(validate(f.export()))
	if validate(bytes.ReplaceAll(f.export(), []byte(`"medium"`), []byte(`"dire"`))) == nil {
		t.Fatal("the validator takes a wrong severity")
	}
}

func TestAnImportSaysHowManyAreOutOfView(t *testing.T) {
	f := newFixture(t)
	f.publish("a", uriOf(1), fields{"status": "resolved"})
	result := f.importReport(reportOf(
		fields{"message": "new"}, fields{"message": "closed", "status": "resolved"},
		fields{"message": "old", "last_seen": start.AddDate(-1, 0, 0)},
	))
	same(t, "findings and hidden ones", []int{result.Findings, result.Hidden}, []int{3, 2})
}
