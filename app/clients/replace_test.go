package clients

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// Each secret holds "Zq7x", however its file spells it.
var withSecrets = map[string]string{
	"claude-code": `{"primaryApiKey": "k-Zq7x-1", "mcpServers": {"a": {"command": "a", "env": {"ODD": "Zq7x\/\u00e9\/Zq7x"}}},
		"projects": {"/p": {"mcpServers": {"b": {"command": "b", "args": [
			"--password", "Zq7x-2", "-p", "Zq7x", "pg://me:Zq7x/cd@h"
		], "timeout": 1.50}}}}}`,
	"vscode": "{\"servers\": {\n\t// \"old\": {\"env\": {\"TOKEN\": \"Zq7x-3abcdef\"}},\n" +
		"\t\"a\": {\"type\": \"http\", /* why */ \"url\": \"https://u:Zq7x-4@a.test/Zq7x9k2m/?api_key=Zq7x-5\"}, // first\n" +
		"\t\"b\": {\"command\": \"plain\"},\n}}",
	"codex": "[mcp_servers.a]\nurl = 'https://a.test' # there\nscopes = ['x']\n\n[mcp_servers.b]\ncommand = 'b'\nargs = [\n  'c',\n]\n" +
		"env.ODD = 'Zq7x-9'\n\n[other]\n[mcp_servers.a.http_headers]\nAuthorization = 'Bearer Zq7x-6'",
	"goose": "extensions:\n  a:\n    cmd: a\n    envs: &shared\n      TOKEN: >-\n        Zq7x-7\n        Zq7x-8\n" +
		"  b:\n    cmd: b\n    args:\n      - c # why\n    envs: *shared\n",
	"continue": "mcpServers:\r\n- url: https://a.test/?key=Zq7x-a\r\n  name: a\r\n  type: sse\r\n- name: b\r\n  command: b\r\n",
	"zed":      `{"context_servers": {"a": {"command": {"path": "a", "env": {"KEY": "Zq7x-b"}}}, "b": {"command": "b"}}}`,
	"opencode": "{\"mcp\": {\n \"a\": {\n  \"type\": \"remote\",\n  \"url\": \"https://a.test\",\n  \"oauth\": {\"clientId\": \"me\", " +
		"\"clientSecret\": \"Zq7x-c\"}\n },\n \"b\": {\"type\": \"local\", \"command\": [\"b\"]}\n}}",
}

func TestOriginalsGoAndComeBackWithoutLeaking(t *testing.T) {
	for id, text := range withSecrets {
		t.Run(id, func(t *testing.T) {
			m := newMachine(t, "linux")
			m.write(id, text)
			added := m.must(m.Add(id))
			servers := m.approve(id)
			planned, err := m.PlanReplace(servers)
			m.ok(err)
			done, err := m.Replace(servers)
			m.ok(err)
			if status := m.of(id); len(status.InPlace) != 2 || status.Servers != 0 || status.State != Connected {
				t.Fatalf("after %+v: %+v", done, status)
			}
			if planned.Changes[0].Diff != done.Changes[0].Diff {
				t.Errorf("planned\n%s\nbut did\n%s", planned.Changes[0].Diff, done.Changes[0].Diff)
			}
			if left := strings.NewReplacer("Zq7x-1", "", "Zq7x-3", "").Replace(m.read(id)); strings.Contains(left, "Zq7x") {
				t.Errorf("a secret stayed in\n%s", left)
			}
			m.expectHidden("Zq7x", append(done.Changes, added)...)

			m.expectHidden("Zq7x", append(m.restoreAll(), m.must(m.Remove(id)))...)
			m.expectFile(id, text)
			if m.copies() > 0 {
				t.Errorf("the keyring still has %v", m.vault.values)
			}
		})
	}
}

func TestUndoingIsExactInAnyOrder(t *testing.T) {
	for id, text := range withSecrets {
		for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
			if id == "goose" && order[0] == "b" {
				continue // an alias cannot come back before its anchor
			}
			m := newMachine(t, "linux")
			m.write(id, text)
			m.migrate(id)
			m.must(m.Add(id))
			moved := m.with(func(o *Options) { o.Executable = m.user("elsewhere/bin/mcptray") })
			moved.expectState(id, Stale)
			if moved.must(moved.Add(id)); strings.Contains(m.read(id), "apps") {
				t.Errorf("a bridge was not repaired in\n%s", m.read(id))
			}
			for _, server := range order {
				_, err := m.RestoreOriginals(Restoration{Servers: []string{server}})
				m.ok(err)
				m.must(m.Remove(id))
			}
			if got := m.read(id); got != text {
				t.Errorf("%s, undone as %v, is\n%s\nwant\n%s", id, order, got, text)
			}
		}
	}
}

func TestUndoingNeedsOnlyTheKeyringAndTheFile(t *testing.T) {
	for id, text := range withSecrets {
		m := newMachine(t, "linux")
		m.write(id, text)
		m.migrate(id)
		m.ok(os.RemoveAll(m.home.State))
		*m.servers = nil
		m.with(func(o *Options) { o.HomeID = "another" }).restoreAll()
		m.expectFile(id, text)
	}
}

func TestAReplacedEntryKeepsItsOtherFields(t *testing.T) {
	for _, test := range []struct{ id, text, want string }{
		{
			"gemini-cli",
			`{"mcpServers": {"a": {"trust": true, "command": "a", "env": {"K": "$MY_KEY"}, "cwd": "sub", "excludeTools": ["x"], "new": 1}}}`,
			`{"mcpServers": {"a": {"trust": true, "command": PROGRAM, "cwd": "sub", "excludeTools": ["x"], "new": 1, ` +
				`"args": BRIDGE, "env": { "MY_KEY": "$MY_KEY" }}}}`,
		},
		{
			"vscode",
			`{"servers": {"a": {"command": "a", "args": ["${workspaceFolder}"], "cwd": "/opt/a", "envFile": "~/a.env"}}}`,
			`{"servers": {"a": {"command": PROGRAM, "args": BRIDGE, "cwd": "/opt/a", "envFile": "~/a.env", ` +
				`"env": { "MCPTRAY_WORKSPACE": "${workspaceFolder}" }}}}`,
		},
		{
			"cline",
			`{"mcpServers": {"a": {"type": "streamableHttp", "url": "https://a.test", "autoApprove": ["x"], "timeout": 9}}}`,
			`{"mcpServers": {"a": {"type": "stdio", "autoApprove": ["x"], "timeout": 9, "command": PROGRAM, "args": BRIDGE}}}`,
		},
		{
			"codex",
			"[mcp_servers.a]\nurl = 'https://a.test'\nbearer_token_env_var = 'T'\ntool_timeout_sec = 9\n[mcp_servers.a.tools.x]\napproval_mode = 'prompt'\n",
			"[mcp_servers.a]\ntool_timeout_sec = 9\ncommand = PROGRAM\nargs = BRIDGE\nenv_vars = [\"T\"]\n[mcp_servers.a.tools.x]\napproval_mode = 'prompt'\n",
		},
	} {
		m := newMachine(t, "linux")
		m.write(test.id, test.text)
		m.migrate()
		program, _ := json.Marshal(m.options.Executable)
		bridge := `["connect", "--client", "` + test.id + `", "--server", "a"]`
		m.expectFile(test.id, strings.NewReplacer("PROGRAM", string(program), "BRIDGE", bridge).Replace(test.want))
		m.restoreAll()
		m.expectFile(test.id, test.text)
	}
}

func TestUndoingKeepsWhatWasAddedSince(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("cursor", `{"mcpServers": {"a": {"command": "a", "env": {"KEY": "Zq7x"}}, "gone": {"command": "b"}}}`)
	m.migrate()
	var file struct{ MCPServers map[string]fields }
	m.ok(json.Unmarshal([]byte(m.read("cursor")), &file))
	bridge := file.MCPServers["a"]
	bridge["env"], bridge["timeout"] = fields{"DEBUG": "1"}, 5
	saved, _ := json.MarshalIndent(fields{"first": 1, "mcpServers": fields{"renamed": bridge}}, "", "    ")
	m.write("cursor", string(saved))
	m.restoreAll()
	var got any
	m.ok(json.Unmarshal([]byte(m.read("cursor")), &got))
	const want = `{"first":1,"mcpServers":{"renamed":{"command":"a","env":{"DEBUG":"1","KEY":"Zq7x"},"timeout":5}}}`
	if compact, _ := json.Marshal(got); string(compact) != want || m.copies() > 0 {
		t.Errorf("got %s, with %d copies left", compact, m.copies())
	}
}

const toRotate = `{"mcpServers": {"pg": {"command": "postgres", "args": [
	"pg://postgres:postgres@host", "postgres"
], "env": {"PGPASSWORD": "postgres", "PGUSER": "postgres"}}}}`

func (m *machine) rotate() (want string) {
	m.setKey("pg", "PASSWORD", "new@1")
	m.setKey("pg", "PGPASSWORD", `new"2`)
	return strings.NewReplacer(":postgres@", ":new%401@", `WORD": "postgres"`, `WORD": "new\"2"`).Replace(toRotate)
}

func TestAnOriginalComesBackWithThePresentKeys(t *testing.T) {
	for name, afterwards := range map[string]func(*machine){
		"while approved":     func(*machine) {},
		"once state is lost": func(m *machine) { *m.servers, m.originals.homeID = nil, "another" },
		"once revoked": func(m *machine) {
			m.ok(m.KeepLastKeys("pg"))
			*m.servers = nil
			maps.DeleteFunc(m.vault.values, func(name, _ string) bool { return strings.HasPrefix(name, "home/") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "linux")
			m.write("cursor", toRotate)
			m.migrate()
			want := m.rotate()
			afterwards(m)
			m.expectHidden("new%401", m.restoreAll()...)
			m.expectFile("cursor", want)
		})
	}
}

func TestWithoutAKeyringOnlyPlainOriginalsGo(t *testing.T) {
	m := newMachine(t, "linux").with(func(o *Options) { o.Keyring = memoryKeyring{}.in })
	const plain = `{"mcpServers": {"c": {"command": "c"}}}`
	m.write("codex", withSecrets["codex"])
	m.write("cursor", plain)
	if done, err := m.Replace(m.approve()); err == nil || len(done.Replaced) != 1 {
		t.Errorf("got %+v, %v", done, err)
	}
	m.expectFile("codex", withSecrets["codex"])
	m.restoreAll()
	m.expectFile("cursor", plain)
}

func TestAnEntryThatChangedSinceItWasReadStays(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("cursor", `{"mcpServers": {"a": {"command": "old"}}}`)
	servers := m.approve()
	const newer = `{"mcpServers": {"a": {"command": "new"}}}`
	m.write("cursor", newer)
	if done, err := m.Replace(servers); err != nil || len(done.LeftAlone) != 1 {
		t.Errorf("got %+v, %v", done, err)
	}
	m.expectFile("cursor", newer)
}

// removeAsReleased does what --remove-originals did in release 0.1.0.
func (m *machine) removeAsReleased(id string) {
	s, err := m.locator.site(id)
	m.ok(err)
	d, err := open(s)
	m.ok(err)
	book := &ledger{}
	for _, server := range slices.Backward(m.approve(id)) {
		origin := server.Origins[0]
		edit, err := d.apply(d.file.Delete(d.entryPath(origin.Project, origin.Key)))
		m.ok(err)
		edit.Anchor, edit.Deleted = 0, false
		data, _ := json.Marshal(edit)
		m.setKey(keyringOwner, server.ID, string(data))
		book.Originals = append(book.Originals, original{Origin: origin, Path: d.path, SecretName: server.ID})
	}
	for i := range *m.servers {
		(*m.servers)[i].Owners, (*m.servers)[i].Projects = nil, nil
	}
	m.write(id, string(d.file.Bytes()))
	m.ok(m.home.Ensure())
	m.ok(m.files.writeLedger(book))
}

func TestRemovedOriginalsComeBackOrGoInPlace(t *testing.T) {
	for id, text := range withSecrets {
		for _, inPlace := range []bool{false, true} {
			m := newMachine(t, "linux")
			m.write(id, text)
			m.removeAsReleased(id)
			if m.ok(m.NoteHome()); len(m.of(id).Removed) != 2 {
				t.Fatalf("got %+v", m.of(id))
			}
			if inPlace {
				m.expectHidden("Zq7x", m.migrate(id).Changes...)
				if status := m.of(id); len(status.InPlace) != 2 || len(status.Removed) > 0 || len(*m.servers) != 2 {
					t.Fatalf("got %+v", status)
				}
			}
			*m.servers, m.originals.homeID = nil, "another"
			m.restoreAll()
			if m.expectFile(id, text); m.copies() > 0 {
				t.Errorf("the keyring still has %v", m.vault.values)
			}
		}
	}
}

func TestARemovedOriginalGetsThePresentKeys(t *testing.T) {
	for _, inPlace := range []bool{false, true} {
		m := newMachine(t, "linux")
		m.write("cursor", toRotate)
		m.removeAsReleased("cursor")
		want := m.rotate()
		if inPlace {
			m.migrate()
		}
		m.restoreAll()
		m.expectFile("cursor", want)
	}
}

func TestRestoringOverwritesNothing(t *testing.T) {
	m := newMachine(t, "linux")
	const original, newer = `{"mcpServers": {"a": {"command": "old"}}}`, `{"mcpServers": {"a": {"command": "new"}}}`
	m.write("cursor", original)
	m.removeAsReleased("cursor")
	m.write("cursor", newer)
	if _, err := m.RestoreOriginals(Restoration{}); err == nil || !strings.Contains(err.Error(), "rename") {
		t.Errorf("got %v", err)
	}
	m.expectFile("cursor", newer)
	m.write("cursor", `{"mcpServers": {}}`)
	m.restoreAll()
	m.expectFile("cursor", original)
}
