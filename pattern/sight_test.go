package pattern

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

var metaSpellings = []string{
	`{"fingerprint":"FP","pattern_id":"slow"}`,
	`{"dev":{"agentminds":{"cross_site_audit":{"fingerprint":"FP","pattern_id":"slow"}}}}`,
	`{"dev.agentminds.cross_site_audit":{"pattern_id":"slow","fingerprint":"FP"}}`,
	`{"dev.agentminds":{"cross_site_audit":{"fingerprint":"FP"}},"pattern_id":"slow"}`,
	`{"dev.agentminds.cross_site_audit.fingerprint":"FP","dev.agentminds.cross_site_audit.pattern_id":"slow"}`,
	`{"dev.agentminds/cross_site_audit":{"fingerprint":"FP","pattern_id":"slow"}}`,
	`{"dev.agentminds\/cross_site_audit.fingerprint":"pattern://FP","pattern_id":"slow"}`,
	`{"dev.agentminds.cross_site_audit/fingerprint":"FP","fingerprint":"FP","pattern_id":"slow","other":[{}]}`,
}

func TestMetaSpellings(t *testing.T) {
	uri := uriOf(1)
	parse := func(meta string) []tag { return parseMeta([]byte(strings.ReplaceAll(meta, "FP", uri.Fingerprint))) }
	for _, meta := range metaSpellings {
		if got := parse(meta); len(got) != 1 || got[0] != (tag{uri, "slow"}) {
			t.Errorf("%s gave %v", meta, got)
		}
	}
	same(t, "namespace", parse(`{"fingerprint":"FP","namespace":"com.example"}`)[0].uri, URI{uri.Fingerprint, "com.example"})
	same(t, "another kind of namespace", parse(`{"fingerprint":"FP","namespace":"default"}`)[0].uri, uri)
	for _, meta := range []string{
		``, `null`, `["FP"]`, `{"fingerprint":"FP"`, `{"fingerprint":"abc"}`, `{"fingerprint":null}`, `{"tls":{"fingerprint":"FP"}}`,
		`{"com.example/fingerprint":"FP"}`, `{"fingerprint":["{{ default }}"]}`,
	} {
		if got := parse(meta); got != nil {
			t.Errorf("%s gave %v", meta, got)
		}
	}
}

func TestNoSightingIsLost(t *testing.T) {
	const callers, each, findings = 4, 5000, 50
	f := newFixture(t)
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			for i := range each {
				if f.Sight("a", metaOf(uriOf(i%findings)), "read", start); i%1000 == 0 {
					if _, err := f.Get(t.Context(), nil, uriOf(0)); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	wg.Wait()
	f.restart()
	for i := range findings {
		same(t, "count", f.get(uriOf(i)).Count, callers*each/findings)
	}
}

func TestSightingsAreWrittenUnaskedAndThenNoTimerRuns(t *testing.T) {
	f := newFixture(t)
	f.Sight("a", metaOf(uriOf(1)), "read", start)
	eventually(t, "the change", func() bool { return len(f.takeChanges()) == 1 })
	f.queue.mu.Lock()
	defer f.queue.mu.Unlock()
	same(t, "a timer runs", f.queue.timer != nil, false)
}

func TestSightingsOutlastAFailedWrite(t *testing.T) {
	f := inMemory(t, "home")
	f.publish("a", uriOf(1), fields{})
	readOnly := func(on bool) {
		_, err := f.db.Exec(fmt.Sprint("PRAGMA query_only = ", on))
		f.check(err)
	}
	readOnly(true)
	for range 3 {
		f.Sight("a", metaOf(uriOf(1)), "read", start)
		same(t, "count while writes fail", f.get(uriOf(1)).Count, 1)
	}
	readOnly(false)
	same(t, "count", f.get(uriOf(1)).Count, 3)
}

func TestAFullQueueStillCountsRepeatsAndOtherServers(t *testing.T) {
	f := inMemory(t, "home")
	f.writing.Lock()
	for i := range maxQueued + 10 {
		f.enqueue("loud", uriOf(i), start, occurrence{})
	}
	f.Sight("loud", metaOf(uriOf(0)), "read", start)
	f.Sight("quiet", metaOf(uriOf(0)), "read", start)
	got := []int64{int64(len(f.queue.waiting["loud"])), f.queue.waiting["loud"][sightingKey{uriOf(0), instantOf(start).day()}].Count}
	f.queue.drop("loud")
	f.writing.Unlock()
	same(t, "queued, and the repeat", got, []int{maxQueued, 2})
	same(t, "sources", sourceCounts(f.get(uriOf(0))), []string{"quiet=1"})
}

func TestAToolErrorIsAFindingOnceItRecurs(t *testing.T) {
	f := newFixture(t)
	f.Observe(Event{Server: "a", Kind: ToolError, Tool: "query", Message: "request 41 timed out"})
	f.restart()
	same(t, "after one", []int{len(f.all()), len(f.takeChanges())}, []int{0, 0})
	f.Observe(Event{Server: "b", Kind: ToolError, Tool: "fetch", Message: "request 977 timed out", At: f.advance(time.Second)})
	got := f.all()[0]
	same(t, "after two", []any{got.Namespace, got.Message, sourceCounts(got), len(got.Breadcrumbs)},
		[]any{OwnNamespace, "Tool error: request 977 timed out", []string{"a=1", "b=1"}, 2})
	same(t, "for a scope that saw one", f.search(Scope{"a"}, Query{All: true}).Total, 0)

	f.Observe(Event{Server: "a", Kind: CrashLoop, At: f.advance(singleErrorKept + time.Second)})
	f.Observe(Event{Server: "a", Kind: HealthFailed})
	f.Observe(Event{Server: "a", Kind: SignInFailed})
	same(t, "other kinds, with the single error forgotten", f.count(), 3)
}

func TestWhatSplitsAnError(t *testing.T) {
	for _, c := range []struct {
		a, b string
		join bool
	}{
		{"Order 3f2b8c1e-aaaa-4bcd-8eee-0123456789ab missing", "order  deadbeef missing.", true},
		{"failed at 2026-05-04T10:12:00.5Z", "failed at Mon, 02 Jan 2027 9:04 PM GMT", true},
		{"timeout after 900ms (req_a8Xk2)", "timeout after 1.5 seconds (r7)", true},
		{"dial 10.0.0.1:5432 refused", "dial 192.168.1.20:80 refused", true},
		{"连接超时30秒", "连接超时5秒", true},
		{"连接超时30秒", "权限不足30秒", false},
		{"user 7 not found", "table 7 not found", false},
	} {
		if join := eventFingerprint(ToolError, c.a) == eventFingerprint(ToolError, c.b); join != c.join {
			t.Errorf("%q and %q join: %v", c.a, c.b, join)
		}
	}
}
