//go:build linux

package survival

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcptray/app/control"
	"mcptray/auth/authtest"
)

// longSecret takes several keyring entries.
func longSecret(mark string) string { return strings.Repeat(mark+"-", 10<<10/(len(mark)+1)) }

func (w *world) wantSecret(id, secret string) {
	w.Helper()
	equal(w, "the secret that "+id+" was started with", w.mustReach(id).secret, digest(secret))
}

func TestLockedKeyringHoldsUpNoOtherServer(t *testing.T) {
	if !inside(t, ownDesktop) {
		return
	}
	w, k := newWorld(t), authtest.OpenKeyring(t)
	w.approveWithSecret("keyed", longSecret("kept"))
	w.approve("plain")
	w.run("quit")
	k.Lock()

	// Replies are taken in order, so the later call must overtake the one that waits for the keyring.
	c := w.bridgeClient()
	w.mustReach("plain")
	waiting := c.sendCall("keyed__pid")
	eventually(t, "the dialog to unlock the keyring", func() bool { return k.Prompts() > 0 })
	_, err := c.reach("plain")
	must(t, err)
	_, err = c.awaitText(waiting)
	refused(t, err, "locked", "unlock")
	eventually(t, "a state that names the lock", func() bool {
		keyed := w.server("keyed")
		return keyed.State == control.NeedsAuth && strings.Contains(keyed.Reason, "locked")
	})
	w.approve("newcomer")
	refused(t, w.setSecret("keyed", "never-stored"), "locked")

	k.Unlock()
	eventually(t, "recovery with no command given", func() bool { return w.server("keyed").State == control.Ready })
	w.wantSecret("keyed", longSecret("kept"))
}

func TestKeyringThatRestarts(t *testing.T) {
	if !inside(t, ownDesktop) {
		return
	}
	w, k := newWorld(t), authtest.OpenKeyring(t)
	w.approveWithSecret("keyed", longSecret("first"))
	gateway, before := w.pid(), w.mustReach("keyed")

	k.Stop()
	refused(t, w.setSecret("keyed", "never-stored"), "keyring")
	equal(t, "the server that was running", w.mustReach("keyed"), before)

	k.Start()
	w.run("restart", "keyed")
	if after := w.mustReach("keyed"); after.pid == before.pid || after.secret != before.secret {
		t.Fatalf("%v was restarted as %v", before, after)
	}
	must(t, w.setSecret("keyed", "second"))
	w.wantSecret("keyed", "second")
	equal(t, "entries of a short secret", len(k.Entries("/keyed/")), 1)
	w.run("revoke", "keyed")
	equal(t, "entries after revoking", len(k.Entries("/keyed/")), 0)
	equal(t, "the gateway", w.pid(), gateway)
}

func TestFailedApprovalsNeitherLoseNorStrandASecret(t *testing.T) {
	if !inside(t, ownDesktop) {
		return
	}
	w, k := newWorld(t), authtest.OpenKeyring(t)
	w.approveWithSecret("edited", "kept")
	w.approveWithSecret("revoked", "to-be-deleted")

	k.Stop()
	w.describe(descriptor{id: "edited", launch: "another-launch", keyed: true})
	refused(t, w.approveWith(control.Choice{ID: "edited"}, "never-stored"), "keyring")
	refused(t, w.fail("revoke", "revoked"), "revoked and stopped", "keyring")
	refused(t, w.approveWith(control.Choice{ID: "revoked"}, "never-stored"), "keyring")

	k.Start()
	w.describe(descriptor{id: "edited", launch: "edited", keyed: true})
	w.run("quit")
	eventually(t, "the approval of the file that was put back", func() bool { return w.server("edited").State != control.Changed })
	w.wantSecret("edited", "kept")
	eventually(t, "the end of the revoked secret", func() bool { return len(k.Entries("/revoked/")) == 0 })
}

func TestSecretOfAnUnfinishedApprovalNeverReachesTheFormerLaunch(t *testing.T) {
	if !inside(t, ownDesktop) {
		return
	}
	w, k := newWorld(t), authtest.OpenKeyring(t)
	former := descriptor{id: "keyed", launch: "keyed", keyed: true, optional: true}
	w.describe(former)
	w.run("list")
	must(t, w.approveWith(control.Choice{ID: "keyed"}, "for-the-former"))
	w.wantSecret("keyed", "for-the-former")
	w.describe(descriptor{id: "keyed", launch: "other", keyed: true})
	// The file goes back while the secret is being written, which takes over a hundred entries.
	secret := strings.Repeat("for-the-other-", 9000)
	outcome := make(chan error, 1)
	go func() { outcome <- w.approveWith(control.Choice{ID: "keyed"}, secret) }()
	eventually(t, "the first part of the secret", func() bool { return len(k.Entries("/keyed/")) > 1 })
	w.describe(former)
	w.run("list")
	t.Log("the approval ended with", <-outcome)

	_ = w.fail("restart", "keyed") // it is refused if the approval won the race
	for _, s := range w.startsOf("keyed") {
		equal(t, "the former launch got the other's secret", s.secret == digest(secret), false)
	}
}

func TestBridgeWithOnlyHomeAndPathReachesTheKeyring(t *testing.T) {
	if !inside(t, ownMounts, ownDesktop) {
		return
	}
	// The machine's own session bus is hidden, since the gateway will look for it.
	must(t, syscall.Mount("none", "/run", "tmpfs", 0, ""))
	bare := func(w *world) *world {
		other := *w
		other.env = []string{"HOME=" + w.home, "PATH=/usr/bin:/bin"}
		return &other
	}

	t.Run("by the address of an earlier run", func(t *testing.T) {
		w := newWorld(t)
		w.approveWithSecret("keyed", "kept")
		w.run("quit")
		s, err := bare(w).bridgeClient().reach("keyed")
		must(t, err)
		equal(t, "the secret", s.secret, digest("kept"))
	})
	t.Run("by the address of a later caller", func(t *testing.T) {
		w := newWorld(t)
		bare(w).bridgeClient()
		bare(w).describe(descriptor{id: "keyed", launch: "keyed", keyed: true})
		bare(w).run("approve", "keyed", "--yes")
		gateway := bare(w).pid()
		refused(t, bare(w).setSecret("keyed", "never-stored"), "keyring")
		must(t, w.setSecret("keyed", "kept"))
		w.wantSecret("keyed", "kept")
		equal(t, "the gateway", w.pid(), gateway)
	})
	t.Run("at the usual address", func(t *testing.T) {
		usual := "/run/user/" + strconv.Itoa(os.Getuid())
		must(t, os.MkdirAll(usual, 0o700))
		must(t, os.Symlink(filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "bus"), filepath.Join(usual, "bus")))
		w := bare(newWorld(t))
		w.bridgeClient()
		w.approveWithSecret("keyed", "kept")
		w.wantSecret("keyed", "kept")
	})
}

func TestTwoHomesSideBySide(t *testing.T) {
	if !inside(t, ownDesktop) {
		return
	}
	first, k := newWorld(t), authtest.OpenKeyring(t)
	second := first.withState(filepath.Join(first.home, "second"))
	first.approveWithSecret("keyed", "of-the-first")
	equal(t, "the state in the second home", second.server("keyed").State, control.Pending)
	second.approveWithSecret("keyed", "of-the-second")
	equal(t, "entries", len(k.Entries("/keyed/")), 2)

	one, two := first.endpoint(), second.endpoint()
	if one.Socket == two.Socket || one.URL == two.URL {
		t.Fatalf("the homes share an endpoint: %v and %v", one, two)
	}
	equal(t, "one home's token in the other", first.greetOverHTTP(two.URL, one.Token), http.StatusUnauthorized)

	first.run("restart", "keyed")
	first.wantSecret("keyed", "of-the-first")
	second.wantSecret("keyed", "of-the-second")
	undisturbed := first.mustReach("keyed")
	second.crash()
	second.run("revoke", "keyed")
	second.run("quit")
	equal(t, "the first home's server", first.mustReach("keyed"), undisturbed)
	first.run("restart", "keyed")
	first.wantSecret("keyed", "of-the-first")
	equal(t, "entries after revoking in one home", len(k.Entries("/keyed/")), 1)
}

func TestCopiedHomeLeavesTheOriginalAlone(t *testing.T) {
	if !inside(t, ownDesktop) {
		return
	}
	original := newWorld(t)
	original.approveWithSecret("keyed", "kept")
	undisturbed := original.mustReach("keyed")
	copied := original.withState(filepath.Join(original.home, "copy"))
	must(t, exec.Command("cp", "-a", original.state, copied.state).Run())

	copied.run("revoke", "keyed")
	equal(t, "the original's server", original.mustReach("keyed"), undisturbed)
	if copied.endpoint().Token == original.endpoint().Token {
		t.Error("the copy has the original's token")
	}
	original.run("restart", "keyed")
	original.wantSecret("keyed", "kept")
}
