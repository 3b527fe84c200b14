//go:build linux

package upgrade

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"mcptray/app/tests/built"
	"mcptray/app/tests/registries"
)

const oldPackageVariable, newPackageVariable = "MCPTRAY_TEST_OLD_DEB", "MCPTRAY_TEST_NEW_DEB"

// ownSystem has no network, and a copy of the folders that dpkg and the test write to.
func ownSystem(t *testing.T) []string {
	const script = `mount -t tmpfs layers "$0" && for folder in /usr /var /etc /tmp; do
		mkdir "$0$folder" "$0$folder.work" &&
		mount -t overlay system -o "lowerdir=$folder,upperdir=$0$folder,workdir=$0$folder.work" $folder || exit
	done && ip link set lo up && exec "$@"`
	return []string{"unshare", "--mount", "--net", "sh", "-c", script, t.TempDir()}
}

func desktopWithTray(t *testing.T) []string { return built.OwnDesktop(t)[:1] }

func TestNewPackageOverTheRunningRelease(t *testing.T) {
	if os.Getenv(oldPackageVariable) == "" {
		t.Skip("needs root and both packages; run `make test-upgrade`")
	}
	if !built.Inside(t, ownSystem, desktopWithTray) {
		return
	}
	for name, takeOver := range map[string]func(*user){
		"a command replaces the old gateway": func(u *user) { u.run("list") },
		"the old menu opens the new window":  (*user).openWindowFromMenu,
		"the user quits and starts it again": func(u *user) { u.system("tray-menu", "click", "Quit"); u.awaitNoIcon(); u.startApp() },
	} {
		t.Run(name, func(t *testing.T) { upgradePackage(t, takeOver) })
	}
}

func upgradePackage(t *testing.T, takeOver func(*user)) {
	(&user{T: t}).system("dpkg", "--install", os.Getenv(oldPackageVariable))
	program = home + "/bin/mcptray" // where newUser looks for one that an earlier run left
	u := newUser(t, "/usr/bin/mcptray")
	program = "/usr/bin/mcptray"
	u.must(os.Remove(home + "/bin/mcptray"))
	u.write(".profile", "PATH='"+os.Getenv("PATH")+"'\n"+loginProfile)
	u.startApp()
	u.approveServers()
	u.moveOlderFileOverApproved()
	connected := u.importClients()
	publish := u.approveNPMServer()
	open := u.connect("shop", "--client", "codex")
	useAll := func(c *client, calls int) {
		for _, id := range []string{"plain", "wiki", "header", "oauth"} {
			c.whoIs(id)
		}
		same(u, "the imported server's key", c.whoIs("ledger").Key, digest(importedKey))
		counted, err := c.call("counter__count")
		u.must(err)
		same(u, "the npm server's version and its count of calls", counted, fmt.Sprint("1.0.0 ", calls))
	}
	useAll(open, 1)
	offered := open.offered()
	same(u, "the running version", u.status().Version, "0.1.0")

	u.system("dpkg", "--install", os.Getenv(newPackageVariable))
	installed := strings.TrimSpace(u.system("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", "mcptray"))
	useAll(open, 2)
	useAll(u.connect("shop", "--client", "codex"), 3) // the new bridge, on the old gateway
	same(u, "the running version after the install", u.status().Version, "0.1.0")

	publish("2.0.0")
	takeOver(u)
	u.eventually("the new version and its icon", func() bool { s := u.status(); return s.Version == installed && s.Tray })
	useAll(open, 4) // the old bridge, on the new gateway
	same(u, "what the open client is offered", open.offered(), offered)
	same(u, "the token requests", u.remote.granted(), []string{"authorization_code"})
	_, err := open.call("replaced__whoami")
	same(u, "the server whose file was replaced is reached", err == nil, false)
	u.checkLaunches()
	u.checkBlocks()
	u.checkClients(connected)
}

// moveOlderFileOverApproved changes a launch in a way that the file's date does not show.
func (u *user) moveOlderFileOverApproved() {
	u.write(".mcp/replaced.md", bullet("replaced"))
	u.run("approve", "replaced", "--yes")
	u.write("older.md", bullet("something else"))
	yesterday := time.Now().AddDate(0, 0, -1)
	u.must(os.Chtimes(home+"/older.md", yesterday, yesterday))
	u.must(os.Rename(home+"/older.md", home+"/.mcp/replaced.md"))
}

// counterServer keeps its data beside its code, as many do.
const counterServer = `#!/usr/bin/env node
const fs = require('fs'), calls = __dirname + '/calls'
const answers = {
  initialize: () => ({ protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'counter', version: '1' } }),
  'tools/list': () => ({ tools: [{ name: 'count', inputSchema: { type: 'object' } }] }),
  'tools/call': () => {
    fs.appendFileSync(calls, 'x')
    return { content: [{ type: 'text', text: require('./package.json').version + ' ' + fs.statSync(calls).size }] }
  },
}
require('readline').createInterface({ input: process.stdin }).on('line', line => {
  const { id, method } = JSON.parse(line)
  const outcome = answers[method] ? { result: answers[method]() } : { error: { code: -32601, message: 'Method not found' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
})`

func (u *user) approveNPMServer() (publish func(version string)) {
	registry := registries.New(u)
	publish = func(version string) {
		files := map[string]string{"index.js": counterServer}
		registry.PublishNPM(registries.Release{Name: "counter", Version: version, Age: registries.Month, Files: files})
	}
	publish("1.0.0")
	u.write(".npmrc", "registry="+registry.URL+"/npm/\naudit=false\nupdate-notifier=false\n")
	u.write(".mcp/counter.md", "- **Command**: npx -y counter\n")
	u.run("approve", "counter", "--yes")
	return publish
}

// system runs a program of the system, and returns what it printed.
func (u *user) system(name string, args ...string) string {
	u.Helper()
	output, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		u.Fatalf("%s %s: %v: %s", name, strings.Join(args, " "), err, output)
	}
	return string(output)
}

type status struct {
	Version      string
	Tray, Window bool
}

func (u *user) status() status {
	output, err := command(u.Context(), ".", "status", "--json").Output()
	if err != nil { // none runs
		return status{}
	}
	return decode[status](u, string(output))
}

func (u *user) startApp() {
	app := command(context.Background(), ".", "--at-login")
	u.must(app.Start())
	go func() { _ = app.Wait() }() // it ends at a quit
	u.eventually("the icon", func() bool { return u.status().Tray })
}

func (u *user) awaitNoIcon() {
	u.eventually("the icon to go", func() bool { return !u.status().Tray })
}

func (u *user) openWindowFromMenu() {
	u.system("tray-menu", "click", "Open the window")
	u.eventually("the window", func() bool { s := u.status(); return s.Window && s.Version != "0.1.0" })
}
