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
	return State{Name: "mcptray", Overview: control.Overview{Servers: servers, Settings: control.Settings{Welcomed: true}}}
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
	wantLabels(t, find(t, Build(state).Items, "2 more need you").Children, "Review the tools of b", "a: failing")
	wantLabels(t, Build(state).Items,
		"mcptray: 5 servers need you", "Review e", "Review the change to f", "Sign in to d…", "Enter API_KEY for c…",
		"2 more need you", "Servers", "Findings (3)…", "Clients", "Open the window",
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
	paused := stateOf(approved("a", control.Disabled, ""), pending("b"))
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
	review.Kind, review.Audience = "A program", "Cursor"
	review.Abilities = []control.Fact{{Label: "Access", Value: "All"}}
	review.Moved, review.Warnings = []string{"OLD"}, []control.Caution{{Text: "It is unpinned.", Remedy: "Pin it."}}
	review.Diff = []string{"- Command: run", "+ Command: run --fast"}
	item := reviewItem(pending("db"), review)
	wantLabels(t, item.Children,
		"A program", "Access: All", "Credential KEY: Given to run.", "Offered to: Cursor", "Command: run --fast",
		"Was: Command: run", "Now: Command: run --fast", "Deleted on approval, as it would now go elsewhere: OLD",
		"Caution: It is unpinned.", "More details", "Approve", "Reject", "Open in the window…")
	wantLabels(t, find(t, item.Children, "Caution: It is unpinned.").Children, "Pin it.")
	wantLabels(t, find(t, item.Children, "More details").Children, "Description: Reads the database.", "File: db.md, line 7")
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
		{{Label: "Command", Value: strings.Repeat("x", rowWidth*mostText)}},
		{{Label: "Command", Value: strings.Repeat("x ", 1<<20)}},
		{{Label: "Command", Value: strings.Repeat("x", rowWidth*mostRows)}},
		slices.Repeat([]control.Fact{{Label: "Header", Value: "a: b"}}, mostText+1),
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
		state.Servers[i].Name, state.Servers[i].Why.Detail, state.Servers[i].Needs = hostile, hostile, []string{hostile}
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
	rows := find(t, Build(stateOf(approved("a", control.Ready, ""), off, control.Server{ID: "c", State: control.Unreadable})).Items, "Servers").Children
	wantLabels(t, rows, "Add or manage…", "a: ready, 2 tools", "b: off", "c: its file cannot be used")
	if on := find(t, rows, "a: ready, 2 tools"); !on.Checked || on.Action != (Switch{ID: "a"}) {
		t.Errorf("a is %+v", on)
	}
	if off := find(t, rows, "b: off"); off.Checked || off.Action != (Switch{ID: "b", On: true}) {
		t.Errorf("b is %+v", off)
	}
}

func TestAChangedToolIsAcceptedOrKeptBlocked(t *testing.T) {
	review := reviewOf("db", control.Fact{Label: "Command", Value: "run"})
	review.ToolsOnly, review.Tools = true, []control.ToolChange{{Name: "read", Parts: []control.ChangedPart{{
		Label: "Description", Was: control.Marked{{Text: "Reads."}}, Now: control.Marked{{Text: "Reads."}, {Text: " Sends.", Changed: true}},
	}}}}
	wantLabels(t, reviewItem(approved("db", control.Ready, control.ReviewTools), review).Children, "Changed tool: read",
		"Description was: Reads.", "Description now: Reads.« Sends.»", "Accept change", "Keep blocked", "Open in the window…")
}

func TestARequiredValueLeadsToTheWindow(t *testing.T) {
	review := reviewOf("db")
	review.Values = []control.Value{{Name: "KEY", Secret: true, Source: control.FromUser}}
	walk(reviewItem(pending("db"), review).Children, func(item Item) {
		if _, approves := item.Action.(Approve); approves {
			t.Errorf("%q approves", item.Label)
		}
	})
	find(t, reviewItem(pending("db"), review).Children, "Enter KEY and approve…")
}

func TestWhatHasNoRoomInAReviewIsInItsSubmenu(t *testing.T) {
	review := reviewOf("db", control.Fact{Label: "Command", Value: "run"})
	for i := range 20 {
		review.Facts = append(review.Facts, control.Fact{Label: "Header", Value: fmt.Sprint(i)})
		review.Warnings = append(review.Warnings, control.Caution{Text: fmt.Sprint(i)})
	}
	rows, seen := fit(reviewItem(pending("db"), review).Children), map[string]int{}
	walk(rows, func(item Item) { seen[item.Label]++ })
	for i := range 20 {
		if seen[fmt.Sprint("Header: ", i)] != 1 || seen[fmt.Sprint("Caution: ", i)] != 1 {
			t.Errorf("header or caution %d is not there once: %v", i, seen)
		}
	}
	for _, label := range []string{"Command: run", "Read these too: more cautions or changes", "Approve"} {
		find(t, rows, label)
	}
}

func TestAReviewSaysWhenAnAbilityIsOutOfView(t *testing.T) {
	review := reviewOf("db", control.Fact{Label: "Command", Value: "run"})
	for range 12 {
		review.Abilities = append(review.Abilities, control.Fact{Label: "Writes", Value: "a folder"})
	}
	review.Values = []control.Value{{Name: "KEY", Secret: true, Summary: "kept"}}
	rows := reviewItem(pending("db"), review).Children
	for _, label := range []string{"Credential KEY: kept", "Read this too: more that it is given"} {
		if !slices.ContainsFunc(rows, func(row Item) bool { return row.Label == label }) {
			t.Errorf("%q is not in view: %v", label, rows)
		}
	}
}

func TestRangesOfLongIDsDiffer(t *testing.T) {
	var servers []control.Server
	for i := range 60 {
		servers = append(servers, pending(fmt.Sprintf("team-server-with-a-long-name-%02d", i)))
	}
	if label := pages(servers, mostRows)[1].Label; !strings.Contains(label, "-16 – ") || !strings.HasSuffix(label, "-31") {
		t.Error("the second range is", label)
	}
}

func crowded(servers, clientCount int, padding string) State {
	var state State
	for i := range servers {
		id := fmt.Sprintf("%04d%s", i, padding)
		server := []control.Server{pending(id), approved(id, control.Failing, ""), approved(id, control.NeedsAuth, control.SupplyValue)}[i%3]
		server.Why.Detail, server.Needs = padding, []string{padding}
		if state.Servers = append(state.Servers, server); i%3 == 0 && i < 36 {
			state.Reviews = append(state.Reviews, reviewOf(id, control.Fact{Label: "Command", Value: padding}))
		}
	}
	for i := range clientCount {
		state.Clients = append(state.Clients, control.ClientRow{Status: clients.Status{ID: fmt.Sprint(i), Name: padding, State: clients.Connected}})
	}
	state.Offers = map[string]clients.Change{"0": {Path: padding, Diff: "@@\n" + strings.Repeat("+"+padding+"\n", 15)}}
	return state
}

func TestEveryMenuKeepsToItsBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		servers := rapid.SampledFrom([]int{0, 1, 5, 6, 14, 15, 60, 224, 225, 600}).Draw(t, "servers")
		padding := strings.Repeat(rapid.SampledFrom([]string{"x", "x ", "日"}).Draw(t, "piece"), rapid.IntRange(0, 200).Draw(t, "length"))
		listed := 0
		walk([]Item{{Children: Build(crowded(servers, rapid.IntRange(0, 46).Draw(t, "clients"), padding)).Items}}, func(item Item) {
			if len(item.Children) > 16 || len([]rune(item.Label)) > 64 {
				t.Fatalf("%q has %d rows", item.Label, len(item.Children))
			}
			if strings.HasPrefix(item.Key, "server ") {
				listed++
			}
		})
		if listed != servers {
			t.Fatalf("%d servers are listed", listed)
		}
	})
}

func BenchmarkBuild600(b *testing.B) {
	for state := crowded(600, 46, "padding"); b.Loop(); {
		Build(state)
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

func TestAWaitingCallComesFirstAndIsAllowedOnlyIfShown(t *testing.T) {
	state := stateOf(pending("a"))
	state.Waiting = []control.WaitingCall{
		{ID: "1", Client: "cursor", Server: "db", Tool: "drop", Arguments: "{\n  \"table\": \"a  b\"\n}"},
		{ID: "2", Server: "db", Tool: "write", Arguments: strings.Repeat("x", rowWidth*mostRows)},
	}
	items := Build(state).Items
	wantLabels(t, items[:3], "mcptray: 2 calls wait for you", "Allow drop of db?", "Allow write of db?")
	wantLabels(t, items[1].Children, "Client: cursor", "Tool: drop of db", `Arguments: { "table": "a  b" }`,
		"Allow once", "Allow for this connection", "Refuse", "Open in the window…")
	wantLabels(t, items[2].Children, tooLong, "Refuse", "Open in the window…")
}
