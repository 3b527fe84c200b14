//go:build linux

package pinning

import (
	"os/exec"
	"testing"

	"mcptray/app/store"
	"mcptray/app/tests/registries"
)

// byLauncher gives the command that a client would start by itself.
func (w *world) byLauncher(line string) *exec.Cmd {
	command := exec.Command("sh", "-c", ". ./.profile; exec "+line)
	command.Env, command.Dir = w.env, w.home
	return command
}

// ranThroughNpx has npx run the test's server once, and then publishes later releases of it and of its dependency.
func ranThroughNpx(t *testing.T) *world {
	w := newWorld(t, "npm", "node")
	w.publishHelper("1.0.0", "")
	w.publishServer("1.0.0", "Says which.", registries.Month)
	w.expectCallOf(w.byLauncher("npx -y which"), "which", "1.0.0 1.0.0 call 1")
	w.publishHelper("1.1.0", "")
	w.publishServer("2.0.0", "Says which.", registries.Month)
	return w
}

func TestAnEntryReplacedInPlaceIsPinned(t *testing.T) {
	w := ranThroughNpx(t)
	w.write(".cursor/mcp.json", `{"mcpServers": {"notes": {"command": "npx", "args": ["-y", "which"]}}}`)
	w.run(0, "clients import cursor --remove-originals --yes", "pinned")
	entry := func() *exec.Cmd { return w.command("connect", "--client", "cursor", "--server", "notes") }
	asked := w.registry.Requests()
	w.expectCallOf(entry(), "which", "1.0.0 1.0.0 call 2")
	w.expectCall("notes__which", "1.0.0 1.0.0 call 3")
	if w.registry.Requests() != asked {
		t.Fatal("a start asked the registry")
	}
	w.run(0, "update notes --yes")
	w.expectCallOf(entry(), "which", "2.0.0 1.1.0 call 4")

	// Only the client's own entry takes the copy that a project has installed, as npx did for it.
	w.write("shop/package.json", "{}")
	install := w.byLauncher("npm install --prefix shop which@1.0.0")
	w.must(install.Run())
	own, merged := entry(), w.command("connect")
	own.Dir, merged.Dir = w.path("shop"), w.path("shop")
	own.Env = append(own.Env, "npm_config_registry="+w.registry.Env()["npm_config_registry"])
	w.expectCallOf(own, "which", "1.0.0 1.1.0 call 1")
	w.expectCallOf(merged, "notes__which", "2.0.0 1.1.0 call 5")
}

func TestDataThatAClientWritesAfterTheImportIsTakenToo(t *testing.T) {
	w := npmWorld(t)
	direct := w.client(w.byLauncher("npx -y which"))
	w.callOn(direct, "which", "{}")
	w.write(".cursor/mcp.json", `{"mcpServers": {"jotter": {"command": "npx", "args": ["-y", "which", "jot"]}}}`)
	w.run(0, "clients import cursor --remove-originals --yes")
	w.callOn(direct, "which", "{}") // The client has not been restarted yet.
	entry := func() *exec.Cmd { return w.command("connect", "--client", "cursor", "--server", "jotter") }
	w.expectCallOf(entry(), "which", "call 3")

	// From here on both have a history, and that of npx must not replace ours.
	for range 3 {
		w.callOn(direct, "which", "{}")
	}
	w.expectCallOf(entry(), "which", "call 4")
}

func TestAnApprovalOfRelease010IsPinnedAtWhatItRan(t *testing.T) {
	w := ranThroughNpx(t)
	w.describe("notes", "npx -y which")
	w.registry.RequireToken("none") // so that this approval installs nothing
	w.run(0, "approve notes --yes")
	w.registry.RequireToken("")
	w.quit()

	// That release wrote the same record, without the fields that came later.
	db, err := store.Open(w.path(".mcptray/state.db"))
	w.must(err)
	servers, err := store.Servers.Load(db)
	w.must(err)
	now := servers["notes"].Approval
	record := store.Server{File: servers["notes"].File, Key: servers["notes"].Key, Approval: &store.Approval{
		Launch: now.Launch, Profile: now.Profile, Basis: now.Basis, Best: now.Best, Marks: now.Marks, At: now.At,
	}}
	w.must(db.Apply(store.Servers.Put("notes", record)))
	w.must(db.Close())

	w.start()
	w.run(0, "outdated", "1.0.0      2.0.0")
	w.run(0, "restart notes", "notes is ready")
	w.expectCall("notes__which", "1.0.0 1.0.0 call 2")
	w.run(0, "show notes", "which 1.0.0, pinned")
}
