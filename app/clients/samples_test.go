package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sample(t *testing.T, name string) string {
	shared := os.Getenv("MCPTRAY_TEST_SHARED")
	if shared == "" {
		t.Skip("set MCPTRAY_TEST_SHARED to the folder that holds clients/samples")
	}
	data, err := os.ReadFile(filepath.Join(shared, "clients", "samples", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSamples(t *testing.T) {
	for _, test := range []struct {
		file, id string
		// servers has a * after each that is disabled, and a ? for each value that it needs.
		servers string
		// added is text that must be in the file once it is connected.
		added string
	}{
		{"claude-desktop.json", "claude-desktop", "files tickets", "},\r\n    \"mcptray\": {\r\n      \"command\""},
		{"claude-code.json", "claude-code", "notes tracker project-db", "\n    },\n    \"mcptray\": {\n"},
		{"vscode.jsonc", "vscode", "com.example/search wiki?", "// keep last\n\t\t\"mcptray\": {\n\t\t\t\"type\""},
		{"zed.jsonc", "zed", "", "true, // trying this for a week }\n  \"context_servers\": {"},
		{"cursor-empty.json", "cursor", "", "{\n  \"mcpServers\": {"},
		{"codex.toml", "codex", "docs team-wiki*", "# no final newline\n\n[mcp_servers.mcptray]\n"},
		{"goose.yaml", "goose", "notes wiki*?", "${WIKI_TOKEN}\n  mcptray:\n"},
		{"continue.yaml", "continue", "Local DB? wiki", "\"continue\"]\nmodels:"},
		{"opencode.jsonc", "opencode", "db wiki*", `"connect", "--client", "opencode"], "enabled": true },`},
	} {
		t.Run(test.file, func(t *testing.T) {
			text, m := sample(t, test.file), newMachine(t, "linux")
			m.write(test.id, text)
			restorable := text != "" && m.of(test.id).State == Available
			changes := []Change{m.must(m.Add(test.id))}
			connected := m.read(test.id)
			if again := m.must(m.Add(test.id)); !strings.Contains(connected, test.added) || again.Diff != "" {
				t.Errorf("got\n%s\nand then\n%s", connected, again.Diff)
			}

			found, err := m.find(Search{Clients: []string{test.id}})
			m.ok(err)
			var names []string
			for _, server := range found.Servers {
				name := server.Name
				if server.Disabled {
					name += "*"
				}
				for _, input := range server.Launch.Inputs {
					if input.Value == "" {
						name += "?"
					}
				}
				names = append(names, name)
				if server.Launch.Inputs = nil; strings.Contains(spelled(server.Launch), "fake-") {
					t.Errorf("a secret is in %s", spelled(server.Launch))
				}
			}
			if got := strings.Join(names, " "); got != test.servers || len(found.Problems) > 0 {
				t.Errorf("got %q and %q, want %q", got, found.Problems, test.servers)
			}

			done := m.migrate(test.id)
			if len(done.Replaced) != len(names) {
				t.Errorf("only %v were replaced: %q", done.Replaced, done.LeftAlone)
			}
			m.expectHidden("fake-", append(changes, done.Changes...)...)
			m.restoreAll()
			m.expectFile(test.id, connected)
			if m.must(m.Remove(test.id)); restorable {
				m.expectFile(test.id, text)
			}
		})
	}
}

func TestBrokenSample(t *testing.T) {
	text, m := sample(t, "windsurf-broken.json"), newMachine(t, "linux")
	m.write("windsurf", text)
	_, addErr := m.Add("windsurf")
	_, importErr := m.find(Search{Clients: []string{"windsurf"}})
	for _, err := range []error{addErr, importErr} {
		if err == nil || !strings.Contains(err.Error(), m.of("windsurf").Path+": line 7") {
			t.Errorf("got %v", err)
		}
	}
	m.expectFile("windsurf", text)
}
