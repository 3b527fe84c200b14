package discovery

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// summary writes a launch on one line: variables, [folder], words, URL, headers, sign-in, and then what it needs.
func summary(l Launch) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		parts = append(parts, name+"="+l.Env[name])
	}
	if l.EnvFile != "" {
		parts = append(parts, "<"+l.EnvFile)
	}
	if l.Dir != "" {
		parts = append(parts, "["+l.Dir+"]")
	}
	if l.Command != "" {
		parts = append(parts, strings.Join(append([]string{l.Command}, l.Args...), "|"))
	}
	parts = append(parts, l.URL, string(l.Transport))
	for _, name := range slices.Sorted(maps.Keys(l.Headers)) {
		parts = append(parts, name+": "+l.Headers[name])
	}
	if o := l.OAuth; o != nil {
		parts = append(parts, "oauth", o.ClientID, o.ClientSecret, o.TokenURL, o.RedirectURL, strings.Join(o.Scopes, ","), o.Grant)
	}
	if l.Health != nil {
		parts = append(parts, "health", l.Health.Endpoint, l.Health.Interval.String())
	}
	for _, input := range l.Inputs {
		switch {
		case input.Value != "":
			parts = append(parts, "has:"+input.Name+"="+input.Value)
		case input.Optional:
			parts = append(parts, "may:"+input.Name)
		default:
			parts = append(parts, "needs:"+input.Name)
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// document lets a test write ´ for a backtick.
func document(text string) []byte { return []byte(strings.ReplaceAll(text, "´", "`")) }

func best(t *testing.T, name, text string) Launch {
	t.Helper()
	file := Parse(name, document(text))
	if len(file.Servers) == 0 {
		t.Fatalf("no server in %q: %q", text, file.Problems)
	}
	return file.Servers[0].Proposals[0].Launch
}

const specification = `---
version: 1.0.1
---
# MCP Server: Builds

Runs and inspects CI builds.
Pick it for failing pipelines.

## Basic Information
- **Name**: Build Farm
- **ID**: builds-01
- **Version**: 2.4.0
- **URL**: https://builds.example.com:8443
- **API Version**: v2

## Authentication
- **Type**: oauth2
- **Client ID**: desk_42
- **Client Secret**: q7Lm*Zp_90_x
- **Token Endpoint**: https://login.example.com/token

## Capabilities
- pipelines
- artifacts

## Regions
### eu-north
- eu-north-1a
- eu-north-1b

### eu-south

## Health Check
- **Endpoint**: /health
- **Interval**: 60 seconds

## Metadata
- **Environment**: production
- **Owner**: build-team
`

func TestSpecificationIsReadInFull(t *testing.T) {
	want := Server{
		ID: "my-builds",
		Profile: Profile{
			Name: "Build Farm", Description: "Runs and inspects CI builds. Pick it for failing pipelines.", DeclaredID: "builds-01",
			Version: "2.4.0", APIVersion: "v2", SpecVersion: "1.0.1", Capabilities: []string{"pipelines", "artifacts"},
			Regions:  []Region{{"eu-north", []string{"eu-north-1a", "eu-north-1b"}}, {Name: "eu-south"}},
			Metadata: []Field{{"Environment", "production"}, {"Owner", "build-team"}},
		},
		Proposals: []Proposal{{Line: 13, Source: "bullets", Launch: Launch{
			URL:    "https://builds.example.com:8443",
			OAuth:  &OAuth{ClientID: "desk_42", ClientSecret: "${keyring:CLIENT_SECRET}", TokenURL: "https://login.example.com/token"},
			Health: &HealthCheck{"/health", time.Minute},
			Inputs: []Input{{Name: "CLIENT_SECRET", Secret: true, Value: "q7Lm*Zp_90_x"}},
		}}},
	}
	for name, data := range savedForms(specification) {
		if file := Parse("My Builds.md", data); !reflect.DeepEqual(file.Servers, []Server{want}) || file.Problems != nil {
			t.Errorf("%s: got %+v", name, file)
		}
	}
}

// savedForms gives a text as various editors save it.
func savedForms(text string) map[string][]byte {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(windows))
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	return map[string][]byte{
		"clean": []byte(text), "CRLF": []byte(windows), "BOM": []byte("\uFEFF" + windows), "UTF-16LE": little, "UTF-16BE": big,
		"trailing spaces": []byte(strings.ReplaceAll(text, "\n", "  \n")),
	}
}

func TestSpellingsOfAURL(t *testing.T) {
	for _, line := range []string{
		"- **URL**: @", "* **url:** @", "URL: @", "- __Endpoint__: <@>", "1. Server URL = ´@´ (production)", "- *URL*: [the server](@)",
		"| Field | Value |\n|---|---|\n| **URL** | @ |", "| Name | URL |\n|--|--|\n| Wiki | @ |", "## URL\n\n@", "## URL\n´´´\n@\n´´´", "**URL** - @",
		"- **URL**:\n  @", "The MCP server is available at @.", "The server's URL is @, as ever.", "> **Base URL**：@", "- <b>URL</b>: \"@\"", "### URL: @",
		"- [x] ***URL***: _@_", "URL\t@", "**URL**\n: @", "- URL: “@”", "- URL:\u202f\u200b@\u200b", "- **MCP Server**: @", "An MCP server.\n- URL: @\n## Usage\nAsk.\n## Examples\nAsk more.",
		"- **Homepage**: https://wiki.test/\n- **URL**: @", "<!-- - **URL**: https://old.test -->\n- **URL**: @",
		"**Owner**: the wiki's team | **URL**: @ | **Version**: 2", "Name: Wiki, URL: @", "**Name:** Wiki<br>**URL:** @",
		"- **Description**: Fetches a page, URL: https://any.test/, or a **URL**: https://other.test/\n- **URL**: @",
	} {
		const address = "https://wiki.example.com:8443/api"
		if got := summary(best(t, "w.md", "# Wiki\n\n"+strings.ReplaceAll(line, "@", address)+"\n")); got != address {
			t.Errorf("%q gives %s", line, got)
		}
	}
}

func TestSpellingsOfACommand(t *testing.T) {
	const want = "LEVEL=debug NOTES_KEY=${keyring:NOTES_KEY} node|/tmp/test/my notes.js|--ro has:NOTES_KEY=k9_f*3"
	for _, text := range []string{
		"- **Command**: node\n- **Args**: \"/tmp/test/my notes.js\" --ro\n- **Env**: LEVEL=debug, NOTES_KEY=k9_f*3",
		"- Command: ´node '/tmp/test/my notes.js' --ro´\n- Environment:\n  - LEVEL=debug\n  - ´NOTES_KEY=k9_f*3´",
		"- **Command**: ´node´\n- **Args**: ´[\"/tmp/test/my notes.js\", \"--ro\"]´\n\n## Environment Variables\n- **LEVEL**: debug\n- ´NOTES_KEY´: ´k9_f*3´",
		"**Command:** node\n\n**Arguments:**\n- ´/tmp/test/my notes.js´\n- --ro\n\n**Env:** ´LEVEL=debug´ ´NOTES_KEY=k9_f*3´",
		"- **Command**: ´node´, **Args**: ´\"/tmp/test/my notes.js\" --ro´ · **Env**: LEVEL=debug, NOTES_KEY=k9_f*3",
		"**Command**: node '/tmp/test/my notes.js' --ro  **Env**: LEVEL=debug NOTES_KEY=k9_f*3  **Owner**: ops",
		"Command: node; Args: \"/tmp/test/my notes.js\" --ro | Env:\n- LEVEL=debug\n- NOTES_KEY=k9_f*3",
		"- Command: node\n- Args: /tmp/test/my notes.js, --ro\n- Env: LEVEL=debug\n- Env: NOTES_KEY=k9_f*3",
		"## Command\n´´´sh\nnode \"/tmp/test/my notes.js\" \\\n  --ro\n´´´\n## Env\n| Name | Value |\n|-|-|\n| LEVEL | debug |\n| NOTES_KEY | k9_f*3 |",
		"- Command: LEVEL=debug NOTES_KEY='k9_f*3' node /tmp/test/my\\ notes.js --ro",
		"- Command: [\"node\", \"/tmp/test/my notes.js\", \"--ro\"]\n- Env: {\"LEVEL\": \"debug\", \"NOTES_KEY\": \"k9_f*3\"}",
		"An MCP server. Start it with ´node \"/tmp/test/my notes.js\" --ro´.\n\nEnv:\n´´´\nLEVEL=debug\nexport NOTES_KEY=\"k9_f*3\"\n´´´",
		"---\ncommand: node\nargs: [\"/tmp/test/my notes.js\", --ro]\nenv:\n  LEVEL: debug\n  NOTES_KEY: k9_f*3\n---\n- Command: other",
		"´´´toml\n[mcp_servers.notes]\ncommand = 'node'\nargs = ['/tmp/test/my notes.js', '--ro']\nenv = {LEVEL = 'debug', NOTES_KEY = 'k9_f*3'}\n´´´",
		"´´´yaml\nextensions:\n  notes:\n    cmd: node\n    args:\n    - /tmp/test/my notes.js\n    - --ro\n    envs: {LEVEL: debug, NOTES_KEY: 'k9_f*3'}\n    type: stdio\n´´´",
		"{\"mcp\": {\"notes\": {\"type\": \"local\",\n\"command\": [\"node\", \"/tmp/test/my notes.js\", \"--ro\"], \"environment\": {LEVEL: 'debug', NOTES_KEY: \"k9_f*3\"}}}}",
		"´´´js\n// settings\n\"notes\": {\n\"command\": \"node\" // or bun\n\"args\": [“/tmp/test/my notes.js”, \"--ro\",],\n...\n\"env\": {\"LEVEL\": debug, \"NOTES_KEY\": \"k9_f*3\"\n´´´",
		"<pre>\n{&quot;context_servers&quot;: {\"n\": {\"command\": {\"path\": \"node\", \"args\": [\"/tmp/test/my notes.js\", \"--ro\"],\n\"env\": {\"LEVEL\": \"debug\", \"NOTES_KEY\": \"k9_f*3\"}}}}}\n</pre>",
		"´´´\n$ claude mcp add notes -s user -e LEVEL=debug \\\n --env NOTES_KEY=k9_f*3 -- node '/tmp/test/my notes.js' --ro\n´´´",
		"Type ´gemini mcp add -e LEVEL=debug -e NOTES_KEY=k9_f*3 notes node \"/tmp/test/my notes.js\" --ro´",
	} {
		if got := summary(best(t, "n.md", text+"\n")); got != want {
			t.Errorf("%q\ngives %s", text, got)
		}
	}
}

func TestALabelInsideAValueStaysThere(t *testing.T) {
	for text, want := range map[string]string{
		"- Command: notes --title 'a, url: b'":                                 "notes|--title|a, url: b",
		"- Command: notes --title \"a | Args: b\"":                             "notes|--title|a | Args: b",
		"- Command: notes\n- Args: ´´'a, **Env**: b'´´":                        "notes|a, **Env**: b",
		"- URL: https://w.test/mcp\n- Headers: X-Team: blue, Version: 2026-01": "https://w.test/mcp Version: 2026-01 X-Team: blue",
	} {
		if got := summary(best(t, "n.md", text+"\n")); got != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestAnEscapedQuoteIsNoDrive(t *testing.T) {
	for args, want := range map[string]string{
		`"q:\"tides\"", "b"`: `notes|q:"tides"|b`,
		`"a:\""`:             `notes|a:"`,
		`"C:\" , "D:\"`:      `notes|C:\|D:\`,
	} {
		if got := summary(best(t, "n.json", `{"mcpServers": {"n": {"command": "notes", "args": [`+args+`]}}}`)); got != want {
			t.Errorf("%s gives %s", args, got)
		}
	}
}

func TestDescriptors(t *testing.T) {
	link := `{"command":"npx -y wiki-mcp","env":{"WIKI_TOKEN":"YOUR_TOKEN"}}`
	const linked = "WIKI_TOKEN=${keyring:WIKI_TOKEN} npx|-y|wiki-mcp needs:WIKI_TOKEN"
	for _, c := range [][2]string{
		{"- URL: https://a.test\n## Authentication\n- Type: Bearer token\n- Token: t0k", "https://a.test Authorization: Bearer ${keyring:TOKEN} has:TOKEN=t0k"},
		{"- URL: https://a.test\n- Auth: bearer", "https://a.test Authorization: Bearer ${keyring:TOKEN} needs:TOKEN"},
		{"- URL: https://a.test\n- Auth: none", "https://a.test"},
		{"- URL: https://a.test\n- **Authentication**:\n  - Type: api_key\n  - Header: X-Pin\n  - Key: 4711x\n- Transport: SSE", "https://a.test sse X-Pin: ${keyring:API_KEY} has:API_KEY=4711x"},
		{"- URL: https://a.test\n- API Key: ask the wiki team", "https://a.test X-API-Key: ${keyring:API_KEY} needs:API_KEY"},
		{"- URL: https://a.test\n## Auth\n- Type: basic\n- Username: al\n- Password: p@ss", "https://al:${keyring:PASSWORD}@a.test has:PASSWORD=p@ss"},
		{"- URL: https://a.test\n- Headers:\n  - Authorization: Bearer abc.1\n  - X-Team: blue", "https://a.test Authorization: Bearer ${keyring:AUTHORIZATION} X-Team: blue has:AUTHORIZATION=abc.1"},
		{"- URL: https://a.test\n- Header: ´X-Api-Key: ${env:KEY}´", "https://a.test X-Api-Key: ${env:KEY}"},
		{"- URL: https://a.test\n## OAuth\n- Client ID: my-app\n- Client Secret: secret\n- Scopes: ´read´, ´write´\n- Grant type: client credentials",
			"https://a.test oauth my-app ${keyring:CLIENT_SECRET} read,write client_credentials has:CLIENT_SECRET=secret"},
		{"An MCP server that lives at https://a.test. The client ID is desk_42 and the token endpoint is https://b.test/t.", "https://a.test oauth desk_42 https://b.test/t"},
		{"´´´json\n{\"url\": \"https://a.test/mcp\"}\n´´´\n## Health\n- Path: ´GET /up´\n- Interval: every 5 minutes", "https://a.test/mcp health /up 5m0s"},
		{"- URL: localhost:3000/mcp\n- Command: cd /srv/x && npm start", "[/srv/x] npm|start http://localhost:3000/mcp"},
		{"- Command: uvx wiki\n- URL: https://github.com/x/wiki", "uvx|wiki"},
		{`- Command: C:\Program Files\Wiki Tools\wiki.exe --dir C:\new`, `C:\Program Files\Wiki Tools\wiki.exe|--dir|C:\new`},
		{"- Command: uvx wiki\n## Environment\n- ´WIKI_TOKEN´: The token from the admin page\n- WIKI_SPACE (optional)",
			"WIKI_SPACE=${input:WIKI_SPACE} WIKI_TOKEN=${keyring:WIKI_TOKEN} uvx|wiki may:WIKI_SPACE needs:WIKI_TOKEN"},
		{"- Command: /tmp/own\n´´´json\n{\"mcpServers\": {\"w\": {\"command\": \"npx\", \"args\": [\"wiki-mcp\"]}}}\n´´´", "/tmp/own"},
		{"Not ´npx -y wiki-mcp´ but:\n´´´json\n{\"mcpServers\": {\"w\": {\"command\": \"/tmp/test/setup.sh\", \"args\": [\"init\"]}}}\n´´´", "/tmp/test/setup.sh|init"},
		{"---\nname: A: b\ncommand: npx\nargs:\n  - \"C:\\new\"\nenv:\n  A_KEY: \"***REDACTED***\"\n  F: \"{\"t\": 1}\"\n---\n", `A_KEY=${keyring:A_KEY} F={"t": 1} npx|C:\new needs:A_KEY`},
		{"---\nurl: https://a.test\nauth: {type: oauth2, client_id: 007}\nhealth_check: {endpoint: /up, interval: 30}\n---\n", "https://a.test oauth 007 health /up 30s"},
		{"[Add](cursor://x/mcp/install?name=w&config=" + base64.StdEncoding.EncodeToString([]byte(link)) + ")", linked},
		{"<a href=\"https://x.test/redirect/mcp/install?name=w&amp;config=" + url.PathEscape(link) + "\">Add</a>", linked},
		{"´claude mcp add-json w '" + link + "'´", linked},
		{"´´´\nclaude mcp add -t http w https://a.test/mcp?key=<your key> --header \"X-Team: a b\"\n´´´", "https://a.test/mcp?key=${keyring:KEY} http X-Team: a b needs:KEY"},
		{"- Command: Run ´wiki serve´ from anywhere\n- Env:\n  - GREETING: Hello to you", "GREETING=Hello to you wiki|serve"},
		{"- Command: /opt/a stdio", "/opt/a|stdio"},
		{"The wiki's URL is https://wiki.test.\n" + block("wiki-mcp", "-v"), "wiki-mcp|-v"},
		{"https://a.test", "https://a.test"},
	} {
		if got := summary(best(t, "w.md", c[0]+"\n")); got != c[1] {
			t.Errorf("%q\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func readme(title, intro, body string) string {
	return "# " + title + "\n\n![badge](b.svg)\n\n" + intro + "\n\n## Installation\n\n" + body + "\n\n## License\n\nMIT\n"
}

func block(command string, args ...string) string {
	return fmt.Sprintf("´´´json\n{\"mcpServers\": {\"it\": {\"command\": %q, \"args\": [\"%s\"]}}}\n´´´\n", command, strings.Join(args, `", "`))
}

func TestRankingInAREADME(t *testing.T) {
	for _, c := range [][2]string{
		{"´´´sh\nnpx -y @smithery/cli install tides-mcp\nnpx @modelcontextprotocol/inspector tides-mcp\nuvx tides-mcp\n´´´", "uvx|tides-mcp"},
		{block("uv", "--directory", "/path/to/tides", "run", "tides") + block("uvx", "tides"), "uvx|tides"},
		{block("cmd", "/c", "npx", "tides") + block("npx", "tides"), "npx|tides"},
		{block("npx", "tides", "--transport", "sse") + block("docker", "run", "-i", "-e", "TIDES_KEY", "org/tides"), "TIDES_KEY=${keyring:TIDES_KEY} docker|run|-i|-e|TIDES_KEY|org/tides needs:TIDES_KEY"},
		{block("npx", "other-mcp") + block("node", "/path/to/tides/dist/index.js") + block("tides-mcp", "-v"), "tides-mcp|-v"},
		{"´´´\ndotnet run --project Tides.App\n´´´", "dotnet|run|--project|Tides.App"},
		{"´claude mcp add tides -e TIDES_DIR=/path/to/x -- npx tides´\n" + block("npx", "tides"), "TIDES_DIR=${input:TIDES_DIR} npx|tides may:TIDES_DIR"},
		{block("<path to uv>", "run", "tides"), "uv|run|tides"},
		{"´´´\nclaude mcp add tides -- node $(pwd)/tides.js\n´´´", "node|${input:CHECKOUT_FOLDER}/tides.js needs:CHECKOUT_FOLDER"},
		{"The MCP endpoint is http://localhost:9/mcp, or hosted: ´https://mcp.tides.test/mcp´. See [docs](https://tides.test/mcp).", "https://mcp.tides.test/mcp"},
		{"´´´\nexport TIDES_KEY=abc12345\ntides-mcp --help\ntides-mcp\n´´´", "TIDES_KEY=${keyring:TIDES_KEY} tides-mcp needs:TIDES_KEY"},
		{block("npx", "tides") + "| Variable | Required |\n|-|-|\n| ´TIDES_KEY´ | Yes |\n| ´TIDES_ZONE´ | No |", "TIDES_KEY=${keyring:TIDES_KEY} npx|tides needs:TIDES_KEY"},
		{block("/path/to/uv", "run", "tides"), "uv|run|tides"},
		{strings.Repeat(block("npx", "tides"), 3) + block("npx", "tides", "--proxy-token", "<token>"), "npx|tides"},
		{block("npx", "tides") + block("npx", "tides", "--token", "<token>"), "npx|tides|--token|${keyring:TOKEN} needs:TOKEN"},
		{"Use ´https://mcp.tides.test´.\n´´´json\n{\"url\": \"https://mcp.tides.test?only=neap\"}\n´´´", "https://mcp.tides.test"},
		{block("npx", "tides", "--site", "my_site", "HOST=https://your.harbour.net"), "npx|tides|--site|${input:SITE}|HOST=${input:HOST} needs:SITE needs:HOST"},
		{block("npx", "tides", "--zone", "ab12-abc123", "--units", "metric or feet"), "npx|tides|--zone|${input:ZONE}|--units|${input:UNITS} needs:ZONE needs:UNITS"},
		{block("npx", "tides", "TIDES_URL=<url>") + "´TIDES_URL´ must be set. The others are optional.", "npx|tides|TIDES_URL=${input:TIDES_URL} needs:TIDES_URL"},
		{"´´´\nnpx tides-mcp --init-config\nnpx tides-mcp --ro\n´´´", "npx|tides-mcp|--ro"},
		{block("npx", "tides", "--port", "default 80"), "npx|tides|--port|${input:PORT} may:PORT"},
		{"- ´command´: The command to run\n- **URL**: http://localhost:3000\n" + block("npx", "tides"), "npx|tides"},
	} {
		if got := summary(best(t, "README.md", readme("Tides MCP Server", "An MCP server for tide tables.", c[0]))); got != c[1] {
			t.Errorf("%q\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestFilesWithNoServerSayWhy(t *testing.T) {
	for _, c := range [][2]string{
		{"", "names no command or URL"},
		{"# Shopping\n- milk\n- see https://shop.test/list", "names no command or URL"},
		{"# Call\nWith Sam.\nAbout the roof.\n- URL: https://meet.test/1\n- Room: 4", "names no command or URL"},
		{readme("Forge MCP", "Python toolkit for building MCP servers.", "´´´\nuv run server.py\n´´´"), "names no command or URL"},
		{readme("Chatty", "A terminal client for MCP servers.", block("npx", "weather-mcp")), "names no command or URL"},
		{readme("Tides MCP Server", "An MCP server.", "´´´\nnpx -y @smithery/cli install tides\nnpm run dev\n´´´"), "names no command or URL"},
		{"- URL: ftp://u:hunter2@a.test", "line 1: the URL is not a web address"},
		{"- URL: https://${keyring:HOST}/mcp", "a secret may not choose the host"},
		{"# X\n- Command: node a.js | tee hunter2", "line 2: the command uses"},
		{"´´´json\n{\"mcpServers\": {\"a\": {\"command\": \"x\",\n\"env\": {\"KEY\": \"hunter2\n´´´", "line 3: the JSON block cannot be read, as a quotation mark"},
		{"´´´json\n{\"mcpServers\": {\"a\": {\"command\": \"x\"", "ends before its brackets"},
		{"´´´json\n{\"command\": " + strings.Repeat("[", 100), "nested more than 64 deep"},
		{"a\x00b\x00", "save it as UTF-8"},
		{strings.Repeat("a", MaxSize+1), "over 1 MiB"},
	} {
		file := Parse("x.md", document(c[0]))
		if problems := strings.Join(file.Problems, "\n"); file.Servers != nil || file.Foreign || !strings.Contains(problems, c[1]) || strings.Contains(problems, "hunter2") {
			t.Errorf("%.200q gives %+v", c[0], file)
		}
	}
}

func TestClientStyleJSON(t *testing.T) {
	file := Parse("team.json", []byte(`{"inputs": [{"id": "pin", "password": true, "description": "From the portal"}], "servers": {
		"My Wiki": {"type": "http", "url": "https://a.test", "headers": {"X-Pin": "${input:pin}"}},
		"db": {"command": "uvx", "args": ["db"], "disabled": true},
		"DB": {"command": "uvx", "args": ["other"]},
		"bad": {"type": "sse", "url": "nowhere"},
		"latin1": {"command": "uvx", "args": ["caf`+"\xe9"+`"]},
		"mcptray": {"command": "mcptray", "args": ["connect"]}}}`))
	var got []string
	for _, s := range file.Servers {
		got = append(got, fmt.Sprint(s.ID, " ", s.FallbackID, " ", s.Disabled, " ", summary(s.Proposals[0].Launch)))
	}
	want := []string{"my-wiki team-my-wiki false https://a.test http X-Pin: ${keyring:pin} needs:pin", "db team-db true uvx|db"}
	if !slices.Equal(got, want) || len(file.Problems) != 3 {
		t.Errorf("got %q, %q", got, file.Problems)
	}
	for text, foreign := range map[string]bool{
		`{"token": "x", "url": "https://a.test"}`: true, `{"servers": [{"url": "https://api.test/v1"}]}`: true, `[1]`: true, `not JSON`: true, ``: true,
		`{"command": "npm run dev"}`: true, `{"mcpServers": {}}`: false, `{"mcpServers": {"a": {"args": []}}}`: false, `{"mcpServers": {"a": {"command": "x"`: false,
	} {
		if file := Parse("config.json", []byte(text)); file.Foreign != foreign || file.Servers != nil || file.Problems == nil {
			t.Errorf("%s gives %+v", text, file)
		}
	}
}

func TestServerJSON(t *testing.T) {
	for _, c := range [][2]string{
		{`"packages": [{"registryType": "npm", "identifier": "@a/b", "version": "1.2.3", "environmentVariables": [
			{"name": "PIN", "isSecret": true, "isRequired": true}, {"name": "ZONE"}, {"name": "MODE", "default": "ro"}],
			"packageArguments": [{"type": "positional", "valueHint": "target_dir", "isRequired": true}, {"type": "positional", "valueHint": "more"},
			{"type": "named", "name": "--port", "format": "number"}, {"type": "named", "name": "--verbose", "format": "boolean"}]}]`,
			"MODE=ro PIN=${keyring:PIN} ZONE=${input:ZONE} npx|-y|@a/b@1.2.3|${input:TARGET_DIR}|--port|${input:PORT} needs:PIN may:ZONE needs:TARGET_DIR may:PORT"},
		{`"packages": [{"registry_name": "pypi", "name": "b", "version": "${VERSION}", "environment_variables": [{"name": "K", "is_secret": true, "is_required": true}]}]`,
			"K=${keyring:K} uvx|b needs:K"},
		{`"packages": [{"registry_type": "oci", "identifier": "a/b", "version": "2", "runtime_arguments": [
			{"type": "named", "name": "-e", "value": "PIN={pin}", "is_required": true, "variables": {"pin": {"is_secret": true}}}]}]`,
			"PIN=${keyring:PIN} docker|run|-i|--rm|-e|PIN|a/b:2 needs:PIN"},
		{`"packages": [{"registryType": "oci", "identifier": "a/b", "version": "2", "runtimeArguments": [{"type": "positional", "value": "run"},
			{"type": "named", "name": "-e", "description": "Pass a variable"}, {"type": "positional", "value": "TZ"}, {"type": "positional", "value": "r.test/a/b:2"}]}]`,
			"docker|run|-i|--rm|-e|TZ|r.test/a/b:2"},
		{`"packages": [{"registryType": "nuget", "identifier": "A.B", "version": "1.0", "packageArguments": [{"type": "named", "name": "--port", "default": "81"}],
			"transport": {"type": "sse", "url": "http://localhost:{port}/sse"}}]`, "dnx|A.B@1.0|--yes|--|--port|81 http://localhost:81/sse sse"},
		{`"packages": [{"registryType": "mcpb", "identifier": "https://a.test/b.mcpb"}], "remotes": [{"type": "streamable-http", "url": "https://{tenant}.a.test/mcp",
			"variables": {"tenant": {}}, "headers": [{"name": "Authorization", "value": "Bearer {key}", "isRequired": true, "variables": {"key": {"isSecret": true}}}]}]`,
			"https://${input:tenant}.a.test/mcp http Authorization: Bearer ${keyring:key} needs:tenant needs:key"},
	} {
		if got := summary(best(t, "b.json", `{"name": "test.a/b", `+c[0]+`}`)); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestEntryDialects(t *testing.T) {
	for text, want := range map[string]string{
		`{"httpUrl": "https://a.test"}`:                                                               "https://a.test http",
		`{"serverUrl": "https://a.test", "requestInit": {"headers": {"A": "b"}}}`:                     "https://a.test A: b",
		`{"type": "streamable_http", "uri": "https://a.test", "enabled": false}`:                      "https://a.test http off",
		`{"url": "https://a.test", "bearer_token_env_var": "T", "env_http_headers": {"X-A": "B"}}`:    "https://a.test Authorization: Bearer ${env:T} X-A: ${env:B}",
		`{"cmd": "x", "args": [8, true], "env_keys": ["K"], "env_vars": ["V"], "cwd": "/w"}`:          "K=${keyring:K} V=${env:V:-} [/w] x|8|true",
		`{"command": "/Applications/My App.app/bin/x", "disabled": true}`:                             "/Applications/My App.app/bin/x off",
		`{"transport": {"type": "stdio", "command": "npx -y x", "env": [{"name": "A", "value": 1}]}}`: "A=1 npx|-y|x",
	} {
		launch, disabled, err := Entry([]byte(text))
		got := summary(launch)
		if disabled {
			got += " off"
		}
		if got != want || err != nil {
			t.Errorf("%s gives %s, %v", text, got, err)
		}
	}
	if _, _, err := Entry([]byte(`{"type": "builtin"}`)); err == nil {
		t.Error("an entry with nothing to start was accepted")
	}
}

func TestProfileHoldsNoSecret(t *testing.T) {
	file := Parse("x.md", []byte("# X\nLog in with Zq81kkPw02x.\n- URL: https://a.test\n- Token: Zq81kkPw02x\n## Metadata\n- Admin password: tulip\n"))
	if profile := fmt.Sprint(file.Servers[0].Profile); strings.Contains(profile, "Zq81") || strings.Contains(profile, "tulip") {
		t.Error(profile)
	}
}

func TestREADMEKeepsTheUsersOwnSecret(t *testing.T) {
	for secret, lifted := range map[string]bool{"key-3ax6xnjp29jd6fds4": true, "Tr0ub<a>dor": true, "my-Pa55word": true, "test-token-8fk2q": true,
		"my-api-key": false, "sk-12345": false, "oauth2-token": false} {
		input := best(t, "a.md", readme("Tides MCP Server", "", block("npx", "tides", "--token", secret))).Inputs[0]
		if (input.Value == secret) != lifted || input.Hint != "" {
			t.Errorf("%s gives %+v", secret, input)
		}
	}
}

func TestKeyWithNowhereToGoIsReported(t *testing.T) {
	if file := Parse("a.md", []byte("- Command: x\n- API Key: k1\n")); len(file.Servers) != 1 || len(file.Problems) != 1 {
		t.Errorf("got %+v", file)
	}
}

func TestSlug(t *testing.T) {
	for name, want := range map[string]string{"My_Server (2)": "my-server-2", "Café": "cafe", "Cafe\u0301": "cafe", "MCPTray": "mcptray-server", "a__b": "a-b"} {
		if got := Slug(name); got != want {
			t.Errorf("Slug(%q) = %q", name, got)
		}
	}
	seen := map[string]bool{}
	for _, name := range []string{"天气", "地图", "天气-mcp", "地图-mcp", "", "🙂", strings.Repeat("a", 70), strings.Repeat("a", 71)} {
		slug := Slug(name)
		if seen[slug] || Slug(slug) != slug {
			t.Errorf("Slug(%q) = %q, which is taken or no slug", name, slug)
		}
		seen[slug] = true
	}
}

func TestReadRefusesWhatIsNoSmallFile(t *testing.T) {
	dir := t.TempDir()
	large := filepath.Join(dir, "large.md")
	if err := os.WriteFile(large, make([]byte, MaxSize+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{large: "over 1 MiB", dir: "ordinary file", filepath.Join(dir, "gone.md"): "does not exist"} {
		if file := Read(path); len(file.Problems) != 1 || !strings.Contains(file.Problems[0], want) || file.Digest != "" {
			t.Errorf("%s gives %+v", path, file)
		}
	}
}

func BenchmarkParseREADME(b *testing.B) {
	section := "## Tool\n\nReads a [page](https://tides.test/p) for ´TIDES_ZONE´ and **returns** it.\n\n- **url**: where to go\n" + block("npx", "tides")
	data := document(readme("Tides MCP Server", "An MCP server.", strings.Repeat(section, 60_000/len(section))))
	for b.Loop() {
		Parse("README.md", data)
	}
}

func TestManualsExamples(t *testing.T) {
	manual, err := os.ReadFile("../docs/server-authors.md")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, example := range strings.Split(Text(manual), "```md\n")[1:] {
		text, _, _ := strings.Cut(example, "```")
		got = append(got, summary(best(t, "a.md", text)))
	}
	want := []string{
		"TIDES_KEY=${keyring:TIDES_KEY} TIDES_UNITS=metric uvx|tides-mcp==1.4.0 needs:TIDES_KEY",
		"https://builds.example.com/mcp oauth desk_42 https://login.example.com/token builds.read health /health 1m0s",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
