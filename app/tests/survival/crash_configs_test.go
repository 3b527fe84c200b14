//go:build linux

package survival

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"mcptray/app/control"
)

type clientConfig struct{ id, path, text string }

func (c clientConfig) pathIn(w *world) string { return filepath.Join(w.home, c.path) }

var clientConfigs = []clientConfig{
	{"cursor", ".cursor/mcp.json", "{\n\t\"big\": 12345678901234567890,\n\t\"mcpServers\": {\n\t\t\"mine\": {\"command\": \"mine\"}\n\t}\n}\n"},
	{"codex", ".codex/config.toml", "# mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.mine]\r\ncommand = \"mine\" # keep\r\n"},
	{"goose", ".config/goose/config.yaml", "# mine\nextensions:\n  mine:\n    cmd: mine\n    type: stdio\n"},
}

// A configurer adds our entry to clients' files and takes it out again.
type configurer struct {
	*world
	random *rand.Rand
	files  []*configModel
}

type configModel struct {
	clientConfig
	withEntry          string
	connected, inDoubt bool
}

func newConfigurer(w *world, random *rand.Rand) *configurer {
	c := &configurer{world: w, random: random}
	for _, config := range clientConfigs {
		w.write(config.pathIn(w), config.text)
		w.run("clients", "add", config.id, "--yes")
		file := &configModel{clientConfig: config, withEntry: w.read(config.pathIn(w)), connected: true}
		equal(w, config.id+" has our entry", strings.Contains(file.withEntry, program(w)), true)
		c.files = append(c.files, file)
	}
	return c
}

func (c *configurer) act() (string, error) {
	return "edit config", c.flip(c.files[c.random.IntN(len(c.files))])
}

func (c *configurer) flip(file *configModel) error {
	_, err := control.EditClient.Call(c.Context(), c.control(), control.ClientEdit{ID: file.id, Remove: file.connected})
	if file.inDoubt = err != nil; err == nil {
		file.connected = !file.connected
	}
	return err
}

func (c *configurer) check() {
	for _, file := range c.files {
		text, want := c.read(file.pathIn(c.world)), file.text
		if file.inDoubt {
			file.connected, file.inDoubt = text == file.withEntry, false
		}
		if file.connected {
			want = file.withEntry
		}
		equal(c, file.path, text, want)
	}
}

// checkNoLitter wants one more edit to clear away the drafts that crashes left, as they are copies of the file.
func (c *configurer) checkNoLitter() {
	for _, file := range c.files {
		must(c, c.flip(file))
		entries, err := os.ReadDir(filepath.Dir(file.pathIn(c.world)))
		must(c, err)
		if len(entries) != 1 {
			c.Errorf("beside %s are %v", file.path, entries)
		}
	}
}
