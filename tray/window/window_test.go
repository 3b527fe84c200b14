package window

import (
	"context"
	"io"
	"net"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"mcptray/app/control"
	"mcptray/app/system/ipc"
	"mcptray/tray/window/ui"
)

func TestOpensOnWhatNeedsTheUser(t *testing.T) {
	g := newGateway(t)
	g.describe("notes", g.tools("notes", "read"))
	u := g.open("", "")
	u.sees("Welcome to mcptray")
	u.tap("Skip")
	u.sees("[Approve]")
}

func TestAnOpenWindowTakesTheDestination(t *testing.T) {
	g := newGateway(t)
	to := control.Destination{Screen: control.ReviewScreen, Subject: "notes"}
	equal(t, "handed over to no window", HandOver(t.Context(), g.client, to), false)
	u := g.open(control.ActivityScreen, "")
	u.sees("No calls yet")
	g.describe("alpha", g.tools("alpha", "one"))
	g.describe("notes", g.tools("notes", "read"))
	equal(t, "handed over", HandOver(t.Context(), g.client, to), true)
	u.sees("notes.md")
}

func TestASecondWindowGivesWay(t *testing.T) {
	g := newGateway(t)
	shown := make(chan control.Event, 16)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		_ = g.client.Watch(ctx, control.WatchRequest{Role: control.WindowRole, Topics: []control.Topic{control.LogsChanged}}, func(e control.Event) { shown <- e })
	}()
	<-shown
	u := g.open(control.FindingsScreen, "")
	u.until("the window to close", u.closed)
	equal(t, "the destination", (<-shown).Show.Screen, control.FindingsScreen)
}

func TestWaitsForTheGatewayAndLeavesWithIt(t *testing.T) {
	g := newGateway(t)
	g.stop()
	u := g.open(control.ServersScreen, "")
	u.sees("Reconnecting")
	u.tap("Start mcptray")
	<-u.starts
	g.start()
	u.sees("No servers yet")
	g.stop()
	u.until("the window to close", u.closed)
}

func TestWhatWasTypedOutlivesALostGateway(t *testing.T) {
	g := newGateway(t)
	g.describe("notes", g.tools("notes", "read").with("API_KEY", "<your-api-key>"))
	direct := g.client
	g.client.Socket = g.home.Socket() + "2"
	cut := relay(t, g.client.Socket, direct.Socket)
	u := g.open(control.ReviewScreen, "notes")
	u.fill("API_KEY", "typed")
	cut()
	u.sees("Reconnecting")
	relay(t, g.client.Socket, direct.Socket)
	equal(t, "the field", find[*ui.Entry](u, "API_KEY").Text, "typed")
	u.tap("Approve")
	u.sees("notes is ready")
}

// relay passes connections on, until it is cut as a crash would cut them.
func relay(t *testing.T, from, to string) (cut func()) {
	ctx, cancel := context.WithCancel(t.Context())
	listener, err := ipc.Listen(from)
	check(t, err)
	pass := func(dst, src net.Conn) {
		defer context.AfterFunc(ctx, func() { _ = dst.Close() })()
		_, _ = io.Copy(dst, src)
		_ = dst.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := ipc.Dial(ctx, to); err == nil {
				go pass(near, far)
				go pass(far, near)
			} else {
				_ = near.Close()
			}
		}
	}()
	cut = func() { _ = listener.Close(); cancel() }
	t.Cleanup(cut)
	return cut
}

func TestShortcutsWorkFromAField(t *testing.T) {
	g := newGateway(t)
	u := g.open(control.FindingsScreen, "")
	search := find[*ui.Entry](u, "Search findings")
	u.w.frame.Canvas().(fyne.Shortcutable).TypedShortcut(&desktop.CustomShortcut{KeyName: fyne.KeyF, Modifier: fyne.KeyModifierShortcutDefault})
	equal(t, "the search field having the focus", u.w.frame.Canvas().Focused() == search, true)
	search.TypedShortcut(&desktop.CustomShortcut{KeyName: fyne.Key3, Modifier: fyne.KeyModifierShortcutDefault})
	u.sees("No credentials")
}
