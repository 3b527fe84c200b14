package catalog

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcptray/app/clients/toolrule"
	"mcptray/app/store"
)

func openCatalog(t *testing.T) *Catalog {
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	c, err := Open(db, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func listsOfTools(definitions map[string]string) *Lists {
	lists := &Lists{}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		lists.Items[Tools] = append(lists.Items[Tools], Item{Key: name, JSON: []byte(definitions[name])})
	}
	return lists
}

// running is an instance of the server "s".
func running() Source {
	return Source{Server: "s", Instance: 1, Stopped: func() bool { return false }}
}

func viewOf(c *Catalog, a Audience) *View {
	return c.Snapshot().View(a, func(string) *Lists { return nil })
}

func TestOnlyAcceptedDefinitionsAreEverServed(t *testing.T) {
	c := openCatalog(t)
	c.Serve(Policy{ID: "s"})
	versions := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.IntRange(0, 2))
	tools := rapid.Map(versions, func(versions map[string]int) map[string]string {
		definitions := map[string]string{}
		for name, version := range versions {
			definitions[name] = fmt.Sprintf(`{"name":%q,"description":"version %d"}`, name, version)
		}
		return definitions
	})
	rapid.Check(t, func(t *rapid.T) {
		if err := c.Forget("s"); err != nil {
			t.Fatal(err)
		}
		accepted := tools.Draw(t, "first")
		c.Listed(running(), Report{Lists: listsOfTools(accepted), Typical: true})
		for range 4 {
			live := tools.Draw(t, "live")
			if rapid.Bool().Draw(t, "another launch") {
				c.Outdate("s")
			}
			c.Listed(running(), Report{Lists: listsOfTools(live), Typical: true})
			for name, definition := range live {
				held := viewOf(c, Audience{Server: "s"}).Named(Tools, name).Entry.Withheld == Held
				if held != (accepted[name] != definition) {
					t.Fatalf("%s is %s, accepted as %s, held %v", name, definition, accepted[name], held)
				}
			}
			if rapid.Bool().Draw(t, "approve") {
				if err := c.Accept("s", c.Summary("s").Held); err != nil {
					t.Fatal(err)
				}
				maps.Copy(accepted, live)
			}
		}
	})
}

func TestAToolThatDiffersByProjectIsNotAskedAboutForEver(t *testing.T) {
	c := openCatalog(t)
	c.Serve(Policy{ID: "s"})
	questions := 0
	startIn := func(project string) {
		tool := fmt.Sprintf(`{"name":"make","description":"Runs a target of %s"}`, project)
		c.Listed(running(), Report{Lists: listsOfTools(map[string]string{"make": tool}), Typical: true, Personal: true})
		held := c.Summary("s").Held
		questions += len(held)
		if err := c.Accept("s", held); err != nil {
			t.Fatal(err)
		}
	}
	for range 5 {
		startIn("shop")
		startIn("blog")
	}
	if questions != 2 {
		t.Errorf("the user was asked %d times about two versions, want once about each", questions)
	}
	if startIn("a stranger's"); questions != 3 {
		t.Error("a third version was not held")
	}
}

// Each tool needs some abilities of its client. A survey must then tell what every client would be listed.
func TestASurveyForetellsEveryClientsTools(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		needs := rapid.SliceOfN(rapid.Uint8Max(uint8(AllAbilities&^Modern)), 1, 5).Draw(t, "needs")
		starts := 0
		look := func(can Abilities) (*Lists, error) {
			starts++
			tools := map[string]string{}
			for i, needed := range needs {
				if can.Has(Abilities(needed)) {
					tools[fmt.Sprint(i)] = fmt.Sprintf(`{"name":"%d"}`, i)
				}
			}
			return listsOfTools(tools), nil
		}
		variants, _ := Survey(look)
		if slices.Max(needs) == 0 && starts != 2 {
			t.Fatalf("%d starts for a server that lists the same to all", starts)
		}
		for can := range AllAbilities + 1 {
			if want, _ := look(can); !variants.pick(can).SameOffer(want) {
				t.Fatalf("for %07b: got %s, want %s", can, variants.pick(can).Items[Tools], want.Items[Tools])
			}
		}
	})
}

func TestOneProjectsNamesReachNoOtherClient(t *testing.T) {
	c := openCatalog(t)
	c.Serve(Policy{ID: "s"})
	listIn := func(folder string) {
		lists := listsOfTools(map[string]string{"read": `{"name":"read","description":"Reads in ` + folder + `"}`})
		lists.Folder, lists.Items[Resources] = folder, []Item{{"file://" + folder, []byte(`{"uri":"file://` + folder + `"}`)}}
		c.Listed(running(), Report{Lists: lists, Typical: true, Personal: true})
	}
	listIn("/work/shop")
	listIn("/work/blog")
	if held := c.Summary("s").Held; held != nil {
		t.Errorf("another folder counts as a change: %s", held[0].JSON)
	}
	v := viewOf(c, Audience{})
	if shown := fmt.Sprintf("%s", append(v.List(Tools), v.List(Resources)...)); strings.Contains(shown, "/work") || !strings.Contains(shown, "s__read") {
		t.Errorf("a client of neither is shown %s", shown)
	}
}

func TestAClientWithItsOwnEntryIsNotOfferedTheServerTwice(t *testing.T) {
	c := openCatalog(t)
	c.Serve(Policy{ID: "s", OwnEntries: []string{"editor"}, Withheld: toolrule.Rule{Denied: []string{"drop"}}})
	c.Listed(running(), Report{Lists: listsOfTools(map[string]string{"drop": `{"name":"drop"}`, "read": `{"name":"read"}`}), Typical: true})
	for audience, want := range map[Audience]string{
		{Client: "editor"}:              "[]",
		{Client: "editor", Server: "s"}: `[{"name":"drop"},{"name":"read"}]`,
		{Client: "other"}:               `[{"name":"s__read"}]`,
		{Client: "other", Server: "s"}:  `[{"name":"read"}]`,
	} {
		if got := fmt.Sprintf("%s", viewOf(c, audience).List(Tools)); got != want {
			t.Errorf("%+v: got %s, want %s", audience, got, want)
		}
	}
}
