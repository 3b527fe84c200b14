package window

import (
	"testing"

	"fyne.io/fyne/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

func TestActivityIsLive(t *testing.T) {
	g := newGateway(t)
	g.approved("alpha", g.tools("alpha", "one"))
	g.approved("notes", g.tools("notes", "read", "fail"))
	u := g.open(control.ActivityScreen, "")
	u.sees("No calls yet")
	session := g.connect()
	for _, tool := range []string{"alpha__one", "notes__read", "notes__fail"} {
		_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
		check(t, err)
	}
	u.sees("All servers · 3 calls · 1 error", "alpha · one", "Tool error")
	u.press(find[*ui.List](u, "Calls"), fyne.KeyHome, fyne.KeyReturn)
	u.sees("notes · fail", "\nfail\n", "[Copy message]")
	u.tap("Show its log")
	u.sees("listening on stdio")
	u.tap("Activity")
	u.row("Servers", "notes")
	u.sees("notes · read")
	u.seesNo("alpha · one")
}
