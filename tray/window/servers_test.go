package window

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/storage"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

func TestManageAServer(t *testing.T) {
	g := newGateway(t)
	g.approved("alpha", g.tools("alpha", "one"))
	g.approved("notes", g.tools("notes", "read", "write"))
	u := g.open(control.ServersScreen, "")
	u.sees("alpha.md")
	u.fill("Search servers", "NOTE")
	u.sees("notes.md")
	u.seesNo("alpha")

	u.pick("Sharing", "One instance for each client")
	u.tick("Accept tool changes without asking")
	u.until("the options", func() bool { d := g.server("notes"); return d.Sharing == "client" && d.FollowTools })

	u.tap(toolsTab)
	u.press(u.row("Tools", "write"), fyne.KeySpace, fyne.KeyReturn)
	u.sees("Does write.")
	u.tap("Close")
	u.sees("notes · 1 tool")
	equal(t, "write being off", g.server("notes").ToolList[1].Off, true)

	u.tap(overviewTab, "Restart", logTab)
	u.sees("notes is ready")
	u.until("a second start in the log", func() bool { return strings.Count(u.text(), "listening on stdio") >= 2 })

	u.tick("On")
	u.sees("Off")
	equal(t, "the state", g.server("notes").State, control.Disabled)

	u.tap(overviewTab, "Revoke…", "Revoke")
	u.sees("Revoked notes.")
	equal(t, "approved", g.server("notes").Approved, false)
}

func TestAFailingServerSaysWhy(t *testing.T) {
	g := newGateway(t)
	launch := g.tools("notes")
	check(t, os.Remove(launch.Args[1]))
	g.approved("notes", launch)
	u := g.open(control.ServersScreen, "notes")
	u.sees("Failing")
	u.tap("Show log")
	u.sees("notes.tools")
	g.tools("notes", "read")
	u.tap(overviewTab, "Try again")
	u.sees("notes is ready, with 1 tool.")
}

func TestCancelASlowStart(t *testing.T) {
	reached := make(chan struct{}, 16)
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		reached <- struct{}{}
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(slow.Close)
	g := newGateway(t)
	g.describe("slow", entry{URL: slow.URL + "/mcp"})
	u := g.open(control.ReviewScreen, "slow")
	u.tap("Approve")
	u.until("the first request", func() bool { return len(reached) > 0 })
	u.tap("Activity")
	u.sees("No calls yet", "Approving slow")
	u.tap("Cancel")
	u.seesNo("Approving slow")
	equal(t, "approved", g.server("slow").Approved, true)
}

func TestAddByPasteDropAndRegistry(t *testing.T) {
	const listed = `{"server":{"name":"org.example/weather","description":"Forecasts.","version":"1.0.0",
		"packages":[{"registryType":"npm","identifier":"weather-mcp","version":"1.0.0","transport":{"type":"stdio"}}]}}`
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/servers") {
			_, _ = w.Write([]byte(`{"servers":[` + listed + `]}`))
		} else {
			_, _ = w.Write([]byte(listed))
		}
	}))
	defer registry.Close()
	g := newGateway(t)
	ask(g, control.SetSettings, control.SettingsChange{RegistryURL: &registry.URL})
	u := g.open(control.ServersScreen, "")
	u.sees("No servers yet")

	u.tap("Add a server…", "Add")
	u.sees("nothing to add")
	u.fill("A URL, a command line, a JSON snippet or a whole README", "uvx notes-mcp")
	u.fill("Name (optional)", "notes")
	u.tap("Add")
	u.sees("uvx notes-mcp", "notes.md", "[Approve]")

	u.w.dropped([]fyne.URI{storage.NewFileURI(g.write("maps.md", "# Maps\n\n```json\n"+entry{Command: "maps-mcp"}.config("maps")+"\n```\n"))})
	u.sees("maps-mcp", "maps.md")
	u.w.dropped([]fyne.URI{storage.NewFileURI(g.home.User)})
	u.sees("give an ordinary file")

	u.tap("Servers", "Add a server…", registryTab)
	u.fill("Search the registry", "weather")
	u.press(find[*ui.Entry](u, "Search the registry"), fyne.KeyReturn)
	u.sees("Forecasts.")
	u.tap("Add")
	u.sees("weather-mcp@1.0.0", "[Approve]")
}
