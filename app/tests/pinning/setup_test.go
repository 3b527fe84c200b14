//go:build linux

package pinning

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcptray/app/tests/registries"
)

// secondHome is another computer of the same user, with the same registry and a cache of its own.
func (w *world) secondHome() *world {
	home, err := os.MkdirTemp("/tmp", "pinning")
	w.must(err)
	w.Cleanup(func() { w.must(os.RemoveAll(home)) })
	other := &world{T: w.T, registry: w.registry, home: home, env: append(append([]string{}, w.env...), "HOME="+home)}
	profile, err := os.ReadFile(w.path(".profile"))
	w.must(err)
	other.write(".profile", string(profile)+fmt.Sprintf("export npm_config_cache=%[1]s/npm UV_CACHE_DIR=%[1]s/uv\n", home))
	other.start()
	w.Cleanup(other.quit)
	return other
}

// moveSetUp applies the first home's set-up to a second, and checks that both then export the same.
func (w *world) moveSetUp(shown string) *world {
	w.run(0, "export dotfiles/")
	other, asked := w.secondHome(), w.registry.Requests()
	other.run(2, "apply "+w.path("dotfiles"), shown)
	if w.registry.Requests() != asked {
		w.Fatal("the registry was asked before approval")
	}
	other.run(0, "apply --yes "+w.path("dotfiles"), "ready")
	first, second := w.run(0, "export -"), other.run(0, "export -")
	if first != second || strings.Contains(first, "127.0.0.1") || strings.Contains(first, w.home) {
		w.Fatalf("the first home exports\n%s\nand the second\n%s", first, second)
	}
	return other
}

func TestASetUpBringsItsNPMLock(t *testing.T) {
	w := npmWorld(t)
	w.run(0, "approve notes --yes", "notes is ready")
	w.publishHelper("1.1.0", "")
	w.publishServer("2.0.0", "Says which.", registries.Month)
	other := w.moveSetUp("which 1.0.0, pinned")
	other.expectCall("notes__which", "1.0.0 1.0.0")

	w.run(0, "update notes --yes")
	w.run(0, "export dotfiles/")
	other.run(0, "apply --yes "+w.path("dotfiles"), "Kept as it is", "+ Lock: which 2.0.0")
	other.expectCall("notes__which", "1.0.0 1.0.0")
	other.run(0, "apply --yes --replace "+w.path("dotfiles"), "Changes to notes")
	other.expectCall("notes__which", "2.0.0 1.1.0 call 3")
}

func TestASetUpBringsItsPythonLock(t *testing.T) {
	w := newWorld(t, "uv", "python3")
	w.publishPythonServer("1.0")
	w.describe("notes", "uvx which@latest")
	w.run(0, "approve notes --yes", "notes is ready")
	w.publishPythonServer("1.1")
	w.moveSetUp("which 1.0, pinned").expectCall("notes__which", "1.0 1.0")
}

func TestASetUpApprovesTheSameBundleOnly(t *testing.T) {
	const config = `{"command": "node", "args": ["${__dirname}/server/index.js", "${user_config.folder}"]}`
	const settings = `"folder": {"type": "directory", "title": "Folder", "description": "Notes", "required": true}`
	w := newWorld(t, "node")
	w.write(".mcp/.keep", "")
	w.pack("1.0.0", config, settings, ".mcp/notes.mcpb")
	w.until("the bundle", func() bool { return w.command("show", "notes").Run() == nil })
	w.run(0, "approve notes --yes --set folder="+w.path("a"), "notes is ready")
	w.run(0, "export dotfiles/", "copy notes.mcpb")
	other, apply := w.secondHome(), "apply --yes "+w.path("dotfiles")
	other.run(1, apply, "which is not here")
	other.write(".mcp/.keep", "")
	other.pack("2.0.0", config, settings, ".mcp/notes.mcpb")
	other.run(1, apply, "not the bundle that was exported")
	w.must(os.Rename(w.path(".mcp/notes.mcpb"), other.path(".mcp/notes.mcpb")))
	other.run(0, apply, "ready")
	other.expectCall("notes__which", "1.0.0 bundled call 1 "+other.path("a"))
}

func (w *world) publishPythonServer(version string) {
	w.registry.PublishPython(registries.Release{
		Name: "helper", Version: version, Age: registries.Month,
		Files: map[string]string{"helper/__init__.py": fmt.Sprintf("VERSION = %q", version)},
	})
	w.registry.PublishPython(registries.Release{
		Name: "which", Version: version, Age: registries.Month, Dependencies: map[string]string{"helper": ""},
		Files: map[string]string{"which/__init__.py": w.source("server.py", "RELEASE", version)},
	})
}
