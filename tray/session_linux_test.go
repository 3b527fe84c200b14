package tray

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mcptray/app/control"
)

func TestBurstGivesOneNotificationAndRestartNone(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		tray := d.startTray()
		peak := d.watchPeak(tray)
		for i := range 200 {
			d.drop(fmt.Sprintf("s%03d", i), descriptor("s", "true", fmt.Sprint(i)))
		}
		tree := d.awaitMenu("200 servers need you")
		if reviews := strings.Count(tree, "  Approve\n"); reviews != maxReviews {
			d.Errorf("the menu has %d reviews", reviews)
		}
		d.awaitNotification()
		if shown := d.run("dunstctl", "count", "displayed"); shown != "1\n" {
			d.Error("notifications on show:", shown)
		}
		before := len(d.awaitNotice("200 MCP servers need you"))
		d.await("the burst's memory to be given back", func() bool {
			now := privateKiB(tray)
			return now > 0 && now < 14<<10 && now < peak.Load()-512
		})

		d.run(d.program, "quit")
		d.awaitExit(tray)
		d.startTray()
		d.drop("z-latest", descriptor("z-latest", "true", "z"))
		if all := d.awaitNotice("z-latest"); len(all) != before+1 || !strings.HasPrefix(all[0].Summary.Data, "New MCP server") {
			d.Error("after the restart came", all)
		}
		d.awaitMenu("Review z-latest")
	})
}

// privateKiB leaves out the program's own pages, which the system shares and can drop. It is 0 once the process has ended.
func privateKiB(p process) (size int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	_, line, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(line, &size)
	return size
}

// watchPeak follows the highest privateKiB, of which the kernel keeps no record.
func (d *desktop) watchPeak(p process) *atomic.Int64 {
	peak := new(atomic.Int64)
	go func() {
		for ctx := d.Context(); ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
			peak.Store(max(peak.Load(), privateKiB(p)))
		}
	}()
	return peak
}

func TestNotificationOpensTheReviewWithoutAPanel(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		if Available() != nil || Host() == nil {
			d.Fatalf("Available says %v, and Host %v", Available(), Host())
		}
		d.start(d.program)
		d.await("the tray", func() bool { return d.status().Tray })
		d.drop("a", descriptor("a", "true", "a"))
		d.awaitNotification()
		d.run("dunstctl", "action", "0")
		d.awaitOpened("window --screen review --subject a")
		if d.state("a") != control.Pending {
			d.Error("the server is", d.state("a"))
		}
	}, "--no-tray")
}

func TestPanelAndNotificationServerMayComeLateAndRestart(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		for _, id := range []string{"late", "again"} {
			d.stopService("org.freedesktop.Notifications")
			d.stopService("org.xfce.Panel")
			d.await("the panel to go", func() bool { return Host() != nil })
			if id == "late" {
				d.start(d.program)
				d.await("the tray", func() bool { return d.status().Tray })
			} else {
				// Any short signal, such as that of a keyring prompt, ends systray's own watch.
				d.run("busctl", "--user", "emit", fmt.Sprintf("--destination=org.kde.StatusNotifierItem-%d-1", d.status().PID), "/", "mcptray.Test", "Stray")
			}
			d.drop(id, descriptor(id, "true", id))
			d.awaitState(id, control.Pending)

			d.start("xfce4-panel", "--disable-wm-check", "--sm-client-disable")
			d.awaitMenu("Review " + id)
			d.start("dunst", "-config", filepath.Join(os.Getenv("DESKTOP_DIR"), "dunstrc"))
			d.await("dunst", func() bool { return exec.Command("dunstctl", "count").Run() == nil })
			d.awaitNotification()
		}
	})
}

func TestSecondStartOpensTheWindow(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		first := d.startTray()
		d.run(d.program)
		d.awaitOpened("window ")
		if d.status().PID != first.Process.Pid {
			d.Error("the gateway was replaced")
		}
	})
}

func TestHeadlessGatewayGetsAnIconThatOutlivesACrash(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		headless := d.start(d.program, "serve")
		d.await("the gateway", func() bool { return d.status().PID != 0 })
		d.drop("early", descriptor("early", "true", "early"))
		d.awaitState("early", control.Pending)
		tray := d.startTray()
		d.awaitNotice("early")
		if d.status().PID != headless.Process.Pid {
			d.Error("the gateway was replaced")
		}

		d.must(headless.Process.Signal(syscall.SIGKILL))
		d.awaitExit(headless)
		d.drop("later", descriptor("later", "true", "later"))
		d.click("Review later", "Reject")
		d.awaitState("later", control.Rejected)

		d.run(d.program, "quit")
		if code := d.awaitExit(tray); code != 0 || d.status().PID != 0 {
			d.Errorf("exit %d, gateway %d", code, d.status().PID)
		}
	})
}

func TestNoBusIsStarted(t *testing.T) {
	folder := t.TempDir()
	mark := filepath.Join(folder, "launched")
	if err := os.WriteFile(filepath.Join(folder, "dbus-launch"), []byte("#!/bin/sh\n: >"+mark+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	t.Setenv("XDG_RUNTIME_DIR", folder)
	t.Setenv("DISPLAY", ":0")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	if Available() == nil || Host() == nil || Run(t.Context(), Options{}) == nil {
		t.Error("a desktop was found")
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("dbus-launch was run")
	}
}
