//go:build linux

package survival

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcptray/app/control"
	"mcptray/auth/authtest"
)

// worldOnSmallDisk needs a mount namespace.
func worldOnSmallDisk(t *testing.T) *world {
	t.Helper()
	dir := scratch(t)
	must(t, syscall.Mount("none", dir, "tmpfs", 0, "size=8m,mode=0700"))
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return worldAt(t, dir)
}

// fillDisk can be called again to take up what has been freed since.
func (w *world) fillDisk() (makeRoom func()) {
	w.Helper()
	file, err := os.OpenFile(filepath.Join(w.home, "ballast"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(w, err)
	defer file.Close()
	if _, err = file.Write(make([]byte, 9<<20)); !errors.Is(err, syscall.ENOSPC) {
		w.Fatalf("the disk did not fill: %v", err)
	}
	return func() { must(w, os.Remove(file.Name())) }
}

func TestFullDisk(t *testing.T) {
	if !inside(t, ownMounts, ownDesktop) {
		return
	}
	w, k := worldOnSmallDisk(t), authtest.OpenKeyring(t)
	w.approveWithSecret("keyed", "kept")
	w.describe(descriptor{id: "waiting", launch: "waiting", keyed: true})
	w.run("findings", "import", w.reportFile(1, 3))
	config := clientConfigs[0]
	w.write(config.pathIn(w), config.text)
	gateway := w.pid()

	// Each change is refused whole, and what was approved is still served.
	makeRoom := w.fillDisk()
	refused(t, w.approveWith(control.Choice{ID: "waiting"}, "never-stored"), "free space")
	refused(t, w.fail("approve", "waiting", "--yes"), "free space")
	must(t, w.setSecret("keyed", "rotated")) // only the keyring changes, so a leaked key need not wait for room
	refused(t, w.fail("findings", "import", w.reportFile(2, 40)), "free space")
	refused(t, w.fail("clients", "add", config.id, "--yes"), "no space")
	unchanged := func() {
		t.Helper()
		equal(t, "the refused server", w.server("waiting").State, control.Pending)
		equal(t, "its starts", len(w.startsOf("waiting")), 0)
		equal(t, "its keyring entries", len(k.Entries("/waiting/")), 0)
		equal(t, "findings", w.countFindings(), 3)
		equal(t, "the client's config", w.read(config.pathIn(w)), config.text)
		w.servesEverywhere("keyed")
		w.wantSecret("keyed", "rotated")
	}
	unchanged()
	equal(t, "the gateway", w.pid(), gateway)

	// A start on the full disk may serve or refuse, but must say why.
	w.crash()
	w.fillDisk()
	if err := w.fail("list"); err != nil {
		refused(t, err, "free space")
	}
	makeRoom()
	unchanged()

	// A gateway that has met a full disk works on once there is room.
	gateway, makeRoom = w.pid(), w.fillDisk()
	refused(t, w.fail("findings", "import", w.reportFile(2, 40)), "free space")
	refused(t, w.fail("approve", "waiting", "--yes"), "free space")
	makeRoom()
	must(t, w.approveWith(control.Choice{ID: "waiting"}, "stored"))
	w.run("findings", "import", w.reportFile(2, 40))
	w.run("clients", "add", config.id, "--yes")
	equal(t, "the gateway", w.pid(), gateway)
	w.crash()
	equal(t, "findings", w.countFindings(), 43)
	w.wantSecret("waiting", "stored")
}

func TestWhatTakesPowerAwayWorksOnAFullDisk(t *testing.T) {
	if !inside(t, ownMounts) {
		return
	}
	w := worldOnSmallDisk(t)
	steps := []struct {
		server  string
		command []string
	}{{"first", []string{"disable", "first"}}, {"second", []string{"revoke", "second"}}, {"third", []string{"pause"}}}
	for _, step := range steps {
		w.approve(step.server)
	}
	for _, step := range steps {
		server := w.mustReach(step.server)
		w.fillDisk()
		refused(t, w.fail(step.command...), "free space")
		eventually(t, "the end of "+step.server, func() bool { return !running(server.pid) })
		_, err := w.reach(step.server)
		refused(t, err)
	}
	report, _ := w.try("", "doctor")
	equal(t, "doctor tells of the disk", strings.Contains(report, "free space"), true)
}

func TestModelKeyOfARefusedChangeNeverGoesToTheFormerModel(t *testing.T) {
	if !inside(t, ownMounts, ownDesktop) {
		return
	}
	var heard sync.Map
	model := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard.Store("http://"+r.Host+" "+r.Header.Get("Authorization"), true)
		w.WriteHeader(http.StatusUnauthorized)
	})
	former, other := httptest.NewServer(model), httptest.NewServer(model)
	defer former.Close()
	defer other.Close()
	w := worldOnSmallDisk(t)
	w.approve("plain")
	choose := func(address, key string) error {
		_, err := control.SetSettings.Call(t.Context(), w.control(), control.SettingsChange{ModelURL: &address, Model: new("any"), ModelKey: &key})
		return err
	}
	formerGets := func(key string) bool {
		refused(t, w.fail("ask", "plain"))
		_, got := heard.Load(former.URL + " Bearer " + key)
		return got
	}
	must(t, choose(former.URL, "for-the-former"))
	equal(t, "the former model gets its own key", formerGets("for-the-former"), true)

	makeRoom := w.fillDisk()
	refused(t, choose(other.URL, "for-the-other"), "free space")
	makeRoom()
	equal(t, "the former model gets the other's key", formerGets("for-the-other"), false)
}

func TestFirstStartOnAFullDisk(t *testing.T) {
	if !inside(t, ownMounts) {
		return
	}
	w := worldOnSmallDisk(t)
	makeRoom := w.fillDisk()
	refused(t, w.fail("list"), w.state, "free space")
	refused(t, w.fail("connect"), w.state, "free space")
	makeRoom()
	w.approve("plain")
	w.servesEverywhere("plain")
}

func TestReadOnlyHome(t *testing.T) {
	if !inside(t, ownMounts) {
		return
	}
	w := worldOnSmallDisk(t)
	remount := func(flags uintptr) {
		t.Helper()
		// A file that was open for writing is let go of a moment after its process ends.
		eventually(t, "the remount", func() bool { return syscall.Mount("none", w.home, "", syscall.MS_REMOUNT|flags, "") == nil })
	}
	refusesToStart := func(advice string) {
		t.Helper()
		for _, command := range []string{"serve", "list", "connect"} {
			refused(t, w.fail(command), "read-only", advice)
		}
	}
	w.describe(descriptor{id: "plain", launch: "plain"})
	config := clientConfigs[0]
	w.write(config.pathIn(w), config.text)

	remount(syscall.MS_RDONLY)
	refusesToStart("MCPTRAY_HOME")
	w.run("inspect", filepath.Join(w.home, ".mcp", "plain.md"))
	w.run("clients", "list")

	// The advice works.
	elsewhere := w.withState(scratch(t))
	elsewhere.run("approve", "plain", "--yes")
	elsewhere.servesEverywhere("plain")
	refused(t, elsewhere.fail("clients", "add", config.id, "--yes"), config.pathIn(w), "read-only")

	remount(0)
	w.approve("plain")
	w.run("quit")
	remount(syscall.MS_RDONLY)
	refusesToStart("writable")
	remount(0)
	w.servesEverywhere("plain")
}
