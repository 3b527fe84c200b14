package menu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcptray/app/clients"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/assets"
)

func pending(id string) control.Server {
	return control.Server{ID: id, Name: id, State: control.Pending, Attention: control.ReviewLaunch}
}

func approved(id string, state control.State, attention control.Attention) control.Server {
	return control.Server{ID: id, Name: id, State: state, Attention: attention, Approved: true, Tools: 2}
}

func reviewOf(id string, facts ...control.Fact) control.Review {
	return control.Review{Choice: control.Choice{ID: id}, Token: "token of " + id, Facts: facts}
}

func stateOf(servers ...control.Server) State {
	return State{Overview: control.Overview{Servers: servers, Settings: control.Settings{Welcomed: true}}}
}

func labels(items []Item) []string {
	var all []string
	for _, item := range items {
		if item.Kind != Separator {
			all = append(all, item.Label)
		}
	}
	return all
}

func find(t *testing.T, items []Item, path ...string) (found Item) {
	t.Helper()
	for _, label := range path {
		at := slices.IndexFunc(items, func(item Item) bool { return item.Label == label })
		if at < 0 {
			t.Fatalf("no %q among %q", label, labels(items))
		}
		found, items = items[at], items[at].Children
	}
	return found
}

func wantLabels(t *testing.T, items []Item, want ...string) {
	t.Helper()
	if got := labels(items); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func walk(items []Item, visit func(Item)) {
	for _, item := range items {
		visit(item)
		walk(item.Children, visit)
	}
}

func TestWhatNeedsTheUserComesFirst(t *testing.T) {
	value := approved("c", control.NeedsAuth, control.SupplyValue)
	value.Needs = []string{"API_KEY"}
	fresh := pending("e")
	fresh.Name = "Example"
	state := stateOf(approved("a", control.Failing, ""), approved("b", control.Ready, control.ReviewTools), value,
		approved("d", control.NeedsAuth, control.SignIn), fresh, approved("f", control.Changed, control.ReviewLaunch))
	state.Reviews, state.Findings = []control.Review{reviewOf("b"), reviewOf("e"), reviewOf("f")}, 3
	wantLabels(t, Build(state).Items,
		"5 servers need you", "Review e (Example)", "Review the change to f", "Sign in to d…", "Enter API_KEY for c…",
		"Review the tools of b", "a: failing", "Servers", "Findings (3)…", "Clients", "Open the window",
		"Pause all", "Open the folder", "Start at login", "Quit")
}

func TestFirstStartIsGreetedByAnItem(t *testing.T) {
	if got := find(t, Build(State{}).Items, "Get started…").Action; got != (Open{Screen: control.WelcomeScreen}) {
		t.Errorf("it does %#v", got)
	}
}

func TestIcon(t *testing.T) {
	ready, failing := approved("a", control.Ready, ""), approved("b", control.Failing, "")
	changedButOff := approved("c", control.Changed, control.ReviewLaunch)
	changedButOff.Off = true
	paused := stateOf(approved("a", control.Disabled, ""))
	paused.Settings.Paused = true
	for i, c := range []struct {
		state State
		want  assets.State
	}{
		{stateOf(), assets.Fine},
		{stateOf(ready, changedButOff), assets.Fine},
		{stateOf(ready, failing), assets.Failing},
		{stateOf(failing, pending("c")), assets.Attention},
		{paused, assets.Paused},
	} {
		icon := Build(c.state).Icon
		if icon != c.want || len(icon.PNG()) == 0 || len(icon.ICO()) == 0 || len(icon.Template()) == 0 {
			t.Errorf("case %d: the icon is %s, want %s", i, icon, c.want)
		}
	}
}

func TestReviewShowsEverythingAndCarriesItsToken(t *testing.T) {
	review := reviewOf("db", control.Fact{Label: "Command", Value: "run --fast"}, control.Fact{Label: "Environment", Value: "KEY=${keyring:KEY}"})
	review.File, review.Line, review.Description = "/somewhere/db.md", 7, "Reads\nthe database."
	review.Values = []control.Value{{Name: "KEY", Secret: true, Source: control.FromFile, Summary: "Given to run."}}
	review.Moved, review.Cautions = []string{"OLD"}, []string{"It is unpinned."}
	review.Diff = []string{"- Command: run", "+ Command: run --fast"}
	review.Tools = []control.ToolChange{{Name: "drop", New: true, Diff: []string{"+ {}"}}}
	item := reviewItem(pending("db"), review)
	wantLabels(t, item.Children,
		"File: db.md, line 7", "Description: Reads the database.", "Command: run --fast", "Environment: KEY=${keyring:KEY}",
		"Credential KEY (from the file): Given to run.", "Deleted on approval, as it would now go elsewhere: OLD",
		"Caution: It is unpinned.", "Changes since it was approved:", "- Command: run", "+ Command: run --fast",
		"New tool: drop", "+ {}", "Approve", "Reject", "Open in the window…")
	shown := Shown{review.Choice, review.Token}
	if find(t, item.Children, "Approve").Action != Approve(shown) || find(t, item.Children, "Reject").Action != Reject(shown) {
		t.Error("a click does not carry the review's token")
	}
	if review.Token = "another"; reviewItem(pending("db"), review).Key == item.Key {
		t.Error("another review could be drawn in place of this one")
	}
}

func TestOnlyTheWindowApprovesWhatDoesNotFit(t *testing.T) {
	for _, facts := range [][]control.Fact{
		{{Label: "Command", Value: strings.Repeat("x", rowWidth*maxRows)}},
		{{Label: "Command", Value: strings.Repeat("x ", 1<<20)}},
		slices.Repeat([]control.Fact{{Label: "Header", Value: "a: b"}}, maxRows+1),
	} {
		wantLabels(t, reviewItem(pending("a"), reviewOf("a", facts...)).Children,
			"This is too long for a menu. Read it in the window.", "Reject", "Open in the window…")
	}
}

func TestWrappingLosesNothing(t *testing.T) {
	pieces := rapid.SampledFrom([]string{" ", "   ", "word", "Approve", strings.Repeat("x", 90), "日本語", "﷽", "\n", "\u202e", "\xff", joined})
	rapid.Check(t, func(t *rapid.T) {
		line := "Command: " + strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		var whole string
		rows := wrap(line)
		for i, row := range rows {
			if i < len(rows)-1 && !strings.HasSuffix(row, " ") {
				row = strings.TrimSuffix(row, joined)
			}
			text, indented := strings.CutPrefix(row, indent)
			if indented != (i > 0) || fitting(row, rowWidth) < len(row) {
				t.Fatalf("row %d is %q", i, row)
			}
			whole += text
		}
		if whole != plain.Line(line) {
			t.Fatalf("the rows say %q", whole)
		}
	})
}

func TestUntrustedTextStaysText(t *testing.T) {
	const hostile = "a\x00b\nApprove\u202e\xff\t"
	state := stateOf(pending("a"), approved("b", control.Failing, ""), approved("c", control.NeedsAuth, control.SupplyValue),
		control.Server{ID: "d", State: control.Unreadable})
	for i := range state.Servers {
		state.Servers[i].Name, state.Servers[i].Reason, state.Servers[i].Needs = hostile, hostile, []string{hostile}
	}
	state.Reviews = []control.Review{reviewOf("a")}
	state.Reviews[0].Description = hostile
	state.Clients = []control.ClientRow{{Status: clients.Status{ID: "x", Name: hostile}}}
	state.Offers = map[string]clients.Change{"x": {Path: hostile, Diff: "@@\n+" + hostile}}
	approvals := 0
	walk(Build(state).Items, func(item Item) {
		if plain.HasHidden(item.Label) {
			t.Errorf("hidden characters in %q", item.Label)
		}
		if item.Label == "Approve" {
			approvals++
		}
	})
	if approvals != 1 {
		t.Errorf("%d rows say Approve", approvals)
	}
}

func TestServersHaveASwitch(t *testing.T) {
	off := approved("b", control.Disabled, "")
	off.Off = true
	rows := find(t, Build(stateOf(approved("a", control.Ready, ""), off, control.Server{ID: "c", State: control.Unreadable, Reason: "it is empty"})).Items, "Servers").Children
	wantLabels(t, rows, "Add or manage…", "a: ready, 2 tools", "b: off", "c: unreadable, it is empty")
	if on := find(t, rows, "a: ready, 2 tools"); !on.Checked || on.Action != (Switch{ID: "a"}) {
		t.Errorf("a is %+v", on)
	}
	if off := find(t, rows, "b: off"); off.Checked || off.Action != (Switch{ID: "b", On: true}) {
		t.Errorf("b is %+v", off)
	}
}

func TestEverySubmenuStaysShortWithManyServers(t *testing.T) {
	var state State
	for i := range 100 {
		state.Servers = append(state.Servers, pending(fmt.Sprintf("new-%03d", i)), approved(fmt.Sprintf("old-%03d", i), control.Failing, ""))
	}
	state.Reviews = []control.Review{reviewOf("new-007")}
	items, listed := Build(state).Items, 0
	find(t, items, "99 more to review…")
	find(t, items, "95 more failing…")
	walk([]Item{{Children: items}}, func(item Item) {
		if len(item.Children) > pageSize {
			t.Errorf("%q has %d rows", item.Label, len(item.Children))
		}
		if strings.HasPrefix(item.Key, "server ") {
			listed++
		}
	})
	if listed != len(state.Servers) {
		t.Errorf("%d servers are listed", listed)
	}
}

func TestOfferShowsTheEdit(t *testing.T) {
	const diff = "--- a\n+++ b\n@@ -1,2 +1,3 @@\n {\n+\t\"mcptray\": {}\n }\n"
	item := clientsItem([]control.ClientRow{
		{Status: clients.Status{ID: "one", Name: "One", State: clients.Connected}},
		{Status: clients.Status{ID: "two", Name: "Two", State: clients.Available}, Offer: true},
		{Status: clients.Status{ID: "three", Name: "Three", State: clients.Absent}},
	}, map[string]clients.Change{"two": {Path: "/two.json", Diff: diff}})
	wantLabels(t, item.Children, "Import or manage…", "Connect Two", "One: connected")
	offer := find(t, item.Children, "Connect Two").Children
	wantLabels(t, offer, "File: /two.json", `+  "mcptray": {}`, "Connect", "Don't ask again")
	if got := find(t, offer, "Connect").Action; got != (Connect{"two", "Two", diff}) {
		t.Errorf("Connect does %#v", got)
	}
}
