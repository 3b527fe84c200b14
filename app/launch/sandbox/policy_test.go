package sandbox

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"mcptray/discovery"
)

func launchOf(line string) discovery.Launch {
	words := strings.Fields(line)
	return discovery.Launch{Command: words[0], Args: words[1:]}
}

func TestOnlyContainersBrowsersAndDesktopControlAreProposedFullAccess(t *testing.T) {
	for line, want := range map[string]Reason{
		"docker run -i --rm example/notes":                           Container,
		"/usr/bin/podman run -i example/notes":                       Container,
		"env A=b docker run example/notes":                           Container,
		"uvx mcp-server-docker":                                      Container,
		"npx -y @playwright/mcp@latest":                              Browser,
		"npx chrome-devtools-mcp@1.2":                                Browser,
		"node /opt/node_modules/@playwright/mcp/cli.js":              Browser,
		"uv --directory /srv/tools run selenium_server.py":           Browser,
		"node /home/me/puppeteer-mcp/dist/index.js":                  Browser,
		"npx -y computer-use-mcp":                                    Desktop,
		"npx -y @browserbasehq/mcp-server-browserbase":               "",
		"npx -y @tryfinch/finch-api-mcp":                             "",
		"uvx docker-hub-mcp":                                         "",
		"uvx directory-browser-mcp":                                  "",
		"npx -y playwright-docs-mcp":                                 "",
		"npx -y @wonderwhy-er/desktop-commander":                     "",
		"uvx --from git+https://example.test/docker/notes.git notes": "",
		"env A=b /usr/local/bin/nerdctl run example/notes":           Container,
		"npx -y server-filesystem /home/me/docker /srv/browser":      "",
		"node /home/me/docker/tools/notes/index.js":                  "",
		"uv --directory /home/me/chrome run notes.py":                "",
		"/home/me/docker/notes-server --engine firefox":              "",
		"python3.12 -m notes --image docker.io/library/something":    "",
	} {
		if got := Propose(launchOf(line), "/home/me", true); got.Why != want || got.Confined != (want == "") {
			t.Errorf("%s: got %+v, want %q", line, got, want)
		}
	}
	shell := discovery.Launch{Command: "sh", Args: []string{"-c", "exec docker run -i notes"}}
	if got := Propose(shell, "/home/me", true); got.Why != Container {
		t.Errorf("behind a shell: %+v", got)
	}
	if got := Propose(launchOf("node notes.js"), "/home/me", false); got.Confined || got.Why != Unavailable {
		t.Errorf("with no sandbox: %+v", got)
	}
}

func TestOnlyAServerForGitIsProposedWritingToTheProject(t *testing.T) {
	for line, want := range map[string]bool{
		"uvx mcp-server-git":                                        true,
		"npx @cyanheads/git-mcp-server@latest":                      true,
		"npx -y @modelcontextprotocol/server-github":                false,
		"npx -y notes --backend git":                                false,
		"node /home/me/git/notes/index.js":                          false,
		"uvx --from git+https://example.test/me/notes.git@v1 notes": false,
		"npx git@example.test:me/notes.git#main":                    false,
	} {
		if got := Propose(launchOf(line), "/home/me", true); !got.Confined || slices.Contains(got.Write, ProjectFolder) != want {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestChanges(t *testing.T) {
	on, off := true, false
	policy := Policy{}
	for _, step := range []struct {
		change Change
		want   string
	}{
		{Change{Network: &Network{}}, `{"confined":false}`},
		{Change{Write: []string{"/a/", "/b"}}, `{"confined":true,"write":["/a","/b"]}`},
		{Change{Read: []string{"/a"}, Withdraw: []string{"/b"}}, `{"confined":true,"read":["/a"]}`},
		{Change{Confined: &off}, `{"confined":false,"why":"chosen","read":["/a"]}`},
		{Change{Confined: &on, Hosts: []string{"x.test"}}, `{"confined":true,"read":["/a"]}`},
		{Change{Network: &Network{Limited: true}}, `{"confined":true,"read":["/a"],"network":{"limited":true}}`},
		{Change{Hosts: []string{"X.test.:443", "x.test:443"}, Withdraw: []string{"/a"}},
			`{"confined":true,"network":{"limited":true,"hosts":["x.test:443"]}}`},
	} {
		next, err := policy.With(step.change)
		if got, _ := json.Marshal(next); err != nil || string(got) != step.want {
			t.Fatalf("%+v gave %s, %v; want %s", step.change, got, err, step.want)
		}
		policy = next
	}
	for phrase, change := range map[string]Change{
		"one or the other": {Confined: &off, Read: []string{"/a"}},
		"full path":        {Write: []string{"relative"}},
		"was not granted":  {Withdraw: []string{"/never"}},
		"not a host":       {Network: &Network{Limited: true, Hosts: []string{"https://x.test/"}}},
	} {
		if _, err := policy.With(change); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%+v: got %v, want %q", change, err, phrase)
		}
	}
}

func TestNetworks(t *testing.T) {
	for _, bad := range []string{"", ",", "a.test,", "a.test:0", "a.test:65536", "a.test:", "a b", "*", "a.*.test", "1.2.3", "off,a.test"} {
		if network, err := ParseNetwork(bad); err == nil {
			t.Errorf("%q was read as %v", bad, network)
		}
	}
	network, err := ParseNetwork("API.test:443, *.cdn.test,[::1]:80,::ffff:10.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		host string
		port uint16
		want bool
	}{
		{"api.test", 443, true}, {"api.test", 80, false}, {"x.api.test", 443, false}, {"a.b.cdn.test", 1, true},
		{"cdn.test", 1, false}, {"evilcdn.test", 1, false}, {"::1", 80, true}, {"::1", 81, false}, {"10.0.0.1", 5, true},
	} {
		if got := network.Allows(c.host, c.port); got != c.want {
			t.Errorf("%s port %d: got %v", c.host, c.port, got)
		}
	}
}

func FuzzParseNetwork(f *testing.F) {
	f.Add("a.test:1,[::1],*.b.test")
	f.Add("off")
	f.Fuzz(func(t *testing.T, text string) {
		network, err := ParseNetwork(text)
		if err != nil {
			return
		}
		if again, err := ParseNetwork(network.String()); err != nil || again.String() != network.String() {
			t.Fatalf("%q gave %q, and that gave %q, %v", text, network, again, err)
		}
	})
}

func TestTheLogKeepsTheLatestAndTellsOfEachOnce(t *testing.T) {
	told := 0
	log := NewLog(t.TempDir(), func(Denial) { told++ })
	for port := range uint16(2 * maxDenials) {
		log.Deny(HostDenial("a.test", port))
	}
	repeated := HostDenial("a.test", maxDenials)
	log.Deny(repeated)
	if open := log.Open(); told != 2*maxDenials || len(open) != maxDenials || open[maxDenials-1] != repeated {
		t.Fatalf("told of %d, and holds %v", told, open)
	}
	log.Dismiss()
	if log.Deny(repeated); len(log.Open()) > 0 || told != 2*maxDenials {
		t.Fatalf("a dismissed denial came back: %v", log.Open())
	}
}
