package app_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/app/system/home"
	"mcptray/pattern"
)

func (w *world) approveReporter(id, count string) {
	w.write(w.folder(id, "finding"), `{"message": "slow query", "severity": "high", "count": `+count+`, "last_seen": "`+time.Now().UTC().Format(time.RFC3339)+`"}`)
	w.dropLocal(id, nil)
	w.approve(id, control.Ready)
}

func (w *world) readFinding() (finding pattern.Finding) {
	w.Helper()
	session := w.connect()
	defer func() { _ = session.Close() }()
	result, err := session.ReadResource(w.Context(), &mcp.ReadResourceParams{URI: findingURI})
	w.must(err)
	w.must(json.Unmarshal([]byte(result.Contents[0].Text), &finding))
	return finding
}

func TestFindingsJoinAcrossServersAndRestarts(t *testing.T) {
	w := newWorld(t)
	w.approveReporter("one", "2")
	w.approveReporter("two", "3")
	w.restart()
	call(w, control.Restart, "one")
	finding := w.readFinding()
	equal(w, "sources", len(finding.Sources), 2)
	equal(w, "count", finding.Count, 5)
	if found, _ := w.use("mcptray__findings", "slow"); !strings.Contains(found, findingURI) {
		t.Errorf("the tool found %s", found)
	}
	call(w, control.Revoke, "one")
	equal(w, "count after revoking", w.readFinding().Count, 3)
}

func TestAFindingWithNoMessageIsKnownByItsListing(t *testing.T) {
	w := newWorld(t)
	w.write(w.folder("terse", "finding"), `{"count": 2, "severity": "high", "status": "unresolved", "breadcrumbs": []}`)
	w.dropLocal("terse", nil)
	w.approve("terse", control.Ready)
	equal(w, "message", w.readFinding().Message, "finding")
	equal(w, "found", call(w, control.SearchFindings, pattern.Query{Text: "finding"}).Total, 1)
	w.approveReporter("one", "2")
	equal(w, "message once there is a real one", w.readFinding().Message, "slow query")
}

func TestASightingCanBeReadAsSoonAsItsResult(t *testing.T) {
	w := newWorld(t)
	server := newServer()
	mcp.AddTool(server, &mcp.Tool{Name: "tag"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Meta: mcp.Meta{"fingerprint": strings.TrimPrefix(findingURI, pattern.Scheme)}}, nil, nil
	})
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	defer remote.Close()
	defer w.app.Close()
	w.drop("web", "", `{"url": "`+remote.URL+`"}`)
	w.approve("web", control.Ready)
	session := w.connect()
	defer func() { _ = session.Close() }()
	for n := range int64(100) {
		_, err := session.CallTool(w.Context(), &mcp.CallToolParams{Name: "web__tag"})
		w.must(err)
		equal(w, "count", call(w, control.GetFinding, findingURI).Count, n+1)
	}
}

func TestOneGatewayReadsAnother(t *testing.T) {
	inner := newWorld(t)
	inner.approveReporter("one", "2")
	inner.approveReporter("two", "3")
	endpoint := call(inner, control.GetEndpoint, control.None{})
	user := t.TempDir()
	outer := worldAt(t, home.Home{User: user, State: user + "/state", Descriptors: user + "/mcp"})
	outer.drop("inner", "", `{"url": "`+endpoint.URL+`", "headers": {"Authorization": "Bearer `+endpoint.Token+`"}}`)
	outer.approve("inner", control.Ready)
	call(outer, control.Restart, "inner")
	equal(outer, "count", outer.readFinding().Count, 5)
	// A server is connected only while a client that has called it stays.
	session := outer.connect()
	defer func() { _ = session.Close() }()
	_, err := session.CallTool(outer.Context(), &mcp.CallToolParams{Name: "inner__one__env", Arguments: map[string]string{"text": "HOME"}})
	outer.must(err)

	call(inner, control.ImportFindings, []byte(`{"agent": "a", "report": {"warnings": [{"message": "news"}]}}`))
	outer.await("the notice of a changed list brings the new finding", func() bool {
		return call(outer, control.SearchFindings, pattern.Query{Text: "news"}).Total == 1
	})
}

func TestDamagedFindingsCostNoServer(t *testing.T) {
	w := newWorld(t)
	w.approveReporter("one", "2")
	w.app.Close()
	damaged := strings.Repeat("damaged ", 1000)
	w.write(w.home.Path("findings.db"), damaged)
	w.start()
	w.expectAnswer("one__env", "HOME", w.privateHome("one"))
	refused(w, control.SearchFindings, pattern.Query{}, "damaged")
	left, err := os.ReadFile(w.home.Path("findings.db"))
	w.must(err)
	equal(w, "left as it was", string(left) == damaged, true)
}

func TestClientsSeeNoFindingsOfAServerThatIsOff(t *testing.T) {
	w := newWorld(t)
	w.approveReporter("one", "2")
	w.approveReporter("two", "3")
	call(w, control.ImportFindings, []byte(`{"agent": "a", "report": {"warnings": [{"message": "m", "count": 10, "fingerprint": "`+
		strings.TrimPrefix(findingURI, pattern.Scheme)+`"}]}}`))
	call(w, control.Switch, control.SwitchRequest{ID: "one"})
	equal(w, "a client's count", w.readFinding().Count, 13)
	equal(w, "the user's count", call(w, control.GetFinding, findingURI).Count, 15)
	if found, _ := w.use("mcptray__findings", "slow"); strings.Contains(found, `"one"`) || !strings.Contains(found, `"two"`) {
		t.Errorf("the tool found %s", found)
	}
	call(w, control.Switch, control.SwitchRequest{ID: "one", On: true})
	equal(w, "the count once it is on again", w.readFinding().Count, 15)
}
