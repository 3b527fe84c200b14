//go:build unix

package app_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/app/tests/registries"
)

// packageWorld has the approved server "notes", whose npm package runs this test's server.
func packageWorld(t *testing.T) (w *world, registry *registries.Registry, publish func(version string)) {
	registries.Need(t, "npm", "node")
	w, registry = newWorld(t), registries.New(t)
	for name, value := range registry.Env() {
		t.Setenv(name, value)
	}
	publish = func(version string) {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' serve .\n", os.Args[0])
		registry.PublishNPM(registries.Release{
			Name: "notes", Version: version, Age: registries.Month, Files: map[string]string{"index.js": script},
		})
	}
	publish("1.0.0")
	// The launch names the program, so that the sandbox lets the package run it.
	w.drop("notes", "Notes.", fmt.Sprintf(`{"command": "npx", "args": ["-y", "notes", %q]}`, os.Args[0]))
	w.approve("notes", control.Ready)
	return w, registry, publish
}

func TestTheDailyCheckOnlyMarksAServer(t *testing.T) {
	w, registry, publish := packageWorld(t)
	publish("2.0.0")
	asked, tomorrow := registry.Requests(), time.Now().Add(25*time.Hour)
	w.app.CheckVersionsAt(time.Now().Add(time.Hour))
	call(w, control.SetSettings, control.SettingsChange{NoUpdateCheck: new(true)})
	w.app.CheckVersionsAt(tomorrow)
	equal(w, "the requests while no check is due, or it is off", registry.Requests(), asked)

	call(w, control.SetSettings, control.SettingsChange{NoUpdateCheck: new(false)})
	w.app.CheckVersionsAt(tomorrow)
	w.restart()
	detail := call(w, control.ShowServer, "notes")
	equal(w, "the mark", detail.Newer, "2.0.0")
	equal(w, "the attention", detail.Attention, "")
	equal(w, "the version", detail.Package.Version, "1.0.0")
}

func TestAnUpdateTakesJustWhatWasShown(t *testing.T) {
	w, _, publish := packageWorld(t)
	publish("2.0.0")
	shown := control.UpdateRequest{ID: "notes", Token: call(w, control.GetUpdate, control.UpdateChoice{ID: "notes"}).Token}
	publish("3.0.0")
	refused(w, control.ApplyUpdate, control.UpdateRequest{ID: "notes", Token: shown.Token + " "}, "review it again")
	equal(w, "the mark after the update", call(w, control.ApplyUpdate, shown).Newer, "")
	equal(w, "the version", call(w, control.ShowServer, "notes").Package.Version, "2.0.0")
	refused(w, control.ApplyUpdate, shown, "review it again")
}
