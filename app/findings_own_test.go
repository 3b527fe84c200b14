package app_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/pattern"
)

// awaitShared waits for one of mcptray's own findings that has these words and more than one source.
func (w *world) awaitShared(words string, meanwhile func()) (finding pattern.Finding) {
	w.Helper()
	w.await("two servers share a finding of "+words, func() bool {
		meanwhile()
		page := call(w, control.SearchFindings, pattern.Query{Text: words, Namespace: pattern.OwnNamespace, Shared: true})
		if page.Total > 0 {
			finding = page.Findings[0]
		}
		return page.Total > 0
	})
	return finding
}

func TestTheSameTroubleOnTwoServersIsOneFinding(t *testing.T) {
	w := newWorld(t)
	ids := []string{"one", "two"}
	for _, id := range ids {
		w.dropLocal(id, nil)
		w.approve(id, control.Ready)
		w.use(id+"__fail", "private-argument")
	}
	failure := w.awaitShared("disk full", func() {})
	equal(w, "count", failure.Count, 2)
	equal(w, "holds an argument", strings.Contains(failure.Message+failure.Breadcrumbs[0].Message, "private"), false)

	for _, id := range ids {
		w.write(w.folder(id, "crash"), "")
		call(w, control.Restart, id)
	}
	retry := func() {
		for _, id := range ids {
			w.use(id+"__env", "")
		}
	}
	crashes := w.awaitShared("keeps crashing", retry)
	w.await("the unanswered calls are part of it", func() bool {
		return call(w, control.SearchFindings, pattern.Query{Namespace: pattern.OwnNamespace}).Total == 2
	})
	w.await("the calls are linked", func() bool { return len(call(w, control.FindingCalls, crashes.Fingerprint)) >= 2 })
	for _, linked := range call(w, control.FindingCalls, crashes.Fingerprint) {
		equal(w, "a linked call", linked.Tool, "env")
	}
	equal(w, "calls of the tool error", len(call(w, control.FindingCalls, failure.Fingerprint)), 2)

	call(w, control.NoteFinding, control.NoteRequest{Finding: crashes.Fingerprint, Note: "Ask me to mend it."})
	w.expectRefusal("one__env", crashes.URI.String()+"). The user's note on it: Ask me to mend it.")

	w.must(os.Remove(w.folder("one", "crash")))
	call(w, control.Restart, "one")
	w.await("only the other still has it", func() bool {
		return len(control.TroubledServers(call(w, control.GetFinding, crashes.Fingerprint), []control.Server{{ID: "one"}, {ID: "two"}})) == 1
	})
	equal(w, "while one still crashes", call(w, control.GetFinding, crashes.Fingerprint).Status, pattern.Unresolved)
	w.app.Close()
	w.must(os.Remove(w.folder("two", "crash")))
	w.start()
	w.expectAnswer("two__env", "HOME", w.privateHome("two"))
	w.awaitStatus(crashes, pattern.Resolved)
}

func (w *world) awaitStatus(finding pattern.Finding, want pattern.Status) {
	w.Helper()
	w.await(finding.Message+" is "+string(want), func() bool { return call(w, control.GetFinding, finding.Fingerprint).Status == want })
}

func (w *world) awaitFinding(words string) (finding pattern.Finding) {
	w.Helper()
	w.await("there is a finding of "+words, func() bool {
		page := call(w, control.SearchFindings, pattern.Query{Text: words})
		if page.Total > 0 {
			finding = page.Findings[0]
		}
		return page.Total > 0
	})
	return finding
}

// A moodyServer is a remote server whose tool and health check fail when they are told to.
type moodyServer struct {
	complaint    atomic.Value
	ill, refuses atomic.Bool
}

func (w *world) approveMoody() *moodyServer {
	moody, server := &moodyServer{}, newServer()
	addTool(server, "work", "Works if it feels like it", func(string) (string, bool) {
		complaint, _ := moody.complaint.Load().(string)
		return complaint, complaint == ""
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	remote := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/health" && moody.ill.Load():
			out.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/health":
		case moody.refuses.Load():
			out.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(out, r)
		}
	}))
	w.Cleanup(func() {
		w.app.Close()
		remote.Close()
	})
	w.write(w.descriptor("web.md"), "- **URL**: "+remote.URL+"/mcp\n- **Header**: X-Api-Key: k3Jd8sLq0Zx7Vb2m\n- **Health Check**: "+remote.URL+"/health\n")
	w.approve("web", control.Ready)
	return moody
}

// work returns all the text of the moody tool's result.
func (w *world) work(complaint string, moody *moodyServer) (texts []string) {
	w.Helper()
	moody.complaint.Store(complaint)
	session := w.connect()
	defer func() { _ = session.Close() }()
	result, err := session.CallTool(w.Context(), &mcp.CallToolParams{Name: "web__work"})
	w.must(err)
	for _, block := range result.Content {
		texts = append(texts, block.(*mcp.TextContent).Text)
	}
	return texts
}

func TestANoteGoesBackWithItsError(t *testing.T) {
	w := newWorld(t)
	moody := w.approveMoody()
	for range 2 {
		w.work("ENOENT: no such file or directory", moody)
		w.work("the replica is 41 s behind", moody)
	}
	behind := w.awaitFinding("replica")
	equal(w, "findings, with ordinary mistakes left out", call(w, control.SearchFindings, pattern.Query{All: true}).Total, 1)
	call(w, control.NoteFinding, control.NoteRequest{Finding: behind.Fingerprint[:10], Note: "Use the primary."})
	w.restart()
	w.await("the note comes back", func() bool { return len(w.work("The replica is 7 s behind.", moody)) == 2 })
	texts := w.work("the replica is 9 s behind", moody)
	equal(w, "the server's words", texts[0], "the replica is 9 s behind")
	equal(w, "the note with its link", strings.Contains(texts[1], behind.URI.String()) && strings.HasSuffix(texts[1], "Use the primary."), true)
	equal(w, "texts of another error", len(w.work("the primary is gone", moody)), 1)
	equal(w, "texts of a good result", len(w.work("", moody)), 1)
	for _, c := range call(w, control.GetActivity, control.ActivityQuery{}).Calls {
		equal(w, "the note is taken for the error", strings.Contains(c.Message, "Use the"), false)
	}
	call(w, control.NoteFinding, control.NoteRequest{Finding: behind.Fingerprint})
	equal(w, "texts once it is removed", len(w.work("the replica is 9 s behind", moody)), 1)
}

func TestFindingsEndWithTheirCause(t *testing.T) {
	w := newWorld(t)
	moody := w.approveMoody()
	for _, complaint := range []string{"over quota", "", "", "over quota", "", "", ""} {
		w.work(complaint, moody)
	}
	quota := w.awaitFinding("quota")
	w.expectAnswer("web__env", "HOME", w.home.User)
	equal(w, "an error that comes and goes", call(w, control.GetFinding, quota.Fingerprint).Status, pattern.Unresolved)
	w.work("", moody)
	w.awaitStatus(quota, pattern.Resolved)
	w.work("over quota", moody)
	w.awaitStatus(quota, pattern.Unresolved)

	moody.refuses.Store(true)
	w.use("web__work", "")
	refusal := w.awaitFinding("sign-in failed")
	moody.refuses.Store(false)
	moody.ill.Store(true)
	call(w, control.Restart, "web")
	w.awaitStatus(refusal, pattern.Resolved)

	illness := w.awaitFinding("health check")
	moody.ill.Store(false)
	call(w, control.Restart, "web")
	w.awaitStatus(illness, pattern.Resolved)
}

func TestAToolsErrorEndsAlsoAfterARestart(t *testing.T) {
	w := newWorld(t)
	moody := w.approveMoody()
	w.work("over quota", moody)
	w.work("over quota", moody) // one error alone is no finding
	quota := w.awaitFinding("quota")
	w.restart()
	w.await("it is resolved", func() bool {
		w.work("", moody)
		return call(w, control.GetFinding, quota.Fingerprint).Status == pattern.Resolved
	})
}

func TestARemoteServerIsNotSaidToCrash(t *testing.T) {
	w := newWorld(t)
	broken := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusBadGateway) }))
	defer broken.Close()
	w.drop("web", "", `{"url": "`+broken.URL+`"}`)
	w.approve("web", control.Failing)
	equal(w, "its kind", w.awaitFinding("remote server keeps failing").PatternID, string(pattern.CrashLoop))
}
