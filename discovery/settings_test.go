package discovery

import (
	"strings"
	"testing"
)

func TestSpellingsOfARedirect(t *testing.T) {
	const (
		bullets = "- URL: https://a.test\n## Authentication\n- Client ID: desk\n"
		want    = "https://a.test oauth desk http://localhost:4711/callback"
	)
	config := func(members string) string {
		return `{"mcpServers": {"a": {"url": "https://a.test", ` + members + `}}}`
	}
	expectLaunches(t, [][2]string{
		{config(`"oauth": {"clientId": "desk", "callbackPort": 4711}`), want},
		{config(`"oauth": {"client_id": "desk", "callback_port": "4711"}`), want},
		{config(`"oauth": {"clientId": "desk", "redirectUri": "http://localhost:4711/callback", "callbackPort": 1}`), want},
		{config(`"auth": {"clientId": "desk", "redirect_uris": ["http://localhost:4711/callback"]}`), want},
		{config(`"oauth": {"clientId": "desk"}, "redirectUrl": "localhost:4711/callback"`), want},
		{"´claude mcp add -t http a https://a.test --client-id desk --callback-port 4711´", strings.Replace(want, " ", " http ", 1)},
		{bullets + "- **Redirect URI**: ´http://localhost:4711/callback´ (as registered)", want},
		{bullets + "- Callback URL: <http://localhost:4711/callback>", want},
		{bullets + "- Callback port: 4711 (fixed)", want},
		{bullets + "\nThe redirect URI is http://localhost:4711/callback.", want},
		{config(`"oauth": {"clientId": "desk"}`) + "\n\n- Redirect URL: http://localhost:4711/callback", want},
		{config(`"oauth": {"callbackPort": 4711}`), "https://a.test oauth http://localhost:4711/callback"},
		{config(`"oauth": {"clientId": "desk", "callbackPort": 0}`), "https://a.test oauth desk"},
		{config(`"oauth": {"callbackPort": "${env:PORT}"}`), "https://a.test oauth http://localhost:${env:PORT}/callback"},
		{"- URL: https://a.test\n- Callback URL: https://hooks.test/in", "https://a.test"},
		{"- URL: https://a.test\n- Token: t0k\n- Redirect URI: http://localhost:1/", "https://a.test Authorization: Bearer ${keyring:TOKEN} has:TOKEN=t0k"},
	})
	for _, port := range []string{"70000", "-1", `"high"`} {
		file := Parse("a.json", []byte(config(`"oauth": {"callbackPort": `+port+`}`)))
		if len(file.Servers) > 0 || !strings.Contains(file.Problems[0], "from 1 to 65535") {
			t.Errorf("%s gives %+v", port, file)
		}
	}
}

func TestSpellingsOfAnEnvFile(t *testing.T) {
	expectLaunches(t, [][2]string{
		{`{"servers": {"a": {"command": "wiki-mcp", "envFile": "${workspaceFolder}/.env"}}}`, "<${workspaceFolder}/.env wiki-mcp"},
		{"---\ncommand: wiki\nenv_file: $HOME/wiki.env\n---", "<${userHome}/wiki.env wiki"},
		{"- Command: wiki\n- Env file: ~/wiki.env (not in git)", "<~/wiki.env wiki"},
		{block("wiki", "-v") + "- **Env File**: ´/path/to/.env´", "<${input:ENV_FILE} wiki|-v needs:ENV_FILE"},
	})
	for members, problems := range map[string]int{
		`"command": "x", "envFile": ".env"`: 0, `"url": "https://a.test", "envFile": ".env"`: 1, `"command": "x", "envFile": ["a", "b"]`: 1,
	} {
		if file := Parse("a.json", []byte(`{"mcpServers": {"a": {`+members+`}}}`)); len(file.Servers) != 1 || len(file.Problems) != problems {
			t.Errorf("%s gives %+v", members, file)
		}
	}
}

func TestWhatIsTrueOnlyOfAREADMEsAuthorIsAskedFor(t *testing.T) {
	t.Setenv("HOME", "/home/reader")
	t.Setenv("USERPROFILE", `C:\Users\reader`)
	for setting, asked := range map[string]bool{
		"GIT_USERNAME=author": true, "GIT_AUTHOR_NAME=A Writer": true, "NOTIFY=writer@tides.test": true, "FORGE_ORG=tidal": true,
		"CLOUD_PROJECT_ID=tides-7": true, "--user=writer": true, "--tenant-id=b7": true, "REGION=[The region to use]": true,
		"DATA=/Users/writer/tides": true, `DATA=C:\Users\writer\tides`: true, "/home/writer/tides": true,
		"DB_USER=postgres": false, "--user=1000:1000": false, "USER_AGENT=tides": false, "CLIENT_ID=desk-42": false,
		"MODEL_ID=small": false, "SHOW_EMAIL=true": false, "DATA=/home/reader/tides": false, "DATA=/home/node/tides": false,
		"DATA=~/tides": false, "--with=tides@1.2.0": false, "PORTS=[80, 443]": false, "LEVEL=info": false,
	} {
		sample := block("npx", "tides", strings.ReplaceAll(setting, `\`, `\\`))
		launch := best(t, "README.md", readme("Tides MCP Server", "An MCP server.", sample))
		if asked != (len(launch.Needs()) == 1) || asked == (launch.Args[1] == setting) {
			t.Errorf("%s gives %s", setting, summary(launch))
		}
		if meant := best(t, "tides.md", sample); meant.Args[1] != setting {
			t.Errorf("in a descriptor, %s gives %s", setting, summary(meant))
		}
	}
}

func TestAListOfSettingsKeepsItsShape(t *testing.T) {
	for _, c := range [][3]string{
		{"--mount", "type=bind,src=/path/to/notes,dst=/path/to/notes,ro", "type=bind,src=${input:PATH_TO_NOTES},dst=/path/to/notes,ro"},
		{"--rm", "--mount=type=bind,source=<notes>,target=/n", "--mount=type=bind,source=${input:NOTES},target=/n"},
		{"--mount", "type=bind,src=${HOME}/my notes,dst=/n", "type=bind,src=${userHome}/my notes,dst=/n"},
		{"--mount", "type=volume,src=notes,dst=/n", "type=volume,src=notes,dst=/n"},
		{"--options", "mode=fast,site=YOUR_SITE", "mode=fast,site=${input:SITE}"},
		{"--set", "password=k1,b=k2", "password=${keyring:password}"},
		{"-e", "PIN=<pin>,b=2", "PIN=${input:PIN},b=2"},
	} {
		if got := Normalize(Launch{Command: "docker", Args: []string{c[0], c[1]}}); got.Args[1] != c[2] {
			t.Errorf("%s %s gives %s", c[0], c[1], summary(got))
		}
	}
}
