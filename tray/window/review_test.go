package window

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

func TestApproveWithATypedSecret(t *testing.T) {
	g := newGateway(t)
	g.describe("notes", g.tools("notes", "read", "write").with("API_KEY", "<your-api-key>"))
	u := g.open(control.ReviewScreen, "")
	u.sees("notes.md, line", serveArgument, "keyring", "A server for tests.")
	u.sees("A program that runs on this computer.", "API_KEY, kept in your keyring", "Each client that you connect")
	u.until("the delay to pass", func() bool { return u.w.screens[control.ReviewScreen].(*review).armed })
	equal(t, "Approve being off while a field is empty", find[*ui.Button](u, "Approve").Disabled(), true)
	equal(t, "the empty field having the focus", u.w.frame.Canvas().Focused() == find[*ui.Entry](u, "API_KEY"), true)
	u.fill("API_KEY", "typed-secret-123")
	equal(t, "concealed", find[*ui.Entry](u, "API_KEY").Password, true)

	g.describe("other", g.tools("other", "one"))
	u.sees("other")
	equal(t, "the field after another file came", find[*ui.Entry](u, "API_KEY").Text, "typed-secret-123")

	u.press(find[*ui.Entry](u, "API_KEY"), fyne.KeyReturn)
	u.press(u.ready("Approve"), fyne.KeyReturn, fyne.KeyEnter)
	equal(t, "the work that Enter started", len(u.w.strip.jobs), 0)
	u.press(u.ready("Approve"), fyne.KeySpace)
	u.sees("notes is ready, with 2 tools.")
	equal(t, "missing", ask(g, control.ListSecrets, control.None{}).Secrets[0].Missing, false)

	u.sees("other.md")
	u.tap("Reject")
	u.sees("[Review…]")
	equal(t, "the other's state", g.server("other").State, control.Rejected)
}

func TestAClickNeverApprovesAnotherReview(t *testing.T) {
	g := newGateway(t)
	launch := g.tools("notes", "read")
	g.describe("notes", launch)
	g.describe("other", g.tools("other", "one"))
	u := g.open(control.ReviewScreen, "notes")
	old := u.ready("Approve")

	// The click comes before the window has heard of the change.
	g.describe("notes", launch.plus("--swapped"))
	test.Tap(old)
	u.sees("nothing was approved", "This changed while it was on screen.", "--swapped")
	u.until("the delay to pass", func() bool { return u.w.screens[control.ReviewScreen].(*review).armed })
	equal(t, "Approve being off", find[*ui.Button](u, "Approve").Disabled(), true)
	equal(t, "the state", g.server("notes").State, control.Pending)

	u.tap("Read it again", "Approve")
	u.sees("other.md")
	equal(t, "Approve being off as the next review appears", find[*ui.Button](u, "Approve").Disabled(), true)
	equal(t, "the last argument", g.server("notes").Args[2], "--swapped")
}

func TestAnotherLaunchAndACorrection(t *testing.T) {
	g := newGateway(t)
	launch := g.tools("notes", "read")
	g.describe("notes", launch.plus("--first"), launch.plus("--second", "two\nlines", ""))
	u := g.open(control.ReviewScreen, "notes")
	u.tap("Use this", "Edit…")
	const arguments = "Arguments, one on each line"
	u.fill(arguments, strings.Replace(find[*ui.Entry](u, arguments).Text, "--second", "--third", 1))
	u.fill("Environment, as NAME=value", "MODE")
	u.tap("Review this")
	u.sees("has no “=”")
	u.fill("Environment, as NAME=value", "MODE=a=b")
	u.tap("Review this")
	u.sees("Edited by you", "--third")
	u.tap("Approve")
	u.sees("notes is ready")
	approved := g.server("notes").Review.Launch
	if !slices.Equal(approved.Args[2:], []string{"--third", "two\nlines", ""}) || approved.Env["MODE"] != "a=b" {
		t.Errorf("approved %q with %v", approved.Args, approved.Env)
	}
}

func TestChangesAreShownAsDifferences(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "read"))
	launch := g.tools("notes", "read", "erase")
	ask(g, control.Restart, "notes")
	u := g.open(control.ReviewScreen, "")
	u.sees("New tool: erase", "Does erase.")
	u.tap("Accept change")
	u.sees("notes is ready, with 2 tools.", "[Restart]")

	g.describe("notes", launch.plus("--evil\u202e"))
	u.sees("Changed")
	u.tap("Review…")
	u.sees("What changed since you approved it", `--evil\u202e`, "hidden")
}

func TestManyHeldToolsAreAList(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "read"))
	g.tools("notes", strings.Split("abcdefghijklmnopqrstuvwxyz", "")...)
	ask(g, control.Restart, "notes")
	u := g.open(control.ReviewScreen, "notes")
	u.sees("26 tools changed")
	u.press(u.row("Changed tools", "New tool: z"), fyne.KeyReturn)
	u.sees("Does z.")
}

func TestAskTheModel(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		content, _ := json.Marshal(`{"found":true,"command":"notes-server","args":["--stdio"]}`)
		_, _ = w.Write([]byte(`{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":` + string(content) + `}}]}`))
	}))
	defer model.Close()
	g := newGateway(t)
	g.write(".mcp/notes.md", "# Notes\n\nStart the program notes-server and pass it --stdio when you do.\n")
	u := g.open(control.ServersScreen, "notes")
	u.tap("Set up a language model…")
	u.fill("Base URL", model.URL)
	u.fill("Model", "small")
	u.tap("Save")
	u.sees("Saved.")
	u.tap("Servers", "Ask the language model")
	u.sees("notes-server --stdio", "[Approve]")
}
