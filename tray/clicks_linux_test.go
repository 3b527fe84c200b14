package tray

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"mcptray/app/control"
	"mcptray/tray/bus"
)

// layout is a row as the panel sees it.
type layout struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

func (d *desktop) menuObject(tray process) dbus.BusObject {
	conn, err := bus.Connect()
	d.must(err)
	d.Cleanup(func() { _ = conn.Close() })
	return conn.Object(fmt.Sprintf("org.kde.StatusNotifierItem-%d-1", tray.Process.Pid), "/StatusNotifierItem/menu")
}

// rowID returns the number by which the panel knows a row.
func (d *desktop) rowID(menu dbus.BusObject, labels ...string) (id int32) {
	d.Helper()
	for _, label := range labels {
		var revision uint32
		var parent, child layout
		d.must(menu.Call("com.canonical.dbusmenu.GetLayout", 0, id, int32(1), []string{}).Store(&revision, &parent))
		if !slices.ContainsFunc(parent.Children, func(row dbus.Variant) bool {
			return row.Store(&child) == nil && child.Properties["label"].Value() == label
		}) {
			d.Fatalf("there is no row %q", label)
		}
		id = child.ID
	}
	return id
}

func (d *desktop) clickRow(menu dbus.BusObject, id int32) {
	d.must(menu.Call("com.canonical.dbusmenu.Event", 0, id, "clicked", dbus.MakeVariant(""), uint32(0)).Err)
}

// tripwire is a descriptor for a command that leaves a mark if it is ever run.
func (d *desktop) tripwire(id, name string) (text string, ran func() bool) {
	mark := filepath.Join(d.home.User, name)
	return descriptor(id, "touch", mark), func() bool {
		_, err := os.Stat(mark)
		return err == nil
	}
}

func TestClickOnAChangedFileIsRefusedAndTold(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		shown, _ := d.tripwire("swap", "shown")
		swapped, ran := d.tripwire("swap", "swapped")
		d.drop("swap", shown)
		d.startTray()
		// A write through a hard link in another folder raises no event in the watched one.
		link := filepath.Join(d.home.User, "link")
		d.must(os.Link(filepath.Join(d.home.Descriptors, "swap.md"), link))
		for i, verb := range []string{"Approve", "Reject"} {
			d.awaitMenu([]string{"/shown", "/swapped"}[i])
			d.write(link, swapped+strings.Repeat("\n", i))
			d.click("Review swap", verb)
			d.awaitNotice("Could not " + strings.ToLower(verb) + " swap")
		}
		if ran() || d.state("swap") != control.Pending {
			d.Error("a stale click acted, and the server is", d.state("swap"))
		}
	})
}

func TestRowsKeepTheirMeaningWhileTheMenuChanges(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		first, firstRan := d.tripwire("a", "first")
		second, secondRan := d.tripwire("a", "second")
		d.drop("a", first)
		d.drop("b", descriptor("b", "true", "b"))
		d.drop("c", descriptor("c", "true", "c"))
		menu := d.menuObject(d.startTray())
		d.awaitMenu("Review c")
		oldApprove := d.rowID(menu, "Review a", "Approve")
		d.drop("a", second)
		d.awaitMenu("/second")
		d.clickRow(menu, oldApprove)

		rejectC := d.rowID(menu, "Review c", "Reject")
		d.click("Review b", "Reject")
		d.awaitMenu("b: rejected")
		d.clickRow(menu, rejectC) // it has moved up, and is still the same row
		d.awaitMenu("c: rejected")
		if firstRan() || secondRan() || d.state("a") != control.Pending {
			d.Error("a row that was gone approved something")
		}
	})
}

func TestMenuIsLeftAloneWhenNothingChanged(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		d.drop("a", descriptor("a", "true", "a"))
		menu := d.menuObject(d.startTray())
		d.awaitMenu("Approve")
		approve := d.rowID(menu, "Review a", "Approve")
		d.drop("a", descriptor("a", "true", "a"))
		for _, change := range []control.SettingsChange{{Theme: new("dark")}, {Paused: new(true)}} {
			_, err := control.SetSettings.Call(d.Context(), d.control, change)
			d.must(err)
		}
		d.awaitMenu("[x] Pause all")
		if d.rowID(menu, "Review a", "Approve") != approve {
			d.Error("the review was drawn again")
		}
	})
}

func TestFailedFirstConnectionIsTold(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		d.startTray()
		d.drop("broken", descriptor("broken", "false", "--stdio"))
		d.click("Review broken", "Approve")
		d.awaitNotice("broken is approved, but not ready")
		d.click("broken: failing", "Try again")
		d.awaitNotice("broken is still not ready")
	})
}

func TestAnUnusableFileIsToldAndOpened(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		tools := filepath.Join(d.home.User, "tools")
		d.write(filepath.Join(tools, "xdg-open"), "#!/bin/sh\necho \"file $1\" >>\"$HOME/opened\"\n")
		d.Setenv("PATH", tools+":"+os.Getenv("PATH"))
		d.startTray()
		d.drop("notes", "# Notes\n\nNothing here says how to start it.\n")
		d.awaitNotice("The file of notes cannot be used")
		d.click("notes: its file cannot be used", "Open the file")
		d.awaitOpened("file " + filepath.Join(d.home.Descriptors, "notes.md"))
	})
}

func TestAMissingKeyringAndProgramAreWarnedOf(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		d.drop("a", "```json\n"+`{"mcpServers":{"a":{"command":"no-such-program","env":{"API_KEY":"q7Zk2mW9xR4tB8nL5vC3"}}}}`+"\n```\n")
		d.startTray()
		d.awaitMenu("Caution: No keyring is running")
		d.awaitMenu("Caution: It cannot start yet")
	}, "--no-keyring")
}

func TestHostileTextStaysText(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		d.startTray()
		d.write(filepath.Join(d.home.Descriptors, "a.md"), "---\nname: <b>x_y & z\u202e\n---\n"+descriptor("a", "run_it", "line\nApprove", "__init__"))
		if drawn := d.awaitNotice("New MCP server: a")[0].Message.Data; !strings.Contains(drawn, `&lt;b&gt;x_y &amp; z\u202e`) {
			d.Error("the notification was drawn as", drawn)
		}
		d.awaitMenu(`Calls itself: <b>x_y & z\u202e`)
		d.awaitMenu(`Command: run_it "line\nApprove" __init__`)
	})
}

func TestOfferedClientIsConnectedOrDismissed(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		config := filepath.Join(d.home.User, ".cursor", "mcp.json")
		d.write(config, "{}\n")
		d.write(filepath.Join(d.home.User, ".codex", "config.toml"), "")
		d.startTray()
		d.awaitMenu(`"mcptray"`)
		d.click("Clients", "Connect Cursor", "Connect")
		d.awaitMenu("Cursor: connected")
		if edited, _ := os.ReadFile(config); !strings.Contains(string(edited), d.program) {
			d.Errorf("the config is %s", edited)
		}
		d.click("Clients", "Connect Codex", "Don't ask again")
		d.awaitMenu(": not connected")
	})
}

func TestCommandsAtTheFootOfTheMenu(t *testing.T) {
	onDesktop(t, func(d *desktop) {
		tools := filepath.Join(d.home.User, "tools")
		d.write(filepath.Join(tools, "xdg-open"), "#!/bin/sh\necho \"folder $1\" >>\"$HOME/opened\"\n")
		d.Setenv("PATH", tools+":"+os.Getenv("PATH"))
		tray := d.startTray()
		d.awaitOpened("window ") // the first launch shows it unasked
		d.click("Get started…")
		d.awaitOpened("window --screen welcome")
		d.click("Open the folder")
		d.awaitOpened("folder " + d.home.Descriptors)
		d.click("Start at login")
		d.awaitMenu("[x] Start at login")
		d.click("Quit")
		if code := d.awaitExit(tray); code != 0 || d.status().PID != 0 || len(d.notifications()) > 0 {
			d.Errorf("exit %d, gateway %d, notifications %v", code, d.status().PID, d.notifications())
		}
	})
}
