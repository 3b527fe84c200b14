package discovery

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func entry(t *testing.T, text string) Launch {
	t.Helper()
	launch, _, err := Entry([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Normalize(launch)
}

func TestNormalize(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	for _, c := range [][2]string{
		{`"env": {"A_KEY": "k1", "B_KEY": "k1", "MAX_TOKENS": "5", "KEY_FILE": "/k", "AUTH": "true", "C_KEY": ""}`,
			"AUTH=true A_KEY=${keyring:A_KEY} B_KEY=${keyring:B_KEY} C_KEY=${keyring:C_KEY} KEY_FILE=/k MAX_TOKENS=5 x has:A_KEY=k1 has:B_KEY=k1 may:C_KEY"},
		{`"env": {"A": "` + token + `", "DB": "pg://u:p%40w@h/d"}`, "A=${keyring:A} DB=pg://u:${keyring:DB_PASSWORD}@h/d x has:A=" + token + " has:DB_PASSWORD=p@w"},
		{`"env": {"A_KEY": "<key>", "B": "FILL_HERE", "C": "your-id", "D_TOKEN": "sk-...", "E": "Do your best", "F": "{time} {level}", "G": "Al <al@a.test>"}`,
			"A_KEY=${keyring:A_KEY} B=${input:B} C=${input:C} D_TOKEN=${keyring:D_TOKEN} E=Do your best F={time} {level} G=Al <al@a.test> x needs:A_KEY needs:B needs:C needs:D_TOKEN"},
		{`"env": {"A": "${HOME}/a", "B": "${B:-1}", "C": "{env:C}", "D": "${{ secrets.d }}", "E_KEY": "$OTHER", "F_KEY": "pa$SW0RD", "P": "%APPDATA%\\p"}`,
			`A=${userHome}/a B=${env:B:-1} C=${env:C} D=${keyring:D} E_KEY=${keyring:E_KEY} F_KEY=${keyring:F_KEY} P=${env:APPDATA}\p x needs:D needs:E_KEY has:F_KEY=pa$SW0RD`},
		{`"args": ["--api-key", "k1", "--token=k2", "-e", "A_SECRET=k3", "--header", "X-Key: k4", "/path/to/data:/data", "<a> or <b>"]`,
			"x|--api-key|${keyring:API_KEY}|--token=${keyring:TOKEN}|-e|A_SECRET=${keyring:A_SECRET}|--header|X-Key: ${keyring:X_KEY}|${input:PATH_TO_DATA}:/data|${input:A} or ${input:B} " +
				"has:API_KEY=k1 has:TOKEN=k2 has:A_SECRET=k3 has:X_KEY=k4 needs:PATH_TO_DATA needs:A needs:B"},
		{`"args": ["--key", "k1", "--key", "k2"]`, "x|--key|${keyring:KEY}|--key|${keyring:KEY_2} has:KEY=k1 has:KEY_2=k2"},
		{`"args": ["mcp-remote", "--header", "Authorization:${AUTH}"], "env": {"AUTH": "Bearer k1"}`, "AUTH=Bearer ${keyring:AUTH} x|mcp-remote|--header|Authorization:${AUTH} has:AUTH=k1"},
		{`"url": "https://u:pw@<token>.a.test/{org}/` + token + `?api_key=a%2Bb&v=1"`,
			"x https://u:${keyring:PASSWORD}@${input:TOKEN}.a.test/${input:ORG}/${keyring:URL_SECRET}?api_key=${keyring:API_KEY}&v=1 " +
				"has:PASSWORD=pw needs:TOKEN needs:ORG has:URL_SECRET=" + token + " has:API_KEY=a+b"},
		{`"command": "sh", "args": ["-c", "KEY=k1 TOKEN=\"x$(evil)\" run $HOME ${A} <in>"]`, `sh|-c|KEY=${keyring:KEY} TOKEN="x$(evil)" run $HOME ${A} <in> has:KEY=k1`},
	} {
		if got := summary(entry(t, `{"command": "x", `+c[0]+`}`)); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func lookup(values map[string]string) func(Reference) (string, bool) {
	return func(r Reference) (string, bool) {
		value, ok := values[r.Name]
		if r.Kind == UserHomeReference {
			return "/home/al", true
		}
		return value, ok
	}
}

func TestExpand(t *testing.T) {
	launch := Launch{
		Command: "~/bin/x", Args: []string{"--a", "${input:NONE}", "--b=${input:NONE}", "pg://u:${keyring:KEY}@h/${input:PATH}", "${env:GONE:-d}", "${keyring:KEY}"},
		Env:     map[string]string{"A": "${keyring:KEY}", "B": "${input:NONE}"},
		URL:     "https://${input:HOST}/${input:PATH}/${keyring:KEY}?n=${input:NONE}&k=${keyring:KEY}",
		Headers: map[string]string{"A": "Bearer ${input:NONE}"},
		Inputs:  []Input{{Name: "NONE", Optional: true}},
	}
	const raw, escaped = "a/@ ${env:X}", "a%2F%40%20%24%7Benv%3AX%7D"
	got, err := launch.Expand(lookup(map[string]string{"KEY": raw, "HOST": "a.test:1", "PATH": "p/q?"}))
	want := "A=" + raw + " /home/al/bin/x|pg://u:" + escaped + "@h/p/q?|d|" + raw + " https://a.test:1/p/q%3F/a%2F@%20$%7Benv:X%7D?k=" + escaped
	if summary(got) != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", summary(got), err, want)
	}
	if launch.Env["B"] == "" {
		t.Error("the launch itself was changed")
	}
	_, err = launch.Expand(lookup(map[string]string{"HOST": "h"}))
	if missing, ok := errors.AsType[*MissingError](err); !ok || missing.Error() != "no value for KEY, PATH" {
		t.Errorf("got %v", err)
	}
}

func TestExpandRefusesValuesThatBreakOut(t *testing.T) {
	for value, launch := range map[string]Launch{
		"zq\r\nB: c":      {URL: "https://a.test", Headers: map[string]string{"A": "${keyring:V}"}},
		"zq.test/":        {URL: "https://${input:V}.a.test"},
		".zq.test":        {URL: "https://a.test${keyring:V}"},
		"https://zq.test": {URL: "${keyring:V}"},
		"file:///zq":      {URL: "${input:V}"},
	} {
		if got, err := launch.Expand(lookup(map[string]string{"V": value})); err == nil || strings.Contains(err.Error(), "zq") {
			t.Errorf("%q gives %s, %v", value, summary(got), err)
		}
	}
}

func TestFingerprintCoversEachPart(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		``, `"command": "y"`, `"args": ["a", "b"]`, `"args": ["a b"]`, `"args": ["b", "a"]`, `"args": [""]`, `"cwd": "a"`, `"env": {"A": "b"}`, `"env": {"A": ""}`,
		`"headers": {"A": "b"}`, `"url": "https://b.test"`, `"type": "sse"`, `"auth": "oauth"`, `"oauth": {"clientId": "a"}`, `"oauth": {"scopes": ["a"]}`,
		`"oauth": {"tokenUrl": "https://t.test"}`, `"oauth": {"authUrl": "https://t.test"}`, `"oauth": {"grant": "device"}`, `"health": "/a"`,
		`"health": {"path": "/a", "interval": 9}`, `"args": ["${input:A}"]`, `"args": ["${keyring:A}"]`,
		`"envFile": "a"`, `"oauth": {"callbackPort": 1}`, `"oauth": {"callbackPort": 2}`,
	} {
		fingerprint := entry(t, `{"command": "x", "url": "https://a.test", `+text+`}`).Fingerprint()
		if other, ok := seen[fingerprint]; ok {
			t.Errorf("%s and %s have one fingerprint", text, other)
		}
		seen[fingerprint] = text
	}
}

func TestFingerprintIsStable(t *testing.T) {
	// Users' approvals are lost if this changes.
	const want = "87b0fbd891db358525809a8f1cdc510eca85535b8f7a7c80051605fc4bb09d62"
	for _, secret := range []string{"one", "two", "${keyring:A_KEY}", "<your key>"} {
		if got := entry(t, `{"command": "x", "args": ["a"], "url": "https://a.test", "headers": {"B": "c"}, "env": {"A_KEY": "`+secret+`"}}`).Fingerprint(); got != want {
			t.Errorf("%s gives %s", secret, got)
		}
	}
}

func TestReferencesAndAsWritten(t *testing.T) {
	launch := entry(t, `{"command": "~/x", "args": ["a", "${env:E}"], "env": {"K_KEY": "k"}, "url": "https://a.test/{org}", "oauth": {"clientSecret": "s"}}`)
	var got []string
	for _, use := range launch.References() {
		got = append(got, use.String()+" "+use.Where)
	}
	want := []string{"${keyring:K_KEY} environment variable K_KEY", "${userHome} command", "${env:E} argument 2", "${input:ORG} URL", "${keyring:CLIENT_SECRET} OAuth client secret"}
	if !slices.Equal(got, want) || launch.AsWritten().URL != "https://a.test/{org}" {
		t.Errorf("got %q and %s", got, launch.AsWritten().URL)
	}
}

func TestCautions(t *testing.T) {
	for text, want := range map[string]string{
		`"command": "npx", "args": ["-y", "a@1.2.3"]`:                                        "",
		`"command": "uvx", "args": ["--from", "a==1.2", "b"]`:                                "",
		`"url": "https://mcp.a.com", "oauth": {"tokenUrl": "https://id.a.com/t"}`:            "",
		`"url": "http://127.0.0.1:1", "oauth": {"tokenUrl": "http://localhost:2"}`:           "",
		`"command": "cmd", "args": ["/c", "npx", "-y", "a@1.2.3"]`:                           "",
		`"command": "cmd", "args": ["/c", "npx", "a@1.2.3", "x&calc"]`:                       "evaluate a script",
		`"command": "cmd", "args": ["/c", "del", "notes"]`:                                   "evaluate a script",
		`"command": "bash", "args": ["-lc", "a"]`:                                            "evaluate a script",
		`"command": "npx", "args": ["@a/b@latest"]`:                                          "No version of @a/b is pinned",
		`"command": "docker", "args": ["run", "-v", "/:/host", "a:1.0"]`:                     "wide access",
		`"url": "https://a.co.uk", "oauth": {"tokenUrl": "https://b.co.uk/t"}`:               "another domain",
		`"url": "https://a.onrender.com", "oauth": {"tokenUrl": "https://b.onrender.com"}`:   "another domain",
		`"command": "docker", "args": ["run", "--mount", "type=bind,src=/,dst=/h", "a:1.0"]`: "wide access",
		`"command": "x", "envFile": "~/.env"`:                                                "whatever ~/.env then holds",
		`"url": "https://a.test", "oauth": {"callbackPort": 4711}`:                           "",
		`"url": "http://a.test"`:                                                             "plain HTTP",
		`"url": "https://аpple.test"`:                                                        "imitate",
		`"command": "x", "args": ["a\u202eb"]`:                                               "hidden characters",
		`"command": "x", "args": ["--token", "k"]`:                                           "TOKEN is passed as an argument",
		`"command": "x", "env": {"LD_PRELOAD": "a"}`:                                         "LD_PRELOAD",
		`"command": "node", "args": ["${workspaceFolder}/a.js"]`:                             "project folder",
		`"url": "https://a.test", "headers": {"A": "${env:MINE}"}`:                           "MINE is sent over the network",
	} {
		if got := Cautions(entry(t, "{"+text+"}")); len(got) != min(len(want), 1) || want != "" && !strings.Contains(got[0], want) {
			t.Errorf("%s gives %q", text, got)
		}
		for _, warning := range Warnings(entry(t, "{"+text+"}")) {
			if warning.Remedy == "" {
				t.Errorf("%q has no remedy", warning.Text)
			}
		}
	}
}

func TestFromText(t *testing.T) {
	for text, want := range map[string]string{
		" https://mcp.linear.test/sse\n":                                               "linear https://mcp.linear.test/sse",
		"localhost:3000/mcp":                                                           "local http://localhost:3000/mcp",
		"npx -y @modelcontextprotocol/server-filesystem '/my files'":                   "filesystem npx|-y|@modelcontextprotocol/server-filesystem|/my files",
		"A_KEY=k1 node /srv/notes/dist/index.js":                                       "notes A_KEY=${keyring:A_KEY} node|/srv/notes/dist/index.js has:A_KEY=k1",
		"npx @tides/mcp@2":                                                             "tides npx|@tides/mcp@2",
		"codex mcp add wiki \\\n --url https://a.test":                                 "wiki https://a.test",
		`{"command": "my-tool"}`:                                                       "my-tool my-tool",
		`"a": {"command": "x"}, "b": {"url": "https://b.test"}`:                        "a x; b https://b.test",
		"´´´toml\n[mcp_servers.c]\ncommand = \"x\"\n´´´":                               "c x",
		"mcpServers:\n  - name: d\n    command: x":                                     "d x",
		"# MCP Server: Tide Tables\n- URL: https://a.test":                             "tide-tables https://a.test",
		`{"name": "a.b/c-mcp", "remotes": [{"type": "sse", "url": "https://a.test"}]}`: "c https://a.test sse",
		"": "", "a | b": "", `{"command": "x`: "", `{"a": 1}`: "", "ftp://a.test": "",
	} {
		servers, err := FromText(string(document(text)))
		var got []string
		for _, server := range servers {
			got = append(got, server.ID+" "+summary(server.Proposals[0].Launch))
		}
		if strings.Join(got, "; ") != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	server := FromCommand([]string{"A_KEY=k1", "uvx", "mcp-server-time==1.0", "a b", ">"})
	if got := server.ID + " " + summary(server.Proposals[0].Launch); got != "time A_KEY=${keyring:A_KEY} uvx|mcp-server-time==1.0|a b|> has:A_KEY=k1" {
		t.Error(got)
	}
}

func TestReplaceSecrets(t *testing.T) {
	for _, c := range []struct{ name, text, old, reference string }{
		{"a.md", specification, "q7Lm*Zp_90_x", "${keyring:CLIENT_SECRET}"},
		{"a.md", "The secret is below.\n- URL: https://a.test\n- Client Secret: @\n", "secret", "${keyring:CLIENT_SECRET}"},
		{"a.md", "- Command: db pg://postgres:@" + "\x01h/postgres\n", "postgres", "${keyring:PASSWORD}"},
		{"a.md", "- URL: https://a.test/?token=@\n", "a%2Bb", "${keyring:TOKEN}"},
		{"a.md", "Ours is @.\n- Command: x --key @ --key @\n", "Zq81kkPw02x", "${keyring:KEY}"},
		{"a.json", `{"mcpServers": {"a": {"command": "x", "env": {"A_KEY": "@"}}, "b": {"command": "y", "env": {"B_KEY": "Zq81\"kk\\Pw02x"}}}}`, `Zq81\"kk\\Pw02x`, "${keyring:A_KEY}"},
	} {
		fill := func(value string) string {
			return strings.NewReplacer("@", value, "\x01", "@", "q7Lm*Zp_90_x", value).Replace(c.text)
		}
		wanted := savedForms(fill(c.reference))
		for form, data := range savedForms(fill(c.old)) {
			got, err := ReplaceSecrets(data, Parse(c.name, data).Servers[0].Proposals[0].Launch)
			if string(got) != string(wanted[form]) {
				t.Errorf("%s: got %q, %v", form, got, err)
			}
		}
	}
	if _, err := ReplaceSecrets([]byte("- Command: y"), Launch{Command: "x"}); err == nil {
		t.Error("a file that has changed was accepted")
	}
	hidden := "cursor://x/mcp/install?config=eyJjb21tYW5kIjoieCIsImVudiI6eyJLRVkiOiJacTgxIn19"
	if _, err := ReplaceSecrets([]byte(hidden), best(t, "a.md", hidden)); err == nil || strings.Contains(err.Error(), "Zq81") {
		t.Errorf("a secret in base64 gives %v", err)
	}
}
