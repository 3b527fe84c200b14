package pattern

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestResolvedReopensOnlyWhenSeenLater(t *testing.T) {
	f, uri := newFixture(t), uriOf(1)
	f.publish("a", uri, fields{"count": 1, "last_seen": start.Add(-time.Hour)})
	f.set(uri, Resolved)
	f.advance(time.Minute)
	f.publish("a", uri, fields{"count": 2, "last_seen": start.Add(-time.Minute)})
	f.publish("b", uri, fields{"last_seen": start})
	f.restart()
	same(t, "after news of earlier occurrences", []any{f.get(uri).Status, f.count(), f.takeAlerts()}, []any{Resolved, 0, nil})

	f.Sight("b", metaOf(uri), "read", f.advance(time.Second))
	same(t, "after a later one", []any{f.get(uri).Status, f.count(), f.takeAlerts()}, []any{Unresolved, 1, []string{"regression+0"}})
	unaware, err := f.Get(t.Context(), Scope{"a"}, uri)
	f.check(err)
	same(t, "for a scope that has not seen it", unaware.Status, Resolved)
	f.set(uri, Resolved)
	same(t, "resolved again", f.get(uri).Status, Resolved)
}

func TestReopeningWithImperfectClocks(t *testing.T) {
	f, uri := newFixture(t), uriOf(1)
	f.publish("whole-seconds", uri, fields{"count": 1, "last_seen": start})
	f.publish("ahead", uri, fields{"count": 1, "last_seen": start.Add(time.Hour)})
	f.advance(100 * time.Millisecond)
	f.set(uri, Resolved)
	same(t, "status", f.get(uri).Status, Resolved)
	f.advance(100 * time.Millisecond)
	f.publish("whole-seconds", uri, fields{"count": 2, "last_seen": start})
	same(t, "status", f.get(uri).Status, Unresolved)
}

func TestASourcesOwnStatus(t *testing.T) {
	f, uri := newFixture(t), uriOf(1)
	resolved := fields{"status": "resolved", "last_seen": start}
	f.Sight("a", metaOf(uri), "read", start.Add(time.Millisecond))
	f.advance(time.Minute)
	f.publish("a", uri, resolved)
	same(t, "resolved by its source", f.get(uri).Status, Resolved)
	f.set(uri, Unresolved)
	same(t, "reopened by the user", f.get(uri).Status, Unresolved)

	other := uriOf(2)
	f.publish("a", other, resolved)
	f.Sight("a", metaOf(other), "read", f.advance(time.Minute))
	f.publish("a", other, resolved)
	same(t, "sighted after that", f.get(other).Status, Unresolved)
}

func TestIgnoreMuteAndAge(t *testing.T) {
	f := newFixture(t)
	f.publish("a", uriOf(1), fields{})
	f.publish("a", uriOf(2), fields{})
	f.publish("a", uriOf(3), fields{"category": "security"})
	f.set(uriOf(1), Ignored)
	f.check(f.SetStatus(t.Context(), uriOf(2), Muted, start.Add(time.Hour)))
	now := f.advance(time.Minute)
	f.Sight("a", metaOf(uriOf(1)), "read", now)
	f.Sight("a", metaOf(uriOf(2)), "read", now)
	same(t, "at first", []any{f.get(uriOf(1)).Status, f.get(uriOf(2)).MutedUntil, f.count()}, []any{Ignored, start.Add(time.Hour), 1})
	f.advance(time.Hour)
	same(t, "after the mute", []any{f.get(uriOf(2)).Status, f.count()}, []any{Unresolved, 2})
	f.advance(7 * day)
	same(t, "after a week", []any{f.get(uriOf(3)).Stale, f.count()}, []any{true, 1})

	if err := f.SetStatus(t.Context(), uriOf(9), Resolved, time.Time{}); !errors.Is(err, ErrNotFound) {
		t.Errorf("an unknown finding gave %v", err)
	}
	if f.SetStatus(t.Context(), uriOf(1), Muted, start) == nil || f.SetStatus(t.Context(), uriOf(1), "gone", start) == nil {
		t.Error("a bad decision was taken")
	}
}

func TestWatchBeforeItIsSeen(t *testing.T) {
	f, uri := newFixture(t), uriOf(1)
	f.check(f.Watch(t.Context(), uri, true))
	f.restart()
	same(t, "findings", len(f.all()), 0)
	f.publish("a", uri, fields{"count": 1})
	same(t, "alerts", f.takeAlerts(), []string{"watched+0"})
	f.restart()
	f.publish("a", uri, fields{"count": 1})
	f.check(f.Watch(t.Context(), uri, false))
	f.publish("a", uri, fields{"count": 2})
	same(t, "alerts", len(f.takeAlerts()), 0)
}

func TestCriticalAlertsComeOnceAndTogether(t *testing.T) {
	f := newFixture(t)
	critical := func(from, to int) (resources []Resource) {
		for i := from; i < to; i++ {
			resources = append(resources, Resource{URI: uriOf(i).String(), Text: []byte(`{"severity":"critical"}`)})
		}
		return resources
	}
	f.publish("a", uriOf(-1), fields{"severity": "critical", "last_seen": start.AddDate(-1, 0, 0)})
	f.publishAll("a", critical(0, 600))
	same(t, "a burst", f.takeAlerts(), []string{"critical+599"})
	f.restart()
	f.publishAll("b", critical(0, 10))
	same(t, "known findings", len(f.takeAlerts()), 0)

	f.alerts.shortestPause = time.Hour
	for i := 600; i < 610; i++ {
		f.publishAll("a", critical(i, i+1))
	}
	same(t, "a trickle", f.takeAlerts(), []string{"critical+0"})
	f.set(uriOf(601), Ignored)
	f.advance(time.Hour)
	f.publishAll("a", critical(610, 611))
	same(t, "after the pause", f.takeAlerts(), []string{"critical+8"})
}

func TestAHeldAlertArrivesByItself(t *testing.T) {
	f := newFixture(t)
	f.alerts.shortestPause = time.Millisecond
	for i := range 2 {
		f.publish("a", uriOf(i), fields{"severity": "critical"})
	}
	alerts := 0
	eventually(t, "both alerts", func() bool { alerts += len(f.takeAlerts()); return alerts == 2 })
}

func TestANoteIsFoundWhenItsErrorRecurs(t *testing.T) {
	f := newFixture(t)
	event := Event{Server: "a", Kind: ToolError, Message: "request 41 timed out"}
	noteOf := func(e Event) string {
		notes, err := f.Notes(t.Context())
		f.check(err)
		return notes[e.URI()]
	}
	if err := f.SetNote(t.Context(), event.URI(), "early"); !errors.Is(err, ErrNotFound) {
		t.Fatalf("a note on no finding gave %v", err)
	}
	f.Observe(event)
	f.Observe(event)
	f.check(f.SetNote(t.Context(), event.URI(), "Use the replica at https://me:hunter-two@example.com"))
	if f.SetNote(t.Context(), event.URI(), strings.Repeat("x", maxText+1)) == nil {
		t.Error("a note past the limit was taken")
	}
	f.publish("b", event.URI(), fields{"note": "planted by a server"})
	f.restart()

	const want = "Use the replica at https://me:[redacted]@example.com"
	same(t, "the finding's note", f.get(event.URI()).Note, want)
	same(t, "exported", strings.Contains(string(f.export()), "replica"), false)
	f.check(errors.Join(f.Forget(t.Context(), "a"), f.Forget(t.Context(), "b")))
	f.writing.Lock()
	again := noteOf(Event{Server: "c", Kind: ToolError, Message: "Request 977 timed out."})
	other := noteOf(Event{Server: "a", Kind: ToolError, Message: "request 41 was refused"})
	f.writing.Unlock()
	same(t, "notes of the same error and of another", []string{again, other}, []string{want, ""})
	f.check(f.SetNote(t.Context(), event.URI(), ""))
	same(t, "a removed note", noteOf(event), "")
}
