//go:build linux

package pinning

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcptray/app/control"
	"mcptray/app/tests/built"
	"mcptray/app/tests/registries"
)

// pack has the official packer make a bundle of the test's server.
func (w *world) pack(version, config, settings, destination string) {
	w.Helper()
	w.write("source/server/index.js", w.source("server.js", "VERSION", version))
	w.write("source/node_modules/helper/index.json", `"bundled"`)
	w.write("source/manifest.json", fmt.Sprintf(`{
		"manifest_version": "0.3", "name": "which", "version": %q, "description": "Says which.", "author": {"name": "Test"},
		"server": {"type": "node", "entry_point": "server/index.js", "mcp_config": %s},
		"user_config": {%s}}`, version, config, settings))
	packer := filepath.Join(registries.InstalledFolder(w, "@anthropic-ai/mcpb"), "dist/cli/cli.js")
	command := exec.Command("node", packer, "pack", w.path("source"), w.path("packed.mcpb"))
	command.Env = w.env
	if output, err := command.CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, output)
	}
	w.must(os.Rename(w.path("packed.mcpb"), w.path(destination)))
}

const (
	config = `{"command": "node", "args": ["${__dirname}/server/index.js", "${user_config.folders}"],
		"env": {"API_KEY": "${user_config.api_key}"}}`
	settings = `
		"api_key": {"type": "string", "title": "Key", "description": "Your key", "sensitive": true, "required": true},
		"folders": {"type": "directory", "title": "Folders", "description": "Notes", "multiple": true, "required": true}`
)

func TestABundleOfTheOfficialPacker(t *testing.T) {
	registries.Need(t, "node")
	registries.InstalledFolder(t, "@anthropic-ai/mcpb")
	if !built.Inside(t, built.OwnDesktop) {
		return
	}
	w := newWorld(t)
	w.write("a/note", "")
	w.write("b/note", "")
	w.pack("1.0.0", config, settings, ".mcp/My Notes.mcpb")
	w.until("the bundle", func() bool { return w.command("show", "my-notes").Run() == nil })
	if needs := w.show("my-notes").Needs; !slices.Equal(needs, []string{"api_key", "folders"}) || len(w.trees()) > 0 {
		t.Fatalf("before approval it needs %v, and the trees are %v", needs, w.trees())
	}
	w.run(0, "approve my-notes --yes --set folders=~/a:~/b")
	secret := w.command("secret", "set", "my-notes", "api_key")
	secret.Stdin = strings.NewReader("terces")
	w.must(secret.Run())
	w.expectCall("my-notes__which", fmt.Sprintf("1.0.0 bundled call 1 %s %s secret", w.path("a"), w.path("b")))
	w.run(0, "show my-notes", "which 1.0.0, pinned")

	w.pack("2.0.0", config, settings, ".mcp/My Notes.mcpb")
	w.until("the change", func() bool { return w.show("my-notes").State == control.Changed })
	w.run(0, "approve my-notes --yes", "2.0.0")
	w.expectCall("my-notes__which", "2.0.0 bundled call 2")

	w.write("client.json", fmt.Sprintf(`{"mcpServers": {"all": {"command": %q, "args": ["connect"]}}}`, built.Program(t)))
	inspector := exec.Command(filepath.Join(registries.InstalledFolder(t, ".bin"), "mcp-inspector"), "--cli",
		"--config", "client.json", "--server", "all", "--method", "tools/call", "--tool-name", "my-notes__which")
	inspector.Env, inspector.Dir = w.env, w.home
	if output, err := inspector.CombinedOutput(); err != nil || !strings.Contains(string(output), "2.0.0 bundled call 3") {
		t.Fatalf("the MCP Inspector got %s (%v)", output, err)
	}
}

func TestABundleThatTheRegistryNames(t *testing.T) {
	w := newWorld(t, "node")
	w.pack("1.0.0", `{"command": "node", "args": ["server/index.js"]}`, "", "which.mcpb")
	packed, err := os.ReadFile(w.path("which.mcpb"))
	w.must(err)
	entry := func(host, name string) string {
		hash := sha256.Sum256(packed)
		if strings.HasSuffix(name, "swapped") {
			hash[0]++
		}
		return fmt.Sprintf(`{"name": %q, "version": "1.0.0", "packages": [{"registryType": "mcpb",
			"identifier": "https://%s/which.mcpb", "fileSha256": "%x", "transport": {"type": "stdio"}}]}`, name, host, hash)
	}
	var downloads atomic.Int32
	host := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if name, ok := strings.CutPrefix(request.URL.Path, "/v0.1/servers/"); ok {
			fmt.Fprintf(out, `{"server": %s}`, entry(request.Host, strings.TrimSuffix(name, "/versions/latest")))
			return
		}
		downloads.Add(1)
		_, _ = out.Write(packed)
	}))
	defer host.Close()
	// As in a company, the host's authority is known only from the login shell.
	w.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw})))
	profile, err := os.ReadFile(w.path(".profile"))
	w.must(err)
	w.write(".profile", string(profile)+"export NODE_EXTRA_CA_CERTS="+w.path("authority.pem")+"\n")

	for _, id := range []string{"swapped", "dropped"} {
		w.write(".mcp/"+id+".json", entry(host.Listener.Addr().String(), "io.test/"+id))
		w.until("the descriptor", func() bool { return w.command("show", id).Run() == nil })
	}
	if downloads.Load() > 0 {
		t.Fatal("a dropped file made mcptray download before approval")
	}
	w.run(0, "approve swapped --yes")
	w.expectFailing("swapped", "SHA-256")
	w.run(0, "approve dropped --yes")
	w.expectCall("dropped__which", "1.0.0 bundled call 1")

	w.run(0, "settings set registry-url "+host.URL)
	w.run(1, "add io.test/also-swapped", "SHA-256")
	w.run(0, "add io.test/added")
	w.run(0, "approve added --yes")
	w.expectCall("added__which", "1.0.0 bundled call 1")
	w.run(0, "add which.mcpb --id copied")
	if file := w.show("copied").File; filepath.Base(file) != "copied.mcpb" {
		t.Fatalf("it was added as %s", file)
	}
}
