package window

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
)

// atTwoSizes times a step at a usual size and at ten times that, from the user's action to the laid-out answer.
func atTwoSizes(b *testing.B, usual int, prepare func(g *gateway, size int) (step func())) {
	for _, size := range []int{usual, 10 * usual} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			step := prepare(newGateway(b), size)
			for b.Loop() {
				step()
			}
		})
	}
}

func numbered(stem string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("%s%04d", stem, i))
	}
	return names
}

// afresh opens a screen that remembers nothing.
func (u *user) afresh(name control.Screen, subject string) {
	u.until("the gateway", func() bool { return u.w.link.up })
	u.w.goTo(control.SettingsScreen, "")
	delete(u.w.screens, name)
	u.w.goTo(name, subject)
}

func BenchmarkReviewAmongServers(b *testing.B) {
	atTwoSizes(b, 60, func(g *gateway, servers int) func() {
		for _, id := range numbered("s", servers) {
			g.write(".mcp/"+id+".json", entry{URL: "https://" + id + ".test/mcp"}.config(id))
		}
		g.describe("notes", g.tools("notes", "read"))
		u := g.open(control.SettingsScreen, "")
		return func() { u.afresh(control.ReviewScreen, "notes"); u.sees("Exactly what you approve") }
	})
}

func BenchmarkReviewOfChangedTools(b *testing.B) {
	atTwoSizes(b, 20, func(g *gateway, tools int) func() {
		g.approved("notes", g.tools("notes", "read"))
		g.tools("notes", numbered("new", tools)...)
		ask(g, control.Restart, "notes")
		u := g.open(control.SettingsScreen, "")
		return func() { u.afresh(control.ReviewScreen, "notes"); u.sees("new0000") }
	})
}

func BenchmarkServersPageWithTools(b *testing.B) {
	atTwoSizes(b, 100, func(g *gateway, tools int) func() {
		g.approved("notes", g.tools("notes", numbered("tool", tools)...))
		u := g.open(control.SettingsScreen, "")
		return func() {
			u.afresh(control.ServersScreen, "notes")
			u.tap("Choose tools…")
			u.sees("tool0000")
			u.tap("Cancel")
		}
	})
}

func BenchmarkPromptWithKiBOfArguments(b *testing.B) {
	atTwoSizes(b, 25, func(g *gateway, kib int) func() {
		g.approved("notes", g.tools("notes", "repeat"))
		ask(g, control.Configure, control.ServerOptions{ID: "notes", Ask: &[]string{"repeat"}})
		u := g.open(control.SettingsScreen, "")
		u.sees("Behaviour")
		repeatLater(g.t, g.connect(), strings.Repeat("long ", kib<<10/5))
		u.sees("Allow this call?")
		return func() { u.w.prompt.again(); u.sees("Allow this call?") }
	})
}

func BenchmarkTraceOfLongMessages(b *testing.B) {
	atTwoSizes(b, 50, func(g *gateway, messages int) func() {
		g.approved("notes", g.tools("notes", "repeat"))
		ask(g, control.SwitchTrace, control.TraceSwitch{ID: "notes", On: true})
		session := g.connect()
		for range messages / 2 {
			<-repeatLater(g.t, session, strings.Repeat("long ", 2000))
		}
		u := g.open(control.SettingsScreen, "")
		return func() {
			u.afresh(control.ServersScreen, "notes")
			u.tap(traceTab)
			u.sees("From the server")
		}
	})
}

func BenchmarkActivityWithCallsInFlight(b *testing.B) {
	atTwoSizes(b, 40, func(g *gateway, calls int) func() {
		g.approved("notes", g.tools("notes", "hang"))
		session := g.connect()
		for range calls {
			go func() { _, _ = session.CallTool(g.t.Context(), &mcp.CallToolParams{Name: "notes__hang"}) }()
		}
		u := g.open(control.SettingsScreen, "")
		u.until("the calls", func() bool { return len(ask(g, control.GetActivity, control.ActivityQuery{}).InFlight) == calls })
		return func() { u.afresh(control.ActivityScreen, ""); u.sees("notes · hang") }
	})
}
