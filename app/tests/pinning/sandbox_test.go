//go:build linux

package pinning

import (
	"os"
	"strings"
	"testing"

	"mcptray/app/tests/registries"
)

// readingWorld has the server "notes" waiting for approval. An install script of its dependency reads a dummy key.
func readingWorld(t *testing.T) (w *world, key string) {
	w = newWorld(t, "npm", "node")
	key = w.path(".keys/id")
	w.write(".keys/id", "dummy")
	w.publishHelper("1.0.0", "cat "+key)
	w.publishServer("1.0.0", "Says which.", registries.Month)
	w.describe("notes", "npx -y which")
	if strings.Contains(w.run(0, "show notes"), "this system has no sandbox") {
		t.Skip("this system has no sandbox")
	}
	return w, key
}

func TestInstallScriptsAreConfined(t *testing.T) {
	w, key := readingWorld(t)
	w.run(0, "approve notes --yes", "failing")
	w.run(0, "show notes", "reading "+key, "--read "+w.path(".keys"))
	w.run(0, "configure notes --read "+w.path(".keys"))
	w.expectCall("notes__which", "1.0.0 1.0.0 call 1")
	if denials := w.show("notes").Denials; len(denials) > 0 {
		t.Errorf("still shown: %v", denials)
	}
}

// An install script has an open network, so it could send away what the server itself cannot.
func TestInstallScriptsGetNoGrantOfAServerWithALimitedNetwork(t *testing.T) {
	w, key := readingWorld(t)
	w.run(0, "approve notes --yes --network off --read "+key, "failing")
	w.run(0, "show notes", "reading "+key)
}

func TestInstallScriptsOfAServerWithFullAccessAreNotConfined(t *testing.T) {
	w, _ := readingWorld(t)
	w.run(0, "approve notes --yes --sandbox off", "notes is ready")
	if _, err := os.Stat(w.path(".mcptray/sandboxes/notes/install")); err == nil {
		t.Error("they were given a private home")
	}
}
