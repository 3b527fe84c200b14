//go:build linux

package pinning

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcptray/app/control"
	"mcptray/app/tests/built"
	"mcptray/app/tests/registries"
)

func (w *world) expectFailing(id, reason string) {
	w.Helper()
	if detail := w.show(id); detail.State != control.Failing || !strings.Contains(detail.Reason, reason) || len(w.trees()) > 0 {
		w.Fatalf("%s is %s (%s), with the trees %v", id, detail.State, detail.Reason, w.trees())
	}
}

func TestAMissingRuntime(t *testing.T) {
	w := newWorld(t)
	w.quit()
	w.write(".profile", "export PATH=/nowhere\n")
	w.env = append(w.env, "PATH=/nowhere")
	w.start()
	w.describe("notes", "npx -y which")
	w.run(0, "approve notes --yes")
	w.expectFailing("notes", "install Node.js")
	w.describe("python", "uvx which")
	w.run(0, "approve python --yes")
	w.expectFailing("python", "install uv")
}

func TestAPrivateRegistry(t *testing.T) {
	w := npmWorld(t)
	w.registry.RequireToken("registry-token")
	w.run(0, "approve notes --yes")
	w.expectFailing("notes", "the registry wants a sign-in")
	w.write(".npmrc", strings.TrimPrefix(w.registry.URL, "http:")+"/npm/:_authToken=registry-token\n")
	w.run(0, "restart notes", "notes is ready")
}

func TestAKilledInstall(t *testing.T) {
	w := npmWorld(t)
	killed := make(chan struct{})
	kill := sync.OnceFunc(func() {
		_ = w.gateway.Process.Kill() // The test fails below if it lives on.
		close(killed)
	})
	w.registry.BeforeEachRequest(func(request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "helper-1.0.0.tgz") {
			kill()
			<-request.Context().Done()
		}
	})
	w.run(1, "approve notes --yes")
	<-killed
	_ = w.gateway.Wait()
	w.registry.BeforeEachRequest(nil)
	w.publishServer("2.0.0", "Says which.", registries.Month)

	w.start()
	w.run(0, "restart notes", "notes is ready")
	w.expectCall("notes__which", "1.0.0 1.0.0 call 1")
	if trees := w.trees(); len(trees) != 1 {
		t.Fatalf("the trees are %v", trees)
	}
}

func TestAnUpdateThatIsKilledInAnInstallScript(t *testing.T) {
	w := npmWorld(t)
	w.run(0, "approve notes --yes")
	w.expectCall("notes__which", "1.0.0 1.0.0 call 1")
	w.publishHelper("1.1.0", "touch begun && sleep 600")
	update := w.command("update", "notes", "--yes")
	w.must(update.Start())
	var marks []string
	w.until("the script", func() bool {
		marks, _ = filepath.Glob(w.path(".mcptray/packages/*/*/*/node_modules/helper/begun")) // The pattern is sound.
		return len(marks) > 0
	})
	scriptRuns := func() bool {
		folders, _ := filepath.Glob("/proc/*/cwd")
		return slices.ContainsFunc(folders, func(link string) bool {
			folder, _ := os.Readlink(link) // A process may have ended.
			return strings.HasPrefix(folder, filepath.Dir(marks[0]))
		})
	}
	if !scriptRuns() {
		t.Fatal("the script's process was not found")
	}
	w.must(w.gateway.Process.Kill())
	_ = w.gateway.Wait()
	if update.Wait() == nil {
		t.Fatal("the update reported success")
	}

	w.start()
	w.expectCall("notes__which", "1.0.0 1.0.0 call 2")
	w.until("the end of the script and of its files", func() bool { return !scriptRuns() && len(w.trees()) == 1 })
}

func TestAnInstallSaysWhatItDoesAndCanBeCancelled(t *testing.T) {
	w := npmWorld(t)
	w.registry.BeforeEachRequest(func(request *http.Request) {
		if strings.HasSuffix(request.URL.Path, ".tgz") {
			<-request.Context().Done()
		}
	})
	approval := w.command("approve", "notes", "--yes")
	w.must(approval.Start())
	w.until("the progress", func() bool { return strings.Contains(w.show("notes").Reason, "Installing which 1.0.0") })
	w.run(0, "cancel notes")
	_ = approval.Wait() // What it leaves is checked below.
	w.until("the end of the install", func() bool { return len(w.trees()) == 0 })

	w.registry.BeforeEachRequest(nil)
	w.run(0, "restart notes", "notes is ready")
}

func TestInstallsAtOnce(t *testing.T) {
	w := npmWorld(t)
	w.describe("other", "npx -y which")
	var approvals sync.WaitGroup
	for _, id := range []string{"notes", "other", "notes"} {
		// The second approval of one server may find its review stale.
		approvals.Go(func() { _ = w.command("approve", id, "--yes").Run() })
	}
	approvals.Wait()
	w.expectCall("notes__which", "1.0.0 1.0.0 call 1")
	w.expectCall("other__which", "1.0.0 1.0.0 call 1")
	if trees := w.trees(); len(trees) != 2 {
		t.Fatalf("the trees are %v", trees)
	}

	// A reinstall moves the data, so the process of a client that is still open must give way.
	open := w.client(w.command("connect"))
	w.callOn(open, "notes__which", "{}")
	w.must(os.RemoveAll(filepath.Join(w.show("notes").Package.Folder, "node_modules", "helper")))
	w.expectCall("notes__which", "call 3")
	if got := w.callOn(open, "notes__which", "{}"); got != "1.0.0 1.0.0 call 4" {
		t.Fatalf("the open client got %q", got)
	}
}

func ownMounts(t *testing.T) []string {
	if output, err := exec.Command("unshare", "--mount", "mount", "-t", "tmpfs", "none", t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("needs a mount namespace: %v %s", err, output)
	}
	return []string{"unshare", "--mount"}
}

func TestAFullDisk(t *testing.T) {
	registries.Need(t, "npm", "node")
	if !built.Inside(t, ownMounts) {
		return
	}
	w := npmWorld(t)
	disk := w.path(".mcptray/packages")
	w.must(os.MkdirAll(disk, 0o700))
	w.must(syscall.Mount("none", disk, "tmpfs", 0, "size=1m,mode=0700"))
	defer func() { w.must(syscall.Unmount(disk, syscall.MNT_DETACH)) }()
	filler := filepath.Join(disk, "filler")
	if os.WriteFile(filler, make([]byte, 2<<20), 0o600) == nil {
		t.Fatal("the disk did not fill up")
	}
	w.run(0, "approve notes --yes")
	w.expectFailing("notes", "the disk is full")
	w.must(os.Remove(filler))
	w.run(0, "restart notes", "notes is ready")
	w.expectCall("notes__which", "call 1")

	w.registry.PublishNPM(registries.Release{
		Name: "helper", Version: "1.1.0", Age: registries.Month,
		Files: map[string]string{"index.json": `"1.1.0"`, "large.txt": strings.Repeat("x", 2<<20)},
	})
	w.run(1, "update notes --yes", "the disk is full")
	w.expectCall("notes__which", "1.0.0 1.0.0 call 2")
	if trees := w.trees(); len(trees) != 1 {
		t.Fatalf("the trees are %v", trees)
	}
	w.must(syscall.Mount("none", disk, "tmpfs", syscall.MS_REMOUNT, "size=8m"))
	w.run(0, "update notes --yes")
	w.expectCall("notes__which", "1.0.0 1.1.0 call 3")
}
