// Package mainjob does what a new user does, on any system, with the real npm and the system's own keyring.
// The workflow runs it on the program from each package.
package mainjob

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcptray/app/control"
	"mcptray/app/tests/built"
)

func TestMain(m *testing.M) {
	m.Run()
	built.Remove()
}

// A user runs mcptray in a home of their own.
type user struct {
	*testing.T
	home string
	env  []string
}

func newUser(t *testing.T) *user {
	u := &user{T: t, home: filepath.Join(t.TempDir(), "Zoë & co")}
	u.env = append(os.Environ(), "MCPTRAY_HOME=", "SHELL=/bin/sh", "HOME="+u.home, "XDG_CONFIG_HOME="+u.path(".config"),
		"USERPROFILE="+u.home, "APPDATA="+u.path("AppData/Roaming"), "LOCALAPPDATA="+u.path("AppData/Local"))
	u.write(".profile", "export PATH='"+os.Getenv("PATH")+"'\n")
	if runtime.GOOS == "darwin" { // where the keychain is found through HOME
		u.must(os.Mkdir(u.path("Library"), 0o700))
		u.must(os.Symlink(filepath.Join(os.Getenv("HOME"), "Library/Keychains"), u.path("Library/Keychains")))
	}
	t.Cleanup(func() {
		if u.run("quit"); t.Failed() {
			log, _ := os.ReadFile(u.path(".mcptray/gateway.log")) // there may be none yet
			t.Logf("gateway.log:\n%s", log)
		}
	})
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) write(name, text string) {
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	u.must(os.WriteFile(u.path(name), []byte(text), 0o600))
}

func (u *user) clientConfig() string {
	data, err := os.ReadFile(u.path(clientFile))
	u.must(err)
	return string(data)
}

func (u *user) commandOf(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env, command.Dir = u.env, u.home
	return command
}

func (u *user) command(args ...string) *exec.Cmd { return u.commandOf(built.Program(u), args...) }

func (u *user) run(args ...string) {
	u.Helper()
	output, err := u.command(args...).CombinedOutput()
	u.Logf("mcptray %s\n%s", strings.Join(args, " "), output)
	u.must(err)
}

// status is the zero value if no gateway runs.
func (u *user) status() (status control.Status) {
	if output, err := u.command("status", "--json").Output(); err == nil {
		u.must(json.Unmarshal(output, &status))
	}
	return status
}

func (u *user) await(what string, condition func() bool) {
	u.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatal("waited in vain for", what)
		}
	}
}

func (u *user) drop(id, readme string) {
	u.Helper()
	u.write(".mcp/"+id+".md", readme)
	u.await("the README to be read", func() bool { return u.command("show", id).Run() == nil })
}

func (u *user) connect(server *exec.Cmd) *mcp.ClientSession {
	u.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "mainjob", Version: "1"}, nil)
	session, err := client.Connect(u.Context(), &mcp.CommandTransport{Command: server}, nil)
	u.must(err)
	u.Cleanup(func() { _ = session.Close() })
	return session
}

// call returns a tool's text, or why the call was refused.
func (u *user) call(session *mcp.ClientSession, tool string) string {
	result, err := session.CallTool(u.Context(), &mcp.CallToolParams{Name: tool})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func (u *user) expectCall(session *mcp.ClientSession, tool, want string) {
	u.Helper()
	if got := u.call(session, tool); got != want {
		u.Fatalf("%s answered %q, want %q", tool, got, want)
	}
}
