// Command mcptray-window is the window of a running mcptray. It exits when it is closed.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
	"github.com/go-gl/glfw/v3.3/glfw"

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/app/system/proc"
	"mcptray/assets"
	"mcptray/auth"
	"mcptray/tray/opener"
	"mcptray/tray/window"
)

// greetingTimeout bounds the wait for a gateway that does not answer. The window then opens without it.
const greetingTimeout = 2 * time.Second

func main() {
	state := flag.String("home", "", "the state `folder` (default $"+home.EnvVar+" or ~/.mcptray)")
	screen := flag.String("screen", "", "the `screen` to open: welcome, review, servers, credentials, clients, findings, activity or settings")
	subject := flag.String("subject", "", "the server `id`, client id or finding URI to show there")
	flag.Parse()
	to := control.Destination{Screen: control.Screen(*screen), Subject: *subject}
	if flag.NArg() > 0 || to.Screen != "" && !window.Known(to.Screen) {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*state, to); err != nil {
		fmt.Fprintln(os.Stderr, "mcptray-window:", err)
		os.Exit(1)
	}
}

func run(state string, to control.Destination) error {
	place, err := home.Resolve(state)
	if err != nil {
		return err
	}
	client := control.Client{Socket: place.ControlSocket()}
	ctx, cancel := context.WithTimeout(context.Background(), greetingTimeout)
	defer cancel()
	if window.HandOver(ctx, client, to) {
		return nil
	}
	// The window itself tells of a gateway that does not answer.
	status, _ := control.GetStatus.Call(ctx, client, control.None{})
	if status.PID != 0 && status.API < control.API {
		// The menu of the version before an upgrade has opened us. If this fails, the window offers it again.
		_ = startGateway(place)
	}
	settings, _ := control.GetSettings.Call(ctx, client, control.None{})

	name := cmp.Or(status.Name, "mcptray")
	app.SetMetadata(fyne.AppMetadata{
		ID: cmp.Or(status.AppID, name), Name: name, Version: status.Version,
		Icon: fyne.NewStaticResource("icon.png", assets.Icon), Migrations: map[string]bool{"fyneDo": true},
	})
	program, purged := app.New(), false
	opened := window.Open(program, window.Options{
		Client: client, Title: name, Theme: settings.Theme, Destination: to,
		Dispatch: fyne.Do, OpenBrowser: auth.OpenBrowser, OpenFile: opener.Text,
		Start: func() error { return startGateway(place) }, Purged: func() { purged = true },
	})
	program.Lifecycle().SetOnStarted(func() {
		if monitor := glfw.GetPrimaryMonitor(); monitor != nil { // Fyne does not tell the size of the screen
			_, _, width, height := monitor.GetWorkarea()
			opened.FitInto(width, height)
		}
	})
	program.Run()
	// Fyne writes this outside the state folder on every exit. Our settings are the gateway's.
	_ = os.Remove(filepath.Join(program.Storage().RootURI().Path(), "preferences.json"))
	if !purged {
		return nil
	}
	// The user may have closed the window before its last dialog.
	_, _ = control.Quit.Call(context.Background(), client, control.None{})
	_, _ = os.Stdout.Close(), os.Stderr.Close() // they are window.log, which Windows cannot delete while it is open
	return place.Remove()
}

// startGateway starts it as a login would: with its icon, and with no second window.
func startGateway(place home.Home) error {
	program, found := opener.Program("mcptray")
	if !found {
		return errors.New("mcptray is neither beside this program nor on PATH; install both programs")
	}
	args := []string{"--at-login"}
	if place.Custom() {
		args = append(args, "--home", place.State)
	}
	started, err := proc.Detach(program, args, nil)
	if err == nil {
		go func() { _ = started.Wait() }()
	}
	return err
}
