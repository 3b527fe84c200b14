package pattern

import (
	"testing"
	"time"
)

func TestOrdinaryMistakesAreNoFindings(t *testing.T) {
	for message, findings := range map[string]int{
		"ENOENT: no such file or directory, open '/srv/shop/config/token'": 0,
		"[Errno 2] No such file or directory: 'browser notes'":             0,
		"File not found: config.yaml":                                      0,
		"The system cannot find the file specified.":                       0,
		"Access denied - path outside allowed directories: /etc":           0,
		`relation "orders" does not exist`:                                 0,
		"A branch named 'main' already exists":                             0,
		"Invalid arguments for tool read: path is required":                0,
		"1 validation error for fetchArguments":                            0,

		"spawn git ENOENT":                          1,
		"sh: 1: pandoc: command not found":          1,
		"Executable doesn't exist at /opt/chrome":   1,
		"getaddrinfo ENOTFOUND db.example.com":      1,
		"API key not found":                         1,
		"rate limit exceeded":                       1,
		"connection refused":                        1,
		"EACCES: permission denied, open '/data/x'": 1,
	} {
		f := inMemory(t, "home")
		for range 2 {
			f.Observe(Event{Server: "a", Kind: ToolError, Message: message})
		}
		same(t, message, f.count(), findings)
	}
	f := inMemory(t, "home")
	f.Observe(Event{Server: "a", Kind: CrashLoop, Message: "no such file"})
	same(t, "a crash with the same words", f.count(), 1)
}

// notice observes an event a second later, and returns the states of all findings by their kinds.
func (f *fixture) notice(server string, kind EventKind) map[string]Status {
	f.Observe(Event{Server: server, Kind: kind, Tool: "read", Message: "it ended", At: f.advance(time.Second)})
	states := map[string]Status{}
	for _, finding := range f.all() {
		states[finding.PatternID] = finding.Status
	}
	return states
}

func (f *fixture) recovered(server string, kinds ...EventKind) {
	f.check(f.Recovered(f.t.Context(), Recovery{Server: server, Kinds: kinds, At: f.advance(time.Second)}))
}

func TestARecoveryEndsOnlyWhatItNamesAndWhatCameBefore(t *testing.T) {
	f := newFixture(t)
	full, slow := Event{Server: "a", Kind: ToolError, Message: "disk full"}, Event{Server: "a", Kind: ToolError, Message: "too slow"}
	worked := f.advance(time.Second)
	full.At = f.advance(time.Second)
	slow.At = full.At
	for _, event := range []Event{full, full, slow, slow} {
		f.Observe(event)
	}
	recovery := Recovery{Server: "a", URIs: []URI{full.URI(), uriOf(1)}, At: worked}
	f.check(f.Recovered(t.Context(), recovery))
	same(t, "after late news", f.count(), 2)
	recovery.At = f.advance(time.Second)
	f.check(f.Recovered(t.Context(), recovery))
	same(t, "states", []any{f.get(full.URI()).Status, f.get(slow.URI()).Status, len(f.all())}, []any{Resolved, Unresolved, 2})
}

func TestTroubleIsResolvedWhenItsCauseIsGone(t *testing.T) {
	f := newFixture(t)
	f.notice("a", HealthFailed)
	f.notice("a", CrashLoop)
	f.notice("b", CrashLoop)
	crashes := f.all()[0].URI
	f.publish("a", uriOf(1), fields{"message": "crash-loop", "pattern_id": "crash-loop", "last_seen": start})
	f.recovered("a", CrashLoop)
	same(t, "while another server has it", []any{f.get(crashes).Status, f.count()}, []any{Unresolved, 3})
	f.recovered("b", CrashLoop, SignInFailed)
	f.restart()
	same(t, "once neither has it", []any{f.get(crashes).Status, f.count()}, []any{Resolved, 2})
	f.takeChanges()
	f.recovered("b", CrashLoop)
	f.recovered("unknown", CrashLoop)
	same(t, "changes with nothing to resolve", len(f.takeChanges()), 0)

	f.notice("b", CrashLoop)
	same(t, "when it is back", []any{f.get(crashes).Status, f.takeAlerts()}, []any{Unresolved, nil})
	f.recovered("b", CrashLoop)
	f.set(crashes, Unresolved)
	same(t, "reopened by the user", f.get(crashes).Status, Unresolved)
}

func TestUnansweredCallsBelongToTheirCause(t *testing.T) {
	type states = map[string]Status
	f := newFixture(t)
	same(t, "after one call", f.notice("a", NoAnswer), states{})
	same(t, "with no known cause", f.notice("a", NoAnswer), states{"no-answer": Unresolved})
	same(t, "with a cause", f.notice("a", CrashLoop), states{"crash-loop": Unresolved})
	f.notice("a", NoAnswer)
	same(t, "after more calls", f.notice("a", NoAnswer), states{"crash-loop": Unresolved})
	same(t, "the crash and its calls", len(f.all()[0].Breadcrumbs), 5)

	f.notice("b", NoAnswer)
	same(t, "of another server", f.notice("b", NoAnswer)["no-answer"], Unresolved)
	f.recovered("b", NoAnswer)
	f.recovered("a", CrashLoop)
	same(t, "once the cause is gone", f.notice("a", NoAnswer), states{"crash-loop": Resolved, "no-answer": Unresolved})
}
