package events

import (
	"context"
	"reflect"
	"testing"
	"testing/synctest"

	"mcptray/app/control"
)

func TestSlowWatcherGetsChangesMerged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hub Hub
		ctx, cancel := context.WithCancel(t.Context())
		request := control.WatchRequest{Role: control.TrayRole, Topics: []control.Topic{control.ServersChanged}}
		heard, ended := make(chan control.Event), make(chan error)
		go func() { ended <- hub.Watch(ctx, request, func() {}, func(e control.Event) { heard <- e }) }()
		synctest.Wait()
		if hub.Watch(ctx, request, func() {}, nil) == nil {
			t.Error("a second tray was let in")
		}
		for _, title := range []string{"one", "two"} {
			hub.Changed(control.ServersChanged)
			hub.Changed(control.LogsChanged)
			hub.Notify(control.Notice{Tag: "burst", Title: title})
		}
		<-heard
		want := control.Event{Topics: request.Topics, Notices: []control.Notice{{Tag: "burst", Title: "two"}}}
		if got := <-heard; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		cancel()
		if err := <-ended; err != nil || hub.Notify(control.Notice{}) {
			t.Errorf("the tray is still there: %v", err)
		}
	})
}
