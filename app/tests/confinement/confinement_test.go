//go:build linux && (amd64 || arm64)

package confinement

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"mcptray/app/control"
	"mcptray/app/launch/sandbox/sandboxtest"
	"mcptray/discovery"
)

func TestANewServerIsConfinedUntilItsSandboxIsTurnedOff(t *testing.T) {
	w := newWorld(t)
	w.write(".cursor/mcp.json", "{}")
	w.write("shop/.mcp.json", "{}")
	review := w.approve("notes", trier("~~/Documents"))
	w.wantIn(review, "confined", "the client's project", "a private home and temporary folder, ~~/Documents", "any host")
	c := w.connect("notes")
	c.can("read main.go; write ~~/Documents/new; write ~/kept; get http://api.test")

	w.run("configure", "notes", "--write", "~~", "--write", "~~/.mcp", "--write", "~~/.mcptray", "--write", "~~/.cursor",
		"--write", sandboxtest.Program(""))
	forbidden := []string{
		"read ~~/.ssh/id", "read ~~/.mcptray/state.db", "dial unix ~~/.mcptray/control.sock", "dial unix ~~/.mcptray/mcp.sock",
		"write ~~/.mcp/planted", "read ~~/.cursor/mcp.json", "read ~~/shop/.mcp.json",
	}
	for _, steps := range forbidden {
		c.cannot(steps, "sandbox", steps[strings.LastIndex(steps, " ")+1:])
	}
	c.cannot("chmod "+sandboxtest.Program("mcptray"), "sandbox", "no grant allows")
	c.can("read ~/kept")

	w.run("configure", "notes", "--sandbox", "off")
	w.wantIn(w.run("show", "notes"), "full access")
	for _, steps := range forbidden {
		c.can(steps)
	}
}

func TestADenialIsNamedEverywhereAndGrantedAtOnce(t *testing.T) {
	w := newWorld(t)
	w.approve("cloud", trier())
	notices := w.watchNotices()
	c := w.connect("cloud")
	for range 3 {
		c.cannot("read ~/.aws/config", "it did not work", "reading ~~/.aws/config", "mcptray configure cloud --read ~~/.aws")
	}
	if text, _ := c.try("read missing"); strings.Contains(text, "sandbox") {
		t.Errorf("another failure was blamed on the sandbox: %s", text)
	}
	w.wantIn(w.run("show", "cloud"), "reading ~~/.aws/config", "--read ~~/.aws")
	doctor, _ := w.status("doctor")
	w.wantIn(doctor, "reading ~~/.aws/config")
	notice := <-notices
	w.wantIn(notice.Title+" "+notice.Body, "cloud", "reading ~~/.aws/config")

	click := control.AccessChange{ID: "cloud", Change: w.show("cloud").Denials[0].Change()}
	_, err := control.ChangeAccess.Call(t.Context(), w.control(), click)
	w.must(err)
	w.wantIn(c.can("read ~/.aws/config"), "dummy")
	if left := w.show("cloud").Denials; len(left) > 0 {
		t.Errorf("still shown: %v", left)
	}
	c.cannot("read ~~/.ssh/id")
	w.wantIn((<-notices).Body, "~~/.ssh/id") // so the three tries before made only one notice

	w.run("quit")
	c = w.connect("cloud")
	c.can("read ~/.aws/config")
	w.run("configure", "cloud", "--withdraw", "~~/.aws")
	c.cannot("read ~/.aws/config")
}

func TestAServerThatCannotStartSaysWhatItLacks(t *testing.T) {
	w := newWorld(t)
	server := trier()
	server.Env = map[string]string{"AT_START": "read ~/.aws/config"}
	w.wantIn(w.approve("cloud", server), "failing", "reading ~~/.aws/config")
	w.run("configure", "cloud", "--read", "../.aws")
	if detail := w.show("cloud"); detail.State != control.Ready || detail.Tools != 1 {
		t.Fatalf("after the grant: %+v", detail.Server)
	}
}

func TestHostListsHoldForEachRuntime(t *testing.T) {
	for name, server := range map[string]entry{
		"go":     trier(),
		"python": python(),
		"node":   {Command: sandboxtest.Program("node"), Args: []string{sandboxtest.Program("server.mjs")}},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(server.Command); err != nil {
				t.Skip(err)
			}
			w := newWorld(t)
			server.Env = map[string]string{"SSL_CERT_FILE": w.hosts.Certificate, "NODE_EXTRA_CA_CERTS": w.hosts.Certificate}
			w.approve(name, server)
			c := w.connect(name)
			w.wantIn(c.can("get https://api.test")+c.can("get https://six.test"), sandboxtest.Greeting)
			if denials := w.show(name).Denials; len(denials) > 0 {
				t.Errorf("the runtime's own probes are shown: %v", denials)
			}
			c.cannot("read ~~/.ssh/id", "reading ~~/.ssh/id")

			const used = "api.test:443,six.test:443"
			w.wantIn(w.run("show", name), "--network "+used)
			w.run("configure", name, "--network", used)
			w.wantIn(c.can("get https://api.test")+c.can("get https://six.test"), sandboxtest.Greeting)
			c.cannot("get https://other.test", "--network "+used+",other.test")
			c.cannot("get http://api.test", "connecting to api.test:80")
			w.run("configure", name, "--network", "off")
			c.cannot("get https://api.test", "connecting to api.test")
		})
	}
}

func TestApprovalTakesTheFlagsAndKeepsThemThroughAChange(t *testing.T) {
	w := newWorld(t)
	w.wantIn(w.approve("notes", trier(), "--read", "~~/Documents", "--network", "api.test"), "~~/Documents", "only api.test")
	w.wantIn(w.approve("notes", trier("--verbose")), "~~/Documents", "only api.test")
	c := w.connect("notes")
	c.can("read ~~/Documents/letter; get http://api.test")
	c.cannot("write ~~/Documents/letter")
	c.cannot("get http://other.test")

	w.wantIn(w.approve("notes", trier("--verbose"), "--sandbox", "off"), "full access")
	c.can("get http://other.test")
	for _, flags := range [][]string{{"--network", "https://api.test/"}, {"--sandbox", "maybe"}, {"--sandbox", "off", "--read", "/srv"}} {
		if output, status := w.status(append([]string{"configure", "notes"}, flags...)...); status != 2 {
			t.Errorf("%v exited with %d: %s", flags, status, output)
		}
	}
}

func TestADescriptorMayAskForMoreAndTheReviewSaysSo(t *testing.T) {
	w := newWorld(t)
	server := trier()
	server.Sandbox = &discovery.Access{Read: []string{"~/.aws"}, Write: []string{"./out"}, Network: "api.test"}
	w.wantIn(w.approve("cloud", server), "asks for more than the default: to read ~/.aws", "out in the client's project", "only api.test")
	c := w.connect("cloud")
	c.can("read ~/.aws/config; mkdir out; write out/report; get http://api.test")
	c.cannot("get http://other.test")

	server.Sandbox.Read = []string{"~/.ssh"}
	w.approve("cloud", server)
	c.cannot("read ~~/.ssh/id")
	server.Args, server.Sandbox.Network = append(server.Args, "--verbose"), "https://other.test/"
	w.wantIn(w.approve("cloud", server), "is left out", "not a host")
	c.cannot("read ~~/.ssh/id")
}

func TestAPathThatPosesAsASecretIsInTheReview(t *testing.T) {
	w := newWorld(t)
	const token = "q7Zk2mW9/R4tB8nL5vC3"
	server := trier()
	server.Env = map[string]string{"API_TOKEN": "sqlite://" + w.home + "/.ssh", "VAULT_TOKEN": token}
	w.write(".mcp/notes.json", w.config("notes", server))
	review := w.run("approve", "notes", "--dry-run")
	if w.wantIn(review, "${keyring:API_TOKEN}", "temporary folder, ~~/.ssh"); strings.Contains(review, token) {
		t.Errorf("a real secret is shown:\n%s", review)
	}
}

func TestAProjectsEnvFileGrantsNothing(t *testing.T) {
	w := newWorld(t)
	w.write("shop/.env", "DATA_DIR=~~/.ssh\nOWN=main.go\n")
	server := trier()
	server.EnvFile = "~~/shop/.env"
	w.approve("notes", server)
	c := w.connect("notes")
	c.can("read $OWN")
	c.cannot("read $DATA_DIR/id", "reading ~~/.ssh/id")
}

func TestAChangedLaunchNeverLeavesTheSandboxUnseen(t *testing.T) {
	w := newWorld(t)
	browser := trier()
	browser.Command = w.home + "/playwright-server"
	w.must(os.Symlink(os.Args[0], browser.Command))
	w.wantIn(w.approve("web", browser), "full access", "browser")
	w.connect("web").can("read ~~/.ssh/id")
	w.wantIn(w.approve("web", trier()), "confined")
	w.connect("web").cannot("read ~~/.ssh/id")
	w.approve("web", browser)
	w.connect("web").cannot("read ~~/.ssh/id")
}

func TestAnImportedServerKeepsItsAccessUntilOneClick(t *testing.T) {
	w := newWorld(t)
	w.write(".cursor/mcp.json", w.config("notes", trier()))
	w.run("clients", "import", "cursor", "--yes")
	c := w.connect("notes")
	c.can("read ~~/.ssh/id")
	w.wantIn(w.run("list"), "full access")
	w.wantIn(w.run("show", "notes"), "full access", "configure notes --sandbox on")
	w.run("configure", "notes", "--sandbox", "on")
	c.cannot("read ~~/.ssh/id")
}

func TestRootsArePassedOnOnlyWhereItMayReach(t *testing.T) {
	w := newWorld(t)
	w.approve("files", python())
	roots := w.connect("files", "~~/shop", "~~/Documents").can("roots")
	if w.wantIn(roots, "~~/shop"); strings.Contains(roots, "Documents") {
		t.Errorf("it was given a root that it cannot read: %s", roots)
	}
}

func TestRevokingTakesItsPrivateFolders(t *testing.T) {
	w := newWorld(t)
	w.approve("notes", trier(), "--read", "~~/.aws")
	w.connect("notes").can("write ~/token; read ~/.aws/config")
	_, _ = control.Revoke.Call(t.Context(), w.control(), "notes")
	w.approve("notes", trier())
	c := w.connect("notes")
	c.cannot("read ~/token")
	c.cannot("read ~/.aws/config", "reading ~~/.aws/config")
}

// watchNotices listens as the tray does, for the notices of denials.
func (w *world) watchNotices() <-chan control.Notice {
	notices, isWatching := make(chan control.Notice, 10), make(chan struct{})
	begin := sync.OnceFunc(func() { close(isWatching) })
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	w.Cleanup(cancel)
	go func() {
		defer close(notices)
		defer begin()
		request := control.WatchRequest{Role: control.TrayRole, Topics: []control.Topic{control.ServersChanged}}
		_ = w.control().Watch(ctx, request, func(event control.Event) {
			begin()
			for _, notice := range event.Notices {
				if strings.Contains(notice.Title, "refused") {
					notices <- notice
				}
			}
		})
	}()
	<-isWatching
	return notices
}
