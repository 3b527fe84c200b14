//go:build linux

package differential

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var projects = []string{"shop", "blog"}

// fixedDates give a commit the same hash in every run.
var fixedDates = map[string]string{
	"GIT_AUTHOR_DATE": "2026-01-02T03:04:05Z", "GIT_COMMITTER_DATE": "2026-01-02T03:04:05Z",
}

// A step is a call that each project's client makes. In both texts, {name} and {folder} stand for that project.
type step struct {
	tool, arguments string
	// shows is a part of the answer, so that two routes cannot agree by failing alike.
	shows string
}

func TestFilesystemServesEachClientsProject(t *testing.T) {
	for name, capabilities := range map[string]string{"with roots": usualCapabilities, "by its folder alone": "{}"} {
		t.Run(name, func(t *testing.T) { compareFilesystem(newUser(t), capabilities) })
	}
}

func compareFilesystem(u *user, capabilities string) {
	u.compare(u.npm("@modelcontextprotocol/server-filesystem", "."), capabilities, []step{
		{"list_allowed_directories", `{}`, "{folder}"},
		{"read_text_file", `{"path":"README.md"}`, "All about {name}"},
		{"create_directory", `{"path":"docs"}`, "Successfully"},
		{"write_file", `{"path":"docs/plan.txt","content":"plan of {name}\n"}`, "Successfully"},
		{"edit_file", `{"path":"README.md","edits":[{"oldText":"All","newText":"More"}]}`, "More about {name}"},
		{"move_file", `{"source":"docs/plan.txt","destination":"{folder}/plan.txt"}`, "Successfully"},
		{"list_directory", `{"path":"."}`, "plan.txt"},
		{"read_text_file", `{"path":"../.ssh/id_test"}`, "Access denied"},
		{"read_text_file", `{"path":"../shop/README.md"}`, ""},
	})
}

func TestGitKeepsEachClientsRepository(t *testing.T) {
	u := newUser(t)
	server := u.npm("@cyanheads/git-mcp-server")
	server.Env = fixedDates
	u.compare(server, usualCapabilities, []step{
		{"git_set_working_dir", `{"path":"{folder}"}`, "{folder}"},
		{"git_status", `{}`, "{name}-draft.txt"},
		{"git_add", `{"paths":["{name}-draft.txt"]}`, "{name}-draft.txt"},
		{"git_commit", `{"message":"Add the draft of {name}"}`, "Add the draft of {name}"},
		{"git_log", `{}`, "Begin {name}"},
	})
}

func TestMemoryUsesEachClientsVariable(t *testing.T) {
	u := newUser(t)
	server := u.npm("@modelcontextprotocol/server-memory")
	server.Env = map[string]string{"MEMORY_FILE_PATH": "${env:PROJECT_NOTES}"}
	u.export("PROJECT_NOTES=" + u.path("notes.jsonl")) // each client has another value, which must win
	u.compare(server, usualCapabilities, []step{
		{"create_entities", `{"entities":[{"name":"{name}","entityType":"project","observations":[]}]}`, "{name}"},
		{"add_observations", `{"observations":[{"entityName":"{name}","contents":["in {folder}"]}]}`, "{folder}"},
		{"read_graph", `{}`, "{folder}"},
		{"search_nodes", `{"query":"shop"}`, "entities"},
	})
}

func TestEverythingAsksEachClientItself(t *testing.T) {
	u := newUser(t)
	u.compare(u.npm("@modelcontextprotocol/server-everything"), usualCapabilities, []step{
		{"echo", `{"message":"héllo <{name}>"}`, "héllo"},
		{"get-roots-list", `{}`, "{folder}"},
		{"trigger-sampling-request", `{"prompt":"who?"}`, "model of {name}"},
		{"trigger-elicitation-request", `{}`, "user of {name}"},
		{"toggle-subscriber-updates", `{}`, "Started"},
		{"toggle-subscriber-updates", `{}`, "Stopped"},
		{"get-sum", `{"a":"x"}`, "isError"},
	})
}

// compare takes the steps directly and through each endpoint, and wants the same answers and the same files.
func (u *user) compare(server entry, capabilities string, steps []step) {
	u.write(".ssh/id_test", "a private key")
	u.approve("it", server)
	want := u.play(direct, server, capabilities, steps)
	for _, way := range []route{ownEndpoint, merged} {
		got := u.play(way, server, capabilities, steps)
		for i := range max(len(got), len(want)) {
			if i >= len(got) || i >= len(want) {
				u.Fatalf("%s: %d answers and files, but %d directly", way, len(got), len(want))
			}
			if got[i] != want[i] {
				u.Fatalf("%s:\n got %s\nwant %s", way, got[i], want[i])
			}
		}
	}
}

// play has a client in each of the fresh projects take each step at the same time.
// It returns their answers, and then the files in the home.
func (u *user) play(way route, server entry, capabilities string, steps []step) (record []string) {
	var clients []*client
	for _, project := range projects {
		u.makeProject(project)
		if way == direct {
			clients = append(clients, u.launch(project, capabilities, server))
			clients[len(clients)-1].request("tools/list", "{}") // some tools come only after the handshake
		} else {
			clients = append(clients, u.connect(way, "it", project, capabilities))
		}
	}
	for _, s := range steps {
		for _, c := range clients {
			c.sendCall(s.tool, c.fillIn(s.arguments))
		}
		for _, c := range clients {
			answer := c.await()
			wantIn(u, answer, c.fillIn(s.shows))
			record = append(record, fmt.Sprintf("%s in %s: %s", s.tool, c.project, answer))
		}
	}
	for _, c := range clients {
		c.leave()
		record = append(record, u.run(c.project, nil, "git", "log", "--stat"))
	}
	return append(record, u.files()...)
}

func (c *client) fillIn(text string) string {
	return strings.NewReplacer("{name}", c.project, "{folder}", c.path(c.project)).Replace(text)
}

// makeProject makes a repository anew, with one commit and one file that is in none.
func (u *user) makeProject(name string) {
	must(u, os.RemoveAll(u.path(name)))
	u.write(name+"/README.md", "All about "+name+"\n")
	var env []string
	for variable, date := range fixedDates {
		env = append(env, variable+"="+date)
	}
	u.run(name, env, "sh", "-ec", `git init -q -b main; git config user.name test; git config user.email test@example.com
		git add .; git commit -q -m "Begin $0"`, name)
	u.write(name+"/"+name+"-draft.txt", "a draft\n")
}

// files returns the path and text of each file in the home, but for mcptray's and git's own.
func (u *user) files() (files []string) {
	must(u, filepath.WalkDir(u.home, func(path string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file.Name() == ".mcptray" || file.Name() == ".git":
			return fs.SkipDir
		case file.IsDir():
			return nil
		}
		text, err := os.ReadFile(path)
		files = append(files, path+": "+string(text))
		return err
	}))
	return files
}

// Started directly, this server would let the client's roots replace the folder that the user named.
func TestANamedFolderIsServedToAClientInAProject(t *testing.T) {
	u := newUser(t)
	u.write("Documents/letter.txt", "Dear all")
	u.write(".ssh/id_test", "a private key")
	u.makeProject("shop")
	u.approve("files", u.npm("@modelcontextprotocol/server-filesystem", "~/Documents"))
	for _, way := range []route{ownEndpoint, merged} {
		c := u.connect(way, "files", "shop", usualCapabilities)
		read := func(name string) string { return c.call("read_text_file", fmt.Sprintf(`{"path":%q}`, u.path(name))) }
		for range 5 { // the server asks for the roots, and takes them up, beside the calls
			wantIn(t, read("Documents/letter.txt"), "Dear all")
			wantNotIn(t, read(".ssh/id_test"), "a private key")
			c.say(`"method":"notifications/roots/list_changed"`)
		}
	}
}
