package clients

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcptray/app/system/atomicfile"
)

func TestEveryClientOnEverySystem(t *testing.T) {
	for goos, want := range map[string]int{"linux": 44, "darwin": 45, "windows": 45} {
		t.Run(goos, func(t *testing.T) {
			m := newMachine(t, goos)
			paths := map[string]bool{}
			for _, status := range m.List() {
				id := status.ID
				if status.Path == "" {
					continue
				}
				paths[status.Path] = true
				planned := m.must(m.PlanAdd(id))
				if exists(status.Path) {
					t.Fatalf("planning made the file of %s", id)
				}
				if added := m.must(m.Add(id)); added != planned || !strings.Contains(added.Diff, `"--client", "`+id+`"]`) {
					t.Fatalf("planned %+v, but did %+v", planned, added)
				}
				m.expectState(id, Connected)
				if again := m.must(m.Add(id)); again.Diff != "" {
					t.Errorf("adding again did\n%s", again.Diff)
				}
				if servers, problems := m.importable(id); len(servers) > 0 || problems != "" {
					t.Errorf("%s offers %v %s", id, servers, problems)
				}
				m.must(m.Remove(id))
				if left, _ := os.ReadDir(m.home.User); len(left) != 2 {
					t.Fatalf("%s left %v, more than our two folders", id, left)
				}
			}
			if len(paths) != want {
				t.Errorf("%d clients have a file of their own, want %d", len(paths), want)
			}
		})
	}
}

func TestPlaces(t *testing.T) {
	const cline = "Cursor/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"
	for _, test := range []struct {
		goos, id, variable string
		files              map[string]string
		want               string
	}{
		{goos: "darwin", id: "claude-desktop", want: "Library/Application Support/Claude/claude_desktop_config.json"},
		{goos: "windows", id: "claude-desktop", variable: "APPDATA", want: "moved/Claude/claude_desktop_config.json"},
		{
			goos: "windows", id: "claude-desktop",
			files: map[string]string{"AppData/Local/Packages/Claude_x1/a": "", "AppData/Roaming/Claude/claude_desktop_config.json": "{}"},
			want:  "AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json",
		},
		{goos: "linux", id: "vscode", variable: "XDG_CONFIG_HOME", want: "moved/Code/User/mcp.json"},
		{goos: "linux", id: "codex", variable: "CODEX_HOME", files: map[string]string{".codex/config.toml": "a = 1"}, want: "moved/config.toml"},
		{goos: "linux", id: "amp", variable: "AMP_SETTINGS_FILE", want: "moved"},
		{goos: "linux", id: "opencode", files: map[string]string{".config/opencode/opencode.jsonc": "{}"}, want: ".config/opencode/opencode.jsonc"},
		{goos: "linux", id: "cline", files: map[string]string{".config/" + cline: "{}"}, want: ".config/" + cline},
		{goos: "linux", id: "lm-studio", files: map[string]string{".lmstudio-home-pointer": "~/models\n"}, want: "models/mcp.json"},
		{
			goos: "linux", id: "antigravity", want: ".gemini/antigravity/mcp_config.json",
			files: map[string]string{".gemini/config/mcp_config.json": "", ".gemini/antigravity/mcp_config.json": "{}"},
		},
	} {
		m := newMachine(t, test.goos)
		m.env[test.variable] = m.user("moved")
		for path, text := range test.files {
			m.writeFile(m.user(path), text)
		}
		if got := m.of(test.id).Path; got != m.user(test.want) {
			t.Errorf("%s on %s uses %s, want %s", test.id, test.goos, got, test.want)
		}
	}
}

func TestAnotherProgramsFolderIsNoSign(t *testing.T) {
	m := newMachine(t, "windows").with(func(o *Options) {
		o.LookPath = func(name string) (string, error) { return name, map[bool]error{false: os.ErrNotExist}[name == "codex"] }
	})
	for _, path := range []string{".codeium/windsurf/a", ".gemini/antigravity/a", ".mcp.json"} {
		m.writeFile(m.user(path), "{}")
	}
	var installed []string
	for _, status := range m.List() {
		if status.Installed {
			installed = append(installed, status.ID)
		}
	}
	if want := []string{"windsurf", "codex", "antigravity"}; !slices.Equal(installed, want) {
		t.Errorf("got %v, want %v", installed, want)
	}
}

func TestRemoveRestoresTheBytes(t *testing.T) {
	for id, text := range map[string]string{
		"cursor":       "\uFEFF{\r\n\t\"n\": 1.50\r\n}",
		"zed":          "// mine\n",
		"vscode":       "{\n  \"servers\": {\n  },\n}\n",
		"codex":        "model = 'm' # cheap",
		"grok":         "",
		"mistral-vibe": "mcp_servers = []\n",
		"continue":     "name: n\nmcpServers:\nmodels: []\n",
		"hermes":       "mcp_servers: {}\n",
	} {
		m := newMachine(t, "linux")
		m.write(id, text)
		if backup := m.must(m.Add(id)).Backup; m.readFile(backup) != text {
			t.Errorf("the backup of %s is %q", id, m.readFile(backup))
		}
		m.must(m.Remove(id))
		m.expectFile(id, text)
		m.expectState(id, Available)
	}
}

func TestRemoveLeavesAFileThatTheClientLoads(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("gemini-cli", "")
	m.must(m.Add("gemini-cli"))
	m.must(m.Remove("gemini-cli"))
	m.expectFile("gemini-cli", "{\n  \"mcpServers\": {}\n}\n")

	m.must(m.Add("copilot-cli"))
	m.write("copilot-cli", strings.Replace(m.read("copilot-cli"), "{", `{"new": 1,`, 1))
	m.must(m.Remove("copilot-cli"))
	m.expectFile("copilot-cli", "{\"new\": 1,\n  \"mcpServers\": {}\n}\n")
}

func TestRemoveAllFindsWhatListDoesNotShow(t *testing.T) {
	m := newMachine(t, "linux")
	m.env["CODEX_HOME"] = m.user("work")
	added := m.must(m.Add("codex"))
	clear(m.env)
	m.must(m.Add("cursor"))
	m.write("cursor", m.read("cursor")+"broken")
	removed, err := m.RemoveAll()
	if err == nil || !strings.Contains(err.Error(), m.of("cursor").Path) || len(removed) != 1 || exists(added.Path) {
		t.Errorf("added %+v, removed %+v, %v", added, removed, err)
	}
}

func TestDroppedAndStaleEntriesAreRepaired(t *testing.T) {
	m := newMachine(t, "linux")
	m.must(m.Add("kiro"))
	m.write("kiro", `{"theme": 1}`)
	m.expectState("kiro", Dropped)
	m.must(m.Add("kiro"))
	m.expectState("kiro", Connected)

	elsewhere := m.with(func(o *Options) { o.Home.State = m.user("state") })
	elsewhere.expectState("kiro", Stale)
	elsewhere.must(elsewhere.Add("kiro"))
	elsewhere.expectState("kiro", Connected)
	m.expectState("kiro", Stale)
	m.must(m.Remove("kiro"))
	m.expectFile("kiro", `{"theme": 1}`)
	m.expectState("kiro", Available)

	m.write("codex", "[mcp_servers.mcptray]\ncommand = '/gone/mcptray' # mine\nargs = ['connect', '--server', 'a']\nenabled = false\nrequired = true\n")
	m.expectState("codex", Stale)
	m.must(m.Add("codex"))
	quoted, _ := json.Marshal(m.options.Executable)
	m.expectFile("codex", "[mcp_servers.mcptray]\ncommand = "+string(quoted)+" # mine\n"+
		`args = ["connect", "--client", "codex", "--server", "a"]`+"\nenabled = true\nrequired = true\n")
}

func TestRefusedFilesStayAsTheyAre(t *testing.T) {
	for _, test := range []struct{ id, text, want string }{
		{"cursor", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"cursor", `{"mcpServers": []}`, "mcpServers must be"},
		{"claude-code", "{\n// note\n}", "line 2: Claude Code does not accept a comment"},
		{"gemini-cli", "{\"a\": 1,}", "comma"},
		{"codex", "[a]\n[a]", "line 2"},
		{"goose", "a: [\n", "line 1"},
	} {
		m := newMachine(t, "linux")
		m.write(test.id, test.text)
		m.expectState(test.id, Broken)
		if _, err := m.Add(test.id); err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), m.of(test.id).Path) {
			t.Errorf("%q: got %v, want the path and %q", test.text, err, test.want)
		}
		m.expectFile(test.id, test.text)
	}
}

func TestAPathThatTheClientWouldExpandIsRefused(t *testing.T) {
	m := newMachine(t, "linux").with(func(o *Options) { o.Executable = "/opt/$apps/mcptray" })
	if _, err := m.Add("gemini-cli"); err == nil {
		t.Error("Gemini CLI was given a path with $apps in it")
	}
	m.must(m.Add("codex"))
}

func TestLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix modes and links")
	}
	m := newMachine(t, "linux")
	target, link := m.user("dotfiles/claude.json"), m.user(".claude.json")
	m.writeFile(target, "{}")
	m.ok(os.Symlink(target, link))
	m.ok(os.Chmod(target, 0o444))
	if _, err := m.Add("claude-code"); err == nil {
		t.Fatal("a read-only file was replaced")
	}
	m.expectState("claude-code", Available)

	m.ok(os.Chmod(target, 0o640))
	backup := m.must(m.Add("claude-code")).Backup
	for path, want := range map[string]os.FileMode{target: 0o640, backup: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode() != want {
			t.Errorf("%s: got %v, %v, want mode %v", path, info, err, want)
		}
	}
	if !isLink(link) || !strings.Contains(m.readFile(target), entryKey) {
		t.Error("the link was replaced")
	}
}

func TestAWriteByTheClientIsNotLost(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("cursor", "{}")
	d, _, err := m.draftAdd("cursor")
	m.ok(err)
	m.write("cursor", `{"new": 1}`)
	if _, err := m.files.save(d); !errors.Is(err, atomicfile.ErrBusy) {
		t.Errorf("got %v", err)
	}
	m.expectFile("cursor", `{"new": 1}`)
}

func TestEditsAtOnceAreAllRecorded(t *testing.T) {
	m := newMachine(t, "linux")
	ids := []string{"cursor", "codex", "goose", "zed", "kiro"}
	var group sync.WaitGroup
	for _, id := range slices.Concat(ids, ids) {
		group.Go(func() {
			if _, err := New(m.options).Add(id); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for _, id := range ids {
		m.must(m.Remove(id))
		m.expectState(id, Absent)
	}
}

func TestOldBackupsGo(t *testing.T) {
	m := newMachine(t, "linux")
	m.write("cursor", "{}")
	for range backupsKept {
		m.must(m.Add("cursor"))
		m.must(m.Remove("cursor"))
	}
	if kept, _ := os.ReadDir(m.home.Path("backups", "cursor")); len(kept) != backupsKept {
		t.Errorf("got %v", kept)
	}
}

func TestSnippet(t *testing.T) {
	m := newMachine(t, "linux")
	var snippet struct{ MCPServers map[string]fields }
	m.ok(json.Unmarshal([]byte(m.Snippet()), &snippet))
	if got := snippet.MCPServers[entryKey].words(); !slices.Equal(got, []string{m.options.Executable, "connect"}) {
		t.Errorf("got %q", got)
	}
}

func TestStableExecutable(t *testing.T) {
	m := newMachine(t, runtime.GOOS)
	for _, path := range []string{"v1/mcptray", "v1/mcptray-window", "other/mcptray", "w/mcptray.exe", "alone/mcptray-window"} {
		m.writeFile(m.user(path), "")
	}
	m.ok(os.Mkdir(m.user("bin"), 0o755))
	if err := os.Symlink(m.user("v1/mcptray"), m.user("bin/mcptray")); err != nil {
		t.Skip(err)
	}
	for _, test := range []struct{ running, invokedAs, onPath, want string }{
		{"v1/mcptray", "", "other", "v1/mcptray"},
		{"v1/mcptray", "", "bin", "bin/mcptray"},
		{"v1/mcptray", "bin/mcptray", "other", "bin/mcptray"},
		{"v1/mcptray-window", "", "bin", "bin/mcptray"},
		{"w/mcptray-tray.exe", "", "other", "w/mcptray.exe"},
		{"alone/mcptray-window", "", "other", ""},
		{"go-build123/b001/exe/mcptray", "", "other", ""},
	} {
		got, err := stableExecutable(m.user(test.running), m.user(test.invokedAs), []string{".", m.user(test.onPath)})
		if test.want == "" && err == nil || test.want != "" && got != filepath.Clean(m.user(test.want)) {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
