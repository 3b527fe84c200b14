package discovery

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// awkwardText joins the pieces that mean something to one reader or another.
func awkwardText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "Z9", " ", "-", "--token", "--dir", "--mount", "type=bind,src=", ",ro", "=", ":", "/", `\`, `"`, "'", "`", "```", "\n", "#", "**", "<", ">", "{", "}", "$", "%", "@", "&&", "é", "~/", "C:\\n",
		"<key>", "{org}", "YOUR_KEY", "${A}", "$B_KEY", "${input:C}", "${keyring:D}", "${env:E}", "${F_KEY:-g}", "Bearer ", "/path/to/x", "A_KEY=", "pg://u:p@h", "https://h.test/",
		"URL: ", "Command: ", "Token: ", "<!--", "<pre>", "Q:", "Health", " is ", " | ", ", Args: ", " __Auth__:", " · __Command__: x",
	})
	return rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) string { return strings.Join(pieces, "") })
}

func anyLaunch(t *rapid.T) Launch {
	text := awkwardText()
	var l Launch
	if rapid.Bool().Draw(t, "local") {
		l.Command = rapid.SampledFrom([]string{"npx", "sh", "/my apps/x", "a b", "inspector"}).Draw(t, "command")
		l.Args, l.Dir = rapid.SliceOfN(text, 0, 4).Draw(t, "args"), rapid.SampledFrom([]string{"", "/a b", "~/x", "/path/to/x"}).Draw(t, "dir")
		l.Env = rapid.MapOfN(rapid.SampledFrom([]string{"A", "A_KEY", "D", "url", "TOKEN"}), text, 0, 3).Draw(t, "env")
		l.EnvFile = rapid.SampledFrom([]string{"", ".env", "${workspaceFolder}/a b.env", "<file>"}).Draw(t, "env file")
		return l
	}
	l.URL = "https://" + rapid.SampledFrom([]string{"a.test", "{org}.test", "u:p@example.com"}).Draw(t, "host") + "/" +
		rapid.SampledFrom([]string{"", "mcp", "<key>", "?key=", "?a="}).Draw(t, "path") + url.QueryEscape(text.Draw(t, "end"))
	l.Transport = rapid.SampledFrom([]Transport{"", SSE, StreamableHTTP}).Draw(t, "transport")
	l.Headers = rapid.MapOfN(rapid.SampledFrom([]string{"Authorization", "X-Key", "X-Team"}), text, 0, 2).Draw(t, "headers")
	if rapid.Bool().Draw(t, "oauth") {
		l.OAuth = &OAuth{ClientID: text.Draw(t, "id"), ClientSecret: text.Draw(t, "secret"), TokenURL: "https://t.test", Scopes: []string{"b", "a"},
			Grant: rapid.SampledFrom([]string{"", "client_credentials", "authorization_code", "device_code"}).Draw(t, "grant")}
		l.OAuth.RedirectURL = rapid.SampledFrom([]string{"", "http://localhost:4711/callback", "app://back"}).Draw(t, "redirect")
		l.Health = &HealthCheck{"/up", rapid.SampledFrom([]time.Duration{0, 90 * time.Second}).Draw(t, "interval")}
	}
	return l
}

func TestNormalizeIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		once := Normalize(anyLaunch(t))
		if twice := Normalize(once); !reflect.DeepEqual(once, twice) {
			t.Fatalf("once  %s\ntwice %s", summary(once), summary(twice))
		}
	})
}

func TestRenderReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		launch, text := Normalize(anyLaunch(t)), awkwardText()
		if launch.Validate() != nil {
			t.Skip()
		}
		profile := Profile{Name: text.Draw(t, "name"), Description: text.Draw(t, "description"), Version: text.Draw(t, "version"),
			Capabilities: []string{text.Draw(t, "capability")}, Regions: []Region{{Name: text.Draw(t, "region")}},
			Metadata: []Field{{text.Draw(t, "field"), text.Draw(t, "value")}}}
		data := Render(profile, launch)
		file := Parse("x.md", data)
		if len(file.Servers) != 1 || file.Servers[0].Proposals[0].Fingerprint() != launch.Fingerprint() {
			t.Fatalf("%s\nwant %s\ngot %+v", data, summary(launch), file)
		}
	})
}

func TestRenderKeepsTheProfile(t *testing.T) {
	want := Parse("x.md", []byte(specification)).Servers[0]
	if got := Parse("x.md", Render(want.Profile, want.Proposals[0].Launch)).Servers[0]; !reflect.DeepEqual(got.Profile, want.Profile) {
		t.Errorf("got %+v", got.Profile)
	}
}

func TestPlainSecretsAreLiftedAndComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Zq[A-Z0-9]{4}[a-w0-9!+/=._"-]{4,20}9`).Draw(t, "secret")
		plain := rapid.SampledFrom([]Launch{
			{Command: "x", Env: map[string]string{"A_TOKEN": secret}},
			{Command: "x", Args: []string{"--api-key", secret}},
			{Command: "x", Args: []string{"pg://u:" + url.QueryEscape(secret) + "@h/d"}},
			{URL: "https://a.test/?access_token=" + url.QueryEscape(secret)},
			{URL: "https://a.test", Headers: map[string]string{"Authorization": "Bearer " + secret}},
			{URL: "https://a.test", OAuth: &OAuth{ClientSecret: secret}},
		}).Draw(t, "launch")
		config, _ := json.Marshal(plain)
		data := fmt.Appendf(nil, "```json\n{\"mcpServers\": {\"a\": %s}}\n```\n", config)
		file := Parse("a.md", data)
		launch := file.Servers[0].Proposals[0].Launch
		replaced, err := ReplaceSecrets(data, launch)
		stored, _ := json.Marshal(file)
		if all := fmt.Sprintf("%s %s %s", stored, replaced, Render(Profile{}, launch)); err != nil || strings.Contains(all, secret[:6]) {
			t.Fatalf("%s, %v", all, err)
		}
		if got, err := launch.Expand(func(Reference) (string, bool) { return launch.Inputs[0].Value, true }); summary(got) != summary(plain) {
			t.Fatalf("got %s, %v", summary(got), err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"***\n---", specification, readme("A MCP Server", "An MCP server.", block("npx", "a")+"´claude mcp add a -e K=<k> -- uvx a´"),
		`{"name": "a.b/c", "packages": [{"registryType": "oci", "identifier": "a", "runtimeArguments": [{"name": "-e", "value": "A={a}"}]}]}`,
		"---\ncommand: &a x\nargs: [*a]\n---\n| Name | URL |\n|-|-|\n| a | b.c |\n- Env: A=b, C=d\n- Args:\n  - a", "´´´toml\n[mcp_servers.a]\nurl = 'http://a'\n´´´",
	} {
		f.Add(document(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = FromText(string(data))
		for _, name := range []string{"a.md", "a.json"} {
			file := Parse(name, data)
			if len(file.Servers) == 0 && len(file.Problems) == 0 || slices.Contains(file.Problems, readerFault) {
				t.Fatalf("no server and no reason: %q", file.Problems)
			}
			for _, server := range file.Servers {
				launch := server.Proposals[0].Launch
				if err := launch.Validate(); err != nil {
					t.Fatal(err)
				}
				Cautions(launch)
				Render(server.Profile, launch)
			}
		}
	})
}

func TestNoMixOfMarkupBreaksAReader(t *testing.T) {
	lead := rapid.SampledFrom([]string{
		"", "- ", "  - ", "> ", "# ", "## ", "| ", "|-|-|", "---", "===", "```", "```json", "```yaml", "- Command: ", "- Args: ", "- Env: ", "- Headers: ", "- URL: ",
		"## Auth", "- Type: ", "- Token: ", "## Regions", "## Health", "- Endpoint: ", "command: ", "mcp server: run `", "npx ", "docker run ", "uv run ", "cmd /c ",
		"x mcp add ", "x mcp add a -- ", `{"mcpServers": {"a": {"command": `, `"args": [`, "x:install?config=",
	})
	line := rapid.Custom(func(t *rapid.T) string { return lead.Draw(t, "lead") + awkwardText().Draw(t, "rest") })
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(line, 1, 8).Draw(t, "lines"), "\n")
		_, _ = FromText(text)
		clean := Parse("a.md", []byte(text))
		if slices.Contains(clean.Problems, readerFault) {
			t.Fatal(readerFault)
		}
		if windows := Parse("a.md", savedForms(text)["UTF-16LE"]); !reflect.DeepEqual(windows.Servers, clean.Servers) {
			t.Fatalf("%+v differs from %+v", windows, clean)
		}
	})
}
