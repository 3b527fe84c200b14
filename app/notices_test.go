package app_test

import (
	"context"
	"fmt"
	"testing"

	"mcptray/app/control"
)

// tray attaches as the tray, and returns the notices that it gets.
func (w *world) tray() <-chan control.Notice {
	notices := make(chan control.Notice, 100)
	ctx, cancel := context.WithCancel(w.Context())
	w.Cleanup(cancel)
	go func() {
		_ = w.control.Watch(ctx, control.WatchRequest{Role: control.TrayRole}, func(event control.Event) {
			for _, notice := range event.Notices {
				notices <- notice
			}
		})
	}()
	return notices
}

func TestEachMatterIsToldOnce(t *testing.T) {
	w := newWorld(t)
	for i := range 7 {
		w.dropLocal(fmt.Sprint("early-", i), nil)
	}
	w.expect("early-6", control.Pending)
	equal(w, "what a late tray is told", (<-w.tray()).Title, "7 MCP servers need you")

	w.restart()
	notices := w.tray()
	w.write(w.descriptor("late.md"), "# Late\u202e\n\n- **URL**: https://late.test/mcp\n")
	notice := <-notices
	equal(w, "the next title", notice.Title, "New MCP server: late")
	equal(w, "its body", notice.Body, `Nothing runs until you approve it. It calls itself Late\u202e.`)
	equal(w, "where it leads", notice.Open, control.Destination{Screen: control.ReviewScreen, Subject: "late"})
}

func TestAFileThatCannotBeUsedIsTold(t *testing.T) {
	w := newWorld(t)
	w.write(w.descriptor("prose.md"), "Nothing to run here.")
	notice := <-w.tray()
	equal(w, "the title", notice.Title, "The file of prose cannot be used")
	equal(w, "where it leads", notice.Open, control.Destination{Screen: control.ServersScreen, Subject: "prose"})
}
