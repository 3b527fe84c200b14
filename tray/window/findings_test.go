package window

import (
	"fmt"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/pattern"
	"mcptray/tray/window/ui"
)

func report(warnings ...string) string {
	return `{"agent":"probe","report":{"summary":"s","warnings":[` + strings.Join(warnings, ",") + `]}}`
}

func (g *gateway) importFindings(total int) {
	warnings := make([]string, total)
	for i := range warnings {
		warnings[i] = fmt.Sprintf(`{"message":"finding %d","fingerprint":"%064x"}`, i, i)
	}
	ask(g, control.ImportFindings, []byte(report(warnings...)))
}

func TestWorkThroughFindings(t *testing.T) {
	g := newGateway(t)
	g.write("report.json", report(`{"message":"queue is slow","severity":"low"}`, `{"level":"error"}`,
		`{"message":"disk is full","severity":"critical","breadcrumbs":[{"timestamp":"2026-01-01T10:00:00Z","type":"info","message":"began the backup"}]}`))
	u := g.open(control.FindingsScreen, "")
	u.sees("Nothing unresolved")
	u.tap("Import…")
	u.fill("File", "~/report.json")
	u.tap("Import")
	u.sees("Imported 2 findings", "Left out: 1 finding")
	u.tap("Close")
	u.sees("queue is slow", "disk is full", "2 findings, by the day last seen")

	u.pick("Severity", "High or worse")
	u.seesNo("queue is slow")
	uri := ask(g, control.SearchFindings, pattern.Query{Text: "disk"}).Findings[0].URI.String()
	u.row("Findings", uri)
	u.sees("began the backup", "import:probe", "in these days", uri)
	u.tick("Notify me")
	u.tap("Mute…", "Mute")
	u.sees("Muted until")
	u.tap("Reopen", "Resolve")
	u.sees("Resolved")
	found := ask(g, control.GetFinding, uri)
	equal(t, "the status", found.Status, pattern.Resolved)
	equal(t, "watched", found.Watched, true)

	u.pick("Severity", "Any severity")
	u.pick("Status", "Any status or age")
	u.fill("Search findings", "queu")
	u.sees("1 finding", "queue is slow")
	u.tap("Export…")
	u.fill("File", "report.json")
	u.tap("Save")
	u.sees("exists already")
	u.fill("File", "export.json")
	u.tap("Save")
	u.sees("Saved")
	if exported := g.read("export.json"); !strings.Contains(exported, "queue is slow") || strings.Contains(exported, "disk") {
		t.Errorf("exported %s", exported)
	}

	u.tap("Watch a link…")
	u.fill("URI", "pattern://"+strings.Repeat("ab", 32))
	u.tap("Watch")
	u.sees("Watching pattern://abab")
}

func TestFindingsAreReadByPage(t *testing.T) {
	const total = 15 * pageSize
	g := newGateway(t)
	g.importFindings(total)
	last := ask(g, control.SearchFindings, pattern.Query{Offset: total - 1}).Findings[0]
	u := g.open(control.FindingsScreen, "")
	u.sees("1,500 findings")
	list := find[*ui.List](u, "Findings")
	u.until("the rows", func() bool { return list.Length() == total })
	u.press(list, fyne.KeyEnd)
	u.until("the last row", func() bool { return list.Selected == last.URI.String() })
	if held := len(u.w.screens[control.FindingsScreen].(*findings).pager.pages); held > 2*nearPages+1 {
		t.Errorf("holds %d pages", held)
	}
	ask(g, control.MarkFinding, control.MarkRequest{Finding: last.Fingerprint, Status: pattern.Ignored})
	u.until("the list to shrink", func() bool { return list.Length() == total-1 })
}

func TestAFindingLeadsToItsCallsAndTakesANote(t *testing.T) {
	g := newGateway(t)
	g.approved("shop", g.tools("shop", "fail"))
	session := g.connect()
	fail := func() []mcp.Content {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "shop__fail"})
		check(t, err)
		return result.Content
	}
	fail()
	fail()
	u := g.open(control.FindingsScreen, "")
	u.sees("Tool error: fail")
	u.row("Findings", ask(g, control.SearchFindings, pattern.Query{}).Findings[0].URI.String())
	u.sees("Calls that met with it", "shop · fail", "shop: Its log may have the cause.")
	u.tap("Add a note…")
	u.fill("Note", "Try the other shop.")
	u.tap("Save")
	u.sees("Your note", "Try the other shop.")
	equal(t, "parts of the error", len(fail()), 2)
	u.tap("Edit note…", "Remove note")
	u.sees("[Add a note…]")
	u.seesNo("Try the other shop.")
	equal(t, "parts of the error without a note", len(fail()), 1)
	u.tap("Show log")
	u.sees("listening on stdio")
}

func TestAnOldReportIsShownOnceImported(t *testing.T) {
	g := newGateway(t)
	g.write("old.json", report(`{"message":"long ago","last_seen":"2020-01-02T03:04:05Z"}`))
	u := g.open(control.FindingsScreen, "")
	u.tap("Import…")
	u.fill("File", "~/old.json")
	u.tap("Import")
	u.sees("Old or closed", "long ago")
}
