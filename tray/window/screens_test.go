package window

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"fyne.io/fyne/v2"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// picturesVar names a folder that gets a picture of each screen, in each theme.
const picturesVar = "MCPTRAY_TEST_PICTURES"

// fits checks that no control reaches past the side of the window, at a small screen's size and at twice the scale.
func (u *user) fits(name string) {
	u.t.Helper()
	for _, size := range []fyne.Size{{Width: 640, Height: 360}, {Width: 1024, Height: 600}} {
		u.w.frame.Resize(size)
		u.until("the window to settle", func() bool { return len(u.queue) == 0 })
		for c := range ui.All[ui.Control](ui.Front()) {
			corner := fyne.CurrentApp().Driver().AbsolutePositionForObject(c).Add(c.Size())
			if corner.X > size.Width || c.Name() == "Approve" && corner.Y > size.Height {
				u.t.Errorf("on %s at %v, %q ends at %v", name, size, c.Name(), corner)
			}
		}
		if folder := os.Getenv(picturesVar); folder != "" {
			u.capture(filepath.Join(folder, fmt.Sprintf("%s-%.0f", name, size.Width)))
		}
	}
}

func (u *user) capture(stem string) {
	for _, theme := range []string{"dark", "light"} {
		u.w.app.Settings().SetTheme(ui.Theme(theme))
		file, err := os.Create(stem + "-" + theme + ".png")
		check(u.t, err)
		check(u.t, png.Encode(file, u.w.frame.Canvas().Capture()))
		check(u.t, file.Close())
	}
}

func (u *user) visitAll(prefix string) {
	for _, p := range places() {
		u.w.goTo(p.screen, "")
		u.seesNo("Loading…")
		u.seesNo("Looking for")
		u.fits(prefix + string(p.screen))
	}
}

func TestEveryScreenFitsWhenEmpty(t *testing.T) {
	u := newGateway(t).open(control.ServersScreen, "")
	u.sees("No servers yet")
	u.visitAll("empty-")
}

func TestEveryScreenFitsWithSixtyServers(t *testing.T) {
	g := newGateway(t)
	g.write(".cursor/mcp.json", "{}")
	ask(g, control.EditClient, control.ClientEdit{ID: "cursor"})
	for i := range 57 {
		id := fmt.Sprintf("service-with-a-long-name-%02d", i)
		g.write(".mcp/"+id+".json", entry{URL: "https://" + id + ".test/mcp"}.config(id))
	}
	g.describe("builds", entry{Command: "npx", Args: []string{"-y", "@example/builds-mcp", "/path/to/projects"}}.with("API_KEY", "<your-api-key>"))
	g.approved("notes", g.tools("notes", "read", "fail").with("API_KEY", "q7Zk2mW9xR4tB8nL5vC3"))
	g.approved("drift", g.tools("drift", "read"))
	g.tools("drift", "read", "erase")
	ask(g, control.Restart, "drift")
	g.importFindings(30)
	u := g.open(control.ReviewScreen, "drift")
	u.sees("[Accept change]")
	u.fits("full-change")
	u.w.goTo(control.ServersScreen, "notes")
	u.sees("[Restart]")
	u.tap("Edit…")
	u.fits("full-edit")
	u.tap("Cancel", "Do to all…")
	u.fits("full-many")
	u.tap("Close")
	u.w.goTo(control.ReviewScreen, "builds")
	u.visitAll("full-")
}
