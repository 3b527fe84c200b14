package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcptray/app/control"
)

func TestImportApprovesWhatWasShown(t *testing.T) {
	w := newWorld(t)
	config := filepath.Join(w.home.User, ".cursor", "mcp.json")
	configure := func(args ...string) {
		off := strings.Replace(w.entry("old", nil), "{", `{"disabled": true,`, 1)
		w.write(config, `{"mcpServers": {"notes": `+w.entry("notes", map[string]string{"API_KEY": plantedKey}, args...)+`, "old": `+off+`}}`)
	}
	request := func() (request control.ImportRequest) {
		for _, candidate := range call(w, control.ReviewImport, control.ImportPlan{}).Servers {
			request.Tokens = append(request.Tokens, candidate.Review.Token)
		}
		return request
	}
	configure("--first")
	shown := request()
	configure("--second")
	refused(w, control.Import, shown, "changed after it was shown")
	equal(w, "starts", w.starts("notes"), 0)

	result := call(w, control.Import, request())
	equal(w, "problems", fmt.Sprint(result.Problems), "[]")
	w.expect("old", control.Disabled)
	equal(w, "starts of the disabled one", w.starts("old"), 0)
	w.expectAnswer("notes__env", "API_KEY", plantedKey)
	w.expectNowhereUnder(w.home.Descriptors, plantedKey)
	equal(w, "imported twice", len(call(w, control.Import, request()).Servers), 0)

	call(w, control.Revoke, "notes")
	equal(w, "imported after revoking", len(call(w, control.Import, request()).Servers), 0)
	equal(w, "the reason is given", strings.Contains(fmt.Sprint(call(w, control.ReviewImport, control.ImportPlan{}).Problems), "mcptray approve notes"), true)
	w.must(os.Remove(w.descriptor("notes.md")))
	call(w, control.Import, request())
	w.expectAnswer("notes__env", "API_KEY", plantedKey)
}

func TestImportSaysThatAWorkspaceIsNeeded(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.home.User, ".cursor", "mcp.json"), `{"mcpServers": {"notes": `+w.entry("notes", nil, "${workspaceFolder}")+`}}`)
	if facts := fmt.Sprint(call(w, control.ReviewImport, control.ImportPlan{}).Servers[0].Review.Facts); !strings.Contains(facts, "Needs a value for ${workspaceFolder}") {
		t.Errorf("the review says %s", facts)
	}
}

func TestAddKeepsSecretsOutOfTheFile(t *testing.T) {
	w := newWorld(t)
	pasted := control.AddRequest{Text: `{"mcpServers": {"notes": ` + w.entry("notes", map[string]string{"API_KEY": plantedKey}) + `}}`}
	equal(w, "state", call(w, control.AddServer, pasted).Servers[0].State, control.Pending)
	equal(w, "second id", call(w, control.AddServer, pasted).Servers[0].ID, "notes-2")
	pasted.ID = "notes"
	refused(w, control.AddServer, pasted, "taken")
	w.expectNowhereUnder(w.home.User, plantedKey)
	w.approve("notes", control.Ready)
	w.expectAnswer("notes__env", "API_KEY", plantedKey)
}

func TestModelIsAskedOnceAndStillNeedsApproval(t *testing.T) {
	w := newWorld(t)
	var asked atomic.Int32
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, `{"found": true, "command": "notesd", "args": ["--invented"]}`)
	}))
	defer model.Close()
	w.write(w.descriptor("notes.md"), "To get at my notes, get notesd going.\n")
	w.expect("notes", control.Unreadable)
	refused(w, control.AskModel, "notes", "no language model is set")
	call(w, control.SetSettings, control.SettingsChange{ModelURL: &model.URL, Model: new("any")})
	call(w, control.AskModel, "notes")
	w.restart()
	review := call(w, control.AskModel, "notes")
	equal(w, "questions", asked.Load(), 1)
	if !strings.Contains(fmt.Sprint(review.Cautions), "the file does not say it: argument 1") {
		t.Errorf("cautions: %q", review.Cautions)
	}
	w.expect("notes", control.Pending)
	w.must(os.WriteFile(w.descriptor("notes.md"), []byte("Something else.\n"), 0o600))
	w.expect("notes", control.Unreadable)
}
