//go:build linux

package upgrade

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mcptray/app/tests/built"
)

func TestDoctorPutsRemovedEntriesInPlace(t *testing.T) {
	if !built.Inside(t, built.OwnDesktop) {
		return
	}
	u := newUser(t, built.Program(t))
	recorded := u.unpack()
	doctor := func(args ...string) string {
		output, _ := command(t.Context(), ".", append([]string{"doctor"}, args...)...).Output() // other checks fail
		return string(output)
	}
	const offer = "mcptray clients import cursor --only ledger --remove-originals"
	same(u, "doctor making the offer", strings.Contains(doctor(), offer), true)
	doctor("--fix")
	same(u, "doctor making it again", strings.Contains(doctor(), offer), false)
	same(u, "the entry being in place", strings.Contains(u.read(".cursor/mcp.json"), `"--server", "ledger"]`), true)

	offers := func(tool string, flags ...string) bool {
		tools := u.connect("shop", append(flags, "--client", "cursor")...).offered()
		return slices.ContainsFunc(tools, func(line string) bool { return strings.HasPrefix(line, "tool "+tool+":") })
	}
	same(u, "the entry having the tool under its own name", offers("whoami", "--server", "ledger"), true)
	same(u, "the merged entry having it too", offers("ledger__whoami"), false)
	u.checkClients(recorded.Connected)
}

func TestRemovedEntriesOutliveTheDatabase(t *testing.T) {
	if !built.Inside(t, built.OwnDesktop) {
		return
	}
	u := newUser(t, built.Program(t))
	recorded := u.unpack()
	u.run("list")
	u.run("quit")
	u.must(os.Remove(home + "/.mcptray/state.db"))
	u.checkClients(recorded.Connected)
}
