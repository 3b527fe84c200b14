package clients

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ConfigFiles lists every file that a client may take its servers or their rules from here, whether it exists or not.
func (m *Manager) ConfigFiles() (files []string) {
	for i := range catalog {
		for _, p := range catalog[i].places {
			if p.on != 0 && p.on&m.locator.system == 0 {
				continue
			}
			for _, dir := range m.locator.expand(p.dir) {
				file := filepath.Join(dir, p.file)
				files = append(files, file)
				for _, name := range catalog[i].ruleFiles {
					files = append(files, filepath.Join(filepath.Dir(file), withoutPattern(name)))
				}
			}
		}
	}
	// These name no servers, but do name commands that the client runs.
	return append(files, filepath.Join(m.home.User, ".claude", "settings.json"), filepath.Join(m.home.User, ".cursor", "hooks.json"))
}

// unreadProjectFiles hold servers too, for clients whose projects we do not read.
var unreadProjectFiles = []string{
	".zed/settings.json", ".roo/mcp.json", ".kilocode/mcp.json", ".kiro/settings/mcp.json", ".amazonq/mcp.json",
	".junie/mcp/mcp.json", ".continue/mcpServers", ".crush.json", "crush.json",
}

// ProjectConfigs lists the same for any project, relative to it and with forward slashes.
func ProjectConfigs() []string {
	names := slices.Clone(unreadProjectFiles)
	for i := range catalog {
		for _, name := range catalog[i].projectFiles {
			names = append(names, withoutPattern(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withoutPattern gives the folder in place of a pattern for its files.
func withoutPattern(name string) string {
	if strings.Contains(name, "*") {
		return path.Dir(name)
	}
	return name
}
