package window

import (
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"mcptray/app/control"
)

const cursorConfig = ".cursor/mcp.json"

func TestFirstRun(t *testing.T) {
	g := newGateway(t)
	g.write(cursorConfig, g.tools("notes", "read").config("notes"))
	u := g.open("", "")
	u.sees("Welcome to mcptray", "[Cursor]", serveArgument)
	u.tap("Connect and import")
	u.sees("Imported", "Ready")
	u.until("the first run to count as done", func() bool { return ask(g, control.GetSettings, control.None{}).Welcomed })
	u.tap("Done")
	u.sees("[Restart]")
	equal(t, "our entry being in the file", strings.Contains(g.read(cursorConfig), `"connect"`), true)
	equal(t, "the original being in the file", strings.Contains(g.read(cursorConfig), serveArgument), false)
	equal(t, "the state", g.server("notes").State, control.Ready)
}

func TestFirstRunShowsWhoGetsWhatAndTakesMarks(t *testing.T) {
	g := newGateway(t)
	const claudeConfig = `{"mcpServers": {
		"db": {"command": "db", "disabled": true, "env": {"REGION": "north", "LICENCE": "q7Zk2mW9xR4tB8nL5vC3"}},
		"boxed": {"type": "http", "url": "https://boxed.test/mcp", "headersHelper": "token.sh"}},
		"projects": {"/src/shop": {"mcpServers": {"pg": {"command": "pg", "disabled": true}}}}}`
	g.write(".claude.json", claudeConfig)
	g.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__db__drop_table"]}}`)
	g.write(cursorConfig, "{}")
	u := g.open("", "")
	u.sees("every other client; claude-code keeps its own entry", "only in /src/shop", "drop_table", "headersHelper")
	u.fits("first-run")

	u.tap("Secrets…")
	u.tick("REGION")
	u.tick("LICENCE")
	u.fits("first-run-secrets")
	u.tap("Apply")
	u.sees("REGION=${keyring:REGION}", "LICENCE=q7Zk2mW9xR4tB8nL5vC3")
	u.tick("Cursor")
	u.tap("Connect and import")
	u.sees("[Done]")
	u.fits("first-run-done")
	descriptor := g.read(".mcp/db.md")
	equal(t, "the secret value being in the descriptor", strings.Contains(descriptor, "north"), false)
	equal(t, "the plain value being in the descriptor", strings.Contains(descriptor, "q7Zk"), true)
	equal(t, "the entry being replaced", strings.Contains(g.read(".claude.json"), `"--server", "db"`), true)
	equal(t, "the file of the client that was unticked", g.read(cursorConfig), "{}")
}

func TestConnectImportAndTheWayBack(t *testing.T) {
	g := newGateway(t)
	original := g.tools("notes", "read").config("notes")
	g.write(cursorConfig, original)
	u := g.open(control.ClientsScreen, "cursor")
	u.tap("Connect…")
	u.sees(`"connect"`)
	equal(t, "the file while the change is shown", g.read(cursorConfig), original)
	u.tap("Connect")
	u.sees("[Disconnect…]")

	u.tap("Import…", "Approve and import")
	u.sees("Imported 1 server")
	u.tap("Close", "Migrate…")
	u.sees(`"--server", "notes"`)
	u.tap("Migrate")
	u.sees("Restart Cursor")
	u.tap("Close")
	equal(t, "the original being in the file", strings.Contains(g.read(cursorConfig), serveArgument), false)

	u.tap("Restore originals", "Close", "Disconnect…", "Disconnect")
	u.sees("[Connect…]")
	equal(t, "the file", g.read(cursorConfig), original)
}

func TestAnImportSaysThatAProjectsOwnCopyRuns(t *testing.T) {
	g := newGateway(t)
	g.write(cursorConfig, entry{Command: "npx", Args: []string{"-y", "notes-mcp"}}.config("notes"))
	u := g.open(control.ClientsScreen, "cursor")
	u.tap("Import…")
	u.sees("installed once and pinned", "a client's own entry runs that copy")
}

func TestAnImportLeadsToAServerThatFails(t *testing.T) {
	g := newGateway(t)
	g.write(cursorConfig, entry{Command: "no-such-program"}.config("notes"))
	u := g.open(control.ClientsScreen, "cursor")
	u.tap("Migrate…", "Migrate")
	u.sees("mend that on its page")
	u.tap("Show")
	u.sees("was not found", "[Try again]")
}

func TestAnEntryThatStaysIsExplainedWithoutCommands(t *testing.T) {
	g := newGateway(t)
	g.write(cursorConfig, g.tools("notes", "read").config("notes"))
	ask(g, control.SetProfile, control.Profile{Client: "cursor", ReadOnly: true})
	u := g.open(control.ClientsScreen, "cursor")
	u.tap("Migrate…")
	u.sees("the client's profile limits notes; edit the profile under Clients, then import again")
	u.tap("Cancel")
	u.row("Clients", otherClient)
	u.tap("New profile…", "Save")
	u.sees("a profile needs a client's id; type one first")
}

func TestMarkAValueSecretInTheImport(t *testing.T) {
	g := newGateway(t)
	g.write(cursorConfig, `{"mcpServers": {"notes": {"command": "notes", "disabled": true, "env": {"REGION": "north"}}}}`)
	u := g.open(control.ClientsScreen, "cursor")
	u.tap("Import…")
	u.sees("REGION=north", "Full access")
	u.tap("Secrets…")
	u.tick("REGION")
	u.tap("Apply")
	u.sees("REGION=${keyring:REGION}")
	u.tap("Approve and import")
	u.sees("Imported 1 server")
	equal(t, "the value being in the descriptor", strings.Contains(g.read(".mcp/notes.md"), "north"), false)
}

func TestLimitAProfile(t *testing.T) {
	g := newGateway(t)
	g.approved("alpha", g.tools("alpha", "one"))
	g.approved("notes", g.tools("notes", "read", "write"))
	u := g.open(control.ClientsScreen, otherClient)
	u.fill("Client id", "mine")
	u.tap("New profile…")
	u.pick("Tool list", "Every tool, with no warning past its limit")
	u.press(u.row("Allowed", "alpha"), fyne.KeySpace, fyne.KeyDown, fyne.KeyReturn)
	u.sees("Tools of notes")
	u.press(u.row("Allowed", "write"), fyne.KeySpace)
	u.tap("Done", "Save")
	u.row("Clients", "mine")
	u.sees("notes: read")
	saved := ask(g, control.ListClients, control.None{}).Profiles[0]
	if saved.Mode != "all" || !slices.Equal(saved.Servers, []string{"notes"}) || !slices.Equal(saved.Tools["notes"], []string{"read"}) {
		t.Errorf("saved %+v", saved)
	}

	// Switching off the last server must mean none, not all.
	u.tap("Edit profile…")
	u.press(u.row("Allowed", "notes"), fyne.KeySpace)
	u.tap("Save")
	u.sees("None")
}
