package notices

import (
	"path/filepath"
	"testing"
	"time"

	"mcptray/app/control/events"
	"mcptray/app/store"
)

func TestMattersAreNotJudgedBeforeTheyAreKnown(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	judged := make(chan struct{}, 2)
	n, err := Open(Options{Store: db, Hub: &events.Hub{}, Matters: func() ([]Matter, []string) {
		judged <- struct{}{}
		return nil, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Stop)
	n.Consider()
	select {
	case <-judged:
		t.Fatal("they were judged before the start")
	case <-time.After(3 * noticeDelay):
	}
	n.Start()
	select {
	case <-judged:
	case <-time.After(time.Minute):
		t.Fatal("they were not judged after the start")
	}
}
