//go:build linux

package upgrade

import (
	"bufio"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"mcptray/app/tests/built"
)

// releaseVariable names the released program, for making the stored home.
const releaseVariable = "MCPTRAY_TEST_RELEASE"

// Dummy secrets. The long one takes several keyring entries.
var (
	shortKey    = "dummy-short-k3Jd8sLq0Zx7"
	longKey     = strings.Repeat("dummy-long-", 250)
	inlineKey   = "dummy-inline-Tq4Wm8Bv1Nx6"
	importedKey = "dummy-imported-Rf9Gc3Js7Ph2"
	modelKey    = "dummy-model-Ly5Dk1Xa8Ue4"
)

func entry(id, fields string) string {
	return fmt.Sprintf("```json\n{\"mcpServers\": {%q: {\"command\": %q, %s}}}\n```\n", id, serverProgram, fields)
}

func bullet(args string) string { return "- **Command**: " + serverProgram + " " + args + "\n" }

func descriptors() map[string]string {
	files := map[string]string{
		"plain.md":     "# Plain server\n\n" + bullet("publisher"),
		"relative.md":  bullet("notes.txt"),
		"held.md":      bullet("shifty"),
		"following.md": bullet("shifty following"),
		"keyed.md":     entry("keyed", `"env": {"API_KEY": "${keyring:API_KEY}"}`),
		"long.md":      entry("long", `"env": {"API_KEY": "${keyring:API_KEY}"}`),
		"inline.md":    entry("inline", `"env": {"API_KEY": "`+inlineKey+`"}`),
		"valued.md": entry("valued",
			`"args": ["${userHome}/notes.txt"], "env": {"REGION": "<region>", "SHADE": "${env:COLOUR}"}`),
		"second.md": entry("second", `"args": ["first"]`) + "\n" + entry("second", `"args": ["second"]`),
		"readme.md": "# readme-mcp\n\n![build](https://example.com/badge.svg)\n\nAn MCP server.\n\n## Installation\n\n" +
			"Add this to your client:\n\n" + entry("readme", `"args": ["readme"]`) +
			"\n## Development\n\n```sh\nnpx -y readme-mcp --watch\n```\n\n## License\n\nMIT\n",
		"pair.json": `{"mcpServers": {"left": {"command": "upgrade-server", "args": ["left"]},
			"right": {"command": "upgrade-server", "args": ["right"]}}}`,
		"open.md":   "- **URL**: " + remoteURL + "/open\n",
		"header.md": "- **URL**: " + remoteURL + "/header\n",
		"oauth.md":  "- **URL**: " + remoteURL + "/oauth\n",
	}
	for _, id := range strings.Fields("corrected off rejected revoked waiting edited trimmed separate per-project") {
		files[id+".md"] = bullet(id)
	}
	return files
}

// clientFiles is what the clients had before mcptray touched them.
func clientFiles() map[string]string {
	return map[string]string{
		".cursor/mcp.json": `{
	"mcpServers": {
		// Rotate this in May.
		"ledger":  {"command": "upgrade-server", "args": ["ledger"], "env": {"API_KEY": "` + importedKey + `"}},
		"kept": {"command": "upgrade-server", "args": ["kept"]}
	}
}
`,
		".codex/config.toml": "model = \"o3\"\r\n\r\n[mcp_servers.wiki] # ours\r\n" +
			"command = \"upgrade-server\"\r\nargs = [ \"wiki\" ]\r\n",
	}
}

func fingerprint(digit string) string { return strings.Repeat(digit, 64) }

func arpReport() string {
	warning := func(digit, message, more string) string {
		return fmt.Sprintf(`{"fingerprint":%q,"message":%q,"count":3,"last_seen":"2026-05-0%sT10:00:00Z"%s}`,
			fingerprint(digit), message, digit, more)
	}
	return `{"agent":"auditor","site_id":"shop","report":{"warnings":[` + strings.Join([]string{
		warning("1", "Queue is full", ""),
		warning("2", "Café worker17 timed out", `,"severity":"critical","category":"security","tags":{"region":"eu-west"},
			"breadcrumbs":[{"timestamp":"2026-05-02T09:59:00Z","type":"http","message":"GET /menu"}]`),
		warning("3", "数据库连接超时", `,"namespace":"com.example"`),
		warning("4", "Disk is nearly full", ""),
		warning("5", "Certificate expires soon", ""),
		warning("6", "Cache is cold", ""),
		`{"message":"Nobody counted this"}`,
	}, ",") + `]}}`
}

// TestMakeHome uses the released program as a user would, and stores the result in testdata.
func TestMakeHome(t *testing.T) {
	release := os.Getenv(releaseVariable)
	if release == "" {
		t.Skipf("makes the stored home when %s names the released program", releaseVariable)
	}
	if !built.Inside(t, built.OwnDesktop) {
		return
	}
	u := newUser(t, release)
	var connected map[string]string
	t.Run("use it", func(t *testing.T) {
		u := u.in(t)
		u.approveServers()
		connected = u.importClients()
		u.changeSettings()
		u.callTools()
		u.decideOnFindings()
	})
	u.run("quit")
	var seen view
	t.Run("look at it", func(t *testing.T) { seen = u.in(t).look() })
	u.run("quit")
	if !t.Failed() {
		u.store(recording{Seen: seen, Connected: connected, Keyring: u.keyringEntries()})
	}
}

func (u *user) approveServers() {
	u.write("notes.txt", "Buy tea.\n")
	for name, text := range descriptors() {
		u.write(".mcp/"+name, text)
	}
	for id := range strings.FieldsSeq(`plain relative held following keyed long inline readme left open oauth
		off revoked edited trimmed separate per-project`) {
		u.run("approve", id, "--yes")
	}
	u.run("approve", "valued", "--yes", "--set", "REGION=north")
	u.run("approve", "second", "--yes", "--proposal", "2")
	u.run("approve", "corrected", "--yes", "--command", serverProgram+` "as corrected"`, "--env", "REGION=south")
	u.run("approve", "header", "--yes", "--header", "X-Api-Key")
	u.pipe(shortKey, "secret", "set", "keyed", "API_KEY")
	u.pipe(longKey, "secret", "set", "long", "API_KEY")
	u.pipe(headerKey, "secret", "set", "header", "X-Api-Key")
	u.signIn("oauth")

	u.run("disable", "off")
	u.run("reject", "rejected")
	u.run("revoke", "revoked")
	u.run("disable", "trimmed", "fail")
	u.run("configure", "separate", "--sharing", "client")
	u.run("configure", "per-project", "--sharing", "project")
	u.run("configure", "following", "--follow-tools")
	u.write(".mcp/edited.md", bullet("edited since"))
	u.write(redefinedFile, "")
	u.run("restart", "held")
}

func (u *user) signIn(id string) {
	login := command(u.Context(), ".", "login", id, "--no-browser")
	output, err := login.StderrPipe()
	u.must(err)
	login.Stdout = login.Stderr
	u.must(login.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if page := strings.TrimSpace(lines.Text()); strings.HasPrefix(page, remoteURL+"/authorize") {
			response, err := http.Get(page)
			u.must(err)
			u.must(response.Body.Close())
		}
	}
	u.must(login.Wait())
}

// importClients returns the clients' files as they were when connected, before their originals were removed.
func (u *user) importClients() map[string]string {
	connected := clientFiles()
	for name, text := range connected {
		u.write(name, text)
	}
	u.run("clients", "add", "cursor", "codex", "--yes")
	for name := range connected {
		connected[name] = u.read(name)
	}
	u.run("clients", "import", "cursor", "codex", "--only", "ledger,wiki", "--remove-originals", "--yes")
	u.run("clients", "profile", "cursor", "--servers", "plain,ledger,wiki", "--tools", "plain=whoami")
	u.run("clients", "profile", "windsurf", "--mode", "search")
	u.run("clients", "profile", "zed", "--servers", "")
	return connected
}

func (u *user) changeSettings() {
	for _, setting := range [][2]string{
		{"theme", "dark"}, {"notifications", "off"}, {"welcome", "off"},
		{"registry-url", remoteURL + "/registry"}, {"model-url", remoteURL + "/v1"}, {"model", "small"},
	} {
		u.run("settings", "set", setting[0], setting[1])
	}
	u.pipe(modelKey, "settings", "set", "model-key")
}

func (u *user) callTools() {
	c := u.connect("shop", "--client", "codex")
	for _, id := range []string{"plain", "keyed", "oauth"} {
		c.whoIs(id)
	}
	for range 2 {
		if _, err := c.call("plain__fail"); err == nil {
			u.Fatal("the tool did not fail")
		}
	}
}

func (u *user) decideOnFindings() {
	u.pipe(arpReport(), "findings", "import", "-")
	u.run("findings", "resolve", fingerprint("4"))
	u.run("findings", "ignore", fingerprint("5"))
	u.run("findings", "mute", fingerprint("6"), "--for", "20000d")
	u.run("findings", "watch", fingerprint("2"))
	u.run("findings", "watch", fingerprint("7")) // not seen yet
}

func (u *user) keyringEntries() map[string]string {
	listing, err := exec.Command("secret-tool", "search", "--all", "service", keyringService).CombinedOutput()
	u.must(err)
	entries := map[string]string{}
	for _, match := range regexp.MustCompile(`attribute\.username = (\S+)`).FindAllStringSubmatch(string(listing), -1) {
		entries[match[1]], err = keyring.Get(keyringService, match[1])
		u.must(err)
	}
	return entries
}

// store copies the home to testdata, less what each run makes anew and the logs and backups that nothing reads.
func (u *user) store(recorded recording) {
	u.must(os.RemoveAll(storedHome))
	left := regexp.MustCompile(`^(bin/|\.profile$|\.mcptray/(backups/|processes|.*\.(log|lock)$))`)
	u.must(fs.WalkDir(os.DirFS(home), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || !file.Type().IsRegular() || left.MatchString(name) {
			return err
		}
		return exec.Command("install", "-D", "-m644", filepath.Join(home, name), filepath.Join(storedHome, name)).Run()
	}))
	u.must(os.WriteFile(storedRecording, []byte(encode(u, recorded)), 0o644))
}
