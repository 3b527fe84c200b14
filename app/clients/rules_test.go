package clients

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhatAClientDeniesIsWithheld(t *testing.T) {
	servers := func(inEntry, beside string) string {
		return `{"mcpServers": {"my.db": {"command": "db"` + inEntry + `}}` + beside + `}`
	}
	openCode := func(beside string) string { return `{"mcp": {"my.db": {"command": ["db"]}}, ` + beside + `}` }
	const codex = "[mcp_servers.'my.db']\ncommand = 'db'\n"
	tools := []string{"query", "drop_table", "drop.view"}
	for _, test := range []struct{ id, text, other, inOther, withheld string }{
		{"claude-code", servers("", ""), ".claude/settings.json", `{"permissions": {"allow": ["mcp__my_db__query"],
			"deny": ["Bash(rm *)", "mcp__other", "mcp__my_db__drop_view"]}}`, "drop.view"},
		{"claude-code", servers("", ""), ".claude/settings.json", `{"permissions": {"deny": ["mcp__*__drop*"]}}`, "drop_table drop.view"},
		{"claude-code", servers("", ""), ".claude/settings.json", `{"permissions": {"deny": ["mcp__my_db"]}}`, "query drop_table drop.view"},
		{"claude-code", servers("", ""), "shop/.claude/settings.local.json", `{"permissions": {"deny": ["mcp__my_db__query"]}}`, "query"},
		{id: "codex", text: codex + "disabled_tools = ['drop_table']", withheld: "drop_table"},
		{id: "codex", text: codex + "enabled_tools = ['query', 'drop_table']\ndisabled_tools = ['query']", withheld: "query drop.view"},
		{id: "codex", text: codex + "tools.query.approval_mode = 'approve'"},
		{id: "gemini-cli", text: servers(`, "excludeTools": ["drop_table"], "trust": true`, ""), withheld: "drop_table"},
		{id: "gemini-cli", text: servers(`, "includeTools": ["query(sql)"]`, ""), withheld: "drop_table drop.view"},
		{id: "gemini-cli", text: servers("", `, "tools": {"exclude": ["mcp_my_db_query", "drop_table"]}`), withheld: "query drop_table"},
		{"gemini-cli", servers("", ""), ".gemini/policies/mine.toml", "[[rule]]\nmcpName = 'my.db'\ntoolName = 'query'\n" +
			"decision = 'allow'\npriority = 9\n[[rule]]\nmcpName = 'my.db'\ndecision = 'deny'\npriority = 1", "drop_table drop.view"},
		{id: "opencode", text: openCode(`"permission": {"bash": {"*": "deny"}, "my_db_drop_table": "deny"}`), withheld: "drop_table"},
		{id: "opencode", text: openCode(`"permission": {"my_db_*": "deny", "my_db_query": "ask"}`), withheld: "drop_table drop.view"},
		{id: "opencode", text: openCode(`"permission": {"my_db_query": "allow", "my*": "deny"}`), withheld: "query drop_table drop.view"},
		{id: "opencode", text: openCode(`"agent": {"build": {"tools": {"*drop_?iew": false}}}`), withheld: "drop.view"},
		{id: "opencode", text: openCode(`"permissions": [{"action": "my_db_query", "effect": "deny"}]`), withheld: "query"},
		{id: "copilot-cli", text: servers(`, "tools": ["query"]`, ""), withheld: "drop_table drop.view"},
		{id: "copilot-cli", text: servers(`, "tools": ["*"]`, "")},
		{id: "kiro", text: servers(`, "disabledTools": ["query"], "autoApprove": ["drop_table"]`, ""), withheld: "query"},
		{id: "goose", text: "extensions:\n  my.db: {cmd: db, available_tools: []}"},
	} {
		m := newMachine(t, "linux")
		m.write(test.id, test.text)
		if test.other != "" {
			m.writeFile(m.user(test.other), test.inOther)
		}
		found, err := m.find(Search{Folder: m.user("shop")})
		if m.ok(err); len(found.Servers) != 1 {
			t.Fatalf("%s %s gave %+v", test.id, test.text, found)
		}
		got := slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return !found.Servers[0].Withheld.Withholds(tool) })
		if strings.Join(got, " ") != test.withheld {
			t.Errorf("%s %s %s withholds %q, want %q", test.id, test.text, test.inOther, got, test.withheld)
		}
	}
}

func TestAClientThatWasNotAskedAboutStillCounts(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("cursor", `{"mcpServers": {"db": {"command": "db"}}}`)
	m.write("gemini-cli", `{"mcpServers": {"data": {"command": "db", "includeTools": ["a", "b"]}, "x": {"command": "x"}}}`)
	m.write("copilot-cli", `{"mcpServers": {"db": {"command": "db", "tools": ["b", "c"]}}}`)
	m.write("vscode", `{"servers": {"db": {"command": "db", "sandboxEnabled": true}}}`)
	servers, problems := m.importable("cursor")
	db := servers["db"]
	if got := fmt.Sprint(len(servers), len(db.Origins), db.Owners, db.Withheld, problems); got != "1 1 [copilot-cli cursor gemini-cli vscode] all but b" {
		t.Error(got)
	}
}

func TestEachServerStaysInItsProjects(t *testing.T) {
	m := newMachine(t, "linux")
	shop, blog, lab := m.user("shop"), m.user("blog"), m.user("lab")
	m.write("claude-code", fmt.Sprintf(`{"mcpServers": {"wiki": {"command": "wiki"}, "git": {"command": "git"}}, "projects": {
		%q: {"mcpServers": {"pg": {"command": "pg"}, "git": {"command": "./git"}}, "disabledMcpServers": ["wiki"]},
		%q: {"mcpServers": {"pg": {"command": "pg"}}}, %q: {}}}`, shop, blog, lab))
	m.writeFile(m.user("lab/.mcp.json"), `{"mcpServers": {"git": {"command": "other"}}}`)
	m.writeFile(m.user("blog/.vscode/mcp.json"), `{"servers": {"x": {"command": "x"}}}`)
	m.writeFile(m.user("blog/.codex/config.toml"), "[mcp_servers.y]\ncommand = 'y'")
	servers, problems := m.importable()
	for id, want := range map[string]string{
		"pg-shop": shop + "[]", "pg-blog": blog + "[]", "git-shop": shop + "[]",
		"wiki": fmt.Sprint([]string{shop}), "git": fmt.Sprint([]string{lab, shop}),
	} {
		if got := fmt.Sprint(servers[id].Project, servers[id].NotIn); got != want {
			t.Errorf("%s is in %s, want %s", id, got, want)
		}
	}
	for _, file := range []string{"lab/.mcp.json", "blog/.vscode/mcp.json", "blog/.codex/config.toml"} {
		if strings.Count(problems, m.user(file)) != 1 {
			t.Errorf("%s is not named once in\n%s", file, problems)
		}
	}
}

func TestWhatCannotBeCarriedOverIsLeftAlone(t *testing.T) {
	remote := func(more string) string { return `{"mcpServers": {"a": {"url": "https://a.test/", ` + more + `}}}` }
	for _, test := range []struct{ id, text, other, inOther, reason string }{
		{id: "vscode", text: `{"servers": {"a": {"command": "a", "sandboxEnabled": true}}}`, reason: "sandboxEnabled"},
		{id: "vscode", text: `{"servers": {"a": {"command": "a", "env": {"DEBUG": null}}}}`, reason: "unsets"},
		{id: "cursor", text: remote(`"envFile": ".env"`), reason: "envFile"},
		{id: "claude-code", text: remote(`"headersHelper": "token.sh"`), reason: "headersHelper"},
		{id: "claude-code", text: remote(`"type": "ws"`), reason: "type"},
		{id: "claude-code", text: remote(`"headers": {"X-Key": "${KEY:-k3Jd8sLq}"}`), reason: "default"},
		{id: "gemini-cli", text: remote(`"authProviderType": "google_credentials"`), reason: "authProviderType"},
		{id: "gemini-cli", text: remote(`"oauth": {"audiences": ["x"]}`), reason: "oauth.audiences"},
		{id: "codex", text: "[mcp_servers.a]\nurl = 'https://a.test/'\noauth_resource = 'urn:x'", reason: "oauth_resource"},
		{"codex", "[mcp_servers.a]\ncommand = 'a'", "shop/.codex/config.toml", "[mcp_servers.a]\nargs = ['b']", "part of the same"},
		{"claude-code", remote(`"type": "http"`), ".claude/settings.json", `{"permissions": `, "rules are not known"},
		{"claude-code", remote(`"type": "http"`), ".claude/settings.json", `{"deniedMcpServers": [{"serverUrl": "*"}]}`, "URLs"},
	} {
		m := newMachine(t, "linux")
		m.write(test.id, test.text)
		if test.other != "" {
			m.writeFile(m.user(test.other), test.inOther)
		}
		found, err := m.find(Search{Folder: m.user("shop")})
		m.ok(err)
		said := fmt.Sprint(found.Problems)
		if len(found.Servers) > 0 || !strings.Contains(said, test.reason) || strings.Contains(said, "k3Jd8sLq") {
			t.Errorf("%s gave %+v", test.text, found)
		}
	}
}

func TestAnEntryThatTheClientWillNotLoadIsNotCalledConnected(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("gemini-cli", `{"mcp": {"allowed": ["db"]}}`)
	if note := m.must(m.Add("gemini-cli")).Note; !strings.Contains(note, "does not load") {
		t.Errorf("the note is %q", note)
	}
	m.expectState("gemini-cli", Blocked)
	m.write("gemini-cli", strings.Replace(m.read("gemini-cli"), `"db"`, `"db", "mcptray"`, 1))
	m.expectState("gemini-cli", Connected)
}
