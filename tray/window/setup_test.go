package window

import (
	"fmt"
	"strings"
	"testing"

	"mcptray/app/control"
)

func TestMoveASetUp(t *testing.T) {
	first := newGateway(t)
	first.approved("shop", first.tools("shop", "buy", "sell").with("API_KEY", "k3Jd8sLq0Zx7Vb2m"))
	ask(first, control.Switch, control.SwitchRequest{ID: "shop", Tool: "sell"})
	ask(first, control.SetProfile, control.Profile{Client: "cursor", ReadOnly: true})
	u := first.open(control.SettingsScreen, "")
	u.tap("Export the set-up…", "Save")
	u.sees("Saved 1 server and 1 profile")
	text := first.read("mcptray.json")
	u.w.frame.Close()
	first.stop()

	g := newGateway(t)
	g.tools("shop", "buy", "sell")
	g.write("dotfiles/mcptray.json", text)
	u = g.open(control.ServersScreen, "")
	review := func() {
		u.tap("Apply a set-up…")
		u.fill("File", "~/dotfiles")
		u.tap("Review")
	}
	review()
	u.sees("1 server to approve", "Tools off", "Changes to the profile of cursor")
	u.fill("API_KEY", "another-key-0Zx7Vb2m")
	u.tap("Approve and apply")
	u.sees("Applied 1 server and 1 profile.")
	equal(t, "the state", g.server("shop").State, control.Ready)
	equal(t, "tools", g.server("shop").Tools, 1)

	ask(g, control.Switch, control.SwitchRequest{ID: "shop", Tool: "buy"})
	u.w.goTo(control.SettingsScreen, "")
	review()
	u.sees("There is nothing to approve", "Kept as it is here: shop")
	u.tick("Replace what is here with the set-up's")
	u.sees("Changes to shop")
	u.tap("Approve and apply")
	u.sees("Applied 1 server and 0 profiles.")
	equal(t, "tools once replaced", g.server("shop").Tools, 1)
}

func TestALongSetUpIsApprovedOnlyFromItsLastPage(t *testing.T) {
	g := newGateway(t)
	var servers []string
	for i := range mostTogether + 1 {
		servers = append(servers, fmt.Sprintf(`"s%02d": {"launch": {"command": "no-such-program", "args": ["${input:WHERE}"]}}`, i))
	}
	path := g.write("many.json", `{"mcptray_setup": 1, "servers": {`+strings.Join(servers, ",")+`}}`)
	u := g.open(control.ServersScreen, "")
	u.sees("No servers yet")
	u.w.setups.reviewSetup(control.SetupPlan{Path: path})
	u.sees("21 servers to approve")
	u.seesNo("Approve and apply")
	u.fill("WHERE", "here")
	u.tap("Next (1 more)", "Approve and apply")
	u.sees("Applied 21 servers")
	equal(t, "what a server of the first page needs", len(g.server("s19").Needs), 0)
	equal(t, "what another needs", len(g.server("s20").Needs), 1)
}
