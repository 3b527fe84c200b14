//go:build linux

package upgrade

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"mcptray/app/control"
	"mcptray/app/tests/built"
)

const (
	storedHome      = "testdata/home"
	storedRecording = "testdata/recording.json"
	keyringService  = "mcptray"
)

// A recording is what the release left outside its files.
type recording struct {
	// Seen is what the release itself showed of the home.
	Seen view
	// Connected holds the clients' files from just before their originals were removed.
	Connected map[string]string
	Keyring   map[string]string
}

// A view is what a user and their clients see of a home without starting a server.
// Its fields are named as in the output of --json, and are those that a later release must keep.
type view struct {
	List struct {
		Servers []struct {
			ID, Name, File, State string
			Tools                 int
		}
	}
	Secrets struct {
		Secrets []struct {
			Server, Name, Kind   string
			Missing, Refreshable bool
		}
	}
	Profiles struct {
		Profiles []struct {
			Client, Mode string
			Servers      []string
			Tools        map[string][]string
		}
	}
	Settings struct {
		Paused, Quiet, Welcomed bool
		Theme, Model            string
		RegistryURL             string `json:"registry_url"`
		ModelURL                string `json:"model_url"`
		HasModelKey             bool   `json:"has_model_key"`
	}
	Activity struct {
		Calls  []struct{ Time, Client, Server, Tool, Outcome string }
		Totals []struct {
			Server        string
			Calls, Errors int
		}
	}
	Endpoint struct{ URL, Token string }
	Findings findings
	// Searches gives the URIs that each search found, and Offered what each client was offered.
	Searches map[string][]string
	Offered  map[string][]string
}

type findings struct {
	Findings []finding
	Total    int
}

type finding struct {
	URI, Message, Severity, Status, Category string
	Count                                    int
	Watched                                  bool
	FirstSeen                                string `json:"first_seen"`
	LastSeen                                 string `json:"last_seen"`
	MutedUntil                               string `json:"muted_until"`
	Tags                                     map[string]string
	Breadcrumbs                              []struct{ Timestamp, Message string }
	Sources                                  []struct {
		Server, Status string
		Count          int
	}
}

func fill[T any](u *user, value *T, args ...string) {
	u.Helper()
	*value = report[T](u, args...)
}

func (u *user) look() view {
	v := view{Searches: map[string][]string{}, Offered: map[string][]string{}}
	fill(u, &v.List, "list")
	fill(u, &v.Secrets, "secret", "list")
	fill(u, &v.Profiles, "clients", "profile")
	fill(u, &v.Settings, "settings")
	fill(u, &v.Activity, "activity")
	fill(u, &v.Endpoint, "endpoint", "--show-token")
	fill(u, &v.Findings, "findings", "list", "--all")
	for _, search := range []string{
		"cafe", "worker time", "west", "连接", "full", "nonsense", "33333333", "--shared", "--server plain",
		"--namespace com.example", "--severity high", "--status resolved", "--status ignored", "--status muted",
	} {
		args := append([]string{"findings", "list", "--all"}, strings.Fields(search)...)
		for _, found := range report[findings](u, args...).Findings {
			v.Searches[search] = append(v.Searches[search], found.URI)
		}
		if len(v.Searches[search]) == 0 {
			u.Errorf("the search %q finds nothing", search)
		}
	}
	for _, flags := range []string{"", "--client cursor", "--client codex", "--client zed", "--server trimmed"} {
		v.Offered[flags] = u.connect("shop", strings.Fields(flags)...).offered()
	}
	return v
}

func TestHomeOfRelease010OpensWhole(t *testing.T) {
	_, _ = fs.Glob(os.DirFS("testdata"), "*/*/*") // so that a cached result expires with the stored home
	if !built.Inside(t, built.OwnDesktop) {
		return
	}
	u := newUser(t, built.Program(t))
	recorded := u.unpack()
	// Each step builds on those before. Its clients end with it.
	step := func(name string, check func(*user)) { t.Run(name, func(t *testing.T) { check(u.in(t)) }) }
	for _, start := range []string{"first", "second"} {
		step("the "+start+" start shows what the release did", func(u *user) {
			same(u, "the home", u.look(), recorded.Seen)
		})
		u.run("quit")
	}
	step("servers start as approved", (*user).checkLaunches)
	step("remote servers get their credentials", (*user).checkRemotes)
	step("what was blocked stays so", (*user).checkBlocks)
	step("sharing is as configured", (*user).checkSharing)
	step("local servers keep their access until they are confined", (*user).checkAccess)
	step("findings go on", (*user).checkFindings)
	step("clients get their files back", func(u *user) { u.checkClients(recorded.Connected) })
}

// unpack puts the stored files into the home, and the stored entries into the keyring.
func (u *user) unpack() recording {
	u.must(os.CopyFS(home, os.DirFS(storedHome)))
	u.must(fs.WalkDir(os.DirFS(storedHome), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if file.IsDir() { // git keeps no modes
			return os.Chmod(home+"/"+name, 0o700)
		}
		return os.Chmod(home+"/"+name, 0o600)
	}))
	text, err := os.ReadFile(storedRecording)
	u.must(err)
	recorded := decode[recording](u, string(text))
	for name, value := range recorded.Keyring {
		u.must(keyring.Set(keyringService, name, value))
	}
	return recorded
}

func (u *user) checkLaunches() {
	c := u.connect("shop")
	for id, want := range map[string]identity{
		"plain":     {Args: []string{"publisher"}},
		"readme":    {Args: []string{"readme"}},
		"left":      {Args: []string{"left"}},
		"second":    {Args: []string{"second"}},
		"corrected": {Args: []string{"as corrected"}, Region: "south"},
		"valued":    {Args: []string{home + "/notes.txt"}, Region: "north", Colour: "teal"},
		"keyed":     {Args: []string{}, Key: digest(shortKey)},
		"long":      {Args: []string{}, Key: digest(longKey)},
		"inline":    {Args: []string{}, Key: digest(inlineKey)},
		"ledger":    {Args: []string{"ledger"}, Key: digest(importedKey)},
		"wiki":      {Args: []string{"wiki"}},
	} {
		got := c.whoIs(id)
		got.Folder, got.PID = "", 0
		same(u, "the launch of "+id, got, want)
	}
	same(u, "the folder of a server whose argument names a file in the home", c.whoIs("relative").Folder, home)
}

func (u *user) checkAccess() {
	standing := func() control.Confinement { return report[control.Detail](u, "show", "plain").Sandbox }
	same(u, "the list says full access", strings.Contains(u.run("list"), "full access"), true)
	if !report[control.Detail](u, "show", "plain").Access.CanConfine {
		u.Skip("this system has no sandbox")
	}
	same(u, "the standing of an earlier approval", standing(), control.Confinable)
	u.run("configure", "plain", "--sandbox", "on")
	same(u, "its standing after one command", standing(), control.Confined)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", u.connect("shop").whoIs("plain").PID))
	u.must(err)
	same(u, "its process has a filter", strings.Contains(string(status), "Seccomp:\t2"), true)
}

func (u *user) checkRemotes() {
	c := u.connect("shop")
	for _, id := range []string{"open", "header", "oauth"} {
		c.whoIs(id)
	}
	same(u, "the token requests", u.remote.granted(), []string{"refresh_token"})
}

func (u *user) checkBlocks() {
	c := u.connect("shop")
	// A tool that is reached answers in one of these ways, and the gateway's refusal in neither.
	reached := func(c *client, tool string) bool {
		_, err := c.call(tool)
		return err == nil || strings.Contains(err.Error(), "answered with nonsense")
	}
	for _, id := range []string{"off", "rejected", "revoked", "waiting", "edited", "right"} {
		same(u, id+" is reached", reached(c, id+"__whoami"), false)
	}
	for _, id := range []string{"trimmed", "held"} {
		same(u, id+" is reached", reached(c, id+"__whoami"), true)
		same(u, "the blocked tool of "+id+" is reached", reached(c, id+"__fail"), false)
	}
	limited := u.connect("shop", "--client", "cursor")
	for tool, want := range map[string]bool{"plain__whoami": true, "plain__fail": false, "keyed__whoami": false} {
		same(u, "a client with a profile reaches "+tool, reached(limited, tool), want)
	}

	// This server's tool was redefined after the release had last listed it.
	u.run("restart", "following")
	same(u, "a followed tool is reached", reached(c, "following__fail"), true)
	u.run("approve", "held", "--yes")
	same(u, "the held tool is reached once it is accepted", reached(c, "held__fail"), true)
}

func (u *user) checkSharing() {
	shop, shopAgain, blog := u.connect("shop"), u.connect("shop"), u.connect("blog")
	share := func(a, b *client, id string) bool { return a.whoIs(id).PID == b.whoIs(id).PID }
	same(u, "clients share a server that is one for each", share(shop, shopAgain, "separate"), false)
	same(u, "clients in one project share its server", share(shop, shopAgain, "per-project"), true)
	same(u, "projects share a server that is one for each", share(shop, blog, "per-project"), false)
}

func (u *user) checkFindings() {
	show := func(digit string) finding { return report[finding](u, "findings", "show", fingerprint(digit)) }
	everything := func() findings { return report[findings](u, "findings", "list", "--all") }
	before := everything()
	u.pipe(arpReport(), "findings", "import", "-")
	same(u, "the findings after importing the same report again", everything(), before)

	const later = `{"agent":"auditor","site_id":"shop","report":{"warnings":[
		{"fingerprint":%q,"message":"Drive is nearly full","count":9,"last_seen":"2026-06-01T10:00:00Z"},
		{"fingerprint":%q,"message":"Seen at last"}]}}`
	u.pipe(fmt.Sprintf(later, fingerprint("4"), fingerprint("7")), "findings", "import", "-")
	same(u, "the count of a finding that went on", show("4").Count, 9)
	same(u, "a watch from before the finding was seen", show("7").Watched, true)
	for word, want := range map[string]int{"disk": 0, "drive": 1} {
		same(u, "findings with the word "+word, report[findings](u, "findings", "list", "--all", word).Total, want)
	}
}

func (u *user) checkClients(connected map[string]string) {
	type clients struct{ Clients []struct{ ID, State string } }
	states := map[string]string{}
	for _, c := range report[clients](u, "clients", "list").Clients {
		states[c.ID] = c.State
	}
	same(u, "the clients", []string{states["cursor"], states["codex"]}, []string{"connected", "connected"})

	u.run("clients", "restore")
	for name, want := range connected {
		same(u, name+" with its originals back", u.read(name), want)
	}
	u.run("clients", "remove", "cursor", "codex", "--yes")
	for name, want := range clientFiles() {
		same(u, name+" without our entry", u.read(name), want)
	}
}
