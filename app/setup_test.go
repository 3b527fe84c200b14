package app_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcptray/app/control"
	"mcptray/app/launch/sandbox"
	"mcptray/app/system/home"
)

// secondHome exports a world's set-up, and returns another home with the plan to apply it.
func (w *world) secondHome() (*world, control.SetupPlan) {
	user := w.TempDir()
	plan := control.SetupPlan{Path: call(w, control.ExportSetup, w.TempDir()).Path}
	return worldAt(w.T, home.Home{User: user, State: filepath.Join(user, ".mcptray"), Descriptors: filepath.Join(user, ".mcp")}), plan
}

func (w *world) applySetup(plan control.SetupPlan) control.AppliedSetup {
	w.Helper()
	return call(w, control.ApplySetup, control.ApplyRequest{SetupPlan: plan, Token: call(w, control.ReviewSetup, plan).Token})
}

func TestApplyingApprovesOnlyWhatWasShown(t *testing.T) {
	w := newWorld(t)
	w.dropLocal("one", nil)
	w.approve("one", control.Ready)
	other, plan := w.secondHome()
	w.must(os.MkdirAll(other.folder("one"), 0o700))
	request := control.ApplyRequest{SetupPlan: plan, Token: call(other, control.ReviewSetup, plan).Token}
	text, err := os.ReadFile(plan.Path)
	w.must(err)

	w.write(plan.Path, strings.Replace(string(text), `"launch"`, `"follow_tools": true, "launch"`, 1))
	refused(other, control.ApplySetup, request, "changed after it was shown")
	w.write(plan.Path, string(text))
	replacing := request
	replacing.Replace = true
	refused(other, control.ApplySetup, replacing, "changed after it was shown")
	equal(w, "starts before the approval", other.starts("one"), 0)
	equal(w, "servers before the approval", len(call(other, control.ListServers, control.None{}).Servers), 0)

	equal(w, "problems", len(call(other, control.ApplySetup, request).Problems), 0)
	other.expectAnswer("one__env", "UNSET", "")
	equal(w, "it runs in the second home", other.starts("one") > 0, true)

	// A descriptor that was lost comes back, with what was chosen meanwhile.
	call(other, control.Switch, control.SwitchRequest{ID: "one", Tool: "fail"})
	w.must(os.Remove(other.descriptor("one.md")))
	equal(w, "problems", strings.Join(other.applySetup(plan).Problems, "\n"), "")
	equal(w, "tools", strings.Join(other.tools(), " "), "one__env")
}

func TestADescriptorThatWasCopiedIsApprovedAsItIs(t *testing.T) {
	w := newWorld(t)
	remote := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(remote.Close)
	w.drop("web", "My own words.", `{"url": "`+remote.URL+`"}`)
	w.approve("web", control.Failing)
	other, plan := w.secondHome()
	other.drop("web", "My own words.", `{"url": "`+remote.URL+`"}`)
	equal(w, "approved", other.applySetup(plan).Servers[0].Approved, true)
	text, err := os.ReadFile(other.descriptor("web.md"))
	w.must(err)
	equal(w, "the file is as it was", strings.HasPrefix(string(text), "# Test\n"), true)
}

func TestASetUpBringsItsAccess(t *testing.T) {
	w := newWorld(t)
	for _, id := range []string{"boxed", "free"} {
		w.dropLocal(id, nil)
		w.approve(id, control.Ready)
	}
	if !call(w, control.ShowServer, "boxed").Access.CanConfine {
		t.Skip("this system has no sandbox")
	}
	limits := sandbox.Change{Read: []string{filepath.Join(w.home.User, "papers")}, Network: &sandbox.Network{Limited: true}}
	call(w, control.ChangeAccess, control.AccessChange{ID: "boxed", Change: limits})
	call(w, control.ChangeAccess, control.AccessChange{ID: "free", Change: sandbox.Change{Confined: new(false)}})
	other, plan := w.secondHome()
	review := call(other, control.ReviewSetup, plan)
	equal(w, "the summary", review.Summary(), "2 servers to approve, 1 with full access")
	shown := review.Approvals
	other.applySetup(plan)
	for i, want := range []sandbox.Policy{
		{Confined: true, Read: []string{filepath.Join(other.home.User, "papers")}, Network: *limits.Network}, {Why: sandbox.Chosen},
	} {
		got := call(other, control.ShowServer, shown[i].Choice.ID).Access.Policy
		if !got.Equal(want) || !shown[i].Access.Policy.Equal(want) {
			t.Errorf("shown %+v, approved %+v, want %+v", shown[i].Access.Policy, got, want)
		}
	}
}
