package clients

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"mcptray/discovery"
)

// spelled is a launch on one line, with each stored secret in angle brackets.
func spelled(launch discovery.Launch) string {
	parts := append([]string{launch.Command + launch.URL}, launch.Args...)
	for _, table := range []map[string]string{launch.Env, launch.Headers} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			parts = append(parts, name+"="+table[name])
		}
	}
	line := strings.Join(parts, " ")
	for _, input := range launch.Inputs {
		if input.Value != "" {
			line = strings.ReplaceAll(line, "${keyring:"+input.Name+"}", "<"+input.Value+">")
		}
	}
	return line
}

func TestEachClientsVariables(t *testing.T) {
	servers := func(entry string) string { return `{"mcpServers": {"a": {"command": "run", ` + entry + `}}}` }
	for _, test := range []struct{ goos, id, text, want string }{
		{"linux", "claude-code", servers(`"args": ["${DIR}/x", "${N:-3}", "${HOME}"]`), "run ${env:DIR}/x ${env:N:-3} ${userHome}"},
		{"linux", "claude-code", servers(`"env": {"PASSWORD": "$ECRET_9z"}`), "run PASSWORD=<$ECRET_9z>"},
		{"linux", "claude-desktop", servers(`"env": {"PASSWORD": "a${b}c9z-%ABC%"}`), "run PASSWORD=<a${b}c9z-%ABC%>"},
		{"linux", "gemini-cli", servers(`"env": {"TOKEN": "$my_token"}`), "run TOKEN=${env:my_token}"},
		{"windows", "gemini-cli", servers(`"env": {"TOKEN": "%MY_TOKEN%"}`), "run TOKEN=${env:MY_TOKEN}"},
		{"linux", "cursor", servers(`"args": ["${workspaceFolder}", "${env:A}"]`), "run ${workspaceFolder} ${env:A}"},
		{"linux", "windsurf", servers(`"env": {"TOKEN": "${file:~/token}"}`), "run TOKEN=${keyring:TOKEN}"},
		{"linux", "crush", `{"mcp": {"a": {"command": "run", "env": {"TOKEN": "$(pass show x)"}}}}`, "run TOKEN=${keyring:TOKEN}"},
		{"linux", "opencode", `{"mcp": {"a": {"command": ["run", "{env:A}"], "environment": {"B": "{env:B}"}}}}`, "run ${env:A} B=${env:B}"},
		{
			"linux", "vscode", `{"inputs": [{"id": "x", "password": true}], "servers": {"a": {"command": "run", "args": ["${input:x}", "${input:y}"]}}}`,
			"run ${keyring:x} ${input:y}",
		},
		{"linux", "zed", `{"context_servers": {"a": {"command": {"path": "run", "args": ["b"]}}, "extension": {"settings": {}}}}`, "run b"},
		{"linux", "codex", "[mcp_servers.a]\nurl = 'https://a.test/mcp'\nbearer_token_env_var = 'T'", "https://a.test/mcp Authorization=Bearer ${env:T}"},
		{"linux", "codex", "[mcp_servers.a]\ncommand = 'run'\nenv_vars = ['A']", "run A=${env:A:-}"},
		{"linux", "mistral-vibe", "[[mcp_servers]]\nname = 'a'\ntransport = 'stdio'\ncommand = 'run'", "run"},
		{"linux", "copilot-jetbrains", `{"servers": {"a": {"url": "https://a.test/", "requestInit": {"headers": {"X": "1"}}}}}`, "https://a.test/ X=1"},
		{"linux", "continue", "mcpServers:\n- uses: x/y\n- {name: a, command: run, args: [-p, 80], env: {T: '${{ secrets.T }}'}}", "run -p 80 T=${keyring:T}"},
		{"linux", "goose", "extensions:\n  dev: {type: builtin}\n  a: {cmd: run, envs: {}, env_keys: [TOKEN]}", "run TOKEN=${keyring:TOKEN}"},
	} {
		m := newMachine(t, test.goos)
		m.write(test.id, test.text)
		found, problems := m.importable(test.id)
		if got := spelled(found["a"].Launch); got != test.want || len(found) != 1 || problems != "" {
			t.Errorf("%s %s\ngot  %s\nwant %s\n%s", test.id, test.text, got, test.want, problems)
		}
	}
}

func TestAFixedRedirectIsCarriedOver(t *testing.T) {
	for _, test := range []struct{ id, key, stated, want string }{
		{"claude-code", "mcpServers", `"callbackPort": 3118`, "http://localhost:3118/callback"},
		{"opencode", "mcp", `"callbackPort": 3118`, "http://127.0.0.1:3118/mcp/oauth/callback"},
		{"opencode", "mcp", `"callbackPort": 1, "redirectUri": "http://localhost:8080/back"`, "http://localhost:8080/back"},
		{"gemini-cli", "mcpServers", `"redirectUri": "http://localhost:7777/oauth/callback"`, "http://localhost:7777/oauth/callback"},
	} {
		m := newMachine(t, "linux")
		m.write(test.id, `{"`+test.key+`": {"a": {"url": "https://a.test/mcp", "oauth": {"clientId": "desk", `+test.stated+`}}}}`)
		found, problems := m.importable(test.id)
		if oauth := found["a"].Launch.OAuth; oauth == nil || oauth.RedirectURL != test.want {
			t.Errorf("%s %s gave %+v %s", test.id, test.stated, oauth, problems)
		}
	}
}

func TestMergingAndNaming(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("claude-code", `{"mcpServers": {
		"git": {"command": "git-mcp", "env": {"TOKEN": "work-9f8e7d"}},
		"wiki": {"type": "http", "url": "https://wiki.test/mcp"},
		"gateway": {"command": "C:\\bin\\MCPTray.exe", "args": ["connect"]}},
		"projects": {"/src/shop": {"mcpServers": {"git": {"command": "./git"}}, "disabledMcpServers": ["git"]}}}`)
	m.write("cursor", `{"mcpServers": {
		"Code Host": {"command": "git-mcp", "args": [], "env": {"TOKEN": "work-9f8e7d"}},
		"git": {"command": "git-mcp", "env": {"TOKEN": "home-1a2b3c"}},
		"wiki": {"url": "https://wiki.test/mcp", "disabled": true},
		"mcptray": {"url": "http://127.0.0.1:1/mcp"},
		"typo": {"comand": "x"}}}`)
	m.write("kiro", "{")
	servers, problems := m.importable()
	if got, want := slices.Sorted(maps.Keys(servers)), []string{"git", "git-cursor", "git-shop", "wiki"}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	if git, wiki := servers["git"], servers["wiki"]; len(git.Origins) != 2 || len(wiki.Origins) != 2 || wiki.Disabled {
		t.Errorf("not merged: %+v, %+v", git, wiki)
	}
	if shop := servers["git-shop"]; !shop.Disabled || shop.Launch.Dir != "/src/shop" {
		t.Errorf("got %+v", shop)
	}
	if !strings.Contains(problems, `"typo"`) || !strings.Contains(problems, m.of("kiro").Path) {
		t.Errorf("the problems are %q", problems)
	}
	if encoded, _ := json.Marshal(servers); strings.Contains(string(encoded), "9f8e7d") {
		t.Errorf("a secret was encoded: %s", encoded)
	}
	if _, err := m.find(Search{Clients: []string{"kiro"}}); err == nil {
		t.Error("a broken file was not refused")
	}
}

func TestEachWayToSwitchAServerOff(t *testing.T) {
	const servers = `"mcpServers": {"On": {"command": "a"}, "Off": {"command": "b"%s}}`
	for _, test := range []struct{ id, inEntry, inFile, other, inOther string }{
		{id: "jan", inEntry: `, "active": false`},
		{id: "qwen-code", inFile: `, "mcp": {"excluded": ["Off"]}`},
		{id: "gemini-cli", inFile: `, "mcp": {"allowed": ["On"]}`},
		{id: "claude-code", other: ".claude/settings.json", inOther: `{"deniedMcpServers": [{"serverName": "Off"}]}`},
		{id: "gemini-cli", other: ".gemini/mcp-server-enablement.json", inOther: `{"off": {"enabled": false}}`},
		{id: "copilot-cli", other: ".copilot/settings.json", inOther: `{"disabledMcpServers": ["Off"]}`},
	} {
		m := newMachine(t, "linux")
		m.write(test.id, "{"+fmt.Sprintf(servers, test.inEntry)+test.inFile+"}")
		if test.other != "" {
			m.writeFile(m.user(test.other), test.inOther)
		}
		if found, _ := m.importable(test.id); found["on"].Disabled || !found["off"].Disabled {
			t.Errorf("%s gave %+v", test.id, found)
		}
	}
}

func TestServersInOtherFiles(t *testing.T) {
	m := newMachine(t, "linux")
	second := m.user(".config/opencode/opencode.jsonc")
	m.writeFile(m.user(".config/opencode/opencode.json"), `{"mcp": {"a": {"command": ["a"]}}}`)
	m.writeFile(second, `{"mcp": {"b": {"command": ["b"]}}}`)
	m.writeFile(m.user(".config/JetBrains/GoLand2025.1/options/llm.mcpServers.xml"), `<application><component><McpServerCommand>
		<option name="name" value="c"/><option name="programPath" value="run"/><option name="arguments" value="C:\x  &quot;y z&quot;"/>
		<envs><env name="A" value="1"/></envs></McpServerCommand></component></application>`)
	servers, _ := m.importable()
	if c := servers["c"].Launch; len(servers) != 3 || !slices.Equal(c.Args, []string{`C:\x`, "y z"}) || c.Env["A"] != "1" {
		t.Fatalf("got %+v", servers)
	}
	if done := m.migrate(); len(done.Changes) != 3 || !strings.Contains(m.readFile(second), `"--server", "b"]`) {
		t.Errorf("got %+v", done)
	}
}

func TestOpenCode2KeepsItsServersOneLevelDown(t *testing.T) {
	m := newMachine(t, "linux")
	const text = `{"mcp": {"timeout": {"catalog": 1}, "old": {"type": "local", "command": ["a"]},
		"servers": {"new": {"type": "local", "command": ["b"], "disabled": true}}}}`
	m.write("opencode", text)
	if servers, problems := m.importable(); len(servers) != 2 || !servers["new"].Disabled || problems != "" {
		t.Fatalf("got %+v, %s", servers, problems)
	}
	if m.migrate(); len(m.of("opencode").InPlace) != 2 {
		t.Fatal(m.read("opencode"))
	}
	m.restoreAll()
	m.expectFile("opencode", text)
}

func TestTwoAccountsAtOneAddressAreTwoServers(t *testing.T) {
	m := newMachine(t, "linux")
	const remote = `{"type": "http", "url": "https://notes.test/mcp"}`
	m.write("claude-code", `{"mcpServers": {"notes-work": `+remote+`, "notes-play": `+remote+`}}`)
	m.write("cursor", `{"mcpServers": {"notes-work": `+remote+`, "diary": `+remote+`}}`)
	for _, imported := range []bool{false, true} {
		var got []string
		for _, c := range m.approve() {
			got = append(got, fmt.Sprint(c.ID, c.Owners, c.Imported == imported))
		}
		want := []string{"notes-play[claude-code] true", "notes-work[claude-code cursor] true", "diary[cursor] true"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestSecretsLeaveTheLaunchAndNothingElseChanges(t *testing.T) {
	for _, test := range []struct{ entry, want string }{
		{`"command": "run", "args": ["postgres://me:ab/cd@host/db"]`, "run <postgres://me:ab/cd@host/db>"},
		{`"command": "run", "args": ["postgres://me:a%40b@host/db"]`, "run postgres://me:<a@b>@host/db"},
		{`"command": "run", "args": ["-u", "me", "-p", "sunshine"]`, "run -u me -p <sunshine>"},
		{`"url": "https://a.test/k3Jd8sLq0Zx7/mcp?v=2"`, "https://a.test/<k3Jd8sLq0Zx7>/mcp?v=2"},
		{`"url": "https://a.test/", "headers": {"X-Odd": "open sesame"}`, "https://a.test/ X-Odd=<open sesame>"},
		{`"command": "run", "env": {"TO": "https://a.test/hooks/1/sesame-2"}`, "run TO=https://a.test/hooks/1/<sesame-2>"},
		{`"command": "run", "env": {"TOKEN": "changeme", "KEY": "", "LOG_LEVEL": "info"}`, "run KEY= LOG_LEVEL=info TOKEN=<changeme>"},
		{`"command": "run", "env": {"TOKEN": "pre-${A}", "DIR": "${HOME}/x"}`, "run DIR=${userHome}/x TOKEN=<pre->${env:A}"},
		{`"command": "run", "args": ["<html>", "$HOME", "/path/to/x", "${env:A}"]`, "run <html> $HOME /path/to/x <${env:A}>"},
		{
			`"command": "npx", "args": ["mcp-remote", "--header", "Authorization:${AUTH}"], "env": {"AUTH": "Bearer abc123x"}`,
			"npx mcp-remote --header Authorization:${AUTH} AUTH=Bearer <abc123x>",
		},
	} {
		m := newMachine(t, "linux")
		m.write("claude-code", `{"mcpServers": {"a": {`+test.entry+`}}}`)
		found, problems := m.importable()
		launch := found["a"].Launch
		if got := spelled(launch); got != test.want {
			t.Errorf("got  %s\nwant %s\n%s", got, test.want, problems)
		}
		described := discovery.Parse("a.md", discovery.Render(discovery.Profile{Name: "a"}, launch)).Servers
		if len(described) != 1 || described[0].Proposals[0].Fingerprint() != launch.Fingerprint() {
			t.Errorf("the descriptor of %s gives %+v", test.want, described)
		}
	}
}

func TestAnyValueCanBeMarked(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("cursor", `{"mcpServers": {"a": {"command": "run", "args": ["open"], "env": {"API_KEY": "public", "PORT": "80"}},
		"b": {"url": "https://b.test/team/mcp?as=me", "headers": {"PORT": "81"}}}}`)
	found, err := m.find(Search{Marks: []Mark{{"a", "arg1", true}, {"a", "API_KEY", false}, {"", "PORT", true}, {"b", "URL", true}}})
	m.ok(err)
	for i, want := range []string{"run <open> API_KEY=public PORT=<80>", "https://b.test/<team>/<mcp>?as=<me> PORT=<81>"} {
		if got := spelled(discovery.Normalize(found.Servers[i].Launch)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := m.find(Search{Marks: []Mark{{"b", "arg1", true}}}); err == nil {
		t.Error("a mark that fits nothing was accepted")
	}

	*m.servers = []Approved{{ID: "a", InForce: true, Launch: found.Servers[0].Launch}}
	m.setKey("a", "ARG1", "open")
	m.setKey("a", "PORT", "80")
	if again, _ := m.importable(); !again["a"].Imported {
		t.Errorf("without the marks it is another server: %+v", again)
	}
}
