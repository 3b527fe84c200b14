package window

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/widget"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// chooseShownFolder confirms Fyne's picker, which opens on the home folder.
func (u *user) chooseShownFolder() {
	u.t.Helper()
	for _, o := range test.LaidOutObjects(ui.Front()) {
		if button, ok := o.(*widget.Button); ok && button.Text == "Choose this folder" {
			test.Tap(button)
			return
		}
	}
	u.t.Fatal("no folder picker is open")
}

func TestAValueIsPickedShownAndChanged(t *testing.T) {
	g := newGateway(t)
	g.describe("notes", g.tools("notes", "read").with("NOTES_DIR", "/path/to/your/notes"))
	u := g.open(control.ReviewScreen, "notes")
	u.ready("Reject")
	u.tap("Choose a folder…")
	u.chooseShownFolder()
	equal(t, "Approve being off as the picker closes", find[*ui.Button](u, "Approve").Disabled(), true)
	equal(t, "the field", find[*ui.Entry](u, "NOTES_DIR").Text, g.home.User)
	u.tap("Approve")
	u.sees("notes is ready", "NOTES_DIR\n"+g.home.User+"\n")

	u.tap("Change…")
	equal(t, "the field", find[*ui.Entry](u, "NOTES_DIR").Text, g.home.User)
	u.fill("NOTES_DIR", "/elsewhere")
	u.tap("Save")
	u.sees("NOTES_DIR\n/elsewhere\n")
	u.tap("Open the file")
	equal(t, "the file that was opened", <-u.opened, filepath.Join(g.home.Descriptors, "notes.md"))
}

func TestProjectsAndClientsOfAServer(t *testing.T) {
	g := newGateway(t)
	g.write(".cursor/mcp.json", "{}")
	ask(g, control.EditClient, control.ClientEdit{ID: "cursor"})
	g.approved("notes", g.tools("notes", "read"))
	audience := func() string { return ask(g, control.GetReview, control.Choice{ID: "notes"}).Audience }
	equal(t, "Cursor getting it", strings.Contains(audience(), "Cursor"), true)
	u := g.open(control.ServersScreen, "notes")
	u.tick("Cursor")
	u.until("the tick to go", func() bool { return !find[*ui.Check](u, "Cursor").Checked })
	equal(t, "Cursor getting it", strings.Contains(audience(), "Cursor"), false)

	ask(g, control.SetProfile, control.Profile{Client: "cursor", Servers: []string{}})
	u.until("the profile", func() bool { return len(u.w.screens[control.ServersScreen].(*servers).clients.value.Profiles) > 0 })
	u.tick("Cursor")
	u.until("both limits to go", func() bool { return strings.Contains(audience(), "Cursor") })

	u.tap("Only in a folder…")
	u.chooseShownFolder()
	u.sees("only to clients that work in")
	equal(t, "the projects", len(g.server("notes").Projects), 1)
	u.tap("Offer it everywhere")
	u.sees("It is offered in every project.")
}

func TestRemoveAndPutBack(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "read"))
	before := g.read(".mcp/notes.md")
	u := g.open(control.ServersScreen, "notes")
	u.tap("Remove…", "Remove")
	u.sees("No servers yet", "Removed notes.")
	_, err := os.Stat(filepath.Join(g.home.Descriptors, "notes.md"))
	equal(t, "the file being gone", os.IsNotExist(err), true)
	u.tap("Put it back")
	u.sees("[Approve]", "[Reject]")
	equal(t, "the file", g.read(".mcp/notes.md"), before)
}

func TestSayHowAnUnreadableFileStarts(t *testing.T) {
	g := newGateway(t)
	g.write(".mcp/notes.md", "# Notes\n\nNothing here says how to start it.\n")
	u := g.open(control.ServersScreen, "notes")
	u.tap("Say how to start it…")
	u.fill("Its command line, its URL or a JSON snippet", g.tools("notes", "read").config("anything"))
	u.tap("Review this", "Approve")
	u.sees("notes is ready, with 1 tool.")
}

func TestKeepingAChangeBlocked(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "read"))
	g.tools("notes", "read", "erase")
	ask(g, control.Restart, "notes")
	u := g.open(control.ReviewScreen, "notes")
	u.sees("notes changed what it tells models")
	u.seesNo(serveArgument)
	u.tap("Keep blocked")
	u.sees("The change to notes stays blocked.", "Tool change", "[Review…]")
}

func TestFilterAndActOnSeveral(t *testing.T) {
	g := newGateway(t)
	for _, id := range []string{"a", "b", "c"} {
		g.describe(id, g.tools(id, "read"))
	}
	g.describe("far", entry{URL: "https://far.test/mcp"})
	u := g.open(control.ServersScreen, "")
	u.sees("far · far.test", "a · Local program")
	u.pick("Show", "Local")
	u.seesNo("far.test")
	u.tap("Do to all…", "Review…")
	u.tick("b")
	u.tap("Approve the ticked")
	u.sees("Approved 2 servers.")
	u.pick("Show", "Ready")
	u.until("two to be listed", func() bool { return find[*ui.List](u, "Servers").Length() == 2 })
	u.tap("Do to all…", "Switch off")
	u.sees("Switched off 2 servers.")
	states := each(ask(g, control.ListServers, control.None{}).Servers, func(s control.Server) control.State { return s.State })
	if !slices.Equal(states, []control.State{control.Disabled, control.Pending, control.Disabled, control.Pending}) {
		t.Errorf("the states are %v", states)
	}
}

func TestTheQueueMovesOnToTheNext(t *testing.T) {
	g := newGateway(t)
	for _, id := range []string{"a", "b", "c"} {
		g.describe(id, g.tools(id, "read"))
	}
	u := g.open(control.ReviewScreen, "b")
	u.tap("Approve")
	u.sees("b is ready", "c.md")
}

func TestMessagesMoveNothingAndErrorsStayBehind(t *testing.T) {
	g := newGateway(t)
	g.describe("notes", g.tools("notes", "read"))
	u := g.open(control.ReviewScreen, "notes")
	place := func() fyne.Position { return fyne.CurrentApp().Driver().AbsolutePositionForObject(u.ready("Approve")) }
	before := place()
	u.w.strip.set(strings.Repeat("It went wrong. ", 100), ui.Bad)
	u.w.strip.start("Working", func() {})
	equal(t, "where Approve is", place(), before)
	u.tap("Activity")
	u.seesNo("It went wrong.")
}

func TestTheWheelWorksOverAField(t *testing.T) {
	g := newGateway(t)
	u := g.open(control.SettingsScreen, servicesTab)
	u.w.frame.Resize(fyne.NewSize(640, 380))
	field := find[*ui.Entry](u, "Base URL")
	place := func() fyne.Position { return fyne.CurrentApp().Driver().AbsolutePositionForObject(field) }
	before := place()
	test.Scroll(u.w.frame.Canvas(), before.AddXY(20, 10), 0, -30)
	equal(t, "how far the field moved", before.Y-place().Y, 30)
}

func TestTryATool(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "repeat"))
	u := g.open(control.ServersScreen, "notes")
	u.tap(toolsTab)
	u.press(u.row("Tools", "repeat"), fyne.KeyReturn)
	u.tap("Try it…", "Call it")
	u.sees("word is required", "does not say that it only reads")
	u.fill("word", "12")
	u.fill("times", "thrice")
	u.tap("Call it")
	u.sees("times takes JSON of the type integer")
	u.fill("times", "3")
	u.tap("Call it")
	u.sees("Result\n[Copy result]\n121212\n")
	u.fits("try")

	ask(g, control.Switch, control.SwitchRequest{ID: "notes", Tool: "repeat"})
	u.tap("Call it")
	u.until("the refusal", func() bool {
		calls := ask(g, control.GetActivity, control.ActivityQuery{Client: trialClient}).Calls
		return len(calls) == 2 && calls[0].Outcome == "refused"
	})
	u.seesNo("121212")
}
