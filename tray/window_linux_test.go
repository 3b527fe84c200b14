package tray

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcptray/app"
	"mcptray/app/control"
	"mcptray/app/system/home"
)

func TestOpenWindow(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("PATH", user)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(user, "no-bus"))
	place, err := home.Resolve(filepath.Join(user, "state"))
	if err != nil {
		t.Fatal(err)
	}
	gateway, err := app.Start(app.Options{Home: place})
	if err != nil {
		t.Fatal(err)
	}
	defer gateway.Close()
	client, to := control.Client{Socket: place.ControlSocket()}, reviewOf("a")
	wantFailure := func(text string) {
		t.Helper()
		if err := OpenWindow(t.Context(), client, place, to); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}

	wantFailure("neither beside mcptray nor on PATH")
	if err := os.WriteFile(filepath.Join(user, windowProgram), []byte("#!/bin/sh\necho no GL for $3 $4 $5 $6 $1 >&2\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	wantFailure("ended at once: no GL for --screen review --subject a --home")

	events := make(chan control.Event, 2)
	go func() {
		_ = client.Watch(t.Context(), control.WatchRequest{Role: control.WindowRole}, func(event control.Event) { events <- event })
	}()
	<-events
	if err := OpenWindow(t.Context(), client, place, to); err != nil {
		t.Fatal(err)
	}
	if event := <-events; event.Show == nil || *event.Show != to {
		t.Errorf("the open window was told %+v", event)
	}
}
