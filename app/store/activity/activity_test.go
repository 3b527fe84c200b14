package activity

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mcptray/app/control"
	"mcptray/app/store"
)

func TestLogKeepsTheLatestCallsAndCountsThemAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	s, err := store.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	const total = 100_000
	calls := NewCalls(s, func() {})
	for i := range total {
		outcome := OK
		if i%10 == 0 {
			outcome = ToolError
		}
		calls.Record(Call{Server: "a", Name: strconv.Itoa(i), Outcome: outcome})
		if i%2999 == 0 || i > total-500 && i%100 == 0 {
			calls.Flush()
		}
	}
	got, err := calls.Query(control.ActivityQuery{})
	if err != nil || len(got.Calls) != store.KeptCalls {
		t.Fatalf("%d calls, %v", len(got.Calls), err)
	}
	for i, call := range got.Calls {
		if call.Tool != strconv.Itoa(total-1-i) {
			t.Fatalf("call %d is %s", i, call.Tool)
		}
	}
	if want := (control.Total{Server: "a", Calls: total, Errors: total / 10}); got.Totals[0] != want {
		t.Errorf("totals %+v, want %+v", got.Totals, want)
	}
	if got, _ := calls.Query(control.ActivityQuery{Server: "b"}); len(got.Calls) != 0 {
		t.Errorf("another server has %d calls", len(got.Calls))
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Size() > 1<<20 {
		t.Errorf("the database grew: %v, %v", info, err)
	}
}

func TestLinesAreBounded(t *testing.T) {
	var lines Lines
	for range keptLines + 7 {
		lines.Add(strings.Repeat("é", maxLine))
	}
	all := lines.All()
	if len(all) != keptLines || all[0].Number != 8 || len(all[0].Text) > maxLine+len("…") {
		t.Errorf("%d lines from number %d, of %d bytes", len(all), all[0].Number, len(all[0].Text))
	}
}
