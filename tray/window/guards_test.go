package window

import (
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"mcptray/app/catalog/wildcard"
	"mcptray/app/control"
	"mcptray/tray/window/ui"
)

// repeatLater calls a tool, and tells in the end whether it ran.
func repeatLater(t testing.TB, session *mcp.ClientSession, word string) <-chan bool {
	ran := make(chan bool, 1)
	go func() {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "notes__repeat", Arguments: repetition{Word: word}})
		ran <- err == nil && !result.IsError
	}()
	return ran
}

func TestACallWaitsForTheUser(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "read", "repeat"))
	u := g.open(control.ServersScreen, "notes")
	u.tap("Choose tools…")
	u.press(u.row("Allowed", "repeat"), fyne.KeySpace)
	u.tap("Save")
	u.sees("Before chosen tools: repeat")

	u.tap(toolsTab)
	u.sees("repeat · Asks first")

	session := g.connect()
	ran := repeatLater(t, session, "first")
	u.sees("Allow this call?", "tester", `"word": "first"`)
	equal(t, "Allow being off at first", find[*ui.Button](u, "Allow once").Disabled(), true)
	u.fits("prompt")
	u.tap("Later", "Activity")
	u.sees("notes · repeat", "Waits for you")
	u.fits("in-flight")
	u.tap("Answer…", "Refuse")
	equal(t, "a refused call having run", <-ran, false)

	ran = repeatLater(t, session, strings.Repeat("long ", 20_000)+"last")
	u.sees(`last"`)
	u.fits("prompt-long")
	u.tap("Allow once")
	equal(t, "an allowed call having run", <-ran, true)

	ran = repeatLater(t, session, "third")
	u.sees("third")
	u.tap("Allow for this connection")
	equal(t, "both further calls having run", <-ran && <-repeatLater(t, session, "fourth"), true)
}

func TestExceptionsGoWithTheRuleThatTheyAreFrom(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "read", "repeat"))
	ask(g, control.Configure, control.ServerOptions{ID: "notes", Ask: &[]string{control.AskWrites, "!read"}})
	u := g.open(control.ServersScreen, "notes")
	u.tick("Before any tool that may change something")
	u.sees("Before chosen tools: none")
	equal(t, "the guards left", len(g.server("notes").Ask), 0)
}

func TestAProfileTakesPatternsAndReadOnly(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "read"))
	ask(g, control.SetProfile, control.Profile{Client: "mine", Mode: "search"})
	u := g.open(control.ClientsScreen, "mine")
	u.tap("Edit profile…")
	u.tick("Read-only: just the tools that only read")
	u.fill("Patterns", "n*, !nope")
	u.fits("profile")
	u.tap("Save")
	u.sees("Saved the profile", "Only those that read")
	if saved := ask(g, control.ListClients, control.None{}).Profiles[0]; !saved.ReadOnly || !slices.Contains(saved.Servers, "!nope") {
		t.Errorf("saved %+v", saved)
	}
}

func TestASwitchChangesOnlyItsOwnName(t *testing.T) {
	names := []string{"a", "ab", "b"}
	entries := rapid.SampledFrom([]string{"a", "ab", "b", "a*", "*", "!a", "!ab", "!b"})
	rapid.Check(t, func(t *rapid.T) {
		list, name, on := rapid.SliceOf(entries).Draw(t, "list"), rapid.SampledFrom(names).Draw(t, "name"), rapid.Bool().Draw(t, "on")
		before, after := wildcard.Parse(list), wildcard.Parse(switched(list, name, on))
		for _, other := range names {
			if want := other == name && on || other != name && before.Picks(other); after.Picks(other) != want {
				t.Fatalf("%s is picked by %q: %v", other, switched(list, name, on), !want)
			}
		}
	})
}

func TestRecordAServersMessages(t *testing.T) {
	g := newGateway(t)
	g.approved("notes", g.tools("notes", "repeat"))
	u := g.open(control.ServersScreen, "notes")
	u.tap(traceTab, "Start recording")
	u.sees("Recording")
	<-repeatLater(t, g.connect(), "traced-word")
	u.sees(`"result":{"_meta"`, `"method":"tools/call"`)
	u.fits("trace")
	u.press(find[*ui.List](u, "Messages"), fyne.KeyHome, fyne.KeyDown, fyne.KeyReturn)
	u.sees("To the server", `"word": "traced-word"`)
	u.tap("Close")
	u.tap("Stop and forget")
	u.sees("Not recording")
}
