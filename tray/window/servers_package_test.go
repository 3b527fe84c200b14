//go:build unix

package window

import (
	"fmt"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/storage"

	"mcptray/app/control"
	"mcptray/app/tests/registries"
)

func TestUpdateAndGoBack(t *testing.T) {
	registries.Need(t, "npm", "node")
	registry := registries.New(t)
	for name, value := range registry.Env() {
		t.Setenv(name, value)
	}
	g := newGateway(t)
	server := g.tools("notes", "read")
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' %s \"$@\"\n", server.Command, serveArgument)
	release := registries.Release{Name: "notes", Version: "1.0.0", Age: registries.Month, Files: map[string]string{"index.js": script}}
	registry.PublishNPM(release)
	// The sandbox lets the script reach only the files that the command names.
	g.approved("notes", entry{Command: "npx", Args: []string{"-y", "notes", server.Args[1], server.Command}})
	release.Version, release.Age, release.InstallScript = "2.0.0", time.Hour, "true"
	registry.PublishNPM(release)

	u := g.open(control.ServersScreen, "notes")
	u.sees("notes 1.0.0, pinned")
	u.tap("Check for an update…")
	u.sees("Nothing newer to take", "2.0.0 is out, but is under three days old")
	u.tap("Review 2.0.0…")
	u.sees("1.0.0 to 2.0.0", "has a NEW install script")
	u.tap("Update")
	u.sees("notes 2.0.0, pinned", "notes is ready")
	u.tap("Go back to 1.0.0…", "Go back")
	u.sees("notes 1.0.0, pinned")

	release.Version, release.Age = "3.0.0", registries.Month
	registry.PublishNPM(release)
	u.w.post(func() { u.w.goTo(control.SettingsScreen, "") })
	u.tap("Look for newer versions now…")
	u.sees("notes: notes 1.0.0", "3.0.0 is out")
	u.fits("versions")
	u.tap("Review notes…")
	u.sees("1.0.0 to 3.0.0")
	u.fits("update")
}

func TestDropABundle(t *testing.T) {
	g := newGateway(t)
	bundle := g.write("Downloads/notes.mcpb", string(registries.Zip(map[string]string{
		"manifest.json": `{"name": "jotter", "version": "1.2.3", "server": {"type": "node", "entry_point": "index.js"}}`,
	})))
	u := g.open(control.ServersScreen, "")
	u.w.post(func() { u.w.dropped([]fyne.URI{storage.NewFileURI(bundle)}) })
	u.sees("jotter 1.2.3")
	equal(t, "the state", g.server("notes").State, control.Pending)
}
