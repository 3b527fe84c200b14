package window

import (
	"path/filepath"
	"testing"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/launch/sandbox/confine"
)

func needSandbox(t *testing.T) {
	if err := confine.Check(); err != nil {
		t.Skip(err)
	}
}

func TestADenialIsGrantedWithOneClick(t *testing.T) {
	needSandbox(t)
	g := newGateway(t)
	// Only the script names the file of tools, so the launch does not grant it.
	launch := g.tools("notes", "read")
	script := g.write("start/notes.sh", "exec "+launch.Command+" "+serveArgument+" "+launch.Args[1])
	g.approved("notes", entry{Command: "sh", Args: []string{script, launch.Command}})
	u := g.open(control.ServersScreen, "notes")
	u.sees("Failing", "The sandbox refused reading "+launch.Args[1])
	u.fits("denial")
	u.tap("Allow")
	u.sees("notes is ready, with 1 tool")
	u.seesNo("The sandbox refused")

	u.tap("Change access…")
	u.pick("Network", "Only these")
	u.fill("Hosts", "https://api.test/")
	u.tap("Use this")
	u.sees("is not a host")
	u.fits("access-form")
	u.fill("Hosts", "api.test:443")
	u.tap("Use this")
	u.sees("Only api.test:443", launch.Args[1])
	u.tick("Run it in the sandbox")
	u.sees("Give notes full access?")
	equal(t, "its sandbox before the answer", g.server("notes").Sandbox, control.Confined)
	u.tap("Give full access")
	u.sees("Full access: its sandbox is turned off")
}

func TestAccessIsChangedInTheReview(t *testing.T) {
	needSandbox(t)
	g := newGateway(t)
	g.describe("notes", g.tools("notes", "read"))
	u := g.open(control.ReviewScreen, "notes")
	u.sees("Confined", "Any host")
	u.tap("Change access…")
	u.fill("Also writes, one path on each line", "~/Notes")
	u.tap("Use this")
	notes := filepath.Join(g.home.User, "Notes")
	u.sees(notes)
	u.fits("review-with-access")
	u.tap("Approve")
	u.sees("notes is ready")
	equal(t, "the grant", g.server("notes").Access.Policy.Write[0], notes)
}

func TestAnImportedServerIsConfinedWithOneClick(t *testing.T) {
	needSandbox(t)
	g := newGateway(t)
	g.write(".cursor/mcp.json", g.tools("notes", "read").config("notes"))
	plan := control.ImportPlan{Search: clients.Search{Clients: []string{"cursor"}}}
	found := ask(g, control.ReviewImport, plan).Servers[0].Review
	ask(g, control.Import, control.ImportRequest{ImportPlan: plan, Tokens: []string{found.Token}})
	u := g.open(control.ServersScreen, "notes")
	u.sees("It has full access")
	u.fits("full-access")
	u.tap("Confine it")
	u.seesNo("It has full access")
	equal(t, "its sandbox", g.server("notes").Sandbox, control.Confined)
}
